//! The rules of statements and their attributes.

use super::Checker;
use crate::ast::*;
use crate::diagnostics::{Error, PendingError, Result, Warning};
use crate::literal::Number;
use crate::token::{Keyword, Kind};
use crate::types::{Base, Numeric, Type};
use hilsa_ir::Hint;
use hilsa_ir::source::Position;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub(crate) type Statements = SmallVec<[StmtId; 8]>;

/// What a statement's attributes ask for.
#[derive(Clone, Copy)]
pub(crate) struct Hints {
    pub branch: Hint,
    pub repeat: Hint,
    pub most_turns: Option<u32>,
    /// `[fastopt]`, with which FXC does not count a loop's turns.
    pub is_fast: bool,
}

/// A `switch` whose arms are being read.
pub(crate) struct OpenSwitch {
    pub statements: Statements,
    labels: FxHashSet<Option<u32>>,
    was_in_switch: bool,
    /// For a selector of 64 bits, the number of each label in [`Program::wide_labels`].
    wide_labels: Option<rustc_hash::FxHashMap<i64, u32>>,
}

impl Checker<'_> {
    pub fn add_statement(&mut self, statement: Stmt) -> StmtId {
        self.program.add(statement)
    }

    /// Closes the scope of a block.
    pub fn close_block(&mut self, statements: &[StmtId]) -> List<StmtId> {
        self.scopes.close();
        self.program.statement_list(statements)
    }

    /// What one statement of the source has become, as the body of an `if` or a loop. In FXC only braces make a
    /// scope, so what it declares outlives it.
    pub fn substatement(&mut self, statements: &[StmtId]) -> StmtId {
        self.outlive_arm(statements);
        if let [only] = *statements {
            return only;
        }
        let block = Stmt::Block(self.program.statement_list(statements));
        self.program.add(block)
    }

    /// What the attributes of a statement whose `first` token is of this kind ask for. Each that it cannot have adds
    /// a warning to `statements`.
    pub fn hints(&mut self, attributes: Vec<Attribute>, first: Kind, statements: &mut Statements) -> Hints {
        let mut hints = Hints { branch: Hint::None, repeat: Hint::None, most_turns: None, is_fast: false };
        let (mut prefers_rolled, mut fast) = (false, None);
        for attribute in attributes {
            let name = self.symbols[attribute.name].to_ascii_lowercase();
            let fitting: &[&str] = match first {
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
                "forcecase" | "call" if self.dialect.is_dxc => continue,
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
                let is_ignored = self.dialect.is_dxc && self.numeric(*turns).is_some_and(|it| it.base.is_float());
                hints.most_turns = self.constant_count(*turns).filter(|&turns| turns > 0 && !is_ignored);
            }
        }
        if let Some(at) = fast.filter(|_| hints.repeat == Hint::Unroll) {
            self.messages.error(at, Error::FASTOPT_WITH_UNROLL);
        }
        if prefers_rolled && hints.repeat == Hint::None {
            hints.repeat = Hint::Rolled;
        }
        Hints { is_fast: fast.is_some(), ..hints }
    }

    /// `None` for a static variable, which gets its value when the shader starts.
    pub fn declaration_statement(&mut self, variable: VariableId) -> Option<StmtId> {
        let Variable { storage, initializer, ty, at, .. } = self.program[variable];
        if storage == StorageClass::Local {
            return Some(self.program.add(Stmt::Declare(variable)));
        }
        // In DXC one that is no constant gets it when its declaration is first reached.
        let value = initializer.filter(|&value| {
            self.dialect.is_dxc && !self.program[value].is_constant && self.program.types.footprint(ty).objects == 0
        })?;
        let is_set = Variable {
            is_referenced: true,
            ..Variable::new(self.program[variable].name, Type::BOOL, StorageClass::Static, at)
        };
        let (is_set, truth) = (self.program.add(is_set), self.number(Number::Int(1), Base::Bool, at));
        self.program.globals.push(is_set);
        let first_time = [(variable, value), (is_set, truth)].map(|(variable, value)| {
            let assignment = self.initialize_late(variable, value);
            self.program.add(Stmt::Expression(assignment))
        });
        let (then, is_set) = (self.substatement(&first_time), self.variable_expression(is_set, at));
        let condition = self.unary(Unary::Not, is_set, at);
        Some(self.program.add(Stmt::If { condition, then, otherwise: None, hint: Hint::None }))
    }

    /// An assignment that takes the place of a variable's initialiser, even if the variable is `const`.
    fn initialize_late(&mut self, id: VariableId, value: ExprId) -> ExprId {
        let variable = &mut self.program[id];
        (variable.initializer, variable.is_assigned, variable.is_referenced) = (None, true, true);
        let Variable { ty, at, .. } = *variable;
        let target = self.add(ExprKind::Variable(id), ty, at, false);
        self.add(ExprKind::Assign(target, value), ty, at, false)
    }

    /// The value of `int x = f()` as a condition, which sets the variable each time that it is tested.
    pub fn declared_condition(&mut self, variable: VariableId, statements: &mut Statements) -> ExprId {
        let Variable { initializer, at, .. } = self.program[variable];
        let Some(value) = initializer else {
            return self.reject(at, Error::syntax("'='", "a declaration without a value"));
        };
        statements.push(self.program.add(Stmt::Declare(variable)));
        self.initialize_late(variable, value)
    }

    /// `break`, `continue`, `discard` or `return value`.
    pub fn jump_statement(&mut self, keyword: Keyword, value: Option<ExprId>, at: Position) -> Result<Stmt> {
        let Some(body) = &mut self.body else {
            return Err(self.messages.error(at, Error::jump_outside_loop(keyword.text())));
        };
        match (keyword, body.loops) {
            (Keyword::Discard, _) => Ok(Stmt::Discard),
            (Keyword::Return, _) => {
                body.returns += 1;
                let ty = self.program[self.program[body.function].result].ty;
                if let Some(value) = value
                    .filter(|&value| self.dialect.is_dxc && (ty, self.program[value].ty) == (Type::Void, Type::Void))
                {
                    let both =
                        [Stmt::Expression(value), Stmt::Return(None)].map(|statement| self.program.add(statement));
                    return Ok(Stmt::Block(self.program.statement_list(&both)));
                }
                Ok(Stmt::Return(self.returned(value, ty, at)))
            }
            (Keyword::Continue, 1..) => {
                if body.is_in_switch {
                    self.error_if_called(at, &Error::CONTINUE_IN_SWITCH);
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
            Some(value) if ty != Type::Void => return Some(self.coerce_at(at, value, ty)),
            Some(value) if self.program[value].ty == Type::Error => {}
            Some(_) => _ = self.messages.error(at, Error::VALUE_RETURNED_FROM_VOID),
            None if ty != Type::Void => _ = self.messages.error(at, Error::MISSING_RETURN_VALUE),
            None => {}
        }
        value
    }

    pub fn switch_selector(&mut self, selector: ExprId) -> ExprId {
        let base = self.program[selector].ty.numeric().map_or(Base::Int, |numeric| numeric.base);
        if base.is_float() && self.dialect.numbers.integers_are_floats && !self.program[selector].is_constant {
            self.error_if_called(self.program[selector].at, &Error::FLOAT_SWITCH_IN_DIRECT3D9);
        }
        if self.dialect.is_dxc && self.numeric(selector).is_some_and(|numeric| numeric.count() == 1) {
            let base = if matches!(base, Base::Int64 | Base::Uint64 | Base::Uint) { base } else { Base::Int };
            return self.cast(selector, Numeric::scalar(base).into(), self.program[selector].at);
        }
        let is_unsigned = base == Base::Uint || base.is_float();
        self.coerce(selector, if is_unsigned { Type::UINT } else { Type::INT })
    }

    /// The value of `case value`. `None` if an error has been reported.
    pub fn label_value(&mut self, switch: &mut OpenSwitch, value: ExprId) -> Option<u32> {
        let Some(numbers) = &mut switch.wide_labels else { return self.constant_count(value) };
        let (value, labels) = (self.constant_integer(value)?, &mut self.program.wide_labels);
        Some(*numbers.entry(value).or_insert_with(|| {
            labels.push(value);
            labels.len() as u32 - 1
        }))
    }

    pub fn enter_switch(&mut self, selector: ExprId) -> OpenSwitch {
        let was_in_switch = self.body.as_mut().is_some_and(|body| {
            body.switches += 1;
            std::mem::replace(&mut body.is_in_switch, true)
        });
        self.scopes.open();
        OpenSwitch {
            statements: Statements::new(),
            labels: FxHashSet::default(),
            was_in_switch,
            wide_labels: self.numeric(selector).filter(|it| it.base.bytes() == 8).map(|_| Default::default()),
        }
    }

    /// `None` is `default`.
    pub fn add_label(&mut self, switch: &mut OpenSwitch, label: Option<u32>, at: Position) {
        if !switch.labels.insert(label) {
            self.messages.error(at, Error::REPEATED_LABEL);
        }
        switch.statements.push(self.program.add(Stmt::Label(label)));
    }

    pub fn leave_switch(&mut self, switch: OpenSwitch, selector: ExprId, hint: Hint) -> Stmt {
        if let Some(body) = &mut self.body {
            (body.switches, body.is_in_switch) = (body.switches - 1, switch.was_in_switch);
        }
        let statements =
            if self.dialect.is_dxc { self.without_falling_through(&switch.statements) } else { switch.statements };
        Stmt::Switch { selector, body: self.close_block(&statements), hint }
    }

    /// Makes each arm of a switch that may fall through end with the code that it falls into.
    fn without_falling_through(&mut self, body: &[StmtId]) -> Statements {
        // Built from the end. `following` is all that runs from the label after this arm on.
        let (mut reversed, mut following) =
            (Statements::new(), Statements::from_elem(self.program.add(Stmt::Break), 1));
        let mut end = body.len();
        while let Some(label) =
            body[..end].iter().rposition(|&statement| matches!(self.program[statement], Stmt::Label(_)))
        {
            let arm = &body[label + 1..end];
            if arm.iter().any(|&statement| self.program.always_leaves(statement, true)) {
                following.clear();
            }
            if !arm.is_empty() || reversed.is_empty() {
                following.insert_from_slice(0, arm);
                reversed.extend(following.iter().rev().copied());
                let types = &self.program.types;
                types.compared.set(types.compared.get().saturating_add(following.len()));
                if types.compared.get() > crate::limits::STEPS {
                    break;
                }
            }
            reversed.push(body[label]);
            end = label;
        }
        reversed.into_iter().rev().collect()
    }

    /// Checks that the arm of a `switch` that starts at `first` does not fall through, unless it is empty.
    pub fn end_arm(&mut self, statements: &mut Statements, first: usize, is_last: bool, at: Position) {
        self.outlive_arm(&statements[first..]);
        if self.dialect.is_dxc {
            return;
        }
        let arm = &statements[first..];
        let is_empty =
            |&statement: &StmtId| matches!(self.program[statement], Stmt::Block(list) if self.program[list].is_empty());
        let may_fall = arm.iter().all(is_empty) && !is_last;
        if may_fall {
            statements.truncate(first);
        } else if !arm.iter().any(|&statement| self.program.always_leaves(statement, true)) {
            let remark = PendingError { at, error: &Error::SWITCH_FALLS_THROUGH };
            if !self.trap_after(statements, first, remark) {
                self.messages.error(at, Error::SWITCH_FALLS_THROUGH);
            }
        }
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
