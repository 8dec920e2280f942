//! Which lanes of which locals each region must carry.

use crate::{Function, InstId, Op, Operand, Scalar, lanes_of};
use std::ops::Range;

/// Lanes of one local that travel as one value.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub local: u32,
    pub mask: u8,
    pub scalar: Scalar,
}

/// For each region, the groups that its loop parameters and its results carry. It may name too many, never too few.
#[derive(Default)]
pub(super) struct Plan {
    groups: Vec<Group>,
    /// By the position of the opener: where its parameters start in `groups`, where its results do, and their end.
    regions: Vec<[u32; 3]>,
}

/// The stretch of the function outside which one lane of a local holds nothing of interest.
#[derive(Clone, Copy, Default)]
struct Life {
    /// The position of a write that comes before every other access on every path, or else 0.
    birth: u32,
    /// How many regions are open there.
    depth: u32,
    last_read: u32,
    is_seen: bool,
}

/// What one open region has written to one local.
#[derive(Clone, Copy)]
struct Written {
    local: u32,
    /// Where the entry of an outer region for this local is.
    outer_entry: u32,
    /// For each lane, the latest write.
    lanes: [Option<Write>; 4],
}

#[derive(Clone, Copy, PartialEq)]
struct Write {
    position: u32,
    scalar: Scalar,
    /// Whether arithmetic gave the value its type, rather than a move.
    is_typed: bool,
}

struct Open {
    first_entry: usize,
    /// The position of the innermost loop around the region, or 0.
    outer_loop: u32,
}

const NO_ENTRY: u32 = u32::MAX;

impl Plan {
    pub fn new(function: &Function, local_count: usize) -> Self {
        if local_count == 0 || !function.contains(Op::End) {
            return Self::default();
        }
        let mut planner = Planner {
            plan: Self { groups: Vec::new(), regions: vec![[0; 3]; function.insts().len()] },
            lives: lives(function, local_count),
            entries: Vec::new(),
            entry_of: vec![NO_ENTRY; local_count],
            open: Vec::new(),
            closed: Vec::new(),
        };
        let mut innermost_loop = 0;
        for (id, inst) in function.iter() {
            match inst.op {
                op if op.opens_region() => {
                    planner.open.push(Open { first_entry: planner.entries.len(), outer_loop: innermost_loop });
                    innermost_loop = if op == Op::Loop { id.0 } else { innermost_loop };
                }
                Op::End => innermost_loop = planner.close(inst.link(), id, function[inst.link()].op == Op::Loop),
                Op::LocalSet => {
                    let write = describe_write(function, id, function.args(inst)[0]);
                    planner.record(inst.imm, std::array::from_fn(|lane| (inst.mask >> lane & 1 != 0).then_some(write)));
                }
                _ => {}
            }
        }
        planner.plan
    }

    fn slice(&self, opener: InstId, part: usize) -> &[Group] {
        let range = |bounds: &[u32; 3]| -> Range<usize> { bounds[part] as usize..bounds[part + 1] as usize };
        self.regions.get(opener.index()).map_or(&[], |bounds| &self.groups[range(bounds)])
    }

    pub fn params(&self, opener: InstId) -> &[Group] {
        self.slice(opener, 0)
    }

    pub fn results(&self, opener: InstId) -> &[Group] {
        self.slice(opener, 1)
    }
}

fn describe_write(function: &Function, id: InstId, value: Operand) -> Write {
    let source = function.def(function.uncast(value).unwrap_or(value));
    let is_move = matches!(source.op, Op::Const | Op::LocalGet | Op::ConstantLoad | Op::Select | Op::ArrayLoad);
    Write { position: id.0, scalar: source.ty.scalar(), is_typed: !is_move }
}

