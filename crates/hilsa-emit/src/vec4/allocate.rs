//! Register allocation: a linear scan in which every component is free or taken by itself.

use super::liveness::Ranges;
use super::{Operand, Program, Slot, Traits, lanes_of, place_lanes};
use rustc_hash::FxHashMap;

pub(super) fn allocate<O>(program: &mut Program<O>, ranges: &Ranges) -> u32 {
    let span = |temp: u32, lane: u8| {
        let segments = &ranges[Slot::new(temp, lane)].0;
        segments.last().zip(segments.first()).map(|(first, last)| (first.start, last.end))
    };
    let start_of = |temp| Some((lanes_of(15).filter_map(|lane| span(temp, lane)).min()?.0, temp));
    let mut order: Vec<(u32, u32)> = (0..program.temps.len() as u32).filter_map(start_of).collect();
    order.sort();

    let mut apart: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    for inst in program.insts.iter().filter(|inst| inst.traits.contains(Traits::APART)) {
        let sources = inst.sources().iter().filter_map(Operand::temp);
        for (result, source) in sources.filter_map(|source| Some((inst.leader()?.temp()?, source))) {
            apart.entry(result).or_default().push(source);
            apart.entry(source).or_default().push(result);
        }
    }
    let mut chosen = vec![usize::MAX; program.temps.len()];
    // When each component of each register comes free.
    let mut registers: Vec<[u32; 4]> = Vec::new();
    let mut homes = vec![Slot::new(0, 0); program.slot_count()];
    // Where vectors keep their lanes, w is the component that they leave free.
    let preference = if program.keeps_lanes { [3, 2, 1, 0] } else { [0, 1, 2, 3] };
    for (_, temp) in order {
        let spans = [0, 1, 2, 3].map(|lane| span(temp, lane));
        let lanes = lanes_of(15).filter(|&lane| spans[usize::from(lane)].is_some()).fold(0, |m, lane| m | 1 << lane);
        let latest_start = spans.iter().flatten().map(|span| span.0).max().unwrap_or(0);
        let pinned = program.temps[temp as usize].pinned || program.keeps_lanes && u8::count_ones(lanes) > 1;
        let is_shunned = |register| {
            apart.get(&temp).is_some_and(|others| others.iter().any(|&other| chosen[other as usize] == register))
        };
        let try_register = |(register, free_at): (usize, &[u32; 4])| {
            if (free_at.iter().filter(|&&time| time <= latest_start).count() as u32) < u8::count_ones(lanes)
                || is_shunned(register)
            {
                return None;
            }
            let mut fits = |lane: u8, component: u8| {
                (!pinned || lane == component)
                    && spans[usize::from(lane)].is_some_and(|span| free_at[usize::from(component)] <= span.0)
            };
            Some((register, place_lanes(lanes, 0, &|_| preference, &mut fits)?))
        };
        let found = registers.iter().chain([&[0; 4]]).enumerate().find_map(try_register);
        let (register, places) = found.unwrap_or((registers.len(), [0, 1, 2, 3]));
        chosen[temp as usize] = register;
        registers.resize(registers.len().max(register + 1), [0; 4]);
        for lane in lanes_of(lanes) {
            let component = places[usize::from(lane)];
            registers[register][usize::from(component)] = spans[usize::from(lane)].map_or(0, |span| span.1);
            homes[Slot::new(temp, lane).index()] = Slot::new(register as u32, component);
        }
    }
    program.rename(|slot| homes[slot.index()]);
    registers.len() as u32
}
