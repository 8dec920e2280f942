//! Structs, classes and interfaces.

use super::Parser;
use crate::ast::{FunctionId, Modifiers};
use crate::check::{OpenStruct, QualifiedName, Specifier};
use crate::diagnostics::Result;
use crate::token::{Keyword, Kind, Punct, Token};
use crate::types::{StructId, StructKind, Type};

/// A method's body, which is read once its struct is complete.
pub(super) struct MethodBody {
    pub function: FunctionId,
    pub tokens: std::ops::Range<usize>,
}

impl Parser<'_> {
    pub(super) fn struct_type(&mut self) -> Result<Type> {
        let keyword = self.advance();
        let kind = match keyword.kind {
            Kind::Keyword(Keyword::Class) => StructKind::Class,
            Kind::Keyword(Keyword::Interface) => StructKind::Interface,
            _ => StructKind::Struct,
        };
        let at = self.peek().at;
        let is_dxc = self.check.dialect.is_dxc;
        let attributes = if is_dxc { self.attributes()? } else { Vec::new() };
        let path = if is_dxc && Self::is_name(self.peek()) {
            self.path()?
        } else {
            QualifiedName::simple(self.optional_name(), 1, at)
        };
        if !self.peek().is(Punct::OpenBrace) && !self.peek().is(Punct::Colon) {
            let known = self.check.struct_named(path).filter(|_| !(is_dxc && self.peek().is(Punct::Semicolon)));
            if known.is_none() && is_dxc && !path.name.is_empty() {
                return Ok(Type::Struct(self.check.declare_struct(path, kind, false)));
            }
            return known.ok_or_else(|| self.unexpected("'{'"));
        }
        let mut open = self.check.new_struct(path, kind);
        let id = open.id;
        if self.eat(Punct::Colon) {
            let start = self.next;
            self.bases(id)?;
            self.check.note_dependent_base(id, &self.tokens[start..self.next]);
        }
        self.check.enter_members(&open);
        self.expect(Punct::OpenBrace)?;
        let mut deferred = Vec::new();
        while !self.eat(Punct::CloseBrace) {
            if !self.eat(Punct::Semicolon) {
                self.member(&mut open, &mut deferred)?;
            }
        }
        self.check.check_payload(&open, &attributes);
        let ty = self.check.complete_struct(open)?;
        // The methods of an inner struct may name all of the outer one, which is not complete yet.
        let are_deferred = self.is_in_instance || is_dxc && self.check.is_in_struct();
        for MethodBody { function, tokens } in deferred {
            if are_deferred {
                self.defer_body(function, tokens);
            } else {
                self.replay(tokens.start, |parser| parser.function_body(function))?;
            }
        }
        self.check.check_implemented(id, at);
        Ok(ty)
    }

    fn bases(&mut self, id: StructId) -> Result {
        loop {
            let Specifier { ty, at, .. } = self.bare_specifier()?;
            self.check.add_base(id, ty, at);
            if !self.eat(Punct::Comma) {
                return Ok(());
            }
        }
    }

    fn member(&mut self, open: &mut OpenStruct, deferred: &mut Vec<MethodBody>) -> Result {
        if self.eat_keyword(Keyword::Typedef) {
            return self.typedef();
        }
        let attributes = self.attributes()?;
        if self.shared_declaration(Some(open.id))? {
            return Ok(());
        }
        if self.eat_keyword(Keyword::Operator) {
            let specifier = self.specifier()?;
            let name = QualifiedName::simple(self.conversion_name(specifier.ty), 0, specifier.at);
            deferred.extend(self.method(open.id, specifier, name, attributes)?);
            return Ok(());
        }
        let specifier = self.specifier_after(&attributes)?;
        if let Some(name) = self.component_at(0).filter(|name| self.peek_at(name.tokens).is(Punct::OpenParen)) {
            if self.is_keyword(0, Keyword::Operator) {
                self.check.require_version(2021, "overloaded operators", name.at)?;
            }
            self.next += name.tokens;
            deferred.extend(self.method(open.id, specifier, name, attributes)?);
            return Ok(());
        }
        if specifier.modifiers.contains(Modifiers::STATIC) {
            return self.variables(specifier, false).map(drop);
        }
        self.check.check_field_modifiers(&specifier);
        if self.peek().is(Punct::Semicolon) {
            self.check.add_anonymous_field(open, specifier);
        }
        while !self.peek().is(Punct::Semicolon) {
            let name = if self.starts_bit_width() { Token::new(Kind::Name, self.peek().at) } else { self.name()? };
            let ty = self.array_suffix(specifier.ty)?;
            if self.starts_bit_width() {
                let at = self.advance().at;
                self.check.require_version(2021, "bit fields", at)?;
                let (width, bindings) = (self.assignment()?, self.bindings()?);
                self.check.add_bit_field(open, Specifier { ty, ..specifier }, name, width, bindings);
            } else {
                let bindings = self.bindings()?;
                self.check.add_field(open, specifier, name, ty, bindings);
            }
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::Semicolon)
    }

    /// Whether a `:` follows, and after it an expression and not a semantic.
    fn starts_bit_width(&mut self) -> bool {
        self.check.dialect.is_dxc
            && self.peek().is(Punct::Colon)
            && match self.path_at(1) {
                Some(path) => self.check.dialect.version >= 2021 && self.check.is_constant_name(path),
                None => !matches!(self.peek_at(1).kind, Kind::Keyword(keyword) if keyword != Keyword::Sizeof),
            }
    }

    /// The name of `operator T()`. DXC lets a struct declare one, though no cast calls it.
    pub(super) fn conversion_name(&mut self, ty: Type) -> crate::symbol::Symbol {
        self.operator_name(&format!(" {}", self.check.types().name(ty, self.check.symbols)))
    }
}
