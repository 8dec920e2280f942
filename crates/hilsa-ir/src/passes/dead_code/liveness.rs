//! Which lanes of which instructions matter.

use crate::{Effect, Flags, Function, InstId, Op, Operand};

/// Set for a live instruction beside the bits of its live lanes.
const LIVE: u8 = 0x10;

pub(super) struct Liveness<'a> {
    function: &'a Function,
    marks: Vec<u8>,
    /// For each instruction, the opener of its region and, as a linked list that starts at each opener, the next exit
    /// or continue of the same region. 0 is none.
    links: Vec<Links>,
    /// The backward scan has passed everything from here on; what is marked there waits in `pending`.
    scanned_from: u32,
    pending: Vec<InstId>,
}

#[derive(Clone, Copy, Default)]
struct Links {
    parent: u32,
    next_jump: u32,
}

/// Whether an instruction reads memory that other threads can write.
fn reads_shared_memory(function: &Function, id: InstId) -> bool {
    let inst = &function[id];
    inst.op.effect() == Effect::ResourceRead && function.def(function.args(inst)[0]).flags.contains(Flags::WRITABLE)
}

/// The innermost loop around each instruction that `is_wanted`.
fn loops_around(function: &Function, is_wanted: impl Fn(InstId) -> bool) -> Vec<InstId> {
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for (id, inst) in function.iter() {
        match (inst.op, open.last()) {
            (Op::Loop, _) => open.push(id),
            (Op::End, Some(&opener)) if inst.link() == opener => _ = open.pop(),
            (_, Some(&opener)) if is_wanted(id) => found.push(opener),
            _ => {}
        }
    }
    found
}

impl<'a> Liveness<'a> {
    pub fn new(function: &'a Function, array_count: usize) -> Self {
        let plain = Self::with_loops(function, array_count, &[]);
        let dead_readers = loops_around(function, |id| reads_shared_memory(function, id));
        let dead_readers: Vec<InstId> = dead_readers.into_iter().filter(|&opener| !plain.is_live(opener)).collect();
        if dead_readers.is_empty() {
            return plain;
        }
        // A loop waits for another thread if what it reads decides when it ends, and so would be live with it.
        let trial = Self::with_loops(function, array_count, &dead_readers);
        let waiting = loops_around(function, |id| trial.is_live(id) && reads_shared_memory(function, id));
        Self::with_loops(function, array_count, &waiting)
    }

    /// `kept` are the loops that are live whatever they compute.
    fn with_loops(function: &'a Function, array_count: usize, kept: &[InstId]) -> Self {
        let count = function.insts().len();
        let (marks, links) = (vec![0; count], vec![Links::default(); count]);
        let mut this = Self { function, marks, links, scanned_from: count as u32, pending: Vec::new() };
        this.mark_roots(array_count);
        kept.iter().for_each(|opener| this.marks[opener.index()] = LIVE);
        for index in (1..count as u32).rev() {
            this.scanned_from = index;
            if this.marks[index as usize] != 0 {
                this.propagate(InstId(index));
                while let Some(id) = this.pending.pop() {
                    this.propagate(id);
                }
            }
        }
        this
    }

    pub fn is_live(&self, id: InstId) -> bool {
        self.marks[id.index()] != 0
    }

    pub fn lanes(&self, id: InstId) -> u8 {
        self.marks[id.index()] & !LIVE
    }

    /// The exits and continues that name a region.
    pub fn jumps(&self, opener: InstId) -> impl Iterator<Item = InstId> {
        let next = |id: &InstId| Some(InstId(self.links[id.index()].next_jump)).filter(|id| id.0 != 0);
        std::iter::successors(next(&opener), next)
    }

