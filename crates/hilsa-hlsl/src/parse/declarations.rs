//! What stands at the top level: buffers, namespaces and typedefs.

use super::Parser;
use crate::ast::*;
use crate::check::QualifiedName;
use crate::diagnostics::{Error, Reported, Result};
use crate::token::{Keyword, Kind, Punct};
use crate::types::{Order, StructId};

impl Parser<'_> {
    pub(super) fn global_declaration(&mut self) -> Result {
        if self.check.messages.is_full() {
            return Err(Reported);
        }
        self.check_work()?;
        let attributes = self.attributes()?;
        if self.shared_declaration(None)? {
            return Ok(());
        }
        let is_prefix =
            self.is_word("single") && !self.starts_type(0) || self.peek().kind == Kind::Keyword(Keyword::Shared);
        if matches!(self.peek_at(is_prefix.into()).kind, Kind::Keyword(Keyword::Cbuffer | Keyword::Tbuffer)) {
            return self.nested(|parser| parser.buffer(&attributes));
        }
        match self.peek().kind {
            Kind::Punct(Punct::Semicolon) => self.expect(Punct::Semicolon),
            Kind::Keyword(Keyword::Namespace) => self.nested(Self::namespace),
            Kind::Keyword(Keyword::Typedef) => {
                self.advance();
                self.typedef()
            }
            Kind::Keyword(Keyword::Fxgroup) => self.group(),
            _ if self.subobject()? => Ok(()),
            _ if self.starts_fragment() => self.skip_fragment(),
            _ if self.starts_technique() => {
                self.technique().map(|kept| kept.into_iter().for_each(|technique| self.check.add_technique(technique)))
            }
            _ => {
                let specifier = self.specifier_after(&attributes)?;
                if self.path_at(0).is_some_and(|path| self.peek_at(path.tokens).is(Punct::OpenParen)) {
                    return self.function(specifier, attributes);
                }
                if let Some(attribute) = attributes.first().filter(|_| !self.check.dialect.is_dxc) {
                    self.check.messages.error(attribute.at, Error::ATTRIBUTE_ON_VARIABLE);
                }
                self.variables(specifier, false).map(drop)
            }
        }
    }

    fn declarations_in_braces(&mut self) -> Result {
        self.expect(Punct::OpenBrace)?;
        while !self.eat(Punct::CloseBrace) {
            self.global_declaration()?;
        }
        Ok(())
    }

    fn namespace(&mut self) -> Result {
        self.advance();
        let name = self.name()?;
        self.check.enter_namespace(name)?;
        self.declarations_in_braces()?;
        self.check.leave_namespace();
        Ok(())
    }

    fn buffer(&mut self, attributes: &[Attribute]) -> Result {
        let (is_single, is_shared) = (self.is_word("single"), self.eat_keyword(Keyword::Shared));
        self.next += usize::from(is_single);
        let keyword = self.advance();
        let is_texture = keyword.kind == Kind::Keyword(Keyword::Tbuffer);
        let name = self.optional_name();
        let bindings = self.bindings()?;
        let annotations = self.annotations()?;
        let mut buffer = Buffer { name, is_texture, is_single, is_shared, annotations, ..Buffer::default() };
        self.check.add_attributes(&mut buffer.attributes, attributes);
        let outer = self.check.enter_buffer(buffer, bindings, keyword);
        self.declarations_in_braces()?;
        self.check.leave_buffer(outer);
        Ok(())
    }

    pub(super) fn typedef(&mut self) -> Result {
        let specifier = self.only_naming(|parser| parser.ordered_specifier(Order::Unstated))?;
        self.check.check_typedef(&specifier);
        loop {
            let token = self.name()?;
            let ty = self.array_suffix(specifier.ty)?;
            self.check.declare_typedef(&specifier, QualifiedName::simple(token.symbol, 1, token.at), ty);
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
        }
    }

    /// Whether the next token opens a declaration that both structs and namespaces can hold; if so, reads it.
    pub(super) fn shared_declaration(&mut self, owner: Option<StructId>) -> Result<bool> {
        if self.is_keyword(0, Keyword::Template) {
            self.nested(|parser| parser.template_declaration(owner))?;
        } else if self.eat_keyword(Keyword::Using) {
            self.using()?;
        } else if self.eat_keyword(Keyword::StaticAssert) {
            self.static_assertion()?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// After `using`.
    pub(super) fn using(&mut self) -> Result {
        let is_directive = self.eat_keyword(Keyword::Namespace);
        let path = self.path()?;
        // No attribute means anything for an alias.
        while self.starts_scoped_attribute() {
            self.scoped_attributes(&mut Vec::new())?;
        }
        if is_directive {
            self.check.use_namespace(path);
        } else if self.eat(Punct::Assign) {
            let specifier = self.only_naming(|parser| parser.ordered_specifier(Order::Unstated))?;
            self.check.check_typedef(&specifier);
            let ty = self.array_suffix(specifier.ty)?;
            self.check.declare_typedef(&specifier, path, ty);
        } else {
            self.check.use_name(path);
        }
        self.expect(Punct::Semicolon)
    }

    /// After `_Static_assert`.
    pub(super) fn static_assertion(&mut self) -> Result {
        self.expect(Punct::OpenParen)?;
        let condition = self.assignment()?;
        let message = if self.eat(Punct::Comma) { Some(self.assignment()?) } else { None };
        self.check.assert_statically(condition, message);
        self.expect(Punct::CloseParen)?;
        self.expect(Punct::Semicolon)
    }
}
