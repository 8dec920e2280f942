//! Joining independent instructions of one kind into a wider one.

use super::{Action, File, Homes, Inst, Operand, Program, Slot, Traits, lanes_of};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::hash::Hash;

/// How many earlier instructions of its kind an instruction is tried with.
const WINDOW: usize = 24;

/// The last places, counted from 1, where a lane was read and written.
#[derive(Clone, Copy, Default)]
struct Touched {
    read: u32,
    written: u32,
}

/// Temporaries to merge, each into the one before it.
type Merges = SmallVec<[(u32, u32); 4]>;

/// The instructions that have lanes to spare, by kind.
type Candidates<O> = FxHashMap<(Action<O>, bool), Vec<u32>>;

struct Packer<'a, O> {
    program: &'a mut Program<O>,
    homes: Homes,
    /// The lanes that each temporary has.
    lanes: Vec<u8>,
    touched: Vec<Touched>,
    outputs_written: FxHashMap<(File, u32, u8), u32>,
    candidates: Candidates<O>,
    /// Those from before each open `if`, which can take in what comes after it.
    outer_candidates: Vec<Candidates<O>>,
    stretch_start: usize,
}

pub(super) fn pack<O: Copy + Eq + Hash>(program: &mut Program<O>) {
    let mut lanes = vec![0; program.temps.len()];
    for slot in program.insts.iter().flat_map(Inst::written) {
        lanes[slot.temp() as usize] |= 1 << slot.lane();
    }
    let (homes, touched) = (Homes::new(program.slot_count()), vec![Touched::default(); program.slot_count()]);
    let (outputs_written, candidates, outer_candidates) = Default::default();
    let mut packer =
        Packer { program, homes, lanes, touched, outputs_written, candidates, outer_candidates, stretch_start: 0 };
    // Instructions that already read the same registers are the surest partners, so they pair up first.
    for most_merges in [1, 4] {
        packer.touched.fill(Touched::default());
        packer.outputs_written.clear();
        packer.candidates.clear();
        packer.stretch_start = 0;
        (0..packer.program.insts.len()).for_each(|at| packer.visit(at, most_merges));
    }
    packer.program.rename(|slot| packer.homes.find(slot));
}

