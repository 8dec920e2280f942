//! Ordering straight code so that it needs few temporaries, and reads its textures in few batches.

use hilsa_formats::d3d9;
use hilsa_ir::CompactSort;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

use super::select::Operation;
use crate::vec4::{Action, File, Inst, Operand};

/// Longer code is left as it is, since the work grows with the square of its length.
const MAX_LENGTH: usize = 8192;

/// A lane of a temporary or an output. The whole address register is one.
type Cell = (File, u32, u8);

/// With `batch`, textures are read up to that many at a time.
pub(super) fn schedule(insts: &mut [Inst<Operation>], batch: Option<usize>) {
    let is_flow = |inst: &Inst<Operation>| !matches!(inst.action, Action::Move | Action::Target(_));
    for stretch in insts.split_mut(is_flow).filter(|stretch| stretch.len() <= MAX_LENGTH) {
        let mut scheduler = Scheduler::new(stretch, batch.is_some());
        batch.into_iter().for_each(|size| scheduler.read_textures(size));
        for at in 0..stretch.len() {
            if scheduler.nodes[at].successors.is_empty() {
                scheduler.pull(at);
            }
        }
        let ordered: Vec<_> = scheduler.order.iter().map(|&at| stretch[at].clone()).collect();
        stretch.clone_from_slice(&ordered);
    }
}

fn cells(operands: &[Operand]) -> Vec<Cell> {
    let of = |operand: &Operand| match operand.file {
        File::Temp | File::Output(_) => {
            operand.lanes().iter().map(|&it| (operand.file, operand.values[0], it)).collect()
        }
        File::Memory(_) => vec![(File::Memory(d3d9::File::ADDRESS as u8), 0, 0)],
        _ => Vec::new(),
    };
    let mut cells: Vec<Cell> = operands.iter().flat_map(of).collect();
    cells.order_by(|cell| (cell.1, cell.2));
    cells.dedup();
    cells
}

#[derive(Default)]
struct Node {
    /// The longest chain first.
    predecessors: Vec<usize>,
    successors: Vec<usize>,
    waits_for: usize,
    is_done: bool,
    /// It must be part of a batch.
    is_batched: bool,
    /// The values that it reads, and how many lanes of temporaries it writes.
    reads: Vec<usize>,
    written: usize,
}

#[derive(Default)]
struct Scheduler {
    nodes: Vec<Node>,
    /// How many instructions have yet to read each value.
    readers: Vec<usize>,
    ready: Vec<usize>,
    order: Vec<usize>,
}

impl Scheduler {
    fn new(insts: &[Inst<Operation>], has_batches: bool) -> Self {
        let mut scheduler = Self::default();
        // For each cell: its value, its writer, and its readers since.
        let mut states: FxHashMap<Cell, (usize, Option<usize>, Vec<usize>)> = FxHashMap::default();
        let mut depths: Vec<usize> = Vec::new();
        for (at, inst) in insts.iter().enumerate() {
            let is_texture = matches!(inst.action, Action::Target(operation) if operation.opcode.is_texture());
            let mut node = Node { is_batched: has_batches && is_texture, ..Node::default() };
            for cell in cells(inst.sources()) {
                let state = states.entry(cell).or_insert_with(|| (scheduler.new_value(), None, Vec::new()));
                node.predecessors.extend(state.1);
                node.reads.extend((cell.0 == File::Temp).then_some(state.0));
                scheduler.readers[state.0] += 1;
                state.2.push(at);
            }
            for cell in cells(inst.results()) {
                let old = states.insert(cell, (scheduler.new_value(), Some(at), Vec::new()));
                node.predecessors.extend(old.into_iter().flat_map(|old| old.2.into_iter().chain(old.1)));
                node.written += usize::from(cell.0 == File::Temp);
            }
            node.predecessors.retain(|&other| other != at);
            node.predecessors.order_by(|&other| (Reverse(depths[other]), other));
            node.predecessors.dedup();
            node.predecessors.iter().for_each(|&other| scheduler.nodes[other].successors.push(at));
            node.waits_for = node.predecessors.len();
            depths.push(node.predecessors.first().map_or(0, |&other| depths[other] + 1));
            scheduler.nodes.push(node);
        }
        scheduler
    }

    fn new_value(&mut self) -> usize {
        self.readers.push(0);
        self.readers.len() - 1
    }

    fn place(&mut self, at: usize) {
        self.nodes[at].is_done = true;
        self.order.push(at);
        self.nodes[at].reads.iter().for_each(|&value| self.readers[value] -= 1);
        for next in self.nodes[at].successors.clone() {
            self.nodes[next].waits_for -= 1;
            self.ready.extend((self.nodes[next].waits_for == 0 && !self.nodes[next].is_batched).then_some(next));
        }
    }

    /// Places whatever is ready and frees as many lanes as it takes.
    fn settle(&mut self) {
        loop {
            self.ready.retain(|&at| !self.nodes[at].is_done);
            let is_free = |&&at: &&usize| {
                let node = &self.nodes[at];
                node.reads.iter().filter(|&&value| self.readers[value] == 1).count() >= node.written
            };
            let Some(&at) = self.ready.iter().find(is_free) else { return };
            self.place(at);
        }
    }

    /// Places an instruction, after all that it needs.
    fn pull(&mut self, goal: usize) {
        let mut stack = vec![goal];
        while let Some(&at) = stack.last() {
            match self.nodes[at].predecessors.iter().find(|&&other| !self.nodes[other].is_done) {
                _ if self.nodes[at].is_done => _ = stack.pop(),
                Some(&other) => stack.push(other),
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

    fn read_textures(&mut self, size: usize) {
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
            batch.order_by(|&at| Reverse(heights[at]));
            batch.truncate(size);
            let needed: Vec<usize> = batch.iter().flat_map(|&at| self.nodes[at].predecessors.clone()).collect();
            needed.into_iter().for_each(|at| self.pull(at));
            batch.iter().for_each(|&at| self.place(at));
            self.settle();
            let blocked = self.blocked();
            let is_texel = |&at: &usize| self.nodes[at].is_batched;
            let uses_texel =
                |&at: &usize| !blocked[at] && !is_texel(&at) && self.nodes[at].predecessors.iter().any(is_texel);
            let users: Vec<usize> = (0..self.nodes.len()).filter(uses_texel).collect();
            users.into_iter().for_each(|at| self.pull(at));
        }
    }
}
