//! `for`, `while` and `do`.

use super::Parser;
use super::statements::{Hints, Statements};
use crate::ast::*;
use crate::literal::Number;
use crate::source::Result;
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
        let body = match self.counted(start, condition, step) {
            Some((counter, TOO_MANY_TURNS..)) if is_unrolled_whole => {
                let (exits, was_assigned) = (self.exits(), std::mem::take(&mut self.program[counter].is_assigned));
                let body = self.loop_body()?;
                if !std::mem::replace(&mut self.program[counter].is_assigned, was_assigned) && self.exits() == exits {
                    self.fault_if_called(keyword.at, 3511, "[unroll] needs a count for a loop of 1024 turns or more");
                }
                body
            }
            _ => self.loop_body()?,
        };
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
        Ok(Stmt::Loop(Loop { condition, step, body, tests_first, hint, most_turns }))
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

    /// The counter and the turns of `for (i = first; i < end; i += stride)`.
    fn counted(
        &self,
        start: Option<StmtId>,
        condition: Option<ExprId>,
        step: Option<ExprId>,
    ) -> Option<(VariableId, i64)> {
        let program = &self.program;
        let variable = |id: ExprId| if let ExprKind::Variable(it) = program[id].kind { Some(it) } else { None };
        let whole = |id: ExprId| if let ExprKind::Number(Number::Int(it)) = program[id].kind { Some(it) } else { None };
        let (counter, first) = match program[start?] {
            Stmt::Declare(counter) => (counter, program[counter].initializer?),
            Stmt::Expression(id) => {
                let ExprKind::Assign(target, first) = program[id].kind else { return None };
                (variable(target)?, first)
            }
            _ => return None,
        };
        let ExprKind::Binary(Binary::Less, tested, end) = program[condition?].kind else { return None };
        let ExprKind::Update { operator: Binary::Add, target, value, .. } = program[step?].kind else { return None };
        let is_counter =
            program[counter].storage == Storage::Local && [tested, target].map(variable) == [Some(counter); 2];
        is_counter.then_some((counter, (whole(end)? - whole(first)?).checked_div(whole(value)?)?))
    }
}
