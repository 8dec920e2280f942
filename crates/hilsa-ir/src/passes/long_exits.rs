//! Lowering exits that cross a loop, switch or block, for targets that can only `break` and `continue`.

use super::{Result, Rewriter, promote_locals, remove_dead_code, rewrite_functions};
use crate::builder::Values;
use crate::{Function, Hint, InstId, Local, Module, Op, Operand, Type};
use rustc_hash::FxHashMap;

/// What a `continue` can cross on the target. It never crosses another loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContinueReach {
    Switches,
    SwitchesAndBlocks,
}

/// Afterwards an `Exit` names either the `If` whose arm it ends, or the innermost loop, switch or block.
pub fn lower_long_exits(module: &mut Module, reach: ContinueReach) -> Result {
    if module.functions.iter().all(|function| Plan::new(function, reach).jumps.is_empty()) {
        return Ok(());
    }
    rewrite_functions(module, "lowering long exits", |module, function| {
        let plan = Plan::new(function, reach);
        let (rewriter, flags, values) = (Rewriter::new(function), FxHashMap::default(), FxHashMap::default());
        let mut lowering = Lowering { rewriter, module, plan: &plan, flags, values, open: Vec::new() };
        function.iter().for_each(|(id, _)| lowering.visit(id));
        lowering.rewriter.finish()
    })?;
    promote_locals(module)?;
    remove_dead_code(module)
}

/// An exit from, or the next turn of, a region.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Goal {
    op: Op,
    opener: InstId,
}

impl Goal {
    /// What a flag holds on the way there. Never 0.
    fn code(self) -> u32 {
        2 * self.opener.0 + u32::from(self.op == Op::Continue)
    }
}

/// What must happen after a region that long jumps leave.
#[derive(Default)]
struct Crossing {
    /// Goals that can be reached from just after it.
    arrivals: Vec<Goal>,
    /// Whether other jumps must go on through the next region out.
    passes_on: bool,
}

#[derive(Default)]
struct Plan {
    jumps: FxHashMap<InstId, Goal>,
    crossings: FxHashMap<InstId, Crossing>,
    goals: FxHashMap<InstId, Vec<Goal>>,
}

impl Plan {
    fn new(function: &Function, reach: ContinueReach) -> Self {
        struct Open {
            opener: InstId,
            /// The innermost region so far that `continue` cannot cross.
            barrier: InstId,
            /// The outermost region that a jump from inside must leave, by depth.
            outermost_left: usize,
        }
        let mut plan = Self::default();
        let mut open: Vec<Open> = Vec::new();
        for (id, inst) in function.iter() {
            match inst.op {
                Op::Loop | Op::Switch | Op::Block => {
                    let stops = inst.op == Op::Loop || inst.op == Op::Block && reach == ContinueReach::Switches;
                    let barrier = open.last().filter(|_| !stops).map_or(id, |outer| outer.barrier);
                    open.push(Open { opener: id, barrier, outermost_left: usize::MAX });
                }
                Op::End if function[inst.link()].op != Op::If => {
                    let Some(closed) = open.pop() else { continue };
                    let depth = open.len();
                    if let Some(outer) = open.last_mut().filter(|_| closed.outermost_left < depth) {
                        outer.outermost_left = outer.outermost_left.min(closed.outermost_left);
                        plan.crossings.entry(closed.opener).or_default().passes_on = true;
                    }
                }
                Op::Exit | Op::Continue if function[inst.link()].op != Op::If => {
                    let goal = Goal { op: inst.op, opener: inst.link() };
                    let left = open.partition_point(|region| region.opener <= goal.opener);
                    let last = open.len() - 1;
                    if left > last || inst.op == Op::Continue && open[last].barrier == goal.opener {
                        continue;
                    }
                    open[last].outermost_left = open[last].outermost_left.min(left);
                    plan.jumps.insert(id, goal);
                    let arrivals = &mut plan.crossings.entry(open[left].opener).or_default().arrivals;
                    for list in [arrivals, plan.goals.entry(goal.opener).or_default()] {
                        if !list.contains(&goal) {
                            list.push(goal);
                        }
                    }
                }
                _ => {}
            }
        }
        plan
    }
}

