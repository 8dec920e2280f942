//! Statements.

use super::Parser;
use crate::ast::*;
use crate::diagnostics::{Error, PendingError, Reported, Result, Warning};
use crate::source::Position;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{Base, Type};
use hilsa_ir::Hint;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub(super) type Statements = SmallVec<[StmtId; 8]>;

#[derive(Clone, Copy)]
pub(super) struct Hints {
    branch: Hint,
    pub repeat: Hint,
    pub most_turns: Option<u32>,
    /// `[fastopt]`, with which FXC does not count a loop's turns.
    pub is_fast: bool,
}

impl Parser<'_> {
    fn block(&mut self) -> Result<List<StmtId>> {
        self.scopes.open();
        let statements = self.statements_in_braces()?;
        self.scopes.close();
        Ok(self.program.statement_list(&statements))
    }

    pub(super) fn statements_in_braces(&mut self) -> Result<Statements> {
        self.expect(Punct::OpenBrace)?;
        let mut statements = Statements::new();
        while !self.eat(Punct::CloseBrace) {
            self.statement(&mut statements)?;
        }
        Ok(statements)
    }

    /// The body of an `if` or a loop. In FXC only braces make a scope, so what it declares outlives it.
    pub(super) fn inner_statement(&mut self) -> Result<StmtId> {
        let mut statements = Statements::new();
        self.statement(&mut statements)?;
        self.outlive_arm(&statements);
        if let [only] = statements[..] {
            return Ok(only);
        }
        let block = Stmt::Block(self.program.statement_list(&statements));
        Ok(self.program.add(block))
    }

    /// Reads a statement's attributes, and adds a warning to `statements` for each that it cannot have.
    fn hints(&mut self, statements: &mut Statements) -> Result<Hints> {
        let mut hints = Hints { branch: Hint::None, repeat: Hint::None, most_turns: None, is_fast: false };
        let (mut prefers_rolled, mut fast) = (false, None);
        for attribute in self.attributes()? {
            let name = self.symbols[attribute.name].to_ascii_lowercase();
            let fitting: &[&str] = match self.peek().kind {
                Kind::Keyword(Keyword::If) => &["branch", "flatten"],
                Kind::Keyword(Keyword::Switch) => &["branch", "flatten", "forcecase", "call"],
                Kind::Keyword(Keyword::For | Keyword::While | Keyword::Do) => {
                    &["unroll", "loop", "fastopt", "allow_uav_condition"]
                }
                _ => &[],
            };
            if !fitting.contains(&name.as_str()) {
                statements.push(self.program.add(Stmt::Warning(attribute.at, &Warning::MISPLACED_ATTRIBUTE)));
            }
            let (slot, hint) = match name.as_str() {
                "branch" | "forcecase" | "call" => (&mut hints.branch, Hint::Branch),
                "flatten" => (&mut hints.branch, Hint::Flatten),
                "unroll" => (&mut hints.repeat, Hint::Unroll),
                "loop" => (&mut hints.repeat, Hint::Rolled),
                name @ ("fastopt" | "allow_uav_condition") => {
                    (prefers_rolled, fast) = (true, fast.or((name == "fastopt").then_some(attribute.at)));
                    continue;
                }
                _ => continue,
            };
            if ![Hint::None, hint].contains(&std::mem::replace(slot, hint)) {
                self.messages.error(attribute.at, Error::CONTRADICTORY_ATTRIBUTES);
            }
            if let (Hint::Unroll, [turns]) = (hint, &attribute.arguments[..]) {
                hints.most_turns = self.constant_count(*turns).filter(|&turns| turns > 0);
            }
        }
        if let Some(at) = fast.filter(|_| hints.repeat == Hint::Unroll) {
            self.messages.error(at, Error::FASTOPT_WITH_UNROLL);
        }
        if prefers_rolled && hints.repeat == Hint::None {
            hints.repeat = Hint::Rolled;
        }
        Ok(Hints { is_fast: fast.is_some(), ..hints })
    }

    fn statement(&mut self, statements: &mut Statements) -> Result {
        if self.messages.is_full() {
            return Err(Reported);
        }
        self.obey_pragmas();
        let hints = self.hints(statements)?;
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
        statements.push(self.program.add(statement));
        Ok(())
    }

    /// A declaration, an expression or nothing, and the `;`.
    pub(super) fn simple_statement(&mut self, statements: &mut Statements, are_counters: bool) -> Result {
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        if self.starts_declaration() {
            let specifier = self.specifier()?;
            for variable in self.variables(specifier, are_counters)? {
                if self.program[variable].storage == StorageClass::Local {
                    statements.push(self.program.add(Stmt::Declare(variable)));
                }
            }
            return Ok(());
        }
        let expression = self.expression()?;
        statements.push(self.program.add(Stmt::Expression(expression)));
        self.expect(Punct::Semicolon)
    }

    fn starts_declaration(&mut self) -> bool {
        let Some(path) = self.path_at(0) else { return self.starts_type(0) };
        let after = self.peek_at(path.tokens);
        // Two names in a row can only be a declaration, even if the first is no type.
        Self::is_name(after) || !after.is(Punct::OpenParen) && self.starts_type(0)
    }

    pub(super) fn condition(&mut self) -> Result<ExprId> {
        let condition = self.expression()?;
        Ok(self.as_condition(condition))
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
        let Some(body) = &mut self.body else { return Err(self.unexpected("a declaration")) };
        match (keyword, body.loops) {
            (Keyword::Discard, _) => Ok(Stmt::Discard),
            (Keyword::Return, _) => {
                body.returns += 1;
                let ty = self.program[self.program[body.function].result].ty;
                Ok(Stmt::Return(self.returned(value, ty, at)))
            }
            (Keyword::Continue, 1..) => {
                if body.is_in_switch {
                    self.fault_if_called(at, &Error::CONTINUE_IN_SWITCH);
                }
                Ok(Stmt::Continue)
            }
            (Keyword::Break, loops) if loops + body.switches > 0 => {
                body.breaks += 1;
                Ok(Stmt::Break)
            }
            _ => Err(self.messages.error(at, Error::jump_outside_loop(keyword.text()))),
        }
    }

    fn returned(&mut self, value: Option<ExprId>, ty: Type, at: Position) -> Option<ExprId> {
        match value {
            Some(value) if ty != Type::Void => return Some(self.coerce_for(at, value, ty)),
            Some(value) if self.program[value].ty == Type::Error => {}
            Some(_) => _ = self.messages.error(at, Error::VALUE_RETURNED_FROM_VOID),
            None if ty != Type::Void => _ = self.messages.error(at, Error::MISSING_RETURN_VALUE),
            None => {}
        }
        value
    }

    fn switch(&mut self, hint: Hint) -> Result<Stmt> {
        self.advance();
        self.expect(Punct::OpenParen)?;
        let selector = self.expression()?;
        let base = self.program[selector].ty.numeric().map_or(Base::Int, |numeric| numeric.base);
        if base.is_float() && self.dialect.numbers.integers_are_floats && !self.program[selector].is_constant {
            self.fault_if_called(self.program[selector].at, &Error::FLOAT_SWITCH_IN_DIRECT3D9);
        }
        let is_unsigned = base == Base::Uint || base.is_float();
        let selector = self.coerce(selector, if is_unsigned { Type::UINT } else { Type::INT });
        self.expect(Punct::CloseParen)?;
        self.expect(Punct::OpenBrace)?;
        let outer = self.body.as_mut().map(|body| {
            body.switches += 1;
            std::mem::replace(&mut body.is_in_switch, true)
        });
        self.scopes.open();
        let mut statements = Statements::new();
        let mut labels = FxHashSet::default();
        while !self.peek().is(Punct::CloseBrace) {
            let at = self.peek().at;
            let Some(label) = self.label()? else { return Err(self.unexpected("'case' or 'default'")) };
            if !labels.insert(label) {
                self.messages.error(at, Error::REPEATED_LABEL);
            }
            statements.push(self.program.add(Stmt::Label(label)));
            self.arm(&mut statements, at)?;
        }
        self.advance();
        self.scopes.close();
        if let Some((body, is_in_switch)) = self.body.as_mut().zip(outer) {
            (body.switches, body.is_in_switch) = (body.switches - 1, is_in_switch);
        }
        Ok(Stmt::Switch { selector, body: self.program.statement_list(&statements), hint })
    }

    fn label(&mut self) -> Result<Option<Option<u32>>> {
        let label = if self.eat_keyword(Keyword::Case) {
            let value = self.expression()?;
            Some(self.constant_count(value).ok_or(Reported)?)
        } else if self.eat_keyword(Keyword::Default) {
            None
        } else {
            return Ok(None);
        };
        self.expect(Punct::Colon).map(|()| Some(label))
    }

    /// The statements after a label.
    fn arm(&mut self, statements: &mut Statements, at: Position) -> Result {
        let first = statements.len();
        while !matches!(
            self.peek().kind,
            Kind::Keyword(Keyword::Case | Keyword::Default) | Kind::Punct(Punct::CloseBrace)
        ) {
            self.statement(statements)?;
        }
        self.outlive_arm(&statements[first..]);
        let arm = &statements[first..];
        let is_empty =
            |&statement: &StmtId| matches!(self.program[statement], Stmt::Block(list) if self.program[list].is_empty());
        let may_fall = arm.iter().all(is_empty) && !self.peek().is(Punct::CloseBrace);
        if may_fall {
            statements.truncate(first);
        } else if !arm.iter().any(|&statement| self.program.always_leaves(statement, true)) {
            let remark = PendingError { at, error: &Error::SWITCH_FALLS_THROUGH };
            if !self.trap_after(statements, first, remark) {
                self.messages.error(at, Error::SWITCH_FALLS_THROUGH);
            }
        }
        Ok(())
    }

    /// Gives storage to the variables that an arm declares: later code can name them, but cannot see a value made there.
    fn outlive_arm(&mut self, arm: &[StmtId]) {
        for &statement in arm {
            if let Stmt::Declare(variable) = self.program[statement] {
                self.program[variable].is_assigned = true;
            }
        }
    }

    /// Makes it an error to come to the end of the statements from `first` on. Says whether a loop in them returns:
    /// such a loop is unrolled, as only that can show that it always does.
    pub(super) fn trap_after(&mut self, statements: &mut Statements, first: usize, remark: PendingError) -> bool {
        let mut has_such_loop = false;
        for &statement in &statements[first..] {
            self.program.unroll_returning_loops(statement, &mut has_such_loop);
        }
        statements.push(self.program.add(Stmt::Trap(remark)));
        has_such_loop
    }
}

