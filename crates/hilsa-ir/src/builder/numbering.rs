//! The hash table that finds an equal earlier instruction.

use crate::{Constant, Inst, Operand};

/// Open addressing over (hash, position). It keeps one instruction for each hash: the newest, which is the one most
/// likely to be visible. Losing another to a collision only misses a chance to share.
pub(super) struct Numbering {
    slots: Vec<(u32, u32)>,
    used: usize,
}

fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Numbering {
    pub fn with_capacity(insts: usize) -> Self {
        Self { slots: vec![(0, 0); insts.clamp(16, 1 << 12).next_power_of_two()], used: 0 }
    }

    #[inline]
    pub fn hash_constant(value: &Constant) -> u32 {
        (value.lanes().iter().fold(mix(1, value.ty.index() as u64), |hash, &bits| mix(hash, bits)) >> 32) as u32
    }

    #[inline]
    pub fn hash_inst(inst: &Inst, args: &[Operand]) -> u32 {
        let head = inst.op as u64 | (inst.ty.index() as u64) << 8 | u64::from(inst.flags.bits()) << 16;
        let mut hash = mix(0, head | u64::from(inst.imm) << 32);
        let mut rest = args;
        if let ([a, b, others @ ..], true) = (args, inst.op.is_commutative()) {
            hash = mix(hash, u64::from(a.min(b).to_bits()) << 32 | u64::from(a.max(b).to_bits()));
            rest = others;
        }
        (rest.iter().fold(hash, |hash, arg| mix(hash, arg.to_bits().into())) >> 32) as u32
    }

    fn slot_of(&self, hash: u32) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = hash as usize & mask;
        while self.slots[slot].1 != 0 && self.slots[slot].0 != hash {
            slot = (slot + 1) & mask;
        }
        slot
    }

    /// The instruction with this hash, or 0. The caller must put one there if there is none.
    #[inline]
    pub fn entry(&mut self, hash: u32) -> &mut u32 {
        if 2 * self.used >= self.slots.len() {
            self.grow();
        }
        let slot = self.slot_of(hash);
        let entry = &mut self.slots[slot];
        self.used += usize::from(entry.1 == 0);
        entry.0 = hash;
        &mut entry.1
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![(0, 0); 4 * self.slots.len()];
        for entry in std::mem::replace(&mut self.slots, larger).into_iter().filter(|entry| entry.1 != 0) {
            let slot = self.slot_of(entry.0);
            self.slots[slot] = entry;
        }
    }
}