struct Lowering<'a> {
    rewriter: Rewriter<'a>,
    module: &'a mut Module,
    plan: &'a Plan,
    /// For each crossed region, the code of the goal that it is being left for.
    flags: FxHashMap<InstId, Local>,
    /// For each goal, where its values wait.
    values: FxHashMap<Goal, Vec<Local>>,
    /// The open loops, switches and blocks.
    open: Vec<InstId>,
}

impl Lowering<'_> {
    fn visit(&mut self, id: InstId) {
        let old = self.rewriter.old;
        let inst = &old[id];
        match inst.op {
            Op::Loop | Op::Switch | Op::Block => {
                self.prepare(id);
                self.rewriter.copy(id);
                self.open.push(id);
                if inst.op == Op::Loop {
                    self.clear_values(id);
                }
            }
            Op::End if old[inst.link()].op != Op::If => {
                self.rewriter.copy(id);
                self.open.pop();
                self.dispatch(inst.link());
            }
            Op::Exit | Op::Continue if self.plan.jumps.contains_key(&id) => {
                let goal = self.plan.jumps[&id];
                for (&local, value) in self.values[&goal].iter().zip(self.rewriter.args(id)) {
                    self.rewriter.builder.set(local, value);
                }
                let code = self.rewriter.builder.u32(goal.code());
                self.leave_innermost(code);
            }
            _ => self.rewriter.copy(id),
        }
    }

    fn prepare(&mut self, opener: InstId) {
        let old = self.rewriter.old;
        if self.plan.crossings.contains_key(&opener) {
            let (flag, none) = (self.module.add_local(Type::U32), self.rewriter.builder.u32(0));
            self.rewriter.builder.set(flag, none);
            self.flags.insert(opener, flag);
        }
        for &goal in self.plan.goals.get(&opener).into_iter().flatten() {
            let receivers: Vec<_> =
                if goal.op == Op::Exit { old.results(opener).collect() } else { old.params(opener).collect() };
            self.values.insert(goal, receivers.into_iter().map(|id| self.module.add_local(old[id].ty)).collect());
        }
        if old[opener].op != Op::Loop {
            self.clear_values(opener);
        }
    }

    /// Starts the life of the locals in which values wait, so that no loop carries them.
    fn clear_values(&mut self, opener: InstId) {
        for &local in self.plan.goals.get(&opener).into_iter().flatten().flat_map(|goal| &self.values[goal]) {
            let zero = self.rewriter.builder.zero(local.ty);
            self.rewriter.builder.set(local, zero);
        }
    }

    fn leave_innermost(&mut self, code: Operand) {
        let (old, Some(&opener)) = (self.rewriter.old, self.open.last()) else { return };
        self.rewriter.builder.set(self.flags[&opener], code);
        let unused: Values = old.results(opener).map(|id| self.rewriter.builder.zero(old[id].ty)).collect();
        self.rewriter.builder.exit_with(self.rewriter.region(opener), &unused);
    }

    /// Sends on the jumps that have just left the region at `opener`.
    fn dispatch(&mut self, opener: InstId) {
        let Some(crossing) = self.plan.crossings.get(&opener) else { return };
        let old = self.rewriter.old;
        let only_jumps_leave = old[InstId(old[opener].imm + 1)].op == Op::Unreachable;
        let code = self.rewriter.builder.get(self.flags[&opener]);
        let mut steps = crossing.arrivals.iter().map(Some).chain(crossing.passes_on.then_some(None)).peekable();
        while let Some(goal) = steps.next() {
            let builder = &mut self.rewriter.builder;
            let is_taken = match goal {
                _ if only_jumps_leave && steps.peek().is_none() => builder.bool(true),
                Some(goal) => builder.binary_int(Op::IEq, code, goal.code().into()),
                None => builder.binary_int(Op::INe, code, 0),
            };
            builder.begin_if(is_taken, Hint::None);
            match goal {
                Some(goal) => self.arrive(goal),
                None => self.leave_innermost(code),
            }
            self.rewriter.builder.end();
        }
    }

    fn arrive(&mut self, goal: &Goal) {
        let values: Values = self.values[goal].iter().map(|&local| self.rewriter.builder.get(local)).collect();
        let region = self.rewriter.region(goal.opener);
        match goal.op {
            Op::Exit => self.rewriter.builder.exit_with(region, &values),
            _ => self.rewriter.builder.continue_with(region, &values),
        }
    }
}
