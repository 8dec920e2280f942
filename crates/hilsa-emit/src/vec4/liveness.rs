//! Where each slot holds a value that will be read.

use super::{Action, Jump, Program, Slot};
use smallvec::SmallVec;

/// Instruction `n` reads at time `2n` and writes at `2n + 1`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Segment {
    pub start: u32,
    pub end: u32,
    /// Segments that hold copies of one value have the same number, and may share a component.
    pub value: u32,
}

/// Disjoint segments. Once they are complete the last comes first, since coalescing adds to them from the end backward.
#[derive(Clone, Debug, Default)]
pub(super) struct Range(pub SmallVec<[Segment; 1]>);

impl Range {
    fn overlapping(&self, start: u32, end: u32) -> std::ops::Range<usize> {
        let first = self.0.partition_point(|segment| segment.start >= end);
        first..first + self.0[first..].iter().take_while(|segment| segment.end > start).count()
    }

    pub fn covers(&self, time: u32) -> bool {
        !self.overlapping(time, time + 1).is_empty()
    }

    pub fn conflicts(&self, other: &Range) -> bool {
        let (short, long) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        short.0.iter().any(|one| long.0[long.overlapping(one.start, one.end)].iter().any(|it| it.value != one.value))
    }

    /// Adds a range that does not conflict with this one.
    pub fn absorb(&mut self, mut other: Range) {
        if self.0.len() < other.0.len() {
            std::mem::swap(self, &mut other);
        }
        for mut segment in other.0 {
            // Joining those that only touch keeps the list short, and most of it in place.
            let mut met = self.overlapping(segment.start, segment.end);
            let touches =
                |old: &Segment| old.value == segment.value && (old.start == segment.end || old.end == segment.start);
            met.start -= usize::from(self.0[..met.start].last().is_some_and(touches));
            met.end += usize::from(self.0.get(met.end).is_some_and(touches));
            for old in &self.0[met.clone()] {
                (segment.start, segment.end) = (segment.start.min(old.start), segment.end.max(old.end));
            }
            if met.is_empty() {
                self.0.insert(met.start, segment);
            } else {
                self.0[met.start] = segment;
                self.0.drain(met.start + 1..met.end);
            }
        }
    }
}

pub(super) struct Ranges(pub Vec<Range>);

impl std::ops::Index<Slot> for Ranges {
    type Output = Range;

    fn index(&self, slot: Slot) -> &Range {
        &self.0[slot.index()]
    }
}

/// Straight code. Every flow instruction is the last of its block.
struct Block {
    start: u32,
    end: u32,
    predecessors: SmallVec<[u32; 2]>,
}

/// An open region: the block that ends in its opener, and the blocks that lead to its end.
struct Open {
    opener: Option<u32>,
    leaving: SmallVec<[u32; 2]>,
}

fn blocks<O>(program: &Program<O>) -> Vec<Block> {
    let mut blocks = vec![Block { start: 0, end: 0, predecessors: SmallVec::new() }];
    let (mut ifs, mut breakable, mut loops): (Vec<Open>, Vec<Open>, Vec<usize>) = Default::default();
    for (at, inst) in (0..).zip(&program.insts).filter(|(_, inst)| inst.action.is_flow()) {
        let this = blocks.len() as u32 - 1;
        let is_reached = this == 0 || !blocks[this as usize].predecessors.is_empty();
        let (here, opened) = (is_reached.then_some(this), |opener| Open { opener, leaving: SmallVec::new() });
        let mut next: SmallVec<[u32; 2]> = SmallVec::new();
        match inst.action {
            Action::If(_) => {
                ifs.push(opened(here));
                next.extend(here);
            }
            Action::Else => ifs.last_mut().into_iter().for_each(|open| {
                open.leaving.extend(here);
                next.extend(open.opener.take());
            }),
            Action::EndIf => {
                next.extend(ifs.pop().into_iter().flat_map(|it| it.leaving.into_iter().chain(it.opener)).chain(here))
            }
            Action::Loop => {
                breakable.push(opened(here));
                loops.push(blocks.len());
                next.extend(here);
            }
            Action::EndLoop => {
                loops.pop().into_iter().for_each(|head| blocks[head].predecessors.extend(here));
                next.extend(breakable.pop().into_iter().flat_map(|open| open.leaving));
            }
            Action::Switch => breakable.push(opened(here)),
            Action::Case { .. } => next.extend(breakable.last().and_then(|open| open.opener)),
            Action::EndSwitch => next.extend(breakable.pop().into_iter().flat_map(|open| open.leaving)),
            Action::Jump(jump, _) => {
                match (jump, breakable.last_mut(), loops.last()) {
                    (Jump::Break, Some(open), _) => open.leaving.extend(here),
                    (Jump::Continue, _, Some(&head)) => blocks[head].predecessors.extend(here),
                    _ => {}
                }
                next.extend(here.filter(|_| !inst.operands.is_empty()));
            }
            Action::Nop | Action::Move | Action::Target(_) => {}
        }
        // A counted loop also ends by itself, and may not run at all.
        if matches!(inst.action, Action::Loop | Action::EndLoop) && !inst.operands.is_empty() {
            match (&inst.action, breakable.last_mut()) {
                (Action::Loop, Some(open)) => open.leaving.extend(here),
                _ => next.extend(here),
            }
        }
        blocks[this as usize].end = 2 * at + 2;
        blocks.push(Block { start: 2 * at + 2, end: 2 * program.insts.len() as u32, predecessors: next });
    }
    blocks
}

