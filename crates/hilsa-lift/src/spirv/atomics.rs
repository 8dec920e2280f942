//! Atomic operations.

use super::Lifter;
use super::values::{Leaves, Value};
use super::words::Instruction;
use crate::Result;
use ::spirv::Op as Spv;
use hilsa_ir::{Atomic, Hint, Inst, Op, Operand, Synchronization};
use smallvec::smallvec;

impl Lifter<'_> {
    pub(super) fn buffer_operation(&mut self, instruction: &Instruction) -> Result<Option<Leaves>> {
        let op = match instruction.op {
            Spv::ArrayLength => return self.array_length(instruction).map(|length| Some(smallvec![length])),
            Spv::AtomicIAdd | Spv::AtomicISub | Spv::AtomicIIncrement | Spv::AtomicIDecrement | Spv::AtomicFAddEXT => {
                Atomic::Add
            }
            Spv::AtomicExchange | Spv::AtomicStore => Atomic::Exchange,
            Spv::AtomicCompareExchange => Atomic::CompareExchange,
            Spv::AtomicSMin => Atomic::SMin,
            Spv::AtomicUMin => Atomic::UMin,
            Spv::AtomicSMax => Atomic::SMax,
            Spv::AtomicUMax => Atomic::UMax,
            Spv::AtomicAnd => Atomic::And,
            Spv::AtomicOr | Spv::AtomicLoad => Atomic::Or,
            Spv::AtomicXor => Atomic::Xor,
            _ => return Ok(None),
        };
        let ids = instruction.from(if instruction.op == Spv::AtomicStore { 0 } else { 2 });
        let operands = ids.get(3..).unwrap_or_default();
        let constant = |this: &mut Self, bits| {
            this.number_type(instruction.words[0]).map(|ty| this.b.int(ty.with_scalar(ty.scalar().as_int()), bits))
        };
        let [value, comparand] = match instruction.op {
            Spv::AtomicLoad => [constant(self, 0)?, Operand::NONE],
            Spv::AtomicIIncrement => [constant(self, 1)?, Operand::NONE],
            Spv::AtomicIDecrement => [constant(self, u64::MAX)?, Operand::NONE],
            Spv::AtomicISub => {
                [self.numbers::<1>(operands).and_then(|value| self.op(Op::INeg, &value))?, Operand::NONE]
            }
            Spv::AtomicCompareExchange => self.numbers(ids.get(4..).unwrap_or_default())?,
            _ => [self.numbers::<1>(operands)?[0], Operand::NONE],
        };
        self.ensure(
            !ids.is_empty() && self.b.type_of(value).scalar().bits() >= 32,
            "an atomic operation has the wrong operands",
        )?;
        let (ty, target) = self.value(ids[0])?;
        let place = match self.as_pointer(ty, target.clone()).map_or(target, Value::Pointer) {
            Value::Texel(image, coordinates, _) => [self.writable_image(image)?, coordinates, Operand::NONE],
            // Nothing writes the buffer, so any load is atomic.
            Value::Pointer(pointer) if instruction.op == Spv::AtomicLoad && self.is_read_only(pointer)? => {
                return self.load_memory(pointer).map(|value| Some(smallvec![value]));
            }
            Value::Pointer(pointer) if self.variables[pointer.variable].slots.is_empty() => {
                let position = self.runs(pointer)?[0].0;
                [self.writable(pointer)?, Operand::NONE, self.total(position)]
            }
            _ => return self.bad("an atomic operation needs shared memory"),
        };
        let [scope, semantics] = [1, 2].map(|index| ids.get(index).copied().unwrap_or(0));
        let order = self.synchronization([scope, semantics])?;
        let is_ordered = order.intersects(Synchronization::ACQUIRE | Synchronization::RELEASE);
        let order = if is_ordered { order.bits() } else { 0 };
        let mut old = if instruction.op == Spv::AtomicFAddEXT {
            self.add_float(place, value, order)?
        } else {
            let inst = Inst::new(Op::Atomic, self.b.type_of(value)).with_imm(op as u32).with_mask(order);
            self.b.emit(inst, &[place[0], place[1], place[2], value, comparand])
        };
        if instruction.op == Spv::AtomicLoad {
            old = self.bitcast(old, self.number_type(instruction.words[0])?)?;
        }
        Ok(Some(smallvec![old]))
    }

    /// Direct3D adds only integers, so this exchanges the bits of the sum until no other thread has come between.
    fn add_float(&mut self, [resource, address, offset]: [Operand; 3], addend: Operand, order: u8) -> Result<Operand> {
        let ty = self.b.type_of(addend);
        self.ensure(ty.scalar().is_float() && ty.lanes() == 1, "a float is needed")?;
        let bits = ty.with_scalar(ty.scalar().as_int());
        let (seen, b) = (self.module.add_local(bits), &mut self.b);
        let zero = b.zero(bits);
        b.set(seen, zero);
        let retry = b.begin_loop(Hint::Rolled);
        let expected = b.get(seen);
        let old = b.bitcast(expected, ty.scalar());
        let sum = b.binary(Op::FAdd, old, addend);
        let new = b.bitcast(sum, bits.scalar());
        let exchange = Inst::new(Op::Atomic, bits).with_imm(Atomic::CompareExchange as u32).with_mask(order);
        let found = b.emit(exchange, &[resource, address, offset, new, expected]);
        b.set(seen, found);
        let is_done = b.binary(Op::IEq, found, expected);
        b.exit_if(is_done, retry);
        b.end();
        let old = b.get(seen);
        Ok(b.bitcast(old, ty.scalar()))
    }
}
