//! `for`, `while` and `do`.

use super::Parser;
use super::statements::{Hints, Statements};
use crate::ast::*;
use crate::diagnostics::{Error, Result};
use crate::literal::Number;
use crate::token::{Keyword, Kind, Punct};
use hilsa_ir::Hint;

/// FXC gives up unrolling at this many turns.
const TOO_MANY_TURNS: i64 = 1024;

impl Parser<'_> {
    /// What the head of a `for` declares goes into `statements`: in FXC it outlives the loop.
    pub(super) fn loop_statement(&mut self, hints: Hints, statements: &mut Statements) -> Result<Stmt> {
        let (mut start, mut condition, mut step) = (None, None, None);
        let keyword = self.advance();
        if keyword.kind == Kind::Keyword(Keyword::For) {
            self.expect(Punct::OpenParen)?;
            let before = statements.len();
            self.simple_statement(statements, true)?;
            start = statements[before..].last().copied();
            condition = if self.peek().is(Punct::Semicolon) { None } else { Some(self.condition()?) };
            self.expect(Punct::Semicolon)?;
            step = if self.peek().is(Punct::CloseParen) { None } else { Some(self.expression()?) };
            self.expect(Punct::CloseParen)?;
        } else if keyword.kind == Kind::Keyword(Keyword::While) {
            condition = Some(self.bracketed_condition()?);
        }
        let Hints { repeat: hint, most_turns, .. } = hints;
        let is_unrolled_whole = hint == Hint::Unroll && most_turns.is_none();
        let counter = self.counter(condition, step);
        let was_assigned = counter.map(|(id, _)| std::mem::take(&mut self.program[id].is_assigned));
        let exits = self.exits();
        let body = self.loop_body()?;
        let mut length = TripCount::Unknown;
        if let Some(((id, counted), was_assigned)) = counter.zip(was_assigned)
            && !std::mem::replace(&mut self.program[id].is_assigned, was_assigned)
        {
            length = counted;
            let is_long = self.turns(start, id, counted).is_some_and(|turns| turns >= TOO_MANY_TURNS);
            if is_unrolled_whole && is_long && self.exits() == exits {
                self.fault_if_called(keyword.at, &Error::UNROLL_TOO_LONG);
            }
        }
        let tests_first = keyword.kind != Kind::Keyword(Keyword::Do);
        if !tests_first {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.unexpected("'while'"));
            }
            condition = Some(self.bracketed_condition()?);
            self.expect(Punct::Semicolon)?;
        }
        // FXC does not count the turn that a `do` is sure to make.
        let most_turns = most_turns.map(|turns| turns.saturating_add((!tests_first).into()));
        let is_false = |id: ExprId| matches!(self.program[id].kind, ExprKind::Number(Number::Int(0)));
        if hint == Hint::Unroll || hints.is_fast {
            length = TripCount::Unknown;
        } else if condition.is_some_and(is_false) || self.always_breaks(body) {
            length = TripCount::Once;
        }
        Ok(Stmt::Loop(Loop {
            condition,
            step,
            body,
            tests_first,
            hint,
            most_turns,
            at: keyword.at,
            trip_count: length,
        }))
    }

    fn loop_body(&mut self) -> Result<StmtId> {
        let outer = self.body.as_mut().map(|body| {
            body.loops += 1;
            std::mem::take(&mut body.is_in_switch)
        });
        let statement = self.inner_statement()?;
        if let Some((body, is_in_switch)) = self.body.as_mut().zip(outer) {
            (body.loops, body.is_in_switch) = (body.loops - 1, is_in_switch);
        }
        Ok(statement)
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

    fn whole(&self, id: ExprId) -> Option<i64> {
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
            TripCount::Counted { counter, end, stride: self.whole(value)?, is_inclusive: test == Binary::LessEqual },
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
        (self.whole(end)? - self.whole(first)?).checked_div(stride)
    }
}
