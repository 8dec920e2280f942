//! Ordering straight code so that it needs few temporaries, or reads its textures in few batches.

use hilsa_ir::CompactSort;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cmp::Reverse;

use super::{File, Inst, Program, Traits};

/// How many of the instructions that last became ready are tried at each step.
const WINDOW: usize = 32;
/// With no more lanes in use than this, a third order is not worth its time.
const MANY_LANES: isize = 16;
/// Batching takes time with the square of the length, and no profile that needs it allows this much code.
const MOST_BATCHED: usize = 8192;

/// How to order each stretch of straight code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    AsWritten,
    /// The one of `AsWritten`, `Frugal` and `Eager` that keeps the fewest values at once.
    Leaner,
    /// Each value is computed just before it is needed.
    Frugal,
    /// The same, but a scalar is also computed as soon as it can be, in case that lets a vector go.
    Eager,
    /// As `Frugal`, but with textures read in batches.
    Batched(Batching),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batching {
    /// The most reads in one batch.
    pub size: usize,
    /// A texel with more users than this waits in its register. Any other is used up straight after its batch.
    pub most_users: usize,
}

/// What the target says of an instruction.
pub struct Rules<O> {
    pub is_texture: fn(&Inst<O>) -> bool,
    /// It keeps its place among the accesses to [`File::Memory`].
    pub is_ordered: fn(&Inst<O>) -> bool,
}

impl<O: Clone> Program<O> {
    pub fn schedule(&mut self, order: Order, rules: &Rules<O>) {
        if order == Order::AsWritten {
            return;
        }
        let mut cells = Cells { temps: vec![Cell::default(); self.slot_count()], ..Cells::default() };
        self.insts.iter().for_each(|inst| inst.for_each_read(|slot| cells.temps[slot.index()].all_reads += 1));
        let is_boundary = |inst: &Inst<O>| {
            let has_unknown_output =
                inst.results().iter().any(|it| matches!(it.file, File::Output(_)) && it.relative != [None; 3]);
            inst.action.is_flow() || inst.traits.contains(Traits::EMITS) || has_unknown_output
        };
        for stretch in self.insts.split_mut(is_boundary).filter(|stretch| stretch.len() > 2) {
            let batch = if let Order::Batched(batching) = order { Some(batching) } else { None };
            let batch = batch.filter(|_| stretch.len() <= MOST_BATCHED);
            let mut scheduler = Scheduler::new(stretch, &mut cells, rules, batch.is_some());
            let mut best = (scheduler.peak(0..stretch.len()), Vec::new());
            for is_eager in [false, true] {
                let is_wanted = match order {
                    Order::Leaner => best.0 > if is_eager { MANY_LANES } else { 4 },
                    _ => is_eager == (order == Order::Eager),
                };
                if is_wanted {
                    let found = scheduler.run(batch, is_eager);
                    let peak = scheduler.peak(found.iter().copied());
                    best = if order != Order::Leaner || peak < best.0 { (peak, found) } else { best };
                }
            }
            let ordered: Vec<_> = best.1.iter().map(|&at| stretch[at].clone()).collect();
            stretch[..ordered.len()].clone_from_slice(&ordered);
        }
    }
}

/// A lane of a temporary or an output, or all of memory.
#[derive(Clone, Default)]
struct Cell {
    /// The stretch of code to which `value`, `writer`, `readers` and `own_reads` apply.
    stretch: u32,
    value: usize,
    writer: Option<usize>,
    readers: SmallVec<[usize; 2]>,
    /// Its reads of values that the stretch itself made.
    own_reads: u32,
    all_reads: u32,
}

#[derive(Default)]
struct Cells {
    stretch: u32,
    temps: Vec<Cell>,
    outputs: FxHashMap<(File, u32, u8), usize>,
    memory: Cell,
}

#[derive(Default)]
struct Node {
    /// The longest chain first.
    predecessors: SmallVec<[usize; 4]>,
    successors: SmallVec<[usize; 4]>,
    waits_for: usize,
    is_done: bool,
    /// It must be part of a batch.
    is_batched: bool,
    /// The values that it reads, and how many lanes of temporaries it writes.
    reads: SmallVec<[usize; 8]>,
    written: usize,
}

