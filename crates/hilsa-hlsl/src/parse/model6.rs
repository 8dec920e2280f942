//! The grammar that mesh shaders and ray tracing add.

use super::Parser;
use crate::ast::{Attribute, Modifiers};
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

    /// `read(...)` or `write(...)` after a payload's field, as the bits of [`hilsa_ir::Member`].
    pub(super) fn payload_access(&mut self) -> Result<Option<u16>> {
        let is_access = (self.is_word("read") || self.is_word("write")) && self.peek_at(1).is(Punct::OpenParen);
        if !is_access || !self.check.dialect.is_dxc {
            return Ok(None);
        }
        let (bit, mut access) = (if self.is_word("read") { 1 } else { 2 }, 0);
        self.next += 2;
        while !self.eat(Punct::CloseParen) {
            let Some(stage) = ["caller", "closesthit", "miss", "anyhit"].iter().position(|stage| self.is_word(stage))
            else {
                return Err(self.unexpected("caller, anyhit, closesthit or miss"));
            };
            access |= bit << (4 * stage);
            self.advance();
            if !self.peek().is(Punct::CloseParen) {
                self.expect(Punct::Comma)?;
            }
        }
        Ok(Some(access))
    }

    /// `[MaxRecords(4)]` and its like before a parameter. Only work graphs have them.
    pub(super) fn node_attributes(&mut self) -> Result<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.check.dialect.is_dxc && self.peek().is(Punct::OpenBracket) && self.peek_at(1).kind == Kind::Name {
            self.advance();
            let name = self.name()?;
            let arguments = match self.eat(Punct::OpenParen) {
                // It may name a parameter that comes later, so the name is kept as text.
                true if self.check.symbols[name.symbol].eq_ignore_ascii_case("MaxRecordsSharedWith") => {
                    let other = self.name()?;
                    self.expect(Punct::CloseParen)?;
                    vec![self.check.name_as_text(other)]
                }
                true => self.arguments()?.into_vec(),
                false => Vec::new(),
            };
            self.expect(Punct::CloseBracket)?;
            attributes.push(Attribute { name: name.symbol, arguments, at: name.at });
        }
        Ok(attributes)
    }

    /// A subobject, if one comes next.
    pub(super) fn subobject(&mut self) -> Result<bool> {
        let found = self.check.dialect.is_dxc.then(|| SUBOBJECTS.iter().find(|entry| self.is_word(entry.0)));
        let Some(&(kind, count)) = found.flatten() else { return Ok(false) };
        if self.peek_at(1).kind != Kind::Name || self.check.is_declared_type(self.peek().symbol) {
            return Ok(false);
        }
        self.advance();
        let (name, mut values) = (self.name()?, Vec::new());
        self.expect(Punct::Assign)?;
        self.expect(Punct::OpenBrace)?;
        while !self.eat(Punct::CloseBrace) {
            values.push(self.assignment()?);
            if !self.peek().is(Punct::CloseBrace) {
                self.expect(Punct::Comma)?;
            }
        }
        if values.len() == count {
            self.check.add_subobject(crate::subobjects::DeclaredSubobject { kind, name: name.symbol, values });
        } else {
            self.check.messages.error(name.at, Error::wrong_component_count(kind, count, values.len()));
        }
        self.expect(Punct::Semicolon).map(|()| true)
    }
}
