//! What stands at the top level: buffers, namespaces and typedefs.

use super::{Entity, Parser};
use crate::ast::*;
use crate::diagnostics::{Error, Reported, Result};
use crate::limits;
use crate::token::{Keyword, Kind, Punct};
use crate::types::Type;

impl Parser<'_> {
    pub(super) fn global_declaration(&mut self) -> Result {
        if self.messages.is_full() {
            return Err(Reported);
        }
        self.check_work()?;
        let attributes = self.attributes()?;
        let is_prefix =
            self.is_word("single") && !self.starts_type(0) || self.peek().kind == Kind::Keyword(Keyword::Shared);
        if matches!(self.peek_at(is_prefix.into()).kind, Kind::Keyword(Keyword::Cbuffer | Keyword::Tbuffer)) {
            return self.nested(Self::buffer);
        }
        match self.peek().kind {
            Kind::Punct(Punct::Semicolon) => self.expect(Punct::Semicolon),
            Kind::Keyword(Keyword::Namespace) => self.nested(Self::namespace),

            Kind::Keyword(Keyword::Typedef) => {
                self.advance();
                self.typedef()
            }
            Kind::Keyword(Keyword::Fxgroup) => self.group(),
            _ if self.starts_fragment() => self.skip_fragment(),
            _ if self.starts_technique() => {
                self.technique().map(|kept| kept.into_iter().for_each(|technique| self.add_technique(technique)))
            }
            _ => {
                let specifier = self.specifier()?;
                if self.path_at(0).is_some_and(|path| self.peek_at(path.tokens).is(Punct::OpenParen)) {
                    return self.function(specifier, attributes);
                }
                if let Some(attribute) = attributes.first() {
                    self.messages.error(attribute.at, Error::ATTRIBUTE_ON_VARIABLE);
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
        if self.scopes.namespaces.len() >= limits::TYPE_DEPTH as usize {
            return Err(self.messages.error(name.at, Error::namespaces_too_deep(limits::TYPE_DEPTH)));
        }
        let name = self.qualify(name.symbol);
        self.scopes.namespaces.push(name);
        self.declarations_in_braces()?;
        self.scopes.namespaces.pop();
        Ok(())
    }

    fn buffer(&mut self) -> Result {
        let (is_single, is_shared) = (self.is_word("single"), self.eat_keyword(Keyword::Shared));
        self.next += usize::from(is_single);
        let keyword = self.advance();
        let is_texture = keyword.kind == Kind::Keyword(Keyword::Tbuffer);
        let name = self.optional_name();
        let name = self.qualify(name);
        let bindings = self.bindings()?;
        let annotations = self.annotations()?;
        let letter = if is_texture { b't' } else { b'b' };
        let register = bindings.registers.iter().find(|register| register.letter == letter).copied();
        if let (None, Some(other), true) =
            (register, bindings.registers.first(), self.dialect.bindings.has_constant_buffers)
        {
            self.messages.error(other.at, Error::wrong_buffer_register(char::from(letter)));
        }
        if let Some(register) = register.filter(|_| !is_texture && self.dialect.bindings.has_constant_buffers) {
            let count = self.dialect.bindings.constant_buffers;
            if register.number >= count {
                self.messages.error(register.at, Error::buffer_register_out_of_range(count - 1));
            }
        }
        if bindings.semantic.is_some() || bindings.pack_offset.is_some() {
            self.messages.error(keyword.at, Error::BUFFER_TAKES_ONLY_REGISTER);
        }
        let buffer = self.program.add(Buffer {
            name,
            is_texture,
            register,
            members: Vec::new(),
            is_single,
            is_shared,
            annotations,
        });
        let outer = std::mem::replace(&mut self.buffer, buffer);
        self.declarations_in_braces()?;
        self.buffer = outer;
        if self.dialect.bindings.has_constant_buffers {
            self.check_offsets(buffer);
        }
        Ok(())
    }

    pub(super) fn typedef(&mut self) -> Result {
        let specifier = self.ordered_specifier(crate::types::Order::Unstated)?;
        let of_type = Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR | Modifiers::UNORM | Modifiers::SNORM;
        self.forbid(&specifier, !(of_type | Modifiers::CONST | Modifiers::PRECISE | Modifiers::VOLATILE), "a typedef");
        loop {
            let token = self.name()?;
            let mut ty = self.array_suffix(specifier.ty)?;
            if self.is_open_array(ty) {
                self.messages.error(token.at, Error::UNSIZED_TYPEDEF);
                ty = Type::Error;
            }
            let name = self.qualify(token.symbol);
            self.declare(name, Entity::Type(ty, name), token.at);
            if specifier.modifiers.contains(Modifiers::CONST) {
                self.scopes.const_typedefs.insert(name);
            }
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
        }
    }
}
