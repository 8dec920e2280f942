//! Bit fields. A run of them shares one integer field, which is all that layouts and casts see.

use super::{Bindings, Checker, OpenStruct, Specifier};
use crate::ast::{Binary, Components, Expr, ExprId, ExprKind};
use crate::diagnostics::{Error, Warning};
use crate::literal::Number;
use crate::symbol::Symbol;
use crate::token::Token;
use crate::types::{Base, BitField, BitRange, Numeric, NumericClass, Type};
use hilsa_ir::source::Position;

/// What the components of an initialiser list go to, in order.
enum Slot {
    Component,
    /// The bit fields of one integer. As in DXC's SPIR-V, padding takes a value too.
    Bits(Numeric, Vec<BitField>),
}

impl Checker<'_> {
    /// The name is empty for padding.
    pub fn add_bit_field(
        &mut self,
        open: &mut OpenStruct,
        specifier: Specifier,
        name: Token,
        width: ExprId,
        bindings: Bindings,
    ) {
        let Some(ty) = specifier.ty.numeric().filter(|it| it.class == NumericClass::Scalar && !it.base.is_float())
        else {
            self.messages.error(specifier.at, Error::NOT_INTEGER_TYPE);
            return;
        };
        let most = 8 * ty.base.bytes() as u8;
        let least = i64::from(!name.symbol.is_empty());
        let Some(width) = self.constant_integer(width).filter(|width| (least..=most.into()).contains(width)) else {
            self.messages.error(name.at, Error::bit_field_width(most));
            return;
        };
        let (width, owner) = (width as u8, &self.program.types[open.id]);
        let inherited = owner.base.map_or(0, |base| self.program.types[base].fields.len());
        let is_spelled_alike =
            |last: &BitField| last.ty == ty && owner.fields[last.field as usize].type_name == specifier.type_name;
        let has_room = |last: &&BitField| {
            last.field as usize + 1 == owner.fields.len()
                && owner.fields.len() > inherited
                && last.ty.base.bytes() == ty.base.bytes()
                && (!self.dialect.bindings.is_for_vulkan || is_spelled_alike(last))
                && last.bits.offset + last.bits.width + width <= most
        };
        let (field, offset) = match owner.bit_fields.last().filter(has_room) {
            Some(last) => (last.field, last.bits.offset + last.bits.width),
            None if width == 0 => return,
            None => (owner.fields.len() as u32, 0),
        };
        if offset == 0 {
            let stored = Numeric::scalar(if ty.base == Base::Bool { Base::Uint } else { ty.base });
            let symbol = if name.symbol.is_empty() { self.symbols.intern(&format!("${field}")) } else { name.symbol };
            self.add_field(open, specifier, Token { symbol, ..name }, stored.into(), bindings);
        } else if !name.symbol.is_empty() && !open.own_fields.insert(name.symbol) {
            self.messages.error(name.at, Error::redefinition(&self.symbols[name.symbol]));
        }
        // A width of zero fills the integer.
        let bits = BitRange { offset, width: if width == 0 { most - offset } else { width } };
        let owner = &mut self.program.types[open.id];
        if (field as usize) < owner.fields.len() {
            owner.bit_fields.push(BitField { name: name.symbol, ty, field, bits });
        }
    }

    /// `value.name`, if that is a bit field.
    pub(super) fn bit_field(&mut self, value: ExprId, name: Symbol, at: Position) -> Option<ExprId> {
        let Expr { ty: Type::Struct(id), is_constant, .. } = self.program[value] else { return None };
        let BitField { ty, field, bits, .. } = *self.program.types[id].bit_fields.iter().rfind(|it| it.name == name)?;
        let integer = self.field(value, field, at);
        Some(self.add(ExprKind::Bits(integer, bits), ty.into(), at, is_constant))
    }

    pub(super) fn holds_bit_fields(&self, ty: Type) -> bool {
        let types = &self.program.types;
        self.dialect.version >= 2021
            && matches!(types.innermost(ty).0, Type::Struct(id) if types.footprint(Type::Struct(id)).components > 0
            && (!types[id].bit_fields.is_empty() || types[id].fields.iter().any(|field| self.holds_bit_fields(field.ty))))
    }

    fn slots(&self, ty: Type, slots: &mut Vec<Slot>) {
        let types = &self.program.types;
        match ty {
            _ if !self.holds_bit_fields(ty) => slots.extend((0..types.components(ty)).map(|_| Slot::Component)),
            Type::Array(id) => (0..types[id].length.max(1)).for_each(|_| self.slots(types[id].element, slots)),
            Type::Struct(id) => {
                for (number, field) in (0..).zip(&types[id].fields) {
                    let mut run = types[id].bit_fields.iter().filter(|it| it.field == number).peekable();
                    match (run.peek(), field.ty) {
                        (Some(_), Type::Numeric(stored)) => slots.push(Slot::Bits(stored, run.copied().collect())),
                        _ => self.slots(field.ty, slots),
                    }
                }
            }
            _ => {}
        }
    }

    /// An initialiser list has a value for each bit field. This packs them into one for each integer.
    pub(super) fn pack_bit_fields(&mut self, ty: Type, parts: &[ExprId], at: Position) -> Vec<ExprId> {
        let (mut slots, mut packed, mut next) = (Vec::new(), Vec::new(), 0);
        self.slots(self.program.types.innermost(ty).0, &mut slots);
        let mut pending: Vec<ExprId> = parts.iter().rev().copied().collect();
        while let Some(&part) = pending.last() {
            let part_type = self.program[part].ty;
            let count = self.program.types.components(part_type) as usize;
            let meets_bits = (next..next + count).any(|slot| matches!(slots[slot % slots.len()], Slot::Bits(..)));
            if !meets_bits || self.holds_bit_fields(part_type) {
                packed.extend(pending.pop());
                next += count;
            } else if let Slot::Bits(stored, fields) = &slots[next % slots.len()] {
                packed.push(self.pack_run(*stored, fields, &mut pending, at));
                next += 1;
            } else {
                self.split_last(&mut pending);
            }
        }
        packed
    }

    /// Replaces the last of `pending` by its components, in reverse.
    fn split_last(&mut self, pending: &mut Vec<ExprId>) {
        let Some(part) = pending.pop() else { return };
        let Expr { ty, at, is_constant, .. } = self.program[part];
        // Each component evaluates the vector again.
        let Some(vector) = ty.numeric().filter(|it| !it.is_matrix() && self.is_harmless(part)) else {
            self.messages.error(at, Error::BIT_FIELDS_FROM_VECTOR);
            return;
        };
        for lane in (0..vector.columns).rev() {
            pending.push(self.add(
                ExprKind::Swizzle(part, Components::new([lane])),
                Numeric::scalar(vector.base).into(),
                at,
                is_constant,
            ));
        }
    }

    fn pack_run(&mut self, stored: Numeric, fields: &[BitField], pending: &mut Vec<ExprId>, at: Position) -> ExprId {
        let mut sum = self.number(Number::Int(0), stored.base, at);
        for (given, field) in fields.iter().enumerate() {
            if pending.last().is_some_and(|&part| self.numeric(part).is_none_or(|it| it.count() > 1)) {
                self.split_last(pending);
            }
            let Some(part) = pending.pop() else {
                return self.reject(at, Error::wrong_component_count(stored.name(), fields.len(), given));
            };
            if field.name.is_empty() {
                if !self.dialect.bindings.is_for_vulkan && !pending.is_empty() {
                    self.messages.warn(self.program[part].at, Warning::VALUE_FOR_PADDING);
                }
                continue;
            }
            let value = self.cast(part, field.ty.into(), at);
            let value = self.cast(value, stored.into(), at);
            let mask = self.number(Number::Int((u64::MAX >> (64 - field.bits.width)) as i64), stored.base, at);
            let offset = self.number(Number::Int(field.bits.offset.into()), stored.base, at);
            let value = self.binary(Binary::BitAnd, value, mask, at);
            let value = self.binary(Binary::ShiftLeft, value, offset, at);
            sum = self.binary(Binary::BitOr, sum, value, at);
        }
        sum
    }
}
