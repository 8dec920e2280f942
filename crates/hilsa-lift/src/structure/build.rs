//! Writing a planned graph with a builder.

use super::{NONE, Structure};
use crate::Result;
use hilsa_ir::{Builder, CompactSort, Hint, Operand, Region};
use smallvec::SmallVec;

/// Past this many open regions, a branch whose arms meet again leaves a block rather than nest further.
const COMFORTABLE_DEPTH: usize = 96;

/// The code of a graph's nodes. Nodes that no lane can reach are not asked for.
pub trait Source {
    fn builder(&mut self) -> &mut Builder;

    /// Writes a node's instructions, given the values of its phis. A node without successors also writes its return.
    fn code(&mut self, node: u32, phis: &[Operand]) -> Result<()>;

    /// Adds to `values` what the phis of `to` receive from `from`.
    fn edge(&mut self, from: u32, to: u32, values: &mut SmallVec<[Operand; 8]>) -> Result<()>;

    /// The `bool` that a node branches on, or the `u32` that it switches on.
    fn selector(&mut self, node: u32) -> Result<(Operand, Hint)>;

    /// The label of a switch's successor number `1 + index`. No two are equal.
    fn label(&self, node: u32, index: usize) -> u32;

    /// Called just before a loop opens: the place to clear the locals of [`Structure::loop_between`].
    fn before_loop(&mut self, header: u32) -> Hint;
}

enum Task {
    Node(u32),
    Edge(u32, u32),
    Else,
    /// Starts an arm with these labels, which may also be the default.
    Case(SmallVec<[u32; 4]>, bool),
    /// Closes a region, and goes on toward the node that its exits are bound for.
    End,
    /// Closes the block that ends where this node starts.
    EndBefore(u32),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    If,
    Breakable,
    Loop(u32),
}

struct Open {
    region: Region,
    kind: Kind,
    /// The node that the region's end leads to with no code between, or `NONE`.
    follow: u32,
    /// What `handlers` held for that node before.
    outer_handler: u32,
}

struct Writer<'a, S> {
    structure: &'a Structure<'a>,
    source: &'a mut S,
    tasks: Vec<Task>,
    open: Vec<Open>,
    /// For each node, the depth of the innermost region whose exit, or next turn, leads there.
    handlers: Vec<u32>,
    /// The values on their way to the next node's phis.
    values: SmallVec<[Operand; 8]>,
}

impl Structure<'_> {
    pub fn build(&self, source: &mut impl Source) -> Result<()> {
        let (tasks, handlers) = (vec![Task::Node(0)], vec![NONE; self.places.len()]);
        let mut writer = Writer { structure: self, source, tasks, open: Vec::new(), handlers, values: SmallVec::new() };
        while let Some(task) = writer.tasks.pop() {
            writer.run(task)?;
        }
        Ok(())
    }
}

