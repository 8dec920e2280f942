//! Functions, methods and attributes.

use super::Parser;
use super::structs::MethodBody;
use crate::ast::*;
use crate::check::{QualifiedName, Specifier};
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
    pub(super) fn signature(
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
        let ty = if self.check.dialect.is_dxc { self.array_suffix(specifier.ty)? } else { specifier.ty };
        let ty = if self.check.dialect.is_dxc { self.check.cast_target(ty, at) } else { ty };
        let bindings = self.bindings()?;
        Ok(self.check.new_function(Specifier { ty, ..specifier }, (name, at), attributes, parameters, bindings))
    }

    fn parameter(&mut self, previous: Option<VariableId>) -> Result<VariableId> {
        let attributes = self.node_attributes()?;
        let specifier = self.specifier()?;
        self.check.check_parameter_modifiers(&specifier);
        let is_unnamed = self.check.dialect.is_dxc && matches!(self.peek().kind, Kind::Punct(_));
        let name = if is_unnamed { crate::token::Token::new(Kind::Name, specifier.at) } else { self.name()? };
        let mut variable = self.declarator(&specifier, name.symbol, StorageClass::Parameter, name.at)?;
        self.check.give_node_attributes(&mut variable, attributes);
        self.check.check_parameter(&mut variable);
        if self.eat(Punct::Assign) {
            variable.initializer = self.initializer(&mut variable.ty, StorageClass::Parameter)?;
        }
        Ok(self.check.add_parameter(variable, previous))
    }

    /// A function at the top level, or the body of a method outside its struct.
    pub(super) fn function(&mut self, specifier: Specifier, attributes: Vec<Attribute>) -> Result {
        let path = self.path()?;
        let (name, owner) = self.check.enter_qualifier(path);
        let outer = (path.is_resolved && !path.qualifier.is_empty()).then(|| self.check.enter_scope(path.qualifier));
        let function = self.signature(specifier, name, path.at, attributes)?;
        let is_definition = self.peek().is(Punct::OpenBrace);
        let id = match owner {
            // One instance of a struct may have a method of its own, which is not replaced by the template's.
            Some(owner) if self.is_in_instance && self.check.defines_method(owner, &function) => return Ok(()),
            Some(owner) => self.check.redeclare_method(owner, function, is_definition)?,
            None => self.check.declare_function(function, is_definition),
        };
        if self.is_in_instance && is_definition {
            let start = self.next;
            self.skip_braces()?;
            self.defer_body(id, start..self.next);
        } else if !self.eat(Punct::Semicolon) {
            self.function_body(id)?;
        }
        if let Some(outer) = outer {
            self.check.leave_scope(outer);
        } else if owner.is_none() && !path.qualifier.is_empty() && !self.check.dialect.is_dxc {
            self.check.leave_namespace();
        }
        Ok(())
    }

    /// From the `(` after the method's name.
    pub(super) fn method(
        &mut self,
        owner: StructId,
        specifier: Specifier,
        name: QualifiedName,
        attributes: Vec<Attribute>,
    ) -> Result<Option<MethodBody>> {
        let function = self.signature(specifier, name.name, name.at, attributes)?;
        let function = self.check.declare_method(owner, function);
        if self.eat(Punct::Semicolon) {
            return Ok(None);
        }
        let start = self.next;
        self.skip_braces()?;
        Ok(Some(MethodBody { function, tokens: start..self.next }))
    }

    pub(super) fn function_body(&mut self, function: FunctionId) -> Result {
        let outer = self.check.enter_function(function);
        let statements = self.statements_in_braces()?;
        self.check.leave_function(function, statements, outer);
        Ok(())
    }
}
