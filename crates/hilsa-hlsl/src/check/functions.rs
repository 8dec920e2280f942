//! Declaring functions, methods and their parameters.

use super::{Bindings, Checker, Entity, QualifiedName, Specifier, Statements};
use crate::ast::*;
use crate::diagnostics::{Error, PendingError, Result};
use crate::symbol::Symbol;

use crate::types::{ArrayKind, ObjectKind, StructId, Type};
use hilsa_ir::source::Position;

/// What is known about the function being read.
pub(super) struct FunctionState {
    pub function: FunctionId,
    /// How many `return`s and `break`s it has had so far.
    pub returns: u32,
    pub breaks: u32,
    /// How many loops and switches are open.
    pub loops: u32,
    pub switches: u32,
    /// A `switch` is open inside the innermost loop.
    pub is_in_switch: bool,
}

/// The surrounding scopes, which [`Checker::leave_function`] goes back to.
pub(crate) struct OuterScope {
    body: Option<FunctionState>,
    namespaces: usize,
}

impl Checker<'_> {
    pub fn check_function_modifiers(&mut self, specifier: &Specifier) {
        self.forbid(specifier, Modifiers::UNIFORM | Modifiers::EXTERN | Modifiers::IN | Modifiers::OUT, "a function");
    }

    /// A function that has no body yet, and is in no scope.
    pub fn new_function(
        &mut self,
        specifier: Specifier,
        (name, at): (Symbol, Position),
        attributes: Vec<Attribute>,
        parameters: Vec<VariableId>,
        bindings: Bindings,
    ) -> Function {
        if bindings.pack_offset.is_some() {
            self.messages.error(at, Error::PACK_OFFSET_ON_FUNCTION);
        }
        if specifier.ty == Type::Void && bindings.semantic.is_some() && !self.dialect.is_dxc {
            self.messages.error(at, Error::SEMANTIC_ON_VOID);
        }
        let result = Variable {
            modifiers: specifier.modifiers | Modifiers::OUT,
            semantic: bindings.semantic.filter(|_| specifier.ty != Type::Void),
            attributes: specifier.attributes,
            ..Variable::new(name, specifier.ty, StorageClass::Local, at)
        };
        let result = self.program.add(result);
        let (this, owner, body, overloads) = (None, None, None, None);
        Function {
            name,
            at,
            parameters,
            result,
            this,
            owner,
            attributes,
            body,
            returns_early: false,
            never_returns: false,
            is_instance: false,
            fault: None,
            overloads,
        }
    }

    pub fn mark_instance(&mut self, function: FunctionId) {
        self.program.functions[function.0 as usize].is_instance = true;
    }

    pub fn check_parameter_modifiers(&mut self, specifier: &Specifier) {
        let mut forbidden = Modifiers::STATIC | Modifiers::EXTERN | Modifiers::SHARED;
        // DXC passes a groupshared parameter by reference, which has no direction.
        forbidden.set(
            Modifiers::GROUP_SHARED,
            !self.dialect.is_dxc || specifier.modifiers.intersects(Modifiers::IN | Modifiers::OUT),
        );
        self.forbid(specifier, forbidden | Modifiers::INLINE, "a parameter");
        if specifier.modifiers.contains(Modifiers::OUT) {
            let constant =
                if specifier.modifiers.contains(Modifiers::IN) { Modifiers::empty() } else { Modifiers::CONST };
            self.forbid(specifier, constant | Modifiers::UNIFORM, "an output parameter");
        }
    }

    pub fn check_parameter(&mut self, variable: &mut Variable) {
        let types = &self.program.types;
        let is_table = types.as_object(types.innermost(variable.ty).0).is_some() && !variable.is_output();
        if self.is_open_array(variable.ty) && is_table && self.dialect.bindings.allows_range_syntax {
            variable.modifiers |= Modifiers::CONST;
        } else if self.is_open_array(variable.ty) {
            self.messages.error(variable.at, Error::UNSIZED_PARAMETER);
            variable.ty = Type::Error;
        }
        if self.dialect.is_dxc {
            let (types, is_inout) = (&self.program.types, variable.modifiers.contains(Modifiers::IN | Modifiers::OUT));
            match types.object_kind(variable.ty) {
                Some(ObjectKind::Stream(_)) if !is_inout => {
                    _ = self.messages.error(variable.at, Error::STREAM_NOT_INOUT)
                }
                Some(ObjectKind::String) => _ = self.messages.error(variable.at, Error::STRING_PARAMETER),
                _ if types.as_array(variable.ty).is_some_and(|array| array.kind != ArrayKind::Plain)
                    && !variable.is_output() =>
                {
                    variable.modifiers |= Modifiers::CONST
                }
                _ => {}
            }
        }
        if variable.pack_offset.is_some() {
            self.messages.error(variable.at, Error::PACK_OFFSET_ON_PARAMETER);
        }
    }

    /// Checks a parameter's default, or its lack of one.
    pub fn add_parameter(&mut self, variable: Variable, previous: Option<VariableId>) -> VariableId {
        let error = match variable.initializer {
            Some(_) if self.dialect.is_dxc => None,
            Some(_) if self.program.types.holds(variable.ty, &|_| true) => Some(Error::DEFAULT_FOR_OBJECTS),
            Some(_) if variable.is_output() => Some(Error::DEFAULT_FOR_OUTPUT),
            Some(value) => (!self.program[value].is_constant).then_some(Error::DEFAULT_NOT_CONSTANT),
            None => previous.and_then(|id| self.program[id].initializer).map(|_| Error::MISSING_DEFAULT),
        };
        if let Some(error) = error {
            self.messages.error(variable.at, error);
        }
        self.program.add(variable)
    }

    /// The name that a function is declared under, and its struct if `path` names one. If `path` names a namespace
    /// instead, this enters it for FXC.
    pub fn enter_qualifier(&mut self, path: QualifiedName) -> (Symbol, Option<StructId>) {
        if let Entity::Type(Type::Struct(owner), _) = self.look_up_name(path.qualifier, path.is_resolved) {
            return (path.last, Some(owner));
        }
        if self.dialect.is_dxc {
            return (self.declared_name(path), None);
        }
        let name = self.qualify(path.name);
        if !path.qualifier.is_empty() {
            let namespace = self.qualify(path.qualifier);
            self.scopes.namespaces.push(namespace);
        }
        (name, None)
    }

    /// Whether a method like `function` already has its body.
    pub fn defines_method(&self, owner: StructId, function: &Function) -> bool {
        let mut methods = self.program.types[owner].methods.iter().map(|&id| &self.program[id]);
        methods.any(|old| {
            (old.name, old.owner) == (function.name, Some(owner))
                && old.body.is_some()
                && self.program.takes_same_parameters(&old.parameters, &function.parameters)
        })
    }

    /// A method outside its struct.
    pub fn redeclare_method(&mut self, owner: StructId, function: Function, is_definition: bool) -> Result<FunctionId> {
        let program = &self.program;
        let is_it = |&id: &FunctionId| {
            let old = &program[id];
            (old.name, old.owner) == (function.name, Some(owner))
                && program.takes_same_parameters(&old.parameters, &function.parameters)
        };
        match program.types[owner].methods.iter().copied().find(is_it) {
            Some(id) => Ok(self.redeclare(id, function, is_definition)),
            None => Err(self.messages.error(function.at, Error::UNDECLARED_METHOD)),
        }
    }

    pub fn declare_function(&mut self, mut function: Function, is_definition: bool) -> FunctionId {
        let name = function.name;
        if self.operator_sign(name).is_some() {
            self.messages.error(function.at, Error::operator_outside_struct(&self.symbols[name]));
        }
        let entity = self.scopes.entity(name);
        if !(matches!(entity, Entity::Unknown)
            || self.dialect.is_dxc && matches!(entity, Entity::Type(_, Symbol::EMPTY)))
        {
            self.messages.error(function.at, Error::redefinition(&self.symbols[name]));
        }
        function.overloads = *self.scopes.function(name);
        let program = &self.program;
        let mut earlier = std::iter::successors(function.overloads, |&id| program[id].overloads);
        let is_shared = |&id: &VariableId| program[id].modifiers.contains(Modifiers::GROUP_SHARED);
        let synonym = |&id: &VariableId| program[id].ty.numeric().map(|it| it.synonym);
        let is_same = |old: &Function| {
            program.takes_same_parameters(&old.parameters, &function.parameters)
                && old.parameters.iter().map(is_shared).eq(function.parameters.iter().map(is_shared))
                && program.directions(old).eq(program.directions(&function))
                && old.parameters.iter().map(synonym).eq(function.parameters.iter().map(synonym))
        };
        if let Some(id) = earlier.find(|&id| is_same(&program[id])) {
            return self.redeclare(id, function, is_definition);
        }
        let id = self.program.add(function);
        *self.scopes.function(name) = Some(id);
        id
    }

    /// Adds a function that no name leads to, such as an instance of a template.
    pub fn add_function(&mut self, mut function: Function, owner: Option<StructId>) -> FunctionId {
        function.owner = owner;
        if let Some(owner) = owner.filter(|_| !self.program[function.result].modifiers.contains(Modifiers::STATIC)) {
            function.this = Some(self.program.add(Variable::new(
                Symbol::EMPTY,
                Type::Struct(owner),
                StorageClass::Parameter,
                function.at,
            )));
        }
        self.program.add(function)
    }

    /// Makes `definition`, which was added on its own, the declaration that gives `id` its body.
    pub fn adopt_definition(&mut self, id: FunctionId, definition: FunctionId) -> FunctionId {
        self.redeclare(id, self.program[definition].clone(), true)
    }

    /// Merges a later declaration into the first.
    fn redeclare(&mut self, id: FunctionId, new: Function, is_definition: bool) -> FunctionId {
        let (program, old) = (&self.program, &self.program[id]);
        let is_same = program.types.same(program[old.result].ty, program[new.result].ty)
            && program.directions(old).eq(program.directions(&new));
        if !is_same || is_definition && old.body.is_some() {
            self.messages.error(new.at, Error::redefinition(&self.symbols[new.name]));
            return self.program.add(Function { this: old.this, owner: old.owner, ..new });
        }
        if is_definition {
            for (index, &parameter) in new.parameters.iter().enumerate() {
                let default = self.program[self.program[id].parameters[index]].initializer;
                self.program[parameter].initializer = self.program[parameter].initializer.or(default);
            }
            let old = &mut self.program[id];
            (old.parameters, old.result, old.at) = (new.parameters, new.result, new.at);
            if self.dialect.is_dxc {
                old.attributes.extend(new.attributes);
            }
        }
        id
    }

    pub fn declare_method(&mut self, owner: StructId, function: Function) -> FunctionId {
        let Function { name, at, .. } = function;
        self.check_operator_method(&function);
        let function = self.add_function(function, Some(owner));
        match self.program.implementation(owner, function) {
            Some(old) if self.program[old].owner == Some(owner) => {
                self.messages.error(at, Error::redefinition(&self.symbols[name]));
            }
            hidden => self.program.types[owner].methods.retain(|&method| Some(method) != hidden),
        }
        self.program.types[owner].methods.push(function);
        function
    }

    /// Opens the scopes of a function's body: that of its struct, if it has one, and that of its parameters.
    pub fn enter_function(&mut self, function: FunctionId) -> OuterScope {
        let Function { owner, this, .. } = self.program[function];
        let outer = self.body.replace(FunctionState {
            function,
            returns: 0,
            breaks: 0,
            loops: 0,
            switches: 0,
            is_in_switch: false,
        });
        let namespaces = self.scopes.namespaces.len();
        self.scopes.open();
        if let Some(owner) = owner {
            self.enter_struct(owner, this.is_some());
        }
        self.scopes.open();
        for index in 0..self.program[function].parameters.len() {
            let parameter = self.program[function].parameters[index];
            self.declare(self.program[parameter].name, Entity::Variable(parameter), self.program[parameter].at);
        }
        OuterScope { body: outer, namespaces }
    }

    pub fn leave_function(
        &mut self,
        function: FunctionId,
        mut statements: Statements,
        OuterScope { body: outer, namespaces }: OuterScope,
    ) {
        self.scopes.close();
        self.scopes.close();
        self.scopes.namespaces.truncate(namespaces);
        let returns = std::mem::replace(&mut self.body, outer).map_or(0, |body| body.returns);
        let Function { result, at, .. } = self.program[function];
        let has_result = self.program[result].ty != Type::Void;
        if self.dialect.is_dxc {
            if has_result
                && !self.dialect.declarations.allows_missing_return
                && self.program[result].ty != Type::Error
                && statements.iter().all(|&it| self.program.can_complete(it))
            {
                self.messages.error(at, Error::NOT_ALL_PATHS_RETURN);
            }
        } else if has_result && !statements.iter().any(|&it| self.program.always_leaves(it, false)) {
            self.trap_after(&mut statements, 0, PendingError { at, error: &Error::NOT_ALL_PATHS_RETURN });
        }
        let body = self.program.statement_list(&statements);
        let ends_with_return =
            self.program[body].last().is_some_and(|&last| matches!(self.program[last], Stmt::Return(_)));
        self.program[function].never_returns = returns == 0 && !self.dialect.is_dxc;
        self.program[function].returns_early =
            returns > u32::from(ends_with_return) || self.dialect.is_dxc && has_result && !ends_with_return;
        self.program[function].body = Some(body);
    }

    pub fn is_in_function(&self) -> bool {
        self.body.is_some()
    }

    /// Notes a fault that FXC reports only if the shader calls the function being read.
    pub(super) fn error_if_called(&mut self, at: Position, error: &'static Error) {
        match &self.body {
            _ if self.dialect.is_dxc => {}
            Some(body) => _ = self.program[body.function].fault.get_or_insert(PendingError { at, error }),
            None => self.messages.warn(at, error.clone().into_warning()),
        }
    }

    /// Brings a struct's fields and static members into scope.
    fn enter_struct(&mut self, id: StructId, has_object: bool) {
        let types = &self.program.types;
        let first = self.scopes.namespaces.len();
        let lineage = std::iter::successors(Some(id), |&id| types[id].base).take(crate::limits::TYPE_DEPTH as usize);
        self.scopes.namespaces.extend(lineage.map(|id| types[id].name).filter(|name| !name.is_empty()));
        self.scopes.namespaces[first..].reverse();
        let dependent_fields =
            types[id].base.filter(|_| types[id].has_dependent_base).map_or(0, |base| types[base].fields.len());
        for index in (0..self.program.types[id].fields.len()).filter(|_| has_object) {
            let name = self.program.types[id].fields[index].name;
            if index < dependent_fields
                && matches!(self.look_up_name(name, false), Entity::Variable(_) | Entity::Constant(..))
            {
                continue;
            }
            let field = &self.program.types[id].fields[index];
            // A derived struct's field hides an inherited one without an error, as one loop's counter hides another.
            self.bind(field.name, Entity::Field(index as u32), true, field.at);
        }
        for name in self.indirect_names(id).into_iter().filter(|_| has_object) {
            self.bind(name, Entity::IndirectField, true, Position::NOWHERE);
        }
    }
}
