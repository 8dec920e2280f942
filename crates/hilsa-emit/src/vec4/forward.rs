//! Making an instruction write an output, or saturate, in place of the move that would do so.

use super::{Action, File, Inst, Operand, Program, Slot, Traits};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type OutputLane = (File, u32, u8);

struct Forwarder<'a, O> {
    program: &'a mut Program<O>,
    reads: Vec<u32>,
    writers: Vec<SmallVec<[u32; 2]>>,
    /// For each instruction, where its stretch of straight code without an emitted vertex starts.
    starts: Vec<u32>,
    in_loop: Vec<bool>,
    /// The places that write each lane of each output, in order.
    stores: FxHashMap<OutputLane, SmallVec<[u32; 2]>>,
    emits: bool,
}

pub(super) fn forward_moves<O>(program: &mut Program<O>, reads: Vec<u32>) {
    let writers = vec![SmallVec::new(); program.slot_count()];
    let (starts, in_loop, stores) = (Vec::new(), Vec::new(), FxHashMap::default());
    let mut forwarder = Forwarder { program, reads, writers, starts, in_loop, stores, emits: false };
    forwarder.survey();
    (0..forwarder.program.insts.len()).rev().for_each(|at| forwarder.forward(at));
}

fn output_lanes(operand: &Operand) -> impl Iterator<Item = OutputLane> {
    let lanes = if matches!(operand.file, File::Output(_)) { operand.lanes() } else { &[] };
    lanes.iter().map(|&lane| (operand.file, operand.values[0], lane))
}

impl<O> Forwarder<'_, O> {
    fn survey(&mut self) {
        let (mut start, mut loops) = (0, 0);
        for (at, inst) in (0..).zip(&self.program.insts) {
            self.starts.push(start);
            self.in_loop.push(loops > 0);
            loops += i32::from(matches!(inst.action, Action::Loop)) - i32::from(matches!(inst.action, Action::EndLoop));
            self.emits |= inst.traits.contains(Traits::EMITS);
            if inst.action.is_flow() || inst.traits.contains(Traits::EMITS) {
                start = at + 1;
            }
            inst.written().for_each(|slot| self.writers[slot.index()].push(at));
            for lane in inst.results().iter().flat_map(output_lanes) {
                self.stores.entry(lane).or_default().push(at);
            }
        }
    }

    fn forward(&mut self, at: usize) {
        let mut place = 0;
        loop {
            let inst = &self.program.insts[at];
            let (Action::Move, [to, from]) = (&inst.action, &inst.operands[..]) else { return };
            let spreads = to.temp().is_some_and(|temp| self.program.temps[temp as usize].pinned)
                && (from.mask().count_ones() as usize) < from.count();
            let is_wanted = matches!(to.file, File::Output(_)) || inst.saturate && to.file == File::Temp || spreads;
            let Some(slot) = from.slots().nth(place).filter(|_| is_wanted && !from.is_modified()) else { return };
            match self.writers_to_redirect(at, slot) {
                Some((writers, lanes)) => self.redirect(at, &writers, lanes),
                None => place += 1,
            }
        }
    }

    /// The instructions that write `slot` or a lane beside it, and those lanes, if only the move at `at` reads them.
    fn writers_to_redirect(&self, at: usize, slot: Slot) -> Option<(SmallVec<[u32; 4]>, u8)> {
        let (insts, temp) = (&self.program.insts, slot.temp());
        let (mover, [to, from]) = (&insts[at], [0, 1].map(|index| &insts[at].operands[index]));
        let is_output = to.file != File::Temp;
        let is_join = self.program.temps[temp as usize].join == self.starts[at] && self.starts[at] != 0 && is_output;
        let lanes = match self.writers[slot.index()][..] {
            _ if is_join => from.mask(),
            [writer] if self.may_write_early(to, writer, at) => insts[writer as usize].leader()?.mask(),
            _ => return None,
        };
        let mut writers: SmallVec<[u32; 4]> = SmallVec::new();
        for lane in super::lanes_of(lanes) {
            let index = Slot::new(temp, lane).index();
            if self.reads[index].max(1) as usize != from.lanes().iter().filter(|&&read| read == lane).count() {
                return None;
            }
            writers.extend_from_slice(&self.writers[index]);
        }
        writers.sort_unstable();
        writers.dedup();
        let suits = |writer: &Inst<O>| {
            let is_move = matches!(writer.action, Action::Move) && writer.traits.contains(Traits::PACKS);
            writer.results().iter().filter(|result| result.file != File::Null).count() == 1
                && writer.leader().is_some_and(|result| result.mask() & !lanes == 0)
                && (!mover.saturate || is_move || writer.traits.contains(Traits::SATURATES))
                && !(is_output && writer.traits.contains(Traits::TEMP_ONLY))
        };
        let is_clear = !is_join || !self.is_stored_between(to, self.starts[at], at);
        let is_free = !self.program.temps[temp as usize].pinned || is_output && to.lanes() == from.lanes();
        (is_clear && is_free && writers.iter().all(|&writer| suits(&insts[writer as usize])))
            .then_some((writers, lanes))
    }

    fn is_stored_between(&self, output: &Operand, first: u32, end: usize) -> bool {
        output_lanes(output).any(|lane| {
            let stores = &self.stores[&lane];
            stores.get(stores.partition_point(|&store| store < first)).is_some_and(|&store| (store as usize) < end)
        })
    }

    fn may_write_early(&self, to: &Operand, writer: u32, at: usize) -> bool {
        if to.file == File::Temp {
            return to.slots().all(|slot| self.writers[slot.index()].len() == 1);
        }
        if writer >= self.starts[at] {
            return !self.is_stored_between(to, writer, at);
        }
        !self.emits
            && !self.in_loop[at]
            && !self.in_loop[writer as usize]
            && output_lanes(to).all(|lane| self.stores[&lane].len() == 1)
    }

    fn redirect(&mut self, at: usize, writers: &[u32], lanes: u8) {
        let mover = &self.program.insts[at];
        let (to, from, saturate) = (mover.operands[0], mover.operands[1], mover.saturate);
        for &position in writers {
            let writer = &mut self.program.insts[position as usize];
            let Some(index) = writer.results().iter().position(|result| result.file != File::Null) else { continue };
            let written = writer.operands[index];
            let place_of = |lane: &u8| written.lanes().iter().position(|other| other == lane);
            let pairs = from.lanes().iter().zip(0u8..).filter_map(|(lane, place)| Some((place_of(lane)? as u8, place)));
            let (picks, places): (SmallVec<[u8; 4]>, SmallVec<[u8; 4]>) = pairs.unzip();
            writer.for_each_read(|slot| self.reads[slot.index()] -= 1);
            writer.pick(&picks);
            writer.for_each_read(|slot| self.reads[slot.index()] += 1);
            writer.operands[index] = to.pick(places);
            writer.saturate |= saturate;
            writer.operands[index].slots().for_each(|slot| self.writers[slot.index()][0] = position);
            for lane in output_lanes(&writer.operands[index]) {
                let stores = self.stores.entry(lane).or_default();
                if let Ok(place) = stores.binary_search(&(at as u32)) {
                    stores.remove(place);
                }
                stores.insert(stores.partition_point(|&store| store < position), position);
            }
        }
        let kept: SmallVec<[u8; 4]> =
            (0..).zip(from.lanes()).filter(|(_, l)| lanes >> *l & 1 == 0).map(|p| p.0).collect();
        let mover = &mut self.program.insts[at];
        if kept.is_empty() { mover.erase() } else { mover.pick(&kept) }
    }
}
