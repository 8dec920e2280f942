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
        self.in_scope_if(self.check.dialect.is_dxc, |parser| parser.statement(&mut statements))?;
        Ok(self.check.substatement(&statements))
    }

    /// Runs a rule, in a scope of its own if `is_scoped`.
    pub(super) fn in_scope_if<T>(&mut self, is_scoped: bool, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !is_scoped {
            return rule(self);
        }
        self.check.open_scope();
        rule(self).inspect(|_| self.check.close_scope())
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
        let is_dxc = self.check.dialect.is_dxc;
        let statement = match self.peek().kind {
            Kind::Punct(Punct::OpenBrace) => Stmt::Block(self.nested(Self::block)?),
            Kind::Keyword(Keyword::If) => self
                .nested(|parser| parser.in_scope_if(is_dxc, |parser| parser.if_statement(hints.branch, statements)))?,
            Kind::Keyword(Keyword::Switch) => {
                self.nested(|parser| parser.in_scope_if(is_dxc, |parser| parser.switch(hints.branch, statements)))?
            }
            Kind::Keyword(keyword @ (Keyword::For | Keyword::While | Keyword::Do)) => {
                let is_scoped = is_dxc && (keyword != Keyword::For || self.check.dialect.version >= 2021);
                self.nested(|parser| parser.in_scope_if(is_scoped, |parser| parser.loop_statement(hints, statements)))?
            }
            Kind::Keyword(Keyword::Using | Keyword::StaticAssert) => return self.shared_declaration(None).map(drop),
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
            return self.local_variables(&[], statements, are_counters && self.check.dialect.version < 2021);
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
        Self::is_name(after) || self.starts_type_alone(0)
    }

    /// An expression or, in DXC, a variable with its value, whose declaration goes into `statements`.
    fn tested_value(&mut self, statements: &mut Statements) -> Result<ExprId> {
        let is_declaration = self.check.dialect.is_dxc && self.starts_type_alone(0) && self.starts_declaration();
        if !is_declaration {
            return self.expression();
        }
        let specifier = self.specifier()?;
        let variable = self.variable(&specifier, StorageClass::Local, false)?;
        Ok(self.check.declared_condition(variable, statements))
    }

    pub(super) fn condition(&mut self, statements: &mut Statements) -> Result<ExprId> {
        let condition = self.tested_value(statements)?;
        Ok(self.check.as_condition(condition))
    }

    pub(super) fn bracketed_condition(&mut self, statements: &mut Statements) -> Result<ExprId> {
        self.expect(Punct::OpenParen)?;
        let condition = self.condition(statements)?;
        self.expect(Punct::CloseParen).map(|()| condition)
    }

    fn if_statement(&mut self, hint: Hint, statements: &mut Statements) -> Result<Stmt> {
        self.advance();
        let condition = self.bracketed_condition(statements)?;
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

    fn switch(&mut self, hint: Hint, statements: &mut Statements) -> Result<Stmt> {
        self.advance();
        self.expect(Punct::OpenParen)?;
        let selector = self.tested_value(statements)?;
        let selector = self.check.switch_selector(selector);
        self.expect(Punct::CloseParen)?;
        let mut switch = self.check.enter_switch(selector);
        if self.check.dialect.is_dxc && !self.peek().is(Punct::OpenBrace) {
            while matches!(self.peek().kind, Kind::Keyword(Keyword::Case | Keyword::Default)) {
                let (at, label) = (self.peek().at, self.label(&mut switch)?);
                self.check.add_label(&mut switch, label, at);
            }
            self.statement(&mut switch.statements)?;
            return Ok(self.check.leave_switch(switch, selector, hint));
        }
        self.expect(Punct::OpenBrace)?;
        // What stands before the first label never runs.
        while self.check.dialect.is_dxc && !self.ends_arm() {
            self.statement(&mut Statements::new())?;
        }
        self.arms(&mut switch)?;
        Ok(self.check.leave_switch(switch, selector, hint))
    }

    /// Labels and statements, up to and with a `}`.
    fn arms(&mut self, switch: &mut OpenSwitch) -> Result {
        while !self.eat(Punct::CloseBrace) {
            self.arm(switch)?;
        }
        Ok(())
    }

    /// Whether a block starts here that has a label of the switch around it.
    fn opens_block_with_label(&self) -> bool {
        let (mut depth, mut tokens) = (0, self.tokens[self.next..].iter());
        self.check.dialect.is_dxc
            && self.peek().is(Punct::OpenBrace)
            && tokens
                .find(|token| {
                    depth += i32::from(token.is(Punct::OpenBrace)) - i32::from(token.is(Punct::CloseBrace));
                    depth == 0 || depth == 1 && matches!(token.kind, Kind::Keyword(Keyword::Case | Keyword::Default))
                })
                .is_some_and(|token| !token.is(Punct::CloseBrace))
    }

    /// The statements up to the next label. A block with labels of its own adds its arms to the switch.
    fn arm_statements(&mut self, switch: &mut OpenSwitch) -> Result {
        while !self.ends_arm() {
            if self.opens_block_with_label() {
                self.advance();
                self.nested(|parser| {
                    parser.in_scope_if(true, |parser| parser.arm_statements(switch).and_then(|()| parser.arms(switch)))
                })?;
            } else {
                self.statement(&mut switch.statements)?;
            }
        }
        Ok(())
    }

    fn ends_arm(&self) -> bool {
        matches!(self.peek().kind, Kind::Keyword(Keyword::Case | Keyword::Default) | Kind::Punct(Punct::CloseBrace))
    }

    fn label(&mut self, switch: &mut OpenSwitch) -> Result<Option<u32>> {
        let label = if self.eat_keyword(Keyword::Case) {
            let value = self.expression()?;
            Some(self.check.label_value(switch, value).ok_or(Reported)?)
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
        let label = self.label(switch)?;
        self.check.add_label(switch, label, at);
        let first = switch.statements.len();
        self.arm_statements(switch)?;
        self.check.end_arm(&mut switch.statements, first, self.peek().is(Punct::CloseBrace), at);
        Ok(())
    }
}