impl Program {
    /// Says whether the statement holds a `return`, and sets `has_any` if a loop in it does.
    fn unroll_returning_loops(&mut self, statement: StmtId, has_any: &mut bool) -> bool {
        let inner: Statements = match self[statement] {
            Stmt::Return(_) => return true,
            Stmt::Block(body) | Stmt::Switch { body, .. } => self[body].into(),
            Stmt::If { then, otherwise, .. } => std::iter::once(then).chain(otherwise).collect(),
            Stmt::Loop(repeat) => [repeat.body][..].into(),
            _ => return false,
        };
        let returns = inner.into_iter().filter(|&inner| self.unroll_returning_loops(inner, has_any)).count() > 0;
        if let (Stmt::Loop(repeat), true) = (&mut self[statement], returns) {
            *has_any = true;
            if repeat.hint == Hint::None {
                repeat.hint = Hint::UnrollIfBounded;
            }
        }
        returns
    }

    /// Whether no path goes on to the statement after this one. Without `counts_jumps`, only `return` counts.
    pub fn always_leaves(&self, statement: StmtId, counts_jumps: bool) -> bool {
        match self[statement] {
            Stmt::Return(_) => true,
            Stmt::Break | Stmt::Continue => counts_jumps,
            Stmt::Block(list) => self[list].iter().any(|&inner| self.always_leaves(inner, counts_jumps)),
            Stmt::If { condition, then, .. } if matches!(self[condition].kind, ExprKind::Number(number) if number.as_int() != 0) => {
                self.always_leaves(then, counts_jumps)
            }
            Stmt::If { then, otherwise: Some(otherwise), .. } => {
                self.always_leaves(then, counts_jumps) && self.always_leaves(otherwise, counts_jumps)
            }
            Stmt::Switch { body, .. } => {
                let is_label = |&inner: &StmtId| matches!(self[inner], Stmt::Label(_));
                let returns =
                    |arm: &[StmtId]| arm.is_empty() || arm.iter().any(|&inner| self.always_leaves(inner, false));
                self[body].iter().any(|&inner| matches!(self[inner], Stmt::Label(None)))
                    && self[body].split(is_label).all(returns)
            }
            _ => false,
        }
    }
}
