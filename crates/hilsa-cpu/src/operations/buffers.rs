//! Handles, buffers and atomics.

use super::{Answer, BatchContext, Handle, Step, from_words};
use crate::Value;
use hilsa_ir::eval::evaluate_lane;
use hilsa_ir::{Atomic, Constant, Op, ResourceClass, ResourceKind, Scalar, Type};

impl BatchContext<'_> {
    pub(super) fn buffer_operation(&mut self, step: Step, lane: usize) -> Option<Answer> {
        let instance = || self.storage.class_instance(step.word(0, lane));
        Some(Answer::Exact(match step.inst.op {
            Op::Handle => from_words([Handle::encode(step.inst.imm, step.word(0, lane).min(Handle::LAST_INDEX))]),
            Op::SlotHandle => {
                let first = self.interface.resources[step.inst.imm as usize].register;
                from_words([Handle::encode(step.inst.imm, step.word(0, lane).wrapping_sub(first))])
            }
            Op::InterfaceTable => from_words([instance().function_table]),
            Op::InterfaceThis => from_words(instance().this),
            Op::Print => {
                if !(self.is_dropped)(lane) {
                    self.storage.print(&super::print::text(
                        &self.interface.formats[step.inst.imm as usize],
                        step,
                        lane,
                    ));
                }
                Value::default()
            }
            Op::ConstantLoad | Op::BufferLoad => return Some(self.load(step, lane)),
            Op::BufferStore | Op::Atomic | Op::CounterIncrement | Op::CounterDecrement if (self.is_dropped)(lane) => {
                return Some(Answer::ANYTHING);
            }
            Op::BufferStore => self.store(step, lane).map(|()| Value::default()).unwrap_or_default(),
            Op::Atomic => return Some(self.atomic(step, lane).map_or(Answer::ANYTHING, Answer::Exact)),
            Op::CounterIncrement | Op::CounterDecrement => from_words([self.count(step, lane).unwrap_or(0)]),
            _ => return None,
        }))
    }

    fn load(&self, step: Step, lane: usize) -> Answer {
        let Some(handle) = self.handle(step, 0, lane) else { return Answer::NOTHING };
        let ty = step.inst.ty;
        let start = match step.inst.op {
            Op::ConstantLoad => Some(step.word(1, lane) as usize * 16),
            _ => address(handle, step, lane, ty),
        };
        let read = |index| {
            let (mut bytes, size) = ([0; 8], size_of_lane(ty.scalar()));
            self.storage.read(handle.register, start? + index * size, &mut bytes[..size])?;
            Some(u64::from_le_bytes(bytes))
        };
        let is_outside_shared = handle.register.class == ResourceClass::GroupShared && read(ty.lanes() - 1).is_none();
        Answer::open_if(
            start.is_none() || is_outside_shared,
            Constant::from_fn(ty, |index| read(index).unwrap_or(0)).bits,
        )
    }

    fn store(&mut self, step: Step, lane: usize) -> Option<()> {
        let (handle, value) = (self.handle(step, 0, lane)?, step.arg(3, lane));
        let (start, size) = (address(handle, step, lane, value.ty)?, size_of_lane(value.ty.scalar()));
        let mut lanes = value.lanes().iter().enumerate();
        lanes.try_for_each(|(index, bits)| {
            self.storage.write(handle.register, start + index * size, &bits.to_le_bytes()[..size])
        })
    }

    /// `None` out of bounds.
    fn atomic(&mut self, step: Step, lane: usize) -> Option<Value> {
        let (handle, value) = (self.handle(step, 0, lane)?, step.arg(3, lane));
        let (scalar, size) = (value.ty.scalar(), size_of_lane(value.ty.scalar()));
        let start = match handle.declared.dimension() {
            Some(dimension) => {
                let place = super::textures::place(dimension, step.words(1, lane), 0, 0);
                let (format, start) = self.locate(handle, place)?;
                start.filter(|_| format.size() >= size)?
            }
            None => address(handle, step, lane, value.ty)?,
        };
        let (op, operands) = (Atomic::from_imm(step.inst.imm), [value.bits[0], step.arg(4, lane).bits[0]]);
        Some([self.storage.update(handle.register, start, size, &|old| combine(op, scalar, old, operands))?, 0, 0, 0])
    }

    fn count(&mut self, step: Step, lane: usize) -> Option<u32> {
        let register = self.handle(step, 0, lane)?.register;
        match step.inst.op {
            Op::CounterIncrement => self.storage.add_to_counter(register, 1),
            _ => self.storage.add_to_counter(register, u32::MAX).map(|old| old.wrapping_sub(1)),
        }
    }
}

/// What an atomic operation stores.
#[inline]
pub(crate) fn combine(op: Atomic, scalar: Scalar, old: u64, [new, comparand]: [u64; 2]) -> u64 {
    let evaluate = |op| evaluate_lane(op, scalar, scalar, [old, new, 0, 0]).unwrap_or(old);
    match op {
        Atomic::Add if scalar.is_float() => evaluate(Op::FAdd),
        Atomic::Add => old.wrapping_add(new) & scalar.ones(),
        Atomic::And => old & new,
        Atomic::Or => old | new,
        Atomic::Xor => old ^ new,
        Atomic::SMin => evaluate(Op::SMin),
        Atomic::SMax => evaluate(Op::SMax),
        Atomic::UMin => old.min(new),
        Atomic::UMax => old.max(new),
        Atomic::CompareExchange if old != comparand => old,
        Atomic::Exchange | Atomic::CompareExchange => new,
    }
}

/// The aligned byte that operands 1 and 2 name. `None` for an access that runs out of its structure, which is undefined.
fn address(handle: Handle, step: Step, lane: usize, ty: Type) -> Option<usize> {
    let (offset, size) = (step.word(2, lane) as usize, size_of_lane(ty.scalar()));
    let start = match handle.declared.kind {
        ResourceKind::Structured { stride } if step.args[1].is_some() => {
            (offset + size <= stride as usize).then_some(step.word(1, lane) as usize * stride as usize + offset)?
        }
        _ => offset,
    };
    Some(start / size.min(4) * size.min(4))
}

fn size_of_lane(scalar: Scalar) -> usize {
    (scalar.bits() as usize).div_ceil(8)
}
