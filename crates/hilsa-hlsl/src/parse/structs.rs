//! Structs, classes and interfaces.

use super::Parser;
use crate::ast::{FunctionId, Modifiers};
use crate::check::{OpenStruct, Specifier};
use crate::diagnostics::Result;
use crate::token::{Keyword, Kind, Punct};
use crate::types::{StructId, StructKind, Type};

/// A method's body, which is read once its struct is complete.
pub(super) struct DeferredBody {
    pub function: FunctionId,
    pub token: usize,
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
        let short_name = self.optional_name();
        if !self.peek().is(Punct::OpenBrace) && !self.peek().is(Punct::Colon) {
            return self.check.struct_named(short_name).ok_or_else(|| self.unexpected("'{'"));
        }
        let mut open = self.check.new_struct(short_name, kind, at);
        let id = open.id;
        if self.eat(Punct::Colon) {
            self.bases(id)?;
        }
        self.check.enter_members(&open);
        self.expect(Punct::OpenBrace)?;
        let mut deferred = Vec::new();
        while !self.eat(Punct::CloseBrace) {
            if !self.eat(Punct::Semicolon) {
                self.member(&mut open, &mut deferred)?;
            }
        }
        let ty = self.check.complete_struct(open)?;
        for DeferredBody { function, token } in deferred {
            self.replay(token, |parser| parser.function_body(function))?;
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

    fn member(&mut self, open: &mut OpenStruct, deferred: &mut Vec<DeferredBody>) -> Result {
        if self.eat_keyword(Keyword::Typedef) {
            return self.typedef();
        }
        let attributes = self.attributes()?;
        let specifier = self.specifier_after(&attributes)?;
        if self.peek_at(1).is(Punct::OpenParen) {
            deferred.extend(self.method(open.id, specifier, attributes)?);
            return Ok(());
        }
        if specifier.modifiers.contains(Modifiers::STATIC) {
            return self.variables(specifier, false).map(drop);
        }
        self.check.check_field_modifiers(&specifier);
        while !self.peek().is(Punct::Semicolon) {
            let name = self.name()?;
            let ty = self.array_suffix(specifier.ty)?;
            let bindings = self.bindings()?;
            self.check.add_field(open, specifier, name, ty, bindings);
            if !self.eat(Punct::Comma) {
                break;
            }
        }
        self.expect(Punct::Semicolon)
    }
}
