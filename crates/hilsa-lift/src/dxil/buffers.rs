//! Constant, typed, raw and structured buffers, counters and atomics.

use super::Lifter;
use super::resources::Bound;
use super::values::{Meaning, Value};
use crate::Result;
use hilsa_formats::dxil::Operation as Dx;
use hilsa_ir::{Atomic, Dimension, Flags, Inst, Op, Operand, ResourceKind, Scalar, Type};

/// Whether this file lifts the operation.
pub(super) fn lifts(operation: Dx) -> bool {
    matches!(
        operation,
        Dx::CBufferLoad
            | Dx::CBufferLoadLegacy
            | Dx::BufferLoad
            | Dx::BufferStore
            | Dx::BufferUpdateCounter
            | Dx::AtomicBinOp
            | Dx::AtomicCompareExchange
            | Dx::RawBufferLoad
            | Dx::RawBufferStore
    )
}

impl Lifter<'_> {
    pub fn buffer_operation(&mut self, operation: Dx) -> Result<Value> {
        match operation {
            Dx::CBufferLoad | Dx::CBufferLoadLegacy => self.constant_load(operation == Dx::CBufferLoadLegacy),
            Dx::BufferLoad => self.buffer_load(4),
            Dx::RawBufferLoad => self.buffer_load((self.known(3)? & 15 | 1).ilog2() as usize + 1),
            Dx::BufferStore | Dx::RawBufferStore => self.buffer_store().map(|()| Value::default()),
            Dx::BufferUpdateCounter => {
                let Bound { handle, kind: ResourceKind::Structured { .. }, .. } = self.writable_handle()? else {
                    return self.wrong_resource();
                };
                let op = if self.known(1)? as i8 > 0 { Op::CounterIncrement } else { Op::CounterDecrement };
                Ok(self.b.emit(Inst::new(op, Type::U32), &[handle]).into())
            }
            Dx::AtomicBinOp => match Atomic::ALL.get(self.known(1)? as usize) {
                Some(&atomic) if atomic != Atomic::CompareExchange => self.atomic(atomic, 2).map(Value::from),
                _ => self.malformed("there is no such atomic operation"),
            },
            _ => self.atomic(Atomic::CompareExchange, 1).map(Value::from),
        }
    }

    /// Loads a whole row, or else one number at a byte offset.
    fn constant_load(&mut self, is_row: bool) -> Result<Value> {
        let Bound { handle, kind: ResourceKind::ConstantBuffer { .. }, .. } = self.handle(0)? else {
            return self.wrong_resource();
        };
        let (position, scalar) = (self.u32(1)?, self.result_type()?.scalar());
        let row = if is_row { position } else { self.b.binary_int(Op::UShr, position, 4) };
        let mut lanes = self.b.constant_load(handle, row);
        if scalar.bits() >= 32 {
            lanes = self.b.bitcast(lanes, scalar);
        }
        if is_row {
            return Ok(Value::new(Meaning::Parts, lanes));
        }
        self.ensure(scalar != Scalar::Bool, "a constant buffer holds no booleans")?;
        let lane_of = |this: &mut Self, lanes: Operand| {
            let size = this.b.type_of(lanes).scalar().bits() / 8;
            let index = this.b.binary_int(Op::UShr, position, size.ilog2().into());
            let index = this.b.binary_int(Op::And, index, lanes.lanes() as u64 - 1);
            this.lane_at(lanes, index)
        };
        let word = lane_of(self, lanes);
        let parts = self.b.bitcast(word, scalar);
        Ok(lane_of(self, parts).into())
    }

    /// The element and byte offset of a raw or structured buffer, from the arguments at `first`.
    fn buffer_address(&mut self, kind: ResourceKind, first: usize) -> Result<[Operand; 2]> {
        match kind {
            ResourceKind::Raw => Ok([Operand::NONE, self.u32(first)?]),
            ResourceKind::Structured { .. } => Ok([self.u32(first)?, self.u32(first + 1)?]),
            _ => self.wrong_resource(),
        }
    }

    /// Emits a load, and asks for its status if that is used.
    pub fn access(&mut self, inst: Inst, operands: &[Operand]) -> Value {
        let needs_status = self.values.slots.get(self.result as usize).is_some_and(|slot| slot.needs_status);
        let lanes = self.b.emit(inst.with_flags(if needs_status { Flags::STATUS } else { Flags::empty() }), operands);
        let status =
            if needs_status { self.b.emit(Inst::new(Op::Status, Type::U32), &[lanes.lane(0)]) } else { Operand::NONE };
        Value { shape: Meaning::Parts, operand: lanes, status }
    }

    fn buffer_load(&mut self, lanes: usize) -> Result<Value> {
        let Bound { handle, kind, .. } = self.handle(0)?;
        if let ResourceKind::Typed { dimension: Dimension::Buffer, component_type, .. } = kind {
            let operands = [handle, self.u32(1)?, Operand::NONE, Operand::NONE];
            return self.texel(Inst::new(Op::TexelLoad, component_type.scalar().vector(4)), &operands);
        }
        let ([element, offset], ty) = (self.buffer_address(kind, 1)?, self.result_type()?);
        self.ensure(ty != Type::BOOL, "a buffer holds no booleans")?;
        let mut loaded = self.access(Inst::new(Op::BufferLoad, ty.with_lanes(lanes)), &[handle, element, offset]);
        loaded.operand = loaded.operand.swizzle((0..4).map(|lane| lane.min(lanes - 1)));
        Ok(loaded)
    }

    fn buffer_store(&mut self) -> Result<()> {
        let Bound { handle, kind, .. } = self.writable_handle()?;
        if let ResourceKind::Typed { dimension: Dimension::Buffer, component_type, .. } = kind {
            let operands = [handle, self.u32(1)?, Operand::NONE, self.texel_to_store(3, component_type)?];
            self.b.store(Op::TexelStore, 0, 0, &operands);
            return Ok(());
        }
        let ([element, offset], mask, first) = (self.buffer_address(kind, 1)?, self.known(7)?, self.scalar(3)?);
        let scalar = self.b.type_of(first).scalar();
        self.ensure(
            matches!(mask, 1 | 3 | 7 | 15) && scalar != Scalar::Bool,
            "a store's mask has a gap, or its value is a boolean",
        )?;
        let mut lanes = [Operand::NONE; 4];
        let lanes = &mut lanes[..mask.count_ones() as usize];
        for (lane, index) in lanes.iter_mut().zip(3..) {
            *lane = self.scalar_as(index, scalar, true)?;
        }
        let value = self.b.compose(lanes);
        self.b.store(Op::BufferStore, 0, 0, &[handle, element, offset, value]);
        Ok(())
    }

    /// `first` is the argument with the first of three coordinates. The values follow them.
    fn atomic(&mut self, atomic: Atomic, first: usize) -> Result<Operand> {
        let (Bound { handle, kind, .. }, ty) = (self.writable_handle()?, self.result_type()?);
        self.ensure(matches!(ty.scalar(), Scalar::U32 | Scalar::U64), "an atomic is not of 32 or 64 bits")?;
        let [address, offset] = match kind {
            ResourceKind::Typed { dimension, .. } if !dimension.is_cube() => {
                [self.vector(first, dimension.coordinate_lanes(), Scalar::U32)?, Operand::NONE]
            }
            _ => self.buffer_address(kind, first)?,
        };
        let (value, comparand) = match atomic {
            Atomic::CompareExchange => (self.typed(first + 4, ty)?, self.typed(first + 3, ty)?),
            _ => (self.typed(first + 3, ty)?, Operand::NONE),
        };
        Ok(self.b.emit(Inst::new(Op::Atomic, ty).with_imm(atomic as u32), &[handle, address, offset, value, comparand]))
    }
}