#[derive(Default)]
struct Scheduler {
    nodes: Vec<Node>,
    /// How many instructions have yet to read each value. One that outlives the stretch never comes to 0.
    readers: Vec<u32>,
    ready: Vec<usize>,
    order: Vec<usize>,
    is_eager: bool,
}

impl Scheduler {
    fn new<O>(insts: &[Inst<O>], cells: &mut Cells, rules: &Rules<O>, has_batches: bool) -> Self {
        let mut scheduler = Self::default();
        (cells.stretch, cells.memory) = (cells.stretch + 1, Cell::default());
        cells.outputs.clear();
        let mut touched = Vec::new();
        let mut depths: Vec<usize> = Vec::with_capacity(insts.len());
        for (at, inst) in insts.iter().enumerate() {
            let mut node = Node { is_batched: has_batches && (rules.is_texture)(inst), ..Node::default() };
            let mut enter = |cell: &mut Cell, index: usize, scheduler: &mut Self| {
                if cell.stretch != cells.stretch {
                    let value = scheduler.new_value();
                    *cell = Cell { stretch: cells.stretch, value, all_reads: cell.all_reads, ..Cell::default() };
                    touched.push(index);
                }
            };
            inst.for_each_read(|slot| {
                let cell = &mut cells.temps[slot.index()];
                enter(cell, slot.index(), &mut scheduler);
                cell.own_reads += u32::from(cell.writer.is_some());
                if cell.readers.last() != Some(&at) {
                    node.reads.push(cell.value);
                    scheduler.readers[cell.value] += 1;
                    cell.read(at, &mut node);
                }
            });
            for slot in inst.written() {
                let cell = &mut cells.temps[slot.index()];
                enter(cell, slot.index(), &mut scheduler);
                cell.write(at, &mut node);
                cell.value = scheduler.new_value();
                node.written += 1;
            }
            let in_memory = |operands: &[super::Operand]| operands.iter().any(|it| matches!(it.file, File::Memory(_)));
            if in_memory(inst.results()) || (rules.is_ordered)(inst) {
                cells.memory.write(at, &mut node);
            } else if in_memory(inst.sources()) {
                cells.memory.read(at, &mut node);
            }
            for output in inst.results().iter().filter(|it| matches!(it.file, File::Output(_))) {
                let lanes = output.lanes().iter().map(|&lane| (output.file, output.values[0], lane));
                node.predecessors.extend(lanes.filter_map(|lane| cells.outputs.insert(lane, at)));
            }
            node.predecessors.retain(|other| *other != at);
            node.predecessors.sort_unstable_by_key(|&other| (Reverse(depths[other]), other));
            node.predecessors.dedup();
            node.predecessors.iter().for_each(|&other| scheduler.nodes[other].successors.push(at));
            node.waits_for = node.predecessors.len();
            depths.push(node.predecessors.first().map_or(0, |&other| depths[other] + 1));
            scheduler.nodes.push(node);
        }
        for cell in touched.into_iter().map(|index| &cells.temps[index]) {
            let reads_here = if cell.writer.is_some() { cell.own_reads } else { 4 * cell.readers.len() as u32 };
            scheduler.readers[cell.value] += u32::from(cell.all_reads > reads_here);
        }
        scheduler
    }

    fn new_value(&mut self) -> usize {
        self.readers.push(0);
        self.readers.len() - 1
    }

    /// Finds an order, and leaves the scheduler as it was.
    fn run(&mut self, batch: Option<Batching>, is_eager: bool) -> Vec<usize> {
        let readers = self.readers.clone();
        self.is_eager = is_eager;
        batch.into_iter().for_each(|batching| self.read_textures(batching));
        for at in 0..self.nodes.len() {
            if self.nodes[at].successors.is_empty() {
                self.pull(at);
            }
        }
        self.readers = readers;
        self.ready.clear();
        self.nodes.iter_mut().for_each(|node| (node.is_done, node.waits_for) = (false, node.predecessors.len()));
        std::mem::take(&mut self.order)
    }