impl<O: Copy + Eq + Hash> Packer<'_, O> {
    fn refresh(&mut self, at: usize) {
        let operands = &mut self.program.insts[at].operands;
        operands.iter_mut().for_each(|operand| operand.rename(&mut |slot| self.homes.find(slot)));
    }

    fn visit(&mut self, mut at: usize, most_merges: usize) {
        self.refresh(at);
        let inst = &self.program.insts[at];
        match inst.action {
            Action::If(_) => self.outer_candidates.push(std::mem::take(&mut self.candidates)),
            Action::Else => self.candidates.clear(),
            Action::EndIf => self.candidates = self.outer_candidates.pop().unwrap_or_default(),
            action if action.is_flow() || inst.traits.contains(Traits::EMITS) => {
                self.candidates.clear();
                self.outer_candidates.clear();
            }
            _ => {}
        }
        if inst.action.is_flow() {
            self.stretch_start = at;
        }
        let key = (inst.action, inst.saturate);
        if inst.traits.contains(Traits::PACKS) && inst.leader().is_some_and(|result| result.count() < 4) {
            let mut candidates = std::mem::take(self.candidates.entry(key).or_default());
            if let Some((index, merges, hoists)) = self.best_partner(&candidates, at, most_merges) {
                at = self.join(candidates.remove(index) as usize, at, &merges, hoists);
            }
            if self.program.insts[at].leader().is_some_and(|result| result.count() < 4) {
                candidates.insert(candidates.partition_point(|&other| (other as usize) < at), at as u32);
            }
            self.candidates.insert(key, candidates);
        }
        self.touch(at);
    }

    fn touch(&mut self, at: usize) {
        let (inst, time) = (&self.program.insts[at], at as u32 + 1);
        inst.for_each_read(|slot| self.touched[slot.index()].read = self.touched[slot.index()].read.max(time));
        inst.written()
            .for_each(|slot| self.touched[slot.index()].written = self.touched[slot.index()].written.max(time));
        for result in inst.results().iter().filter(|result| matches!(result.file, File::Output(_))) {
            for &lane in result.lanes() {
                let written = self.outputs_written.entry((result.file, result.values[0], lane)).or_default();
                *written = time.max(*written);
            }
        }
    }

    /// Which candidate to join, the merges that takes, and whether the pair stands at the earlier place.
    fn best_partner(&mut self, candidates: &[u32], at: usize, most_merges: usize) -> Option<(usize, Merges, bool)> {
        let mut best: Option<(usize, Merges, bool)> = None;
        let ready = self.earliest_place(at);
        for (index, &earlier) in candidates.iter().enumerate().skip(candidates.len().saturating_sub(WINDOW)) {
            let earlier = earlier as usize;
            self.refresh(earlier);
            let limit = best.as_ref().map_or(most_merges + 1, |best| best.1.len());
            let hoists = ready <= earlier;
            if !hoists && (earlier < self.stretch_start || !self.can_sink(earlier, at)) {
                continue;
            }
            for _ in 0..1 + usize::from(self.program.insts[at].traits.contains(Traits::COMMUTES)) {
                if let Some(merges) = self.merges(earlier, at).filter(|merges| merges.len() < limit) {
                    best = Some((index, merges, hoists));
                    break;
                }
                self.commute(earlier);
            }
        }
        best
    }

    fn commute(&mut self, at: usize) {
        let inst = &mut self.program.insts[at];
        if inst.traits.contains(Traits::COMMUTES) {
            inst.operands.swap(inst.results.into(), usize::from(inst.results) + 1);
        }
    }

    /// When the result of an instruction was last written.
    fn result_written(&self, inst: &Inst<O>) -> u32 {
        let outputs = inst.results().iter().filter(|result| matches!(result.file, File::Output(_)));
        let lanes = outputs.flat_map(|it| it.lanes().iter().map(|&lane| (it.file, it.values[0], lane)));
        let output_times = lanes.filter_map(|lane| self.outputs_written.get(&lane).copied());
        inst.written().map(|slot| self.touched[slot.index()].written).chain(output_times).max().unwrap_or(0)
    }

    /// The first instruction that the one at `at` could become part of.
    fn earliest_place(&self, at: usize) -> usize {
        let inst = &self.program.insts[at];
        let mut place = self.result_written(inst);
        inst.for_each_read(|slot| place = place.max(self.touched[slot.index()].written));
        inst.written().fold(place, |place, slot| place.max(self.touched[slot.index()].read.saturating_sub(1))) as usize
    }

    fn can_sink(&self, earlier: usize, at: usize) -> bool {
        let (inst, later, time) = (&self.program.insts[earlier], &self.program.insts[at], earlier as u32 + 1);
        let mut can =
            inst.written().all(|slot| self.touched[slot.index()].read <= time) && self.result_written(inst) <= time;
        inst.for_each_read(|slot| can &= self.touched[slot.index()].written <= time);
        later.for_each_read(|slot| can &= inst.written().all(|written| written != slot));
        can
    }

    /// What must be merged for two instructions to name the same registers.
    fn merges(&self, earlier: usize, at: usize) -> Option<Merges> {
        let (a, b) = (&self.program.insts[earlier], &self.program.insts[at]);
        let mut merges = Merges::new();
        let mut sizes: SmallVec<[u32; 4]> = SmallVec::new();
        if a.precise != b.precise || a.operands.len() != b.operands.len() {
            return None;
        }
        for (index, (x, y)) in a.operands.iter().zip(&b.operands).enumerate() {
            let is_result = index < a.results.into();
            if !(is_result || x.follows && y.follows) || is_result && x.is_same_register(y) && x.mask() & y.mask() != 0
            {
                return None;
            }
            let (Some(first), Some(second)) = (x.temp(), y.temp()) else {
                x.joins(y).then_some(())?;
                continue;
            };
            x.joins(&Operand { values: x.values, ..*y }).then_some(())?;
            let home = |temp| merges.iter().fold(temp, |temp, &(to, from)| if temp == from { to } else { temp });
            let (first, second) = (home(first), home(second));
            if first != second {
                let size = |temp| match merges.iter().rposition(|merge| merge.0 == temp) {
                    Some(index) => sizes[index],
                    None => self.lanes[temp as usize].count_ones(),
                };
                let pinned = [first, second].map(|temp| self.program.temps[temp as usize].pinned);
                let total = size(first) + size(second);
                let (kept, moved) = if pinned[1] || !pinned[0] && size(second) > size(first) {
                    (second, first)
                } else {
                    (first, second)
                };
                if total > 4 || pinned == [true; 2] || self.program.keeps_lanes && size(moved) > 1 {
                    return None;
                }
                merges.push((kept, moved));
                sizes.push(total);
            }
        }
        Some(merges)
    }

    /// Gives the place of the joined instruction.
    fn join(&mut self, earlier: usize, at: usize, merges: &[(u32, u32)], hoists: bool) -> usize {
        for &(to, from) in merges {
            for (lane, free) in lanes_of(self.lanes[from as usize]).zip(lanes_of(!self.lanes[to as usize])) {
                let (old, new) = (Slot::new(from, lane), Slot::new(to, free));
                self.homes.redirect(old, new);
                self.touched[new.index()] = self.touched[old.index()];
                self.lanes[to as usize] |= 1 << free;
            }
        }
        self.refresh(earlier);
        self.refresh(at);
        let insts = &mut self.program.insts;
        let joined = insts[earlier].operands.iter().zip(&insts[at].operands).map(|(x, y)| x.join(y)).collect();
        let (kept, dropped) = if hoists { (earlier, at) } else { (at, earlier) };
        insts[kept].operands = joined;
        insts[dropped].erase();
        kept
    }
}