impl Ranges {
    pub fn new<O>(program: &Program<O>) -> Self {
        let blocks = blocks(program);
        let mut ranges = vec![Range::default(); program.slot_count()];
        let mut writes = vec![0u32; ranges.len()];
        program.insts.iter().flat_map(|inst| inst.written()).for_each(|slot| writes[slot.index()] += 1);
        // What each slot holds at the start of a block.
        let mut incoming: Vec<u32> = (0..ranges.len() as u32).collect();
        let mut exposed = Vec::new();
        let (mut block, mut next_value) = (0, ranges.len() as u32);
        for (at, inst) in (0..).zip(&program.insts) {
            let start = blocks[block].start;
            inst.for_each_read(|slot| match ranges[slot.index()].0.last_mut() {
                Some(last) if last.start >= start => last.end = 2 * at + 1,
                _ => {
                    ranges[slot.index()].0.push(Segment { start, end: 2 * at + 1, value: incoming[slot.index()] });
                    exposed.push((slot.index(), block as u32));
                }
            });
            let mut copied = [None; 4];
            if inst.is_plain_move() {
                let values = inst.operands[1].slots().map(|slot| ranges[slot.index()].0.last().map(|it| it.value));
                copied.iter_mut().zip(values).for_each(|(place, value)| *place = value);
            }
            for (place, slot) in inst.written().enumerate() {
                let value = copied.get(place).copied().flatten().unwrap_or(next_value);
                next_value += 1;
                ranges[slot.index()].0.push(Segment { start: 2 * at + 1, end: 2 * at + 2, value });
                if writes[slot.index()] == 1 {
                    incoming[slot.index()] = value;
                }
            }
            block += usize::from(inst.action.is_flow());
        }
        exposed.sort_unstable();
        let mut seen = vec![usize::MAX; blocks.len()];
        for uses in exposed.chunk_by(|a, b| a.0 == b.0) {
            extend_backward(&mut ranges[uses[0].0], incoming[uses[0].0], uses, &blocks, &mut seen);
        }
        ranges.iter_mut().for_each(|range| range.0.reverse());
        Self(ranges)
    }
}

/// Makes a slot live on every path from its writes to the blocks that read it before they write it.
fn extend_backward(range: &mut Range, value: u32, uses: &[(usize, u32)], blocks: &[Block], seen: &mut [usize]) {
    let (slot, local_count) = (uses[0].0, range.0.len());
    let mut pending: SmallVec<[u32; 16]> = uses.iter().map(|entry| entry.1).collect();
    while let Some(block) = pending.pop() {
        for &before in &blocks[block as usize].predecessors {
            if std::mem::replace(&mut seen[before as usize], slot) == slot {
                continue;
            }
            let Block { start, end, .. } = blocks[before as usize];
            let earlier = range.0[..local_count].partition_point(|segment| segment.start < end);
            match range.0[..earlier].last_mut().filter(|last| last.start >= start) {
                Some(last) => last.end = end,
                None => {
                    range.0.push(Segment { start, end, value });
                    pending.push(before);
                }
            }
        }
    }
    range.0.sort_unstable_by_key(|segment| segment.start);
    range.0.dedup_by(|later, earlier| {
        let continues = earlier.end == later.start && earlier.value == later.value;
        if continues {
            earlier.end = later.end;
        }
        continues
    });
    // It had a segment for each block that it passes through.
    if range.0.capacity() > 64 {
        range.0.shrink_to_fit();
    }
}