impl<S: Source> Writer<'_, S> {
    fn run(&mut self, task: Task) -> Result<()> {
        match task {
            Task::Node(node) => return self.node(node),
            Task::Edge(from, to) => return self.edge(from, to),
            Task::Else => self.source.builder().begin_else(),
            Task::Case(labels, is_default) => self.source.builder().begin_case(&labels, is_default),
            Task::End => match self.close() {
                NONE => {}
                follow => self.jump(follow),
            },
            Task::EndBefore(node) => {
                self.close();
                self.tasks.push(Task::Node(node));
            }
        }
        Ok(())
    }

    fn open(&mut self, region: Region, kind: Kind, follow: u32) {
        let depth = self.open.len() as u32;
        let handler = self.handlers.get_mut(follow as usize).filter(|_| kind != Kind::If);
        let outer_handler = handler.map_or(NONE, |handler| std::mem::replace(handler, depth));
        self.open.push(Open { region, kind, follow, outer_handler });
    }

    fn close(&mut self) -> u32 {
        self.values = self.source.builder().end();
        let Some(Open { kind, follow, outer_handler, .. }) = self.open.pop() else { return NONE };
        if let Some(handler) = self.handlers.get_mut(follow as usize).filter(|_| kind != Kind::If) {
            *handler = outer_handler;
        }
        follow
    }

    /// The node that comes next if the current arm just ends.
    fn fall(&self) -> u32 {
        self.open.last().filter(|open| !matches!(open.kind, Kind::Loop(_))).map_or(NONE, |open| open.follow)
    }

    /// The builder drops each of these blocks that is only left at its end.
    fn open_blocks(&mut self, followers: &[u32]) {
        for &node in followers.iter().rev() {
            let region = self.source.builder().begin_block();
            self.open(region, Kind::Breakable, node);
            self.tasks.push(Task::EndBefore(node));
        }
    }

    fn node(&mut self, node: u32) -> Result<()> {
        let structure = self.structure;
        if !self.source.builder().is_reachable() {
            return Ok(());
        }
        if structure.analysis.is_header(node) {
            let hint = self.source.before_loop(node);
            self.open_blocks(structure.after_loop.of(node));
            let follow = match self.open.last() {
                Some(&Open { kind: Kind::Loop(outer), .. }) => outer,
                _ => self.fall(),
            };
            let (region, params) = self.source.builder().begin_loop_with(hint, &self.values);
            self.values = params;
            self.handlers[node as usize] = self.open.len() as u32;
            self.open(region, Kind::Loop(node), follow);
            self.tasks.push(Task::End);
        }
        self.source.code(node, &self.values)?;
        self.open_blocks(structure.after_branch.of(node));
        match *structure.graph.successors(node) {
            [] => {}
            [first, ref rest @ ..] if rest.iter().all(|&other| other == first) => {
                self.tasks.push(Task::Edge(node, first))
            }
            [yes, no] if !structure.graph.nodes[node as usize].is_switch => self.branch(node, [yes, no])?,
            _ => self.switch(node)?,
        }
        Ok(())
    }

    fn edge(&mut self, from: u32, to: u32) -> Result<()> {
        if !self.source.builder().is_reachable() {
            return Ok(());
        }
        self.values.clear();
        self.source.edge(from, to, &mut self.values)?;
        if self.is_inline(from, to) {
            self.tasks.push(Task::Node(to));
        } else {
            self.jump(to);
        }
        Ok(())
    }

    fn is_inline(&self, from: u32, to: u32) -> bool {
        let rank = &self.structure.analysis.rank;
        self.structure.places[to as usize].is_inline && rank[from as usize] < rank[to as usize]
    }

    fn jump(&mut self, to: u32) {
        let innermost = self.open.last().filter(|open| open.kind == Kind::If && open.follow == to);
        match innermost.or_else(|| self.open.get(self.handlers[to as usize] as usize)) {
            Some(open) if open.kind == Kind::Loop(to) => self.source.builder().continue_with(open.region, &self.values),
            Some(open) => self.source.builder().exit_with(open.region, &self.values),
            None => debug_assert!(false, "no region leads to node {to}"),
        }
    }

    fn branch(&mut self, node: u32, targets: [u32; 2]) -> Result<()> {
        let (structure, fall) = (self.structure, self.fall());
        let (condition, hint) = self.source.selector(node)?;
        let region = self.source.builder().begin_if(condition, hint);
        let falls =
            targets.map(|to| fall != NONE && (to == fall || self.is_inline(node, to) && structure.leads_to(to, fall)));
        let is_deep = self.open.len() > COMFORTABLE_DEPTH;
        if falls == [true; 2] && !is_deep {
            self.open(region, Kind::If, fall);
            self.tasks.extend([Task::End, Task::Edge(node, targets[1]), Task::Else, Task::Edge(node, targets[0])]);
            return Ok(());
        }
        // One side leaves by a jump, so the other needs no arm and goes on after the `if`.
        let weight = |side: usize| {
            let to = targets[side];
            let size = if self.is_inline(node, to) { structure.places[to as usize].size } else { 0 };
            let is_next_turn = structure.analysis.rank[to as usize] <= structure.analysis.rank[node as usize];
            (falls[side] && !is_deep, is_next_turn && !is_deep, size)
        };
        let nested = usize::from(weight(1) < weight(0));
        self.open(region, Kind::If, NONE);
        self.tasks.extend([Task::Edge(node, targets[1 - nested]), Task::End, Task::Edge(node, targets[nested])]);
        self.tasks.extend((nested == 1).then_some(Task::Else));
        Ok(())
    }

    fn switch(&mut self, node: u32) -> Result<()> {
        let (selector, hint) = self.source.selector(node)?;
        let region = self.source.builder().begin_switch(selector, hint);
        self.open(region, Kind::Breakable, self.fall());
        self.tasks.push(Task::End);
        let mut cases: Vec<(u32, usize)> = self.structure.graph.successors(node).iter().copied().zip(0..).collect();
        cases.compact_sort();
        for arm in cases.chunk_by(|a, b| a.0 == b.0).rev() {
            let (target, is_default) = (arm[0].0, arm[0].1 == 0);
            let labels = arm.iter().filter(|_| !is_default).map(|&(_, index)| self.source.label(node, index - 1));
            let case = Task::Case(labels.collect(), is_default);
            self.tasks.extend([Task::Edge(node, target), case]);
        }
        Ok(())
    }
}