    fn mark_roots(&mut self, array_count: usize) {
        let mut is_loaded = vec![false; array_count];
        if array_count != 0 {
            let loads = self.function.insts().iter().filter(|inst| inst.op == Op::ArrayLoad);
            loads.for_each(|load| is_loaded[load.imm as usize] = true);
        }
        let mut parent = 0;
        for (id, inst) in self.function.iter() {
            self.links[id.index()].parent = parent;
            match inst.op {
                Op::Exit | Op::Continue => {
                    let first = std::mem::replace(&mut self.links[inst.imm as usize].next_jump, id.0);
                    self.links[id.index()].next_jump = first;
                }
                Op::End => {
                    parent = self.links[inst.imm as usize].parent;
                    // Removing a region that is never left would let lanes run on past it.
                    if self.jumps(inst.link()).all(|jump| self.function[jump].op != Op::Exit) {
                        self.marks[inst.imm as usize] = LIVE;
                    }
                }
                Op::ArrayStore if !is_loaded[inst.imm as usize] => {}
                op if op.opens_region() => parent = id.0,
                op if op.effect() == Effect::Write || matches!(op, Op::Return | Op::Terminate) => {
                    self.marks[id.index()] = LIVE;
                }
                _ => {}
            }
        }
    }

    fn mark(&mut self, id: InstId, lanes: u8) {
        let mark = &mut self.marks[id.index()];
        if (LIVE | lanes) & !*mark != 0 && id.0 != 0 {
            *mark |= LIVE | lanes;
            if id.0 >= self.scanned_from {
                self.pending.push(id);
            }
        }
    }

    /// Marks the lanes of `operand` that are in `lanes`.
    fn mark_use(&mut self, operand: Operand, lanes: u8) {
        let mask = operand.source_mask_of(lanes);
        if mask != 0 {
            self.mark(operand.inst(), mask);
        }
    }

    fn for_each_jump(&mut self, opener: InstId, mut visit: impl FnMut(&mut Self, InstId)) {
        let mut jump = self.links[opener.index()].next_jump;
        while jump != 0 {
            visit(self, InstId(jump));
            jump = self.links[jump as usize].next_jump;
        }
    }

    fn propagate(&mut self, id: InstId) {
        let function = self.function;
        let (inst, lanes) = (&function[id], self.lanes(id));
        let args = function.args(inst);
        if matches!(inst.op.effect(), Effect::Write | Effect::Marker | Effect::Terminator) {
            self.mark(InstId(self.links[id.index()].parent), 0);
        }
        match inst.op {
            Op::Exit | Op::Continue => {}
            Op::Param | Op::Result => {
                let before = InstId(id.0 - inst.imm - 1);
                let is_param = inst.op == Op::Param;
                let (opener, sender) =
                    if is_param { (before, Op::Continue) } else { (function[before].link(), Op::Exit) };
                self.mark(opener, 0);
                if is_param {
                    self.mark_use(function.args(&function[opener])[inst.imm as usize], lanes);
                }
                self.for_each_jump(opener, |this, jump| {
                    if function[jump].op == sender {
                        this.mark_use(function.args(&function[jump])[inst.imm as usize], lanes);
                    }
                });
            }
            op if op.opens_region() => {
                self.for_each_jump(id, |this, jump| this.mark(jump, 0));
                if matches!(op, Op::If | Op::Switch) {
                    self.mark_use(args[0], 1);
                }
            }
            Op::Compose => {
                let mut rest = lanes;
                for &part in args {
                    self.mark_use(part, rest);
                    rest >>= part.lanes();
                }
            }
            _ if function.is_lanewise(inst) => args.iter().for_each(|&arg| self.mark_use(arg, lanes)),
            _ => args.iter().for_each(|&arg| self.mark_use(arg, 0xf)),
        }
    }

    /// How many leading lanes a buffer load must keep.
    pub fn load_width(&self, id: InstId) -> usize {
        let inst = &self.function[id];
        if inst.flags.contains(Flags::STATUS) { inst.ty.lanes() } else { self.lanes(id).ilog2() as usize + 1 }
    }
}
