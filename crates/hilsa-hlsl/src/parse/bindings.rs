//! What follows a name after colons: semantics, registers and offsets.

use super::Parser;
use crate::ast::*;
use crate::check::{Bindings, RegisterChoice};
use crate::diagnostics::Result;
use crate::symbol::Symbol;
use crate::token::{Keyword, Punct};

impl Parser<'_> {
    pub(super) fn bindings(&mut self) -> Result<Bindings> {
        let mut bindings = Bindings::default();
        let mut choice = RegisterChoice::default();
        while self.eat(Punct::Colon) {
            if self.eat_keyword(Keyword::PackOffset) {
                self.pack_offset(&mut bindings)?;
            } else if self.eat_keyword(Keyword::Register) {
                let (profile, register) = self.register()?;
                self.check.offer_register(&mut choice, profile, register);
            } else if let Some(access) = self.payload_access()? {
                *bindings.payload_access.get_or_insert(0) |= access;
            } else {
                bindings.semantic = Some(self.name()?.symbol);
            }
        }
        bindings.registers.extend(choice.into_registers());
        Ok(bindings)
    }

    /// A register, and the profile or stage that it is for, if it names one.
    fn register(&mut self) -> Result<(Symbol, Register)> {
        self.expect(Punct::OpenParen)?;
        if let Some(found) = self.space_only()? {
            return Ok(found);
        }
        let (mut token, mut offset) = (self.name()?, self.register_offset()?);
        let mut profile = Symbol::EMPTY;
        if self.peek().is(Punct::Comma)
            && !self.check.symbols[self.peek_at(1).symbol].to_ascii_lowercase().starts_with("space")
        {
            profile = token.symbol;
            self.check.check_register_profile(profile, token.at);
            self.advance();
            // An offset after the profile makes FXC pass over the register.
            let is_void = offset.is_some();
            (token, offset) = (self.name()?, self.register_offset()?);
            if is_void {
                profile = self.check.symbols.intern("[]");
            }
        }
        let register = self.check.register_named(token, offset)?;
        let space = if self.eat(Punct::Comma) { self.name().map(|name| self.check.register_space(name))? } else { 0 };
        self.expect(Punct::CloseParen)?;
        Ok((profile, Register { space, ..register }))
    }

    /// DXC's `space1)` or `ps, space1)`, if that is what follows.
    fn space_only(&mut self) -> Result<Option<(Symbol, Register)>> {
        let text = |ahead| &self.check.symbols[self.peek_at(ahead).symbol];
        let has_profile = crate::ShaderProfile::stage_named(text(0).split('_').next().unwrap_or_default()).is_some();
        let skipped = if has_profile { 2 } else { 0 };
        if !self.check.dialect.is_dxc || !text(skipped).starts_with("space") {
            return Ok(None);
        }
        let profile = if has_profile { self.peek().symbol } else { Symbol::EMPTY };
        self.next += skipped;
        let name = self.advance();
        let register =
            Register { letter: Register::SPACE_ONLY, number: 0, space: self.check.register_space(name), at: name.at };
        self.expect(Punct::CloseParen).map(|()| Some((profile, register)))
    }

    fn register_offset(&mut self) -> Result<Option<u32>> {
        if !self.eat(Punct::OpenBracket) {
            return Ok(None);
        }
        let offset = self.expression()?;
        self.expect(Punct::CloseBracket)?;
        Ok(Some(self.check.constant_count(offset).unwrap_or(0)))
    }

    fn pack_offset(&mut self, bindings: &mut Bindings) -> Result {
        self.expect(Punct::OpenParen)?;
        let token = self.name()?;
        let component = if self.eat(Punct::Dot) { Some(self.name()?.symbol) } else { None };
        self.expect(Punct::CloseParen)?;
        self.check.set_pack_offset(bindings, token, component);
        Ok(())
    }
}
