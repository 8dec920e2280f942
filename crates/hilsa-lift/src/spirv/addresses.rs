//! Buffer device addresses. A pointer into `PhysicalStorageBuffer` is a `u64` until something follows it.

use super::pointers::{Pointer, Variable};
use super::values::{Leaves, Value};
use super::words::Instruction;
use super::{Id, Lifter, unsupported};
use crate::Result;
use ::spirv::{Decoration, Op as Spv, StorageClass};
use hilsa_ir::{Op, Operand, Scalar};
use smallvec::smallvec;

impl Lifter<'_> {
    pub(super) fn is_addressed(&self, pointer: &Pointer) -> bool {
        Some(pointer.variable) == self.addressed_memory
    }

    /// A pointer to the `pointee` at an address. Its `outer` is that address.
    pub(super) fn point_at_address(&mut self, address: Operand, pointee: Id) -> Pointer {
        let variable = *self.addressed_memory.get_or_insert_with(|| {
            self.variables.push(Variable::new(0, StorageClass::PhysicalStorageBuffer, pointee));
            self.variables.len() - 1
        });
        Pointer { variable, ty: pointee, outer: address, ..Pointer::default() }
    }

    /// `address + index * stride`, for a signed index.
    pub(super) fn advance_address(&mut self, address: Operand, index: Operand, stride: u32) -> Result<Operand> {
        let index = self.convert(Op::SConvert, index.lane(0), Scalar::U64)?;
        let distance = self.b.binary_int(Op::IMul, index, stride.into());
        self.op(Op::IAdd, &[address, distance])
    }

    pub(super) fn address_of(&mut self, pointer: Pointer) -> Result<Operand> {
        if pointer.matrix_strides.is_some() {
            return unsupported("the address of a matrix, or of a part of one,");
        }
        let position = if pointer.lane.is_some() { self.runs(pointer)?[0].0 } else { pointer.position };
        let offset = self.total(position);
        self.advance_address(pointer.outer, offset, 1)
    }

    /// `OpPtrAccessChain`, whose first index steps over whole objects.
    pub(super) fn step_over(&mut self, base: Id, element: Id) -> Result<Pointer> {
        let (ty, pointer) = (self.value(base)?.0, self.pointer(base)?);
        let stride = self.source.decoration(ty, Decoration::ArrayStride).filter(|_| self.is_addressed(&pointer));
        let (Some(stride), index) = (stride, self.number(element)?) else { return unsupported("a variable pointer") };
        Ok(Pointer { outer: self.advance_address(pointer.outer, index, stride)?, ..pointer })
    }

    pub(super) fn address_conversion(&mut self, instruction: &Instruction) -> Result<Option<Leaves>> {
        if !matches!(instruction.op, Spv::ConvertUToPtr | Spv::ConvertPtrToU) {
            return Ok(None);
        }
        let [ty, _, operand] = instruction.first()?;
        let value = self.number(operand)?;
        Ok(Some(smallvec![self.convert(Op::UConvert, value, self.number_type(ty)?.scalar())?]))
    }

    pub(super) fn as_pointer(&mut self, ty: Id, value: Value) -> Option<Pointer> {
        match (value, self.source.pointees.get(&ty)) {
            (Value::Pointer(pointer), _) => Some(pointer),
            (Value::Numbers(leaves), Some(&pointee)) => {
                let address = *leaves.first().filter(|&&it| self.b.type_of(it) == Scalar::U64.vector(1))?;
                Some(self.point_at_address(address, pointee))
            }
            _ => None,
        }
    }
}
