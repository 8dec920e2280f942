//! Replacing blocks with `if`s: what follows an early exit runs only if the exit was not taken.

use super::flatten::can_speculate;
use super::{Result, Rewriter, promote_locals, remove_dead_code, rewrite_functions, uses};
use crate::{Effect, Function, Hint, InstId, Local, Module, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// Bounds the recursion.
const MAX_NESTING: usize = 128;
/// Each round removes the innermost blocks that are left.
const MAX_ROUNDS: usize = 32;

/// Removes each block that at most `most_exits` exits leave, if those cross nothing but `if`s. Any number may leave a
/// block that must be flattened for the sake of a derivative.
pub fn remove_blocks(module: &mut Module, most_exits: usize) -> Result {
    for _ in 0..MAX_ROUNDS {
        if !uses(module, Op::Block) || module.functions.iter().all(|it| Plan::new(it, most_exits).blocks.is_empty()) {
            break;
        }
        rewrite_functions(module, "removing blocks", |module, function| {
            let (plan, rewriter) = (Plan::new(function, most_exits), Rewriter::new(function));
            let mut remover =
                Remover { rewriter, module, plan: &plan, values: FxHashMap::default(), has_left: FxHashMap::default() };
            match plan.blocks.is_empty() {
                true => function.iter().for_each(|(id, _)| remover.rewriter.copy(id)),
                false => remover.arm(1, function.insts().len() as u32),
            }
            remover.rewriter.finish()
        })?;
        promote_locals(module)?;
        remove_dead_code(module)?;
    }
    Ok(())
}

#[derive(Default)]
struct Plan {
    blocks: FxHashSet<InstId>,
    /// For each `if` that an exit crosses: the block, and whether each arm holds such an exit.
    crossed: FxHashMap<InstId, (InstId, [bool; 2])>,
    /// Where each `if` has its `else`.
    elses: FxHashMap<InstId, u32>,
    /// The arms that reach the end of their `if`.
    falls: FxHashSet<(InstId, usize)>,
}

impl Plan {
    fn new(function: &Function, most_exits: usize) -> Self {
        let mut plan = Self::default();
        let mut open: Vec<(InstId, usize)> = Vec::new();
        let mut exits: FxHashMap<InstId, usize> = FxHashMap::default();
        let mut crossings = Vec::new();
        let (mut last_derivative, mut last_effect) = (InstId(0), InstId(0));
        for (id, inst) in function.iter() {
            match inst.op {
                Op::If | Op::Else | Op::Block | Op::Exit | Op::End | Op::Result | Op::DemoteIf | Op::Unreachable => {}
                op if op.effect() == Effect::Derivative => last_derivative = id,
                _ if !can_speculate(function, inst) => last_effect = id,
                _ => {}
            }
            match inst.op {
                op if op.opens_region() && open.len() >= MAX_NESTING => return Self::default(),
                op if op.opens_region() => open.push((id, 0)),
                Op::Else => {
                    plan.elses.insert(inst.link(), id.0);
                    open.last_mut().into_iter().for_each(|region| region.1 = 1);
                }
                Op::End => {
                    open.pop();
                    if function[inst.link()].op == Op::Block
                        && (exits.get(&inst.link()).is_none_or(|&it| it <= most_exits)
                            || last_derivative > inst.link() && last_effect < inst.link())
                    {
                        plan.blocks.insert(inst.link());
                    }
                }
                Op::Exit if function[inst.link()].op == Op::If => plan.falls.extend(open.last()),
                Op::Exit if function[inst.link()].op == Op::Block => {
                    let between = &open[open.partition_point(|region| region.0 <= inst.link())..];
                    let is_simple = between.iter().all(|region| function[region.0].op == Op::If);
                    let count = exits.entry(inst.link()).or_default();
                    *count = if is_simple { count.saturating_add(1) } else { usize::MAX };
                    crossings.extend(between.iter().map(|&region| (inst.link(), region)));
                }
                _ => {}
            }
        }
        plan.blocks.retain(|block| exits.get(block) != Some(&usize::MAX));
        for (block, (opener, arm)) in crossings.into_iter().filter(|it| plan.blocks.contains(&it.0)) {
            plan.crossed.entry(opener).or_insert((block, [false; 2])).1[arm] = true;
        }
        plan
    }
}

struct Remover<'a> {
    rewriter: Rewriter<'a>,
    module: &'a mut Module,
    plan: &'a Plan,
    /// Where the results of each removed block and crossed `if` wait.
    values: FxHashMap<InstId, Vec<Local>>,
    /// For each removed block, whether it has been left.
    has_left: FxHashMap<InstId, Local>,
}

