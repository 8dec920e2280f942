//! Removing the instructions and lanes that selection made in case they were needed.

use super::{Action, File, Inst, Operand, Program, Traits};
use smallvec::SmallVec;

/// Gives the number of times that each slot is read.
pub(super) fn remove<O>(program: &mut Program<O>) -> Vec<u32> {
    let mut is_live = vec![false; program.slot_count()];
    // Only a loop makes an instruction read what a later one writes.
    let has_loops = program.insts.iter().any(|inst| matches!(inst.action, Action::Loop));
    while program.insts.iter().rev().fold(false, |grew, inst| mark(inst, &mut is_live) | grew) && has_loops {}
    let mut reads = vec![0u32; is_live.len()];
    for inst in &mut program.insts {
        match live_places(inst, &is_live) {
            Some(places) if places.is_empty() => inst.erase(),
            Some(places) => inst.pick(&places),
            None => {}
        }
        inst.for_each_read(|slot| reads[slot.index()] += 1);
    }
    reads
}

/// Whether it has marked anything new.
fn mark<O>(inst: &Inst<O>, is_live: &mut [bool]) -> bool {
    let (places, mut grew) = (live_places(inst, is_live), false);
    let mut visit = |slot: super::Slot| grew |= !std::mem::replace(&mut is_live[slot.index()], true);
    match places {
        None => inst.for_each_read(visit),
        Some(places) if places.is_empty() => {}
        Some(places) => {
            for source in inst.sources() {
                let read = if source.follows { source.pick(places.iter().copied()) } else { *source };
                read.slots().chain(read.relative.into_iter().flatten()).for_each(&mut visit);
            }
        }
    }
    grew
}

/// The lanes of its result that an instruction must keep; `None` if it stays as it is.
fn live_places<O>(inst: &Inst<O>, is_live: &[bool]) -> Option<SmallVec<[u8; 4]>> {
    if inst.traits.contains(Traits::EFFECT) || inst.written().all(|slot| is_live[slot.index()]) {
        return None;
    }
    let is_dead = |result: &Operand| {
        matches!(result.file, File::Temp | File::Null) && result.slots().all(|slot| !is_live[slot.index()])
    };
    if inst.results().iter().all(is_dead) {
        return Some(SmallVec::new());
    }
    let mut results = inst.results().iter().filter(|result| result.file != File::Null);
    let (Some(result), None) = (results.next(), results.next()) else { return None };
    let live = result.slots().zip(0..).filter(|(slot, _)| is_live[slot.index()]).map(|(_, place)| place);
    inst.sources().iter().any(|source| source.follows).then(|| live.collect())
}
