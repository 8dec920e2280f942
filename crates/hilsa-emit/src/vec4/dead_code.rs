//! Removing the instructions and lanes that selection made in case they were needed.

use super::{File, Inst, Operand, Program, Traits};
use smallvec::SmallVec;

/// Gives the number of times that each slot is read.
pub(super) fn remove<O>(program: &mut Program<O>) -> Vec<u32> {
    let mut reads = vec![0u32; program.slot_count()];
    program.insts.iter().for_each(|inst| inst.for_each_read(|slot| reads[slot.index()] += 1));
    for inst in program.insts.iter_mut().rev() {
        if inst.traits.contains(Traits::EFFECT) || inst.written().all(|slot| reads[slot.index()] != 0) {
            continue;
        }
        let before = inst.operands.clone();
        let results = inst.results;
        narrow(inst, &reads);
        inst.for_each_read(|slot| reads[slot.index()] += 1);
        let old = Inst::<()> { operands: before, ..Inst::new(super::Action::Nop, Traits::empty(), results, &[]) };
        old.for_each_read(|slot| reads[slot.index()] -= 1);
    }
    reads
}

fn narrow<O>(inst: &mut Inst<O>, reads: &[u32]) {
    let is_dead = |result: &Operand| {
        matches!(result.file, File::Temp | File::Null) && result.slots().all(|slot| reads[slot.index()] == 0)
    };
    if inst.results().iter().all(is_dead) {
        return inst.erase();
    }
    let mut results = inst.results().iter().filter(|result| result.file != File::Null);
    if let (Some(result), None) = (results.next(), results.next())
        && inst.sources().iter().any(|source| source.follows)
    {
        let live = result.slots().zip(0..).filter(|(slot, _)| reads[slot.index()] != 0);
        let places: SmallVec<[u8; 4]> = live.map(|(_, place)| place).collect();
        inst.pick(&places);
    }
}
