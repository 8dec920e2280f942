//! Constants and constant expressions.

use super::bitstream::Header;
use super::read::Reader;
use super::{Binary, Cast, Instruction, Opcode, Predicate, Span, ValueKind};
use crate::Result;

/// LLVM moves the sign to the lowest bit.
pub(super) fn unrotate(number: u64) -> u64 {
    match number {
        1 => 1 << 63,
        _ if number & 1 == 0 => number >> 1,
        _ => (number >> 1).wrapping_neg(),
    }
}

impl Reader<'_> {
    pub(super) fn read_constants(&mut self, header: Header) -> Result<()> {
        let (mut block, first_word) = (self.stream.enter(header), self.module.words.len());
        let mut ty = self
            .module
            .types
            .iter()
            .take(256)
            .position(|ty| matches!(ty, super::Type::Integer(32)))
            .map(|id| id as u32);
        while let Some(code) = self.stream.next_record(&mut block)? {
            let kind = match code {
                1 => {
                    ty = Some(self.type_field(0)?);
                    continue;
                }
                2 => ValueKind::Null,
                3 => ValueKind::Undefined,
                4 => ValueKind::Number(unrotate(self.field(0)?)),
                6 => ValueKind::Number(self.field(0)?),
                7 => ValueKind::Aggregate(self.value_list(0..self.stream.record().len())?),
                8 | 9 | 22 => {
                    let numbers = self.stream.record().iter().copied().chain((code == 9).then_some(0));
                    ValueKind::Data(Span::of_new(&mut self.module.numbers, numbers))
                }
                _ => self.read_expression(code)?,
            };
            let Some(ty) = ty else { return self.error("a constant has no type") };
            self.add_value(ty, kind);
        }
        // Constants may refer to later ones.
        if self.module.words[first_word..].iter().any(|&value| value as usize >= self.module.values.len()) {
            return self.error("a constant refers to a value that is not defined");
        }
        Ok(())
    }

    fn value_list(&mut self, fields: impl IntoIterator<Item = usize>) -> Result<Span<u32>> {
        let start = self.module.words.len() as u32;
        for index in fields {
            let value = self.value_id(self.field(index)?);
            self.module.words.push(value);
        }
        Ok(Span(start, self.module.words.len() as u32, Default::default()))
    }

    pub(super) fn coded<T>(&self, field: usize, what: &str, decode: fn(u32) -> Option<T>) -> Result<T> {
        let code = self.field(field)?;
        decode(code as u32).map_or_else(|| self.error(format!("there is no {what} with code {code}")), Ok)
    }

    fn read_expression(&mut self, code: u32) -> Result<ValueKind> {
        let length = self.stream.record().len();
        let (opcode, operands) = match code {
            10 => (Opcode::Binary(self.coded(0, "operator", Binary::from_code)?), self.value_list([1, 2])?),
            11 => (Opcode::Cast(self.coded(0, "cast", Cast::from_code)?), self.value_list([2])?),
            12 | 20 if length >= 2 => (Opcode::ElementPointer, self.value_list((length % 2 + 1..length).step_by(2))?),
            13 => (Opcode::Select, self.value_list([0, 1, 2])?),
            14 => (Opcode::ExtractElement, self.value_list([1, length.max(3) - 1])?),
            15 => (Opcode::InsertElement, self.value_list([0, 1, length.max(3) - 1])?),
            16 => (Opcode::Shuffle, self.value_list([0, 1, 2])?),
            17 => (Opcode::Compare(self.coded(3, "comparison", Predicate::from_code)?), self.value_list([1, 2])?),
            19 => (Opcode::Shuffle, self.value_list([1, 2, 3])?),
            _ => return self.error(format!("DXIL has no constant of kind {code}")),
        };
        let (result, offset) = (self.module.values.len() as u32, self.stream.offset() as u32);
        let (flags, literals) = (u8::from(code == 20), Span::default());
        self.module.instructions.push(Instruction { opcode, flags, result, operands, literals, offset });
        Ok(ValueKind::Expression(self.module.instructions.len() as u32 - 1))
    }
}
