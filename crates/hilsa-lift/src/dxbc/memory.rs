//! Raw and structured buffers, atomics and barriers.

use hilsa_formats::sm4::{self, File, Instruction, Opcode, control};
use hilsa_ir::*;

use super::Lifter;
use super::operands::{first, written_mask};
use crate::Result;
use crate::registers::Picks;

pub(super) fn atomic_kind(opcode: Opcode) -> Option<Atomic> {
    use Opcode::*;
    Some(match opcode {
        AtomicIAdd | ImmAtomicIAdd => Atomic::Add,
        AtomicAnd | ImmAtomicAnd => Atomic::And,
        AtomicOr | ImmAtomicOr => Atomic::Or,
        AtomicXor | ImmAtomicXor => Atomic::Xor,
        AtomicIMin | ImmAtomicIMin => Atomic::SMin,
        AtomicIMax | ImmAtomicIMax => Atomic::SMax,
        AtomicUMin | ImmAtomicUMin => Atomic::UMin,
        AtomicUMax | ImmAtomicUMax => Atomic::UMax,
        ImmAtomicExch => Atomic::Exchange,
        AtomicCmpStore | ImmAtomicCmpExch => Atomic::CompareExchange,
        _ => return None,
    })
}

impl Lifter<'_> {
    fn writable(&mut self, inst: &Instruction, operand: &sm4::Operand) -> Result<(Operand, ResourceKind)> {
        if !matches!(operand.file, File::Uav | File::Shared) {
            return Err(self.wrong_resource(inst));
        }
        self.handle(operand, Some(inst))
    }

    /// The element, if there is one, and the byte offset.
    fn buffer_address(
        &mut self,
        inst: &Instruction,
        kind: ResourceKind,
        address: &[sm4::Operand],
    ) -> Result<[Operand; 2]> {
        Ok(match (kind, address) {
            (ResourceKind::Raw, [offset]) => [Operand::NONE, self.source(offset, 1, Scalar::U32)?],
            (ResourceKind::Structured { .. }, [element, offset]) => {
                [self.source(element, 1, Scalar::U32)?, self.source(offset, 1, Scalar::U32)?]
            }
            _ => return Err(self.wrong_resource(inst)),
        })
    }

    /// The byte offset of a later lane.
    fn lane_offset(&mut self, offset: Operand, lane: usize) -> Operand {
        let flags = std::mem::take(&mut self.b.flags);
        let sum = if lane == 0 { offset } else { self.b.binary_int(Op::IAdd, offset, 4 * lane as u64) };
        self.b.flags = flags;
        sum
    }

    pub(super) fn buffer_load(&mut self, inst: &Instruction) -> Result<()> {
        let (address, resource) = inst.operands[inst.opcode.destination_count()..]
            .split_at(inst.opcode.operand_count() - inst.opcode.destination_count() - 1);
        let (handle, kind) = self.handle(&resource[0], Some(inst))?;
        let [element, offset] = self.buffer_address(inst, kind, address)?;
        let picks = Picks::new(resource[0].components.lanes(), written_mask(&inst.operands[0]));
        let (low, high) = (picks.iter().min().copied().unwrap_or(0), picks.iter().max().copied().unwrap_or(0));
        let offset = self.lane_offset(offset, low.into());
        let ty = Scalar::U32.vector(usize::from(high - low) + 1);
        let result = self.access(inst, Inst::new(Op::BufferLoad, ty), &[handle, element, offset]);
        let shifted = resource[0].components.lanes().map(|lane| lane.saturating_sub(low));
        self.write_picked(inst, Picks::new(shifted, written_mask(&inst.operands[0])), result)
    }

    pub(super) fn buffer_store(&mut self, inst: &Instruction) -> Result<()> {
        let last = inst.operands.len() - 1;
        let (handle, kind) = self.writable(inst, &inst.operands[0])?;
        let [element, offset] = self.buffer_address(inst, kind, &inst.operands[1..last])?;
        let mut mask = inst.operands[0].components.mask();
        while let Some(start) = lanes_of(mask).next() {
            let run = first((mask >> start).trailing_ones() as usize) << start;
            let value = self.source(&inst.operands[last], run, Scalar::U32)?;
            let offset = self.lane_offset(offset, start);
            self.b.store(Op::BufferStore, 0, 0, &[handle, element, offset, value]);
            mask &= !run;
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, inst: &Instruction, atomic: Atomic) -> Result<()> {
        let (destinations, sources) = inst.operands.split_at(inst.opcode.destination_count());
        let (handle, kind) = self.writable(inst, &destinations[destinations.len() - 1])?;
        let mut part = |mask: u8| self.source(&sources[0], mask, Scalar::U32);
        let [address, offset] = match kind {
            ResourceKind::Raw => [Operand::NONE, part(0b01)?],
            ResourceKind::Structured { .. } => [part(0b01)?, part(0b10)?],
            ResourceKind::Typed { dimension, component_type, .. } if component_type.scalar() == Scalar::U32 => {
                [part(first(dimension.coordinate_lanes()))?, Operand::NONE]
            }
            _ => return Err(self.wrong_resource(inst)),
        };
        let value = self.source(&sources[sources.len() - 1], 1, Scalar::U32)?;
        let comparand = if sources.len() == 3 { self.source(&sources[1], 1, Scalar::U32)? } else { Operand::NONE };
        let operation = Inst::new(Op::Atomic, Type::U32).with_imm(atomic as u32);
        let old = self.b.emit(operation, &[handle, address, offset, value, comparand]);
        if destinations.len() == 2 { self.write_scalar(&destinations[0], old) } else { Ok(()) }
    }

    fn write_scalar(&mut self, destination: &sm4::Operand, value: Operand) -> Result<()> {
        self.write(destination, value.splat(4).into())
    }

    pub(super) fn counter(&mut self, inst: &Instruction) -> Result<()> {
        let (handle, kind) = self.writable(inst, &inst.operands[1])?;
        if inst.operands[1].file != File::Uav || !matches!(kind, ResourceKind::Structured { .. }) {
            return Err(self.wrong_resource(inst));
        }
        let op = if inst.opcode == Opcode::ImmAtomicAlloc { Op::CounterIncrement } else { Op::CounterDecrement };
        let value = self.b.emit(Inst::new(op, Type::U32), &[handle]);
        self.write_scalar(&inst.operands[0], value)
    }

    pub(super) fn sync(&mut self, inst: &Instruction) -> Result<()> {
        if inst.has(control::SYNC_THREADS | control::SYNC_SHARED) {
            self.require_stage(inst, &[Stage::Compute])?;
        }
        let mut barrier = Barrier::empty();
        barrier.set(Barrier::THREADS, inst.has(control::SYNC_THREADS));
        barrier.set(Barrier::GROUP_SHARED, inst.has(control::SYNC_SHARED));
        barrier.set(Barrier::UAV_GROUP, inst.has(control::SYNC_UAV_GROUP));
        barrier.set(Barrier::UAV_DEVICE, inst.has(control::SYNC_UAV_GLOBAL));
        if !barrier.is_empty() {
            self.b.store(Op::Barrier, barrier.bits(), 0, &[]);
        }
        Ok(())
    }
}
