//! What can be told about a loop from its text.

use super::{Checker, Hints};
use crate::ast::*;
use crate::diagnostics::Error;
use crate::literal::Number;
use hilsa_ir::Hint;
use hilsa_ir::source::Position;

/// FXC gives up unrolling at this many turns.
const TOO_MANY_TURNS: i64 = 1024;

/// What stands in the parentheses of a `for` or a `while`.
#[derive(Clone, Copy, Default)]
pub(crate) struct LoopHead {
    /// The last statement before the first `;`.
    pub start: Option<StmtId>,
    pub condition: Option<ExprId>,
    pub step: Option<ExprId>,
    pub at: Position,
}

/// A loop whose body is being read.
pub(crate) struct OpenLoop {
    /// Its counter, how that counts, and whether anything had assigned to it before the body.
    counter: Option<(VariableId, TripCount, bool)>,
    /// How many `break`s and `return`s the function had before the body.
    exits: u32,
    was_in_switch: bool,
}

impl Checker<'_> {
    pub fn enter_loop(&mut self, head: LoopHead) -> OpenLoop {
        // The counter's mark is cleared, to see whether the body sets it.
        let counter = self
            .counter(head.condition, head.step)
            .map(|(id, counted)| (id, counted, std::mem::take(&mut self.program[id].is_assigned)));
        let was_in_switch = self.body.as_mut().is_some_and(|body| {
            body.loops += 1;
            std::mem::take(&mut body.is_in_switch)
        });
        OpenLoop { counter, exits: self.exits(), was_in_switch }
    }

    /// Says how the loop counts, if its body has left the counter alone.
    pub fn leave_loop(&mut self, open: OpenLoop, head: LoopHead, hints: Hints) -> TripCount {
        if let Some(body) = &mut self.body {
            (body.loops, body.is_in_switch) = (body.loops - 1, open.was_in_switch);
        }
        let Some((id, counted, was_assigned)) = open.counter else { return TripCount::Unknown };
        if std::mem::replace(&mut self.program[id].is_assigned, was_assigned) {
            return TripCount::Unknown;
        }
        let is_unrolled_whole = hints.repeat == Hint::Unroll && hints.most_turns.is_none();
        let is_long = self.turns(head.start, id, counted).is_some_and(|turns| turns >= TOO_MANY_TURNS);
        if is_unrolled_whole && is_long && self.exits() == open.exits {
            self.error_if_called(head.at, &Error::UNROLL_TOO_LONG);
        }
        counted
    }

    pub fn new_loop(
        &self,
        head: LoopHead,
        body: StmtId,
        hints: Hints,
        mut trip_count: TripCount,
        tests_first: bool,
    ) -> Stmt {
        let (LoopHead { condition, step, at, .. }, hint) = (head, hints.repeat);
        // FXC does not count the turn that a `do` is sure to make.
        let uncounted = u32::from(!tests_first && !self.dialect.is_dxc);
        let most_turns = hints
            .most_turns
            .filter(|_| self.dialect.flow.unroll_count_ends_loop)
            .map(|turns| turns.saturating_add(uncounted));
        // For DXC, a loop that cannot be unrolled stays a loop.
        let hint = if self.dialect.is_dxc && hint == Hint::Unroll { Hint::UnrollIfBounded } else { hint };
        if hint == Hint::Unroll || hints.is_fast {
            trip_count = TripCount::Unknown;
        } else if condition.is_some_and(|id| self.integer_literal(id) == Some(0)) || self.always_breaks(body) {
            trip_count = TripCount::Once;
        }
        Stmt::Loop(Loop { condition, step, body, tests_first, hint, most_turns, at, trip_count })
    }

    /// How many `break`s and `return`s the function has had so far.
    fn exits(&self) -> u32 {
        self.body.as_ref().map_or(0, |body| body.breaks + body.returns)
    }

    /// Whether a loop's body is straight code that ends by leaving it.
    fn always_breaks(&self, body: StmtId) -> bool {
        let statements = if let Stmt::Block(list) = self.program[body] { &self.program[list] } else { &[body][..] };
        let is_straight = |statement: &Stmt| matches!(statement, Stmt::Expression(_) | Stmt::Declare(_));
        let first_jump = statements.iter().map(|&id| self.program[id]).find(|statement| !is_straight(statement));
        matches!(first_jump, Some(Stmt::Break | Stmt::Return(_)))
    }

    fn integer_literal(&self, id: ExprId) -> Option<i64> {
        if let ExprKind::Number(Number::Int(number)) = self.program[id].kind { Some(number) } else { None }
    }

    /// The variable that `for (...; i < end; i += stride)` counts with, and how.
    fn counter(&self, condition: Option<ExprId>, step: Option<ExprId>) -> Option<(VariableId, TripCount)> {
        let program = &self.program;
        let variable = |id: ExprId| if let ExprKind::Variable(it) = program[id].kind { Some(it) } else { None };
        let ExprKind::Binary(test @ (Binary::Less | Binary::LessEqual), counter, end) = program[condition?].kind else {
            return None;
        };
        let ExprKind::Update { operator: Binary::Add, target, value, .. } = program[step?].kind else { return None };
        let id = variable(counter)
            .filter(|&id| program[id].storage == StorageClass::Local && variable(target) == Some(id))?;
        Some((
            id,
            TripCount::Counted {
                counter,
                end,
                stride: self.integer_literal(value)?,
                is_inclusive: test == Binary::LessEqual,
            },
        ))
    }

    /// How often a counted loop turns, if `start` and its condition both have a number.
    fn turns(&self, start: Option<StmtId>, counter: VariableId, length: TripCount) -> Option<i64> {
        let program = &self.program;
        let first = match program[start?] {
            Stmt::Declare(declared) if declared == counter => program[counter].initializer?,
            Stmt::Expression(id) => match program[id].kind {
                ExprKind::Assign(target, first) if matches!(program[target].kind, ExprKind::Variable(it) if it == counter) => {
                    first
                }
                _ => return None,
            },
            _ => return None,
        };
        let TripCount::Counted { end, stride, .. } = length else { return None };
        self.integer_literal(end)?.checked_sub(self.integer_literal(first)?)?.checked_div(stride)
    }
}
