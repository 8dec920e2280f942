//! Matrices, long vectors and structs as values, which only the functions of a library pass around.
//!
//! Each such value gets a variable of its own. Only constants index it, so it later becomes plain numbers.

use super::Lifter;
use super::values::{Meaning, Value};
use crate::Result;
use hilsa_formats::dxil::{self, Instruction, Opcode, TypeId, ValueId};
use hilsa_ir::Op;

impl Lifter<'_> {
    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        use dxil::Type::{Array, Struct, Vector};
        matches!(self.source.types[ty as usize], Array { .. } | Struct { .. } | Vector { length: 5.., .. })
    }

    /// The value of an instruction that makes an aggregate or takes a part of one. `None` for any other.
    pub fn aggregate_instruction(&mut self, instruction: &Instruction) -> Result<Option<Value>> {
        let (source, result) = (self.source, instruction.result);
        let type_of = |id: ValueId| source.value(id).ty;
        let Some(&first) = source[instruction.operands].first() else { return Ok(None) };
        let is_held = self.is_aggregate(type_of(first))
            && !matches!(self.values.slots[first as usize].value.shape, Meaning::Parts);
        Ok(Some(match (instruction.opcode, &source[instruction.operands]) {
            (Opcode::Shuffle, &[a, b, mask]) if is_held || self.is_aggregate(type_of(result)) => {
                self.shuffle_long_vectors([a, b], mask, type_of(result))?
            }
            _ if !is_held => return Ok(None),
            (Opcode::ExtractValue | Opcode::ExtractElement, _) => {
                let whole = self.storage_of(first)?;
                let part = self.named_part(whole, instruction)?;
                self.read(part, type_of(result))?
            }
            (Opcode::InsertValue | Opcode::InsertElement, &[_, inserted, ..]) => {
                let original = self.storage_of(first)?;
                let whole = self.read(original, type_of(first))?;
                let part = self.named_part(self.pointer_to(whole)?, instruction)?;
                self.write(part, inserted).map(|()| whole)?
            }
            _ => return Ok(None),
        }))
    }

    /// A pointer to the part of `whole` that an instruction extracts or inserts.
    fn named_part(&mut self, whole: Value, instruction: &Instruction) -> Result<Value> {
        let operands = &self.source[instruction.operands];
        let (mut ty, mut part) = (self.source.value(operands[0]).ty, whole);
        if let (Opcode::ExtractElement | Opcode::InsertElement, &[.., lane]) = (instruction.opcode, operands) {
            let lane = self.index(lane)?;
            return Ok(Value::new(whole.shape, self.b.binary(Op::IAdd, whole.operand, lane)));
        }
        for &index in &self.source[instruction.literals] {
            let Some(inner) = self.source.part(ty, index.into()) else {
                return self.malformed("an index names no part of its type");
            };
            let bytes = self.part_offset(ty, index);
            (part, ty) = (self.advanced(part, bytes)?, inner);
        }
        Ok(part)
    }

    fn shuffle_long_vectors(&mut self, sources: [ValueId; 2], mask: ValueId, ty: TypeId) -> Result<Value> {
        let source = self.source;
        let (dxil::Type::Vector { element, length }, dxil::Type::Vector { length: count, .. }) =
            (source.type_of(sources[0]), source.types[ty as usize])
        else {
            return self.malformed("what is shuffled is not a vector");
        };
        let ((_, result), size) = (self.private_variable(ty)?, self.size_of(element)?);
        let mut pointers = [result; 2];
        for (pointer, vector) in pointers.iter_mut().zip(sources) {
            *pointer = self.private_variable(source.value(vector).ty)?.1;
            self.write(*pointer, vector)?;
        }
        for lane in 0..count {
            let chosen = source.number_in(mask, lane as usize).unwrap_or(0) as u32;
            let from = self.advanced(pointers[usize::from(chosen >= length)], chosen % length.max(1) * size)?;
            let to = self.advanced(result, lane * size)?;
            self.copy(from, to, element)?;
        }
        self.read(result, ty)
    }

    fn pointer_to(&self, aggregate: Value) -> Result<Value> {
        match aggregate.shape {
            Meaning::Aggregate(place) => Ok(Value::new(Meaning::Pointer(place), aggregate.operand)),
            _ => self.unsupported("a resource, or an operation's results, in a variable"),
        }
    }

    fn storage_of(&mut self, aggregate: ValueId) -> Result<Value> {
        let value = self.value(aggregate)?;
        self.pointer_to(value)
    }

    /// Loads a value of any type but a resource's.
    pub fn read(&mut self, pointer: Value, ty: TypeId) -> Result<Value> {
        if !self.is_aggregate(ty) {
            return self.load(pointer, 0, self.number_type(ty)?).map(Value::from);
        }
        let place = self.private_place(ty, None)?;
        let own = self.start_of(place);
        self.copy(pointer, own, ty)?;
        Ok(Value::new(Meaning::Aggregate(place), own.operand))
    }

    /// Stores one.
    pub fn write(&mut self, pointer: Value, value: ValueId) -> Result<()> {
        let (ty, value) = (self.source.value(value).ty, self.value(value)?);
        self.write_value(pointer, value, ty)
    }

    pub fn write_value(&mut self, pointer: Value, value: Value, ty: TypeId) -> Result<()> {
        match value.shape {
            Meaning::Number => self.store(pointer, 0, value.operand),
            _ => self.copy(self.pointer_to(value)?, pointer, ty),
        }
    }
}