fn lives(function: &Function, local_count: usize) -> Vec<[Life; 4]> {
    let mut lives = vec![[Life::default(); 4]; local_count];
    let mut arm_starts = Vec::new();
    for (id, inst) in function.iter() {
        match inst.op {
            op if op.opens_region() => arm_starts.push(id.0),
            Op::Else | Op::Case => arm_starts.last_mut().into_iter().for_each(|start| *start = id.0),
            Op::End => _ = arm_starts.pop(),
            Op::LocalGet | Op::LocalSet => {
                for lane in lanes_of(inst.mask) {
                    let life = &mut lives[inst.imm as usize][lane];
                    if !life.is_seen && inst.op == Op::LocalSet {
                        (life.birth, life.depth) = (id.0, arm_starts.len() as u32);
                    }
                    life.is_seen = true;
                    if inst.op == Op::LocalGet {
                        life.last_read = id.0;
                        let birth_arm = life.depth.checked_sub(1).map(|depth| arm_starts.get(depth as usize));
                        if birth_arm.is_some_and(|arm| arm.is_none_or(|&start| start > life.birth)) {
                            (life.birth, life.depth) = (0, 0);
                        }
                    }
                }
            }
            _ => {}
        }
    }
    lives
}

struct Planner {
    plan: Plan,
    lives: Vec<[Life; 4]>,
    /// What each open region has written, outermost first.
    entries: Vec<Written>,
    /// For each local, its innermost entry.
    entry_of: Vec<u32>,
    open: Vec<Open>,
    /// The entries of the region being closed.
    closed: Vec<Written>,
}

impl Planner {
    fn record(&mut self, local: u32, writes: [Option<Write>; 4]) {
        let Some(region) = self.open.last() else { return };
        let entry = &mut self.entry_of[local as usize];
        if *entry == NO_ENTRY || (*entry as usize) < region.first_entry {
            self.entries.push(Written { local, outer_entry: *entry, lanes: [None; 4] });
            *entry = self.entries.len() as u32 - 1;
        }
        for (lane, write) in self.entries[*entry as usize].lanes.iter_mut().zip(writes) {
            *lane = match (*lane, write) {
                (Some(old), Some(new)) if old.is_typed && !new.is_typed => {
                    Some(Write { position: new.position, ..old })
                }
                (old, new) => new.or(old),
            };
        }
    }

    /// Plans the region from `start` to `end`, and gives the innermost loop around it.
    fn close(&mut self, start: InstId, end: InstId, is_loop: bool) -> u32 {
        let Some(Open { first_entry, outer_loop }) = self.open.pop() else { return 0 };
        let mut closed = std::mem::take(&mut self.closed);
        closed.extend(self.entries.drain(first_entry..));
        let is_read_after = |life: Life, position: u32| {
            life.birth < start.0 && life.last_read != 0 && (life.last_read > position || life.birth < outer_loop)
        };
        let first_param = self.plan.groups.len() as u32;
        if is_loop {
            closed.iter().for_each(|entry| self.add_groups(entry, |life| is_read_after(life, start.0)));
        }
        let first_result = self.plan.groups.len() as u32;
        closed.iter().for_each(|entry| self.add_groups(entry, |life| is_read_after(life, end.0)));
        self.plan.regions[start.index()] = [first_param, first_result, self.plan.groups.len() as u32];
        for entry in closed.drain(..) {
            self.entry_of[entry.local as usize] = entry.outer_entry;
            let lives = self.lives[entry.local as usize];
            let writes = std::array::from_fn(|lane| entry.lanes[lane].filter(|_| is_read_after(lives[lane], end.0)));
            if writes != [None; 4] {
                self.record(entry.local, writes);
            }
        }
        self.closed = closed;
        outer_loop
    }

    /// Lanes that were last written together stay together.
    fn add_groups(&mut self, entry: &Written, is_needed: impl Fn(Life) -> bool) {
        let lives = &self.lives[entry.local as usize];
        let mut pending: [_; 4] = std::array::from_fn(|lane| entry.lanes[lane].filter(|_| is_needed(lives[lane])));
        while let Some(first) = pending.iter().find_map(|write| *write) {
            let mut mask = 0;
            for (lane, write) in pending.iter_mut().enumerate() {
                if write.take_if(|write| (write.position, write.scalar) == (first.position, first.scalar)).is_some() {
                    mask |= 1 << lane;
                }
            }
            self.plan.groups.push(Group { local: entry.local, mask, scalar: first.scalar });
        }
    }
}
