//! The SSA builder: turns locals into values.
//!
//! Each lane of each local is tracked by itself, with whatever type it was last written as. That is what gives
//! typeless registers their types back.

mod plan;

use super::{Result, Rewriter, rewrite_functions};
use crate::builder::Values;
use crate::{Function, Inst, InstId, Module, Op, Operand, Scalar, lanes_of};
use plan::{Group, Plan};

/// Replaces every local with values, folding and sharing instructions on the way. There must be no calls.
pub fn promote_locals(module: &mut Module) -> Result {
    promote_all(module, false)
}

/// The same, but where paths join, a lane that one of them has not set is [`Op::Unset`] on that path, and not zero.
pub fn promote_locals_keeping_unset(module: &mut Module) -> Result {
    promote_all(module, true)
}

fn promote_all(module: &mut Module, keeps_unset: bool) -> Result {
    let pass = |module: &mut Module, function: &Function| promote(function, module.locals.len(), keeps_unset);
    rewrite_functions(module, "making values of locals", pass)?;
    module.locals.clear();
    Ok(())
}

fn promote(function: &Function, local_count: usize, keeps_unset: bool) -> Result<Function> {
    let plan = Plan::new(function, local_count);
    let mut promoter = Promoter {
        rewriter: Rewriter::new(function),
        plan: &plan,
        lanes: vec![[Operand::NONE; 4]; local_count],
        undo: Vec::new(),
        undo_marks: Vec::new(),
        keeps_unset,
    };
    function.iter().for_each(|(id, inst)| promoter.visit(id, inst));
    promoter.rewriter.finish()
}

struct Promoter<'a> {
    rewriter: Rewriter<'a>,
    plan: &'a Plan,
    /// The value now in each lane of each local; `NONE` for zero.
    lanes: Vec<[Operand; 4]>,
    /// What writes in open regions replaced, since each arm starts from the state before its region.
    undo: Vec<(u32, [Operand; 4])>,
    undo_marks: Vec<usize>,
    keeps_unset: bool,
}

impl Promoter<'_> {
    fn visit(&mut self, id: InstId, inst: &Inst) {
        let old = self.rewriter.old;
        match inst.op {
            Op::LocalGet => {
                let value = self.read(Group { local: inst.imm, mask: inst.mask, scalar: inst.ty.scalar() }, false);
                self.rewriter.define(id, value);
            }
            Op::LocalSet => {
                let value = self.rewriter.value(old.args(inst)[0]);
                self.write(inst.imm, inst.mask, value);
            }
            Op::Block | Op::If | Op::Switch => {
                self.undo_marks.push(self.undo.len());
                self.rewriter.copy(id);
            }
            Op::Else | Op::Case => {
                self.restore();
                self.rewriter.copy(id);
            }
            Op::Loop => {
                let initial = self.carried(id, self.plan.params(id));
                let (region, params) = self.rewriter.builder.begin_loop_with(inst.hint(), &initial);
                self.rewriter.enter(id, region);
                self.undo_marks.push(self.undo.len());
                self.receive(old.params(id), self.plan.params(id), &params);
            }
            Op::End => {
                self.restore();
                self.undo_marks.pop();
                let results = self.rewriter.leave();
                self.receive(old.results(inst.link()), self.plan.results(inst.link()), &results);
            }
            Op::Exit => {
                let values = self.carried(id, self.plan.results(inst.link()));
                self.rewriter.builder.exit_with(self.rewriter.region(inst.link()), &values);
            }
            Op::Continue => {
                let values = self.carried(id, self.plan.params(inst.link()));
                self.rewriter.builder.continue_with(self.rewriter.region(inst.link()), &values);
            }
            _ => self.rewriter.copy(id),
        }
    }

    /// An instruction's own operands, and then the locals that go with them.
    fn carried(&mut self, id: InstId, groups: &[Group]) -> Values {
        let mut values = self.rewriter.args(id);
        values.extend(groups.iter().map(|&group| self.read(group, self.keeps_unset)));
        values
    }

    fn receive(&mut self, own: impl ExactSizeIterator<Item = InstId>, groups: &[Group], values: &[Operand]) {
        let own_count = own.len();
        self.rewriter.define_all(own, values);
        for (group, &value) in groups.iter().zip(values.iter().skip(own_count)) {
            self.write(group.local, group.mask, value);
        }
    }

    fn restore(&mut self) {
        let mark = self.undo_marks.last().copied().unwrap_or(0);
        for (local, lanes) in self.undo.drain(mark..).rev() {
            self.lanes[local as usize] = lanes;
        }
    }

    fn write(&mut self, local: u32, mask: u8, value: Operand) {
        let lanes = &mut self.lanes[local as usize];
        if !self.undo_marks.is_empty() {
            self.undo.push((local, *lanes));
        }
        let function = self.rewriter.builder.function();
        for (index, lane) in lanes_of(mask).enumerate() {
            lanes[lane] = origin(function, value.lane(index));
        }
    }

    fn read(&mut self, group: Group, keeps_unset: bool) -> Operand {
        let builder = &mut self.rewriter.builder;
        let mut runs = [Operand::NONE; 4];
        let mut count = 0;
        for lane in lanes_of(group.mask) {
            let value = self.lanes[group.local as usize][lane];
            let value = value.get().unwrap_or_else(|| match group.scalar.vector(1) {
                ty if keeps_unset => builder.emit(Inst::new(Op::Unset, ty), &[]),
                ty => builder.zero(ty),
            });
            if count > 0 && runs[count - 1].inst() == value.inst() {
                runs[count - 1] = runs[count - 1].followed_by(value);
            } else {
                runs[count] = value;
                count += 1;
            }
        }
        let runs = &mut runs[..count];
        let scalar = common_scalar(builder.function(), runs).unwrap_or(group.scalar);
        for run in runs.iter_mut() {
            *run = builder.bitcast(*run, scalar);
        }
        let value = builder.compose(runs);
        builder.bitcast(value, group.scalar)
    }
}

/// A lane as it was first made, before any composing and casting.
fn origin(function: &Function, mut lane: Operand) -> Operand {
    loop {
        lane = function.lane_source(lane);
        match function.uncast(lane) {
            Some(source) => lane = source,
            None => return lane,
        }
    }
}

/// The lane type that all parts have, constants aside: composing in it needs one cast at most.
fn common_scalar(function: &Function, parts: &[Operand]) -> Option<Scalar> {
    let defs = parts.iter().map(|&part| function.def(part)).filter(|def| def.op != Op::Const);
    let mut scalars = defs.map(|def| def.ty.scalar());
    scalars.next().filter(|&first| scalars.all(|scalar| scalar == first))
}