    /// The most lanes that an order adds to those in use at the start.
    fn peak(&self, order: impl Iterator<Item = usize>) -> isize {
        let (mut readers, mut live, mut peak) = (self.readers.clone(), 0, 0);
        for node in order.map(|at| &self.nodes[at]) {
            for &value in &node.reads {
                readers[value] -= 1;
                live -= isize::from(readers[value] == 0);
            }
            live += node.written as isize;
            peak = peak.max(live);
        }
        peak
    }

    fn place(&mut self, at: usize) {
        self.nodes[at].is_done = true;
        self.order.push(at);
        self.nodes[at].reads.iter().for_each(|&value| self.readers[value] -= 1);
        for index in 0..self.nodes[at].successors.len() {
            let next = self.nodes[at].successors[index];
            self.nodes[next].waits_for -= 1;
            self.ready.extend((self.nodes[next].waits_for == 0 && !self.nodes[next].is_batched).then_some(next));
        }
    }

    /// Places whatever is ready and frees as many lanes as it takes.
    fn settle(&mut self) {
        loop {
            self.ready.retain(|&at| !self.nodes[at].is_done);
            self.ready.drain(..self.ready.len().saturating_sub(WINDOW));
            let is_free = |&&at: &&usize| {
                let node = &self.nodes[at];
                node.reads.iter().filter(|&&value| self.readers[value] == 1).count() >= node.written
                    || self.is_eager && node.written == 1
            };
            let Some(&at) = self.ready.iter().find(is_free) else { return };
            self.place(at);
        }
    }

    /// Places an instruction, after all that it needs.
    fn pull(&mut self, goal: usize) {
        let mut stack = vec![(goal, 0)];
        while let Some((at, next)) = stack.pop() {
            match self.nodes[at].predecessors.get(next) {
                _ if self.nodes[at].is_done => {}
                Some(&other) => stack.extend([(at, next + 1), (other, 0)]),
                None => {
                    self.place(at);
                    self.settle();
                }
            }
        }
    }

    /// For each instruction, whether it needs a texture read that is not placed yet.
    fn blocked(&self) -> Vec<bool> {
        let mut blocked = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let blocks = |&other: &usize| blocked[other] || self.nodes[other].is_batched && !self.nodes[other].is_done;
            blocked.push(node.predecessors.iter().any(blocks));
        }
        blocked
    }

    fn read_textures(&mut self, Batching { size, most_users }: Batching) {
        // How many reads in a row each instruction leads to.
        let mut heights = vec![0; self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate().rev() {
            let after = node.successors.iter().map(|&next| heights[next]).max().unwrap_or(0);
            heights[at] = after + usize::from(node.is_batched);
        }
        // Reads at an input's coordinates are free, but only before anything else has run.
        for is_first in (0..).map(|number| number == 0) {
            let blocked = self.blocked();
            let can_run = |&at: &usize| {
                let node = &self.nodes[at];
                node.is_batched && !node.is_done && !blocked[at] && (!is_first || node.predecessors.is_empty())
            };
            let mut batch: Vec<usize> = (0..self.nodes.len()).filter(can_run).collect();
            if batch.is_empty() && !is_first {
                return;
            }
            batch.compact_sort_by_key(|&at| Reverse(heights[at]));
            batch.truncate(size);
            let needed: Vec<usize> = batch.iter().flat_map(|&at| self.nodes[at].predecessors.clone()).collect();
            needed.into_iter().for_each(|at| self.pull(at));
            batch.iter().for_each(|&at| self.place(at));
            self.settle();
            let blocked = self.blocked();
            let is_texel = |&at: &usize| self.nodes[at].is_batched;
            let is_used_up = |at: &usize| is_texel(at) && self.nodes[*at].successors.len() <= most_users;
            let uses_texel =
                |&at: &usize| !blocked[at] && !is_texel(&at) && self.nodes[at].predecessors.iter().any(is_used_up);
            let users: Vec<usize> = (0..self.nodes.len()).filter(uses_texel).collect();
            users.into_iter().for_each(|at| self.pull(at));
        }
    }
}

impl Cell {
    fn read(&mut self, at: usize, node: &mut Node) {
        node.predecessors.extend(self.writer);
        self.readers.push(at);
    }

    fn write(&mut self, at: usize, node: &mut Node) {
        node.predecessors.extend(self.readers.drain(..).chain(self.writer.replace(at)));
    }
}
