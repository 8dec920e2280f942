//! Functions, methods and attributes.

use super::specifiers::Specifier;
use super::structs::Deferred;
use super::{Body, Entity, Parser};
use crate::ast::*;
use crate::diagnostics::{Error, PendingError, Result};
use crate::source::Position;
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{StructId, Type};

impl Parser<'_> {
    pub(super) fn attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat(Punct::OpenBracket) {
            let name = self.name()?;
            let arguments = match self.eat(Punct::OpenParen) {
                true if self.peek().is(Punct::CloseParen) => return Err(self.unexpected("an expression")),
                true => self.arguments()?.into_vec(),
                false => Vec::new(),
            };
            self.expect(Punct::CloseBracket)?;
            if attributes.iter().any(|old: &Attribute| old.name == name.symbol) {
                return Err(self.messages.error(name.at, Error::REPEATED_ATTRIBUTE));
            }
            attributes.push(Attribute { name: name.symbol, arguments, at: name.at });
        }
        Ok(attributes)
    }

    /// From the `(` to the body or the `;`.
    fn signature(
        &mut self,
        specifier: Specifier,
        name: Symbol,
        at: Position,
        attributes: Vec<Attribute>,
    ) -> Result<Function> {
        self.forbid(&specifier, Modifiers::UNIFORM | Modifiers::EXTERN | Modifiers::IN | Modifiers::OUT, "a function");
        self.expect(Punct::OpenParen)?;
        let mut parameters = Vec::new();
        if self.peek().kind == Kind::Keyword(Keyword::Void) && self.peek_at(1).is(Punct::CloseParen) {
            self.advance();
        }
        while !self.eat(Punct::CloseParen) {
            if !parameters.is_empty() {
                self.expect(Punct::Comma)?;
            }
            let follows_default =
                parameters.last().is_some_and(|&last: &VariableId| self.program[last].initializer.is_some());
            parameters.push(self.parameter(follows_default)?);
        }
        let bindings = self.bindings()?;
        if bindings.pack_offset.is_some() {
            self.messages.error(at, Error::PACK_OFFSET_ON_FUNCTION);
        }
        if specifier.ty == Type::Void && bindings.semantic.is_some() {
            self.messages.error(at, Error::SEMANTIC_ON_VOID);
        }
        let result = Variable {
            modifiers: specifier.modifiers | Modifiers::OUT,
            semantic: bindings.semantic,
            ..Variable::new(name, specifier.ty, StorageClass::Local, at)
        };
        let result = self.program.add(result);
        let (this, owner, body, overloads) = (None, None, None, None);
        Ok(Function {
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
            fault: None,
            overloads,
        })
    }

    fn parameter(&mut self, follows_default: bool) -> Result<VariableId> {
        let specifier = self.specifier()?;
        let forbidden = Modifiers::STATIC | Modifiers::EXTERN | Modifiers::SHARED | Modifiers::GROUP_SHARED;
        self.forbid(&specifier, forbidden | Modifiers::INLINE, "a parameter");
        if specifier.modifiers.contains(Modifiers::OUT) {
            let constant =
                if specifier.modifiers.contains(Modifiers::IN) { Modifiers::empty() } else { Modifiers::CONST };
            self.forbid(&specifier, constant | Modifiers::UNIFORM, "an output parameter");
        }
        let name = self.name()?;
        let mut variable = self.declarator(&specifier, name.symbol, StorageClass::Parameter, name.at)?;
        let types = &self.program.types;
        let is_table = types.as_object(types.innermost(variable.ty).0).is_some() && !variable.is_output();
        if self.is_open_array(variable.ty) && is_table && self.dialect.bindings.allows_range_syntax {
            variable.modifiers |= Modifiers::CONST;
        } else if self.is_open_array(variable.ty) {
            self.messages.error(name.at, Error::UNSIZED_PARAMETER);
            variable.ty = Type::Error;
        }
        if variable.pack_offset.is_some() {
            self.messages.error(name.at, Error::PACK_OFFSET_ON_PARAMETER);
        }
        if self.eat(Punct::Assign) {
            let value = self.initializer(&mut variable.ty, StorageClass::Parameter)?;
            if self.program.types.holds(variable.ty, &|_| true) {
                self.messages.error(name.at, Error::DEFAULT_FOR_OBJECTS);
            } else if variable.is_output() {
                self.messages.error(name.at, Error::DEFAULT_FOR_OUTPUT);
            } else if value.is_some_and(|value| !self.program[value].is_constant) {
                self.messages.error(name.at, Error::DEFAULT_NOT_CONSTANT);
            }
            variable.initializer = value;
        } else if follows_default {
            self.messages.error(name.at, Error::MISSING_DEFAULT);
        }
        Ok(self.program.add(variable))
    }

    /// A function at the top level, or the body of a method outside its struct.
    pub(super) fn function(&mut self, specifier: Specifier, attributes: Vec<Attribute>) -> Result {
        let Some(path) = self.path_at(0) else { return Err(self.unexpected("a name")) };
        self.next += path.tokens;
        let namespaces = self.scopes.namespaces.len();
        let id = if let Entity::Type(Type::Struct(owner), _) = self.look_up_name(path.qualifier, false) {
            let function = self.signature(specifier, path.last, path.at, attributes)?;
            let program = &self.program;
            let is_it = |&id: &FunctionId| {
                let old = &program[id];
                (old.name, old.owner) == (path.last, Some(owner))
                    && program.takes_same_parameters(&old.parameters, &function.parameters)
            };
            let Some(id) = program.types[owner].methods.iter().copied().find(is_it) else {
                return Err(self.messages.error(path.at, Error::UNDECLARED_METHOD));
            };
            self.redeclare(id, function)
        } else {
            let name = self.qualify(path.name);
            if !path.qualifier.is_empty() {
                let namespace = self.qualify(path.qualifier);
                self.scopes.namespaces.push(namespace);
            }
            let function = self.signature(specifier, name, path.at, attributes)?;
            self.declare_function(function)
        };
        if !self.eat(Punct::Semicolon) {
            self.function_body(id)?;
        }
        self.scopes.namespaces.truncate(namespaces);
        Ok(())
    }

    fn declare_function(&mut self, mut function: Function) -> FunctionId {
        let name = function.name;
        if !matches!(self.scopes.entity(name), Entity::Unknown) {
            self.messages.error(function.at, Error::redefinition(&self.symbols[name]));
        }
        function.overloads = *self.scopes.function(name);
        let program = &self.program;
        let mut earlier = std::iter::successors(function.overloads, |&id| program[id].overloads);
        let is_same = |old: &Function| {
            program.takes_same_parameters(&old.parameters, &function.parameters)
                && program.directions(old).eq(program.directions(&function))
        };
        if let Some(id) = earlier.find(|&id| is_same(&program[id])) {
            return self.redeclare(id, function);
        }
        let id = self.program.add(function);
        *self.scopes.function(name) = Some(id);
        id
    }

    /// Merges a later declaration into the first.
    fn redeclare(&mut self, id: FunctionId, new: Function) -> FunctionId {
        let is_definition = self.peek().is(Punct::OpenBrace);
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
        }
        id
    }

    pub(super) fn method(
        &mut self,
        owner: StructId,
        specifier: Specifier,
        attributes: Vec<Attribute>,
    ) -> Result<Option<Deferred>> {
        let name = self.name()?;
        let mut function = self.signature(specifier, name.symbol, name.at, attributes)?;
        function.owner = Some(owner);
        if !specifier.modifiers.contains(Modifiers::STATIC) {
            function.this = Some(self.program.add(Variable::new(
                Symbol::EMPTY,
                Type::Struct(owner),
                StorageClass::Parameter,
                name.at,
            )));
        }
        let function = self.program.add(function);
        match self.program.implementation(owner, function) {
            Some(old) if self.program[old].owner == Some(owner) => {
                self.messages.error(name.at, Error::redefinition(&self.symbols[name.symbol]));
            }
            hidden => self.program.types[owner].methods.retain(|&method| Some(method) != hidden),
        }
        self.program.types[owner].methods.push(function);
        if self.eat(Punct::Semicolon) {
            return Ok(None);
        }
        let token = self.next;
        self.skip_braces()?;
        Ok(Some(Deferred { function, token }))
    }

    pub(super) fn function_body(&mut self, function: FunctionId) -> Result {
        let Function { owner, this, .. } = self.program[function];
        let outer =
            self.body.replace(Body { function, returns: 0, breaks: 0, loops: 0, switches: 0, is_in_switch: false });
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
        let mut statements = self.statements_in_braces()?;
        self.scopes.close();
        self.scopes.close();
        self.scopes.namespaces.truncate(namespaces);
        let returns = std::mem::replace(&mut self.body, outer).map_or(0, |body| body.returns);
        let Function { result, at, .. } = self.program[function];
        if self.program[result].ty != Type::Void && !statements.iter().any(|&it| self.program.always_leaves(it, false))
        {
            self.trap_after(&mut statements, 0, PendingError { at, error: &Error::NOT_ALL_PATHS_RETURN });
        }
        let body = self.program.statement_list(&statements);
        let ends_with_return =
            self.program[body].last().is_some_and(|&last| matches!(self.program[last], Stmt::Return(_)));
        self.program[function].never_returns = returns == 0;
        self.program[function].returns_early = returns > u32::from(ends_with_return);
        self.program[function].body = Some(body);
        Ok(())
    }

    /// Notes a fault that FXC reports only if the shader calls the function being read.
    pub fn fault_if_called(&mut self, at: Position, error: &'static Error) {
        match &self.body {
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
        for index in (0..self.program.types[id].fields.len()).filter(|_| has_object) {
            let field = &self.program.types[id].fields[index];
            // A derived struct's field hides an inherited one without an error, as one loop's counter hides another.
            self.bind(field.name, Entity::Field(index as u32), true, field.at);
        }
    }
}