impl Remover<'_> {
    /// Copies the instructions from `index` up to `end`, which are the rest of an arm.
    fn arm(&mut self, mut index: u32, end: u32) {
        let old = self.rewriter.old;
        let mut guards = 0;
        while index < end {
            let (id, inst) = (InstId(index), &old[InstId(index)]);
            index = if inst.op.opens_region() { inst.imm + 1 } else { index + 1 };
            match inst.op {
                Op::Block if self.plan.blocks.contains(&id) => {
                    let (flag, no) = (self.module.add_local(Type::BOOL), self.rewriter.builder.bool(false));
                    self.rewriter.builder.set(flag, no);
                    self.has_left.insert(id, flag);
                    self.declare(id);
                    self.arm(id.0 + 1, inst.imm);
                    self.receive(id);
                }
                Op::If if self.plan.crossed.contains_key(&id) => guards += self.crossed_if(id),
                Op::Exit if self.values.contains_key(&inst.link()) => {
                    for (&local, value) in self.values[&inst.link()].iter().zip(self.rewriter.args(id)) {
                        self.rewriter.builder.set(local, value);
                    }
                    if let Some(&flag) = self.has_left.get(&inst.link()) {
                        let yes = self.rewriter.builder.bool(true);
                        self.rewriter.builder.set(flag, yes);
                    }
                }
                // Lanes that have left a block now do come here.
                Op::Unreachable
                    if self.plan.crossed.contains_key(&old[InstId(id.0 - 1)].link())
                        && old[InstId(id.0 - 1)].op == Op::End => {}
                op if op.opens_region() => self.region(id),
                _ => self.rewriter.copy(id),
            }
        }
        (0..guards).for_each(|_| drop(self.rewriter.builder.end()));
    }

    /// A region that no exit to a removed block leaves.
    fn region(&mut self, opener: InstId) {
        let old = self.rewriter.old;
        let end = old[opener].imm;
        self.rewriter.copy(opener);
        let (mut start, mut index) = (opener.0 + 1, opener.0 + 1);
        while index <= end {
            let inst = &old[InstId(index)];
            if matches!(inst.op, Op::Else | Op::Case | Op::End) {
                self.arm(start, index);
                self.rewriter.copy(InstId(index));
                start = index + 1;
            }
            index = if inst.op.opens_region() { inst.imm + 1 } else { index + 1 };
        }
    }

    fn declare(&mut self, opener: InstId) {
        let old = self.rewriter.old;
        let locals: Vec<Local> = old.results(opener).map(|result| self.module.add_local(old[result].ty)).collect();
        for &local in &locals {
            let zero = self.rewriter.builder.zero(local.ty);
            self.rewriter.builder.set(local, zero);
        }
        self.values.insert(opener, locals);
    }

    fn receive(&mut self, opener: InstId) {
        for (result, &local) in self.rewriter.old.results(opener).zip(&self.values[&opener]) {
            let value = self.rewriter.builder.get(local);
            self.rewriter.define(result, value);
        }
    }

    /// Gives the number of `if`s that are left open for the rest of the arm.
    fn crossed_if(&mut self, opener: InstId) -> usize {
        let (old, (block, exits)) = (self.rewriter.old, self.plan.crossed[&opener]);
        let (inst, middle) = (&old[opener], self.plan.elses[&opener]);
        let (arms, falls) = (
            [(opener.0 + 1, middle), (middle + 1, inst.imm)],
            [0, 1].map(|arm| self.plan.falls.contains(&(opener, arm))),
        );
        let mut condition = self.rewriter.args(opener)[0];
        // If one arm always goes on and the other never does, the rest belongs in that one.
        let host = [1, 0].into_iter().find(|&arm| falls[arm] && !exits[arm] && !falls[1 - arm]);
        if host == Some(0) {
            condition = self.rewriter.builder.unary(Op::Not, condition);
        }
        self.declare(opener);
        self.rewriter.builder.begin_if(condition, inst.hint());
        let [first, second] = if host == Some(0) { [arms[1], arms[0]] } else { arms };
        self.arm(first.0, first.1);
        self.rewriter.builder.begin_else();
        self.arm(second.0, second.1);
        if host.is_none() {
            self.rewriter.builder.end();
            if falls == [false; 2] {
                return 0;
            }
            let has_left = self.rewriter.builder.get(self.has_left[&block]);
            let goes_on = self.rewriter.builder.unary(Op::Not, has_left);
            self.rewriter
                .builder
                .begin_if(goes_on, if inst.hint() == Hint::Flatten { Hint::Flatten } else { Hint::None });
        }
        self.receive(opener);
        1
    }
}
