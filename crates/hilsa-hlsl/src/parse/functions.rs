//! Functions, methods and attributes.

use super::Parser;
use super::structs::DeferredBody;
use crate::ast::*;
use crate::check::Specifier;
use crate::diagnostics::{Error, Result};
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct};
use crate::types::StructId;
use hilsa_ir::source::Position;

impl Parser<'_> {
    pub(super) fn attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.peek().is(Punct::OpenBracket) {
            if self.starts_scoped_attribute() {
                self.scoped_attributes(&mut attributes)?;
                continue;
            }
            self.advance();
            let name = self.name()?;
            let arguments = match self.eat(Punct::OpenParen) {
                true if self.peek().is(Punct::CloseParen) && !self.check.dialect.is_dxc => {
                    return Err(self.unexpected("an expression"));
                }
                true => self.arguments()?.into_vec(),
                false => Vec::new(),
            };
            self.expect(Punct::CloseBracket)?;
            if !self.check.dialect.is_dxc && attributes.iter().any(|old: &Attribute| old.name == name.symbol) {
                return Err(self.check.messages.error(name.at, Error::REPEATED_ATTRIBUTE));
            }
            attributes.push(Attribute { name: name.symbol, arguments, at: name.at });
        }
        Ok(attributes)
    }

    pub(super) fn starts_scoped_attribute(&self) -> bool {
        self.check.dialect.is_dxc && self.peek().is(Punct::OpenBracket) && self.peek_at(1).is(Punct::OpenBracket)
    }

    /// `[[vk::binding(1), vk::image_format("r8")]]`
    pub(super) fn scoped_attributes(&mut self, attributes: &mut Vec<Attribute>) -> Result {
        self.next += 2;
        while let Some(path) = self.path_at(0) {
            self.next += path.tokens;
            let arguments = if self.eat(Punct::OpenParen) { self.arguments()?.into_vec() } else { Vec::new() };
            attributes.push(Attribute { name: path.name, arguments, at: path.at });
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::CloseBracket)?;
        self.expect(Punct::CloseBracket)
    }

    /// A specifier that `attributes` stood before.
    pub(super) fn specifier_after(&mut self, attributes: &[Attribute]) -> Result<Specifier> {
        let mut specifier = self.specifier()?;
        self.check.add_attributes(&mut specifier.attributes, attributes);
        Ok(specifier)
    }

    /// From the `(` to the body or the `;`.
    fn signature(
        &mut self,
        specifier: Specifier,
        name: Symbol,
        at: Position,
        attributes: Vec<Attribute>,
    ) -> Result<Function> {
        self.check.check_function_modifiers(&specifier);
        self.expect(Punct::OpenParen)?;
        let mut parameters = Vec::new();
        if self.peek().kind == Kind::Keyword(Keyword::Void) && self.peek_at(1).is(Punct::CloseParen) {
            self.advance();
        }
        while !self.eat(Punct::CloseParen) {
            if !parameters.is_empty() {
                self.expect(Punct::Comma)?;
            }
            parameters.push(self.parameter(parameters.last().copied())?);
        }
        let bindings = self.bindings()?;
        Ok(self.check.new_function(specifier, (name, at), attributes, parameters, bindings))
    }

    fn parameter(&mut self, previous: Option<VariableId>) -> Result<VariableId> {
        let specifier = self.specifier()?;
        self.check.check_parameter_modifiers(&specifier);
        let name = self.name()?;
        let mut variable = self.declarator(&specifier, name.symbol, StorageClass::Parameter, name.at)?;
        self.check.check_parameter(&mut variable);
        if self.eat(Punct::Assign) {
            variable.initializer = self.initializer(&mut variable.ty, StorageClass::Parameter)?;
        }
        Ok(self.check.add_parameter(variable, previous))
    }

    /// A function at the top level, or the body of a method outside its struct.
    pub(super) fn function(&mut self, specifier: Specifier, attributes: Vec<Attribute>) -> Result {
        let Some(path) = self.path_at(0) else { return Err(self.unexpected("a name")) };
        self.next += path.tokens;
        let (name, owner) = self.check.enter_qualifier(path);
        let function = self.signature(specifier, name, path.at, attributes)?;
        let is_definition = self.peek().is(Punct::OpenBrace);
        let id = match owner {
            Some(owner) => self.check.redeclare_method(owner, function, is_definition)?,
            None => self.check.declare_function(function, is_definition),
        };
        if !self.eat(Punct::Semicolon) {
            self.function_body(id)?;
        }
        if owner.is_none() && !path.qualifier.is_empty() {
            self.check.leave_namespace();
        }
        Ok(())
    }

    pub(super) fn method(
        &mut self,
        owner: StructId,
        specifier: Specifier,
        attributes: Vec<Attribute>,
    ) -> Result<Option<DeferredBody>> {
        let name = self.name()?;
        let function = self.signature(specifier, name.symbol, name.at, attributes)?;
        let function = self.check.declare_method(owner, &specifier, name, function);
        if self.eat(Punct::Semicolon) {
            return Ok(None);
        }
        let token = self.next;
        self.skip_braces()?;
        Ok(Some(DeferredBody { function, token }))
    }

    pub(super) fn function_body(&mut self, function: FunctionId) -> Result {
        let outer = self.check.enter_function(function);
        let statements = self.statements_in_braces()?;
        self.check.leave_function(function, statements, outer);
        Ok(())
    }
}
