//! `for`, `while` and `do`.

use super::Parser;
use crate::ast::*;
use crate::check::{Hints, LoopHead, Statements};
use crate::diagnostics::Result;
use crate::token::{Keyword, Kind, Punct};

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
            condition = if self.peek().is(Punct::Semicolon) { None } else { Some(self.condition(statements)?) };
            self.expect(Punct::Semicolon)?;
            step = if self.peek().is(Punct::CloseParen) { None } else { Some(self.expression()?) };
            self.expect(Punct::CloseParen)?;
        } else if keyword.kind == Kind::Keyword(Keyword::While) {
            condition = Some(self.bracketed_condition(statements)?);
        }
        let mut head = LoopHead { start, condition, step, at: keyword.at };
        let open = self.check.enter_loop(head);
        let body = self.inner_statement()?;
        let trip_count = self.check.leave_loop(open, head, hints);
        let tests_first = keyword.kind != Kind::Keyword(Keyword::Do);
        if !tests_first {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.unexpected("'while'"));
            }
            head.condition = Some(self.bracketed_condition(statements)?);
            self.expect(Punct::Semicolon)?;
        }
        Ok(self.check.new_loop(head, body, hints, trip_count, tests_first))
    }
}
