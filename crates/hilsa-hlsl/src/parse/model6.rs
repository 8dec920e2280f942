//! The grammar that mesh shaders and ray tracing add.

use super::Parser;
use crate::ast::Modifiers;
use crate::diagnostics::{Error, Result};
use crate::token::{Kind, Punct};

/// The subobjects of a ray-tracing pipeline, each with the number of its values.
const SUBOBJECTS: [(&str, usize); 9] = [
    ("StateObjectConfig", 1),
    ("GlobalRootSignature", 1),
    ("LocalRootSignature", 1),
    ("SubobjectToExportsAssociation", 2),
    ("RaytracingShaderConfig", 2),
    ("RaytracingPipelineConfig", 1),
    ("RaytracingPipelineConfig1", 2),
    ("TriangleHitGroup", 2),
    ("ProceduralPrimitiveHitGroup", 3),
];

impl Parser<'_> {
    /// These words are modifiers only where a type follows them, and otherwise names.
    pub(super) fn mesh_modifier_at(&mut self, ahead: usize) -> Option<Modifiers> {
        let token = Some(self.peek_at(ahead)).filter(|token| token.kind == Kind::Name && self.check.dialect.is_dxc)?;
        let modifier = match &self.check.symbols[token.symbol] {
            "vertices" => Modifiers::VERTICES,
            "indices" => Modifiers::INDICES,
            "primitives" => Modifiers::PRIMITIVES,
            "payload" => Modifiers::PAYLOAD,
            _ => return None,
        };
        let is_word = |ahead| matches!(self.peek_at(ahead).kind, Kind::Name | Kind::Keyword(_));
        let (is_before_word, is_before_two) = (is_word(ahead + 1), is_word(ahead + 2));
        (is_before_word && (is_before_two || !self.check.is_declared_type(token.symbol))).then_some(modifier)
    }

    /// Passes over `read(...)` or `write(...)` after a payload's field. They only allow a driver to keep less.
    pub(super) fn payload_access(&mut self) -> Result<bool> {
        let is_access = (self.is_word("read") || self.is_word("write")) && self.peek_at(1).is(Punct::OpenParen);
        if !is_access || !self.check.dialect.is_dxc {
            return Ok(false);
        }
        self.next += 2;
        while !self.eat(Punct::CloseParen) {
            if !["caller", "anyhit", "closesthit", "miss"].iter().any(|stage| self.is_word(stage)) {
                return Err(self.unexpected("caller, anyhit, closesthit or miss"));
            }
            self.advance();
            if !self.peek().is(Punct::CloseParen) {
                self.expect(Punct::Comma)?;
            }
        }
        Ok(true)
    }

    /// Passes over `[MaxRecords(4)]` and its like before a parameter. Only work graphs have them, and they may name
    /// parameters that come later.
    pub(super) fn node_attributes(&mut self) -> Result {
        while self.check.dialect.is_dxc && self.peek().is(Punct::OpenBracket) && self.peek_at(1).kind == Kind::Name {
            let mut depth = 0usize;
            loop {
                if self.peek().kind == Kind::End {
                    return Err(self.unexpected("']'"));
                }
                let token = self.advance();
                depth = depth + usize::from(token.is(Punct::OpenBracket)) - usize::from(token.is(Punct::CloseBracket));
                if depth == 0 {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Passes over a subobject, if one comes next. Vulkan has none: the application describes its pipeline.
    pub(super) fn subobject(&mut self) -> Result<bool> {
        let found = self.check.dialect.is_dxc.then(|| SUBOBJECTS.iter().find(|entry| self.is_word(entry.0)));
        let Some(&(kind, count)) = found.flatten() else { return Ok(false) };
        if self.peek_at(1).kind != Kind::Name || self.check.is_declared_type(self.peek().symbol) {
            return Ok(false);
        }
        self.advance();
        let (name, mut given) = (self.name()?, 0);
        self.expect(Punct::Assign)?;
        self.expect(Punct::OpenBrace)?;
        while !self.eat(Punct::CloseBrace) {
            self.assignment()?;
            given += 1;
            if !self.peek().is(Punct::CloseBrace) {
                self.expect(Punct::Comma)?;
            }
        }
        if given != count {
            self.check.messages.error(name.at, Error::wrong_component_count(kind, count, given));
        }
        self.expect(Punct::Semicolon).map(|()| true)
    }
}
