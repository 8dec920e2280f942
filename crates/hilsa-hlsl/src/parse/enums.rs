//! Enums.

use super::Parser;
use crate::diagnostics::Result;
use crate::token::{Keyword, Kind, Punct};
use crate::types::Type;

impl Parser<'_> {
    pub(super) fn enum_type(&mut self) -> Result<Type> {
        let at = self.advance().at;
        self.check.require_version(2017, "enums", at)?;
        let is_scoped = self.eat_keyword(Keyword::Class) || self.eat_keyword(Keyword::Struct);
        let is_declaration = |kind| matches!(kind, Kind::Punct(Punct::OpenBrace | Punct::Colon | Punct::Semicolon));
        if Self::is_name(self.peek()) && !is_declaration(self.peek_at(1).kind) {
            return Ok(self.bare_specifier()?.ty);
        }
        let name = self.optional_name();
        let underlying = if self.eat(Punct::Colon) { Some(self.bare_specifier()?.ty) } else { None };
        let mut open = self.check.new_enum(name, is_scoped, underlying, at)?;
        let mut ty = open.ty;
        if self.eat(Punct::OpenBrace) {
            self.check.open_scope();
            while !self.peek().is(Punct::CloseBrace) {
                let name = self.name()?;
                let value = if self.eat(Punct::Assign) { Some(self.assignment()?) } else { None };
                self.check.add_enumerator(&mut open, name, value);
                if !self.eat(Punct::Comma) {
                    break;
                }
            }
            self.check.close_scope();
            ty = self.check.complete_enum(open);
            self.expect(Punct::CloseBrace)?;
        }
        Ok(ty)
    }
}
