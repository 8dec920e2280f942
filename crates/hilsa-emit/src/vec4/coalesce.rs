//! Removing moves by merging the temporaries on their two sides.

use hilsa_ir::CompactSort;
use std::cmp::Reverse;

use super::liveness::Ranges;
use super::{Action, Homes, Operand, Program, Slot, lanes_of, place_lanes};

/// Merging into a range takes time in proportion to its length, so a move beside a longer one stays.
const MOST_SEGMENTS: usize = 4096;

pub(super) fn coalesce<O>(program: &mut Program<O>, ranges: &mut Ranges) {
    let mut moves = Vec::new();
    let mut depth = 0i32;
    for (at, inst) in program.insts.iter().enumerate() {
        depth += i32::from(matches!(inst.action, Action::Loop)) - i32::from(matches!(inst.action, Action::EndLoop));
        if inst.is_plain_move() && inst.operands.iter().all(|operand| operand.temp().is_some()) {
            moves.push((-depth, Reverse(at)));
        }
    }
    // The moves that run most often choose first, and then those nearest to where a value ends up.
    moves.compact_sort();
    let mut homes = Homes::new(program.slot_count());
    for (_, Reverse(at)) in moves {
        let mut sides = [0, 1].map(|index| program.insts[at].operands[index]);
        sides.iter_mut().for_each(|side| side.rename(&mut |slot| homes.find(slot)));
        let is_vector = |temp| lanes_of(15).filter(|&lane| !ranges[Slot::new(temp, lane)].0.is_empty()).count() > 1;
        let pinned = sides.map(|side| {
            program.temps[side.values[0] as usize].pinned || program.keeps_lanes && is_vector(side.values[0])
        });
        let is_fixed = sides.iter().any(|side| program.temps[side.values[0] as usize].pinned);
        let [kept, merged] = if pinned[0] { sides } else { [sides[1], sides[0]] };
        if kept.is_same_temp(&merged) || merge(&kept, &merged, pinned == [true; 2], ranges, &mut homes).is_some() {
            program.insts[at].erase();
            program.temps[kept.values[0] as usize].pinned = is_fixed;
        }
    }
    program.rename(|slot| homes.find(slot));
}

/// Moves all of `merged`'s temporary into `kept`'s, so that the two operands become one.
fn merge(kept: &Operand, merged: &Operand, in_place: bool, ranges: &mut Ranges, homes: &mut Homes) -> Option<()> {
    let (to, from) = (kept.temp()?, merged.temp().filter(|&from| Some(from) != kept.temp())?);
    let mut forced = [None; 4];
    for (&lane, &component) in merged.lanes().iter().zip(kept.lanes()) {
        if *forced[usize::from(lane)].get_or_insert(component) != component {
            return None;
        }
    }
    let used =
        |temp| lanes_of(15).filter(|&lane| !ranges[Slot::new(temp, lane)].0.is_empty()).fold(0, |m, l| m | 1 << l);
    let (lanes, occupied): (u8, u8) = (used(from), used(to));
    let preference = |lane: u8| {
        let mut order = [0, 1, 2, 3];
        order.compact_sort_by_key(|&component: &u8| (occupied >> component & 1, component != lane));
        order
    };
    let mut fits = |lane: u8, component: u8| {
        let (old, new) = (&ranges[Slot::new(from, lane)], &ranges[Slot::new(to, component)]);
        forced[usize::from(lane)].map_or(kept.mask() >> component & 1 == 0, |wanted| wanted == component)
            && (!in_place || lane == component)
            && old.0.len() + new.0.len() <= MOST_SEGMENTS
            && !old.conflicts(new)
    };
    let places = place_lanes(lanes, 0, &preference, &mut fits)?;
    for lane in lanes_of(lanes) {
        let (old, new) = (Slot::new(from, lane), Slot::new(to, places[usize::from(lane)]));
        let range = std::mem::take(&mut ranges.0[old.index()]);
        ranges.0[new.index()].absorb(range);
        homes.redirect(old, new);
    }
    Some(())
}
