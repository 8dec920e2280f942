//! Statements.

use super::Parser;
use crate::ast::*;
use crate::check::{OpenSwitch, Statements};
use crate::diagnostics::{Reported, Result};
use crate::token::{Keyword, Kind, Punct};
use hilsa_ir::Hint;

impl Parser<'_> {
    fn block(&mut self) -> Result<List<StmtId>> {
        self.check.open_scope();
        let statements = self.statements_in_braces()?;
        Ok(self.check.close_block(&statements))
    }

    pub(super) fn statements_in_braces(&mut self) -> Result<Statements> {
        self.expect(Punct::OpenBrace)?;
        let mut statements = Statements::new();
        while !self.eat(Punct::CloseBrace) {
            self.statement(&mut statements)?;
        }
        Ok(statements)
    }

    /// The body of an `if` or a loop.
    pub(super) fn inner_statement(&mut self) -> Result<StmtId> {
        let mut statements = Statements::new();
        self.statement(&mut statements)?;
        Ok(self.check.substatement(&statements))
    }

    fn statement(&mut self, statements: &mut Statements) -> Result {
        if self.check.messages.is_full() {
            return Err(Reported);
        }
        self.obey_pragmas();
        let attributes = self.attributes()?;
        if self.check.dialect.is_dxc && !attributes.is_empty() && self.starts_declaration() {
            return self.local_variables(&attributes, statements, false);
        }
        let hints = self.check.hints(attributes, self.peek().kind, statements);
        let statement = match self.peek().kind {
            Kind::Punct(Punct::OpenBrace) => Stmt::Block(self.nested(Self::block)?),
            Kind::Keyword(Keyword::If) => self.nested(|parser| parser.if_statement(hints.branch))?,
            Kind::Keyword(Keyword::Switch) => self.nested(|parser| parser.switch(hints.branch))?,
            Kind::Keyword(Keyword::For | Keyword::While | Keyword::Do) => {
                self.nested(|parser| parser.loop_statement(hints, statements))?
            }
            Kind::Keyword(keyword @ (Keyword::Break | Keyword::Continue | Keyword::Discard | Keyword::Return)) => {
                self.jump(keyword)?
            }
            Kind::Keyword(Keyword::Typedef) => {
                self.advance();
                return self.typedef();
            }
            _ => return self.simple_statement(statements, false),
        };
        statements.push(self.check.add_statement(statement));
        Ok(())
    }

    /// A declaration, an expression or nothing, and the `;`.
    pub(super) fn simple_statement(&mut self, statements: &mut Statements, are_counters: bool) -> Result {
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        if self.starts_declaration() {
            return self.local_variables(&[], statements, are_counters);
        }
        let expression = self.expression()?;
        statements.push(self.check.add_statement(Stmt::Expression(expression)));
        self.expect(Punct::Semicolon)
    }

    fn local_variables(&mut self, attributes: &[Attribute], statements: &mut Statements, are_counters: bool) -> Result {
        let specifier = self.specifier_after(attributes)?;
        for variable in self.variables(specifier, are_counters)? {
            statements.extend(self.check.declaration_statement(variable));
        }
        Ok(())
    }

    fn starts_declaration(&mut self) -> bool {
        let Some(path) = self.path_at(0) else { return self.starts_type(0) };
        let after = self.peek_at(path.tokens);
        // Two names in a row can only be a declaration, even if the first is no type.
        Self::is_name(after) || !after.is(Punct::OpenParen) && self.starts_type(0)
    }

    pub(super) fn condition(&mut self) -> Result<ExprId> {
        let condition = self.expression()?;
        Ok(self.check.as_condition(condition))
    }

    pub(super) fn bracketed_condition(&mut self) -> Result<ExprId> {
        self.expect(Punct::OpenParen)?;
        let condition = self.condition()?;
        self.expect(Punct::CloseParen).map(|()| condition)
    }

    fn if_statement(&mut self, hint: Hint) -> Result<Stmt> {
        self.advance();
        let condition = self.bracketed_condition()?;
        let then = self.inner_statement()?;
        let otherwise = if self.eat_keyword(Keyword::Else) { Some(self.inner_statement()?) } else { None };
        Ok(Stmt::If { condition, then, otherwise, hint })
    }

    fn jump(&mut self, keyword: Keyword) -> Result<Stmt> {
        let at = self.advance().at;
        let value = if keyword == Keyword::Return && !self.peek().is(Punct::Semicolon) {
            Some(self.expression()?)
        } else {
            None
        };
        self.expect(Punct::Semicolon)?;
        self.check.jump_statement(keyword, value, at)
    }

    fn switch(&mut self, hint: Hint) -> Result<Stmt> {
        self.advance();
        self.expect(Punct::OpenParen)?;
        let selector = self.expression()?;
        let selector = self.check.switch_selector(selector);
        self.expect(Punct::CloseParen)?;
        self.expect(Punct::OpenBrace)?;
        let mut switch = self.check.enter_switch();
        while !self.eat(Punct::CloseBrace) {
            self.arm(&mut switch)?;
        }
        Ok(self.check.leave_switch(switch, selector, hint))
    }

    fn label(&mut self) -> Result<Option<u32>> {
        let label = if self.eat_keyword(Keyword::Case) {
            let value = self.expression()?;
            Some(self.check.constant_count(value).ok_or(Reported)?)
        } else if self.eat_keyword(Keyword::Default) {
            None
        } else {
            return Err(self.unexpected("'case' or 'default'"));
        };
        self.expect(Punct::Colon).map(|()| label)
    }

    /// A label and the statements after it.
    fn arm(&mut self, switch: &mut OpenSwitch) -> Result {
        let at = self.peek().at;
        let label = self.label()?;
        self.check.add_label(switch, label, at);
        let statements = &mut switch.statements;
        let first = statements.len();
        while !matches!(
            self.peek().kind,
            Kind::Keyword(Keyword::Case | Keyword::Default) | Kind::Punct(Punct::CloseBrace)
        ) {
            self.statement(statements)?;
        }
        self.check.end_arm(statements, first, self.peek().is(Punct::CloseBrace), at);
        Ok(())
    }
}
