//! Regions as SPIR-V's structured constructs.

use super::emitter::Emitter;
use super::writer::{Id, Words};
use ::spirv::{LoopControl, Op as Spv, SelectionControl};
use hilsa_ir::{Builtin, Function, Hint, Inst, InstId, Op, Operand, Stage};

/// An arm of some region: its depth, and the instruction that it starts at.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Arm(u32, u32);

/// The branches to one label: for each, its block and then its values.
#[derive(Default)]
struct Target {
    label: Id,
    incoming: Words,
}

#[derive(Default)]
struct Construct {
    opener: u32,
    arm_start: u32,
    merge: Target,
    /// A loop's continue target.
    next_turn: Target,
    /// A loop's header, or the label of the next arm.
    label: Id,
    /// Where a loop's phis start in the code.
    phis: usize,
}

#[derive(Default)]
pub(super) struct Flow {
    /// The block being written.
    pub block: Id,
    open: Vec<Construct>,
}

impl Flow {
    pub fn arm(&self) -> Arm {
        self.open.last().map_or(Arm::default(), |construct| Arm(self.open.len() as u32, construct.arm_start))
    }

    pub fn is_open(&self, Arm(depth, start): Arm) -> bool {
        depth == 0 || self.open.get(depth as usize - 1).is_some_and(|construct| construct.arm_start == start)
    }
}

/// The words of a phi that has two sources.
const LOOP_PHI_WORDS: usize = 7;

fn next_real(function: &Function, after: InstId) -> InstId {
    let rest = &function.insts()[after.index() + 1..];
    InstId(after.0 + 1 + rest.iter().take_while(|inst| matches!(inst.op, Op::Nop | Op::Const)).count() as u32)
}

/// Whether an instruction is written inside a block, where a line may stand before it.
fn has_code(inst: &Inst) -> bool {
    !matches!(
        inst.op,
        Op::Nop | Op::Const | Op::Param | Op::Result | Op::Else | Op::Case | Op::End | Op::Handle | Op::Member
    )
}

/// The markers that start the second and later arms of an `if`, or every arm of a switch.
fn arm_markers(function: &Function, opener: InstId) -> impl Iterator<Item = InstId> + '_ {
    let step = move |id: &InstId| {
        let inst = &function[*id];
        Some(InstId(if *id != opener && inst.op.opens_region() { inst.imm } else { id.0 } + 1))
    };
    let arms = std::iter::successors(Some(opener), step).take_while(move |&id| id < function[opener].link());
    arms.filter(|&id| matches!(function[id].op, Op::Else | Op::Case))
}

impl<'a> Emitter<'a> {
    pub fn write_function(&mut self, function: &'a Function) -> Id {
        self.body.start(function);
        let name = self.body.w.id();
        self.body.begin_function(name);
        // An input makes the shader run for each sample even if it is never read.
        if self.body.module.interface.stage == Stage::Pixel && self.body.runs_per_sample() {
            self.body.builtins().builtin(Builtin::SampleIndex);
        }
        let mut next = InstId(0);
        while let Some(inst) = function.insts().get(next.index()) {
            next = InstId(self.step(next, inst).0 + 1);
        }
        self.body.w.statement(Spv::FunctionEnd, &[]);
        name
    }

    /// Writes the instruction at `id`, and gives the last one that this dealt with.
    fn step(&mut self, id: InstId, inst: &Inst) -> InstId {
        if inst.op.opens_region() || inst.op.is_terminator() {
            self.varyings().flush_outputs();
        }
        self.body.span = self.body.function.span(id);
        if let Some(lines) = self.lines.as_mut().filter(|_| has_code(inst)) {
            lines.mark(&mut self.body);
        }
        let args = self.body.function.args(inst);
        match inst.op {
            Op::Nop | Op::Const | Op::Param | Op::Result => {}
            Op::If => return self.begin_if(id, inst, args[0]),
            Op::Block | Op::Switch => self.begin_switch(id, inst),
            Op::Loop => self.begin_loop(id, inst, args),
            Op::Else | Op::Case => return self.begin_arm(id),
            Op::End => self.end(inst.link()),
            Op::Exit | Op::Continue => {
                let label = self.note_jump(inst);
                self.body.w.statement(Spv::Branch, &[label]);
            }
            Op::Return => self.body.w.statement(Spv::Return, &[]),
            Op::Terminate => self.body.w.statement(self.body.terminate_op(), &[]),
            Op::Unreachable => self.body.w.statement(Spv::Unreachable, &[]),
            _ => self.instruction(id, inst),
        }
        id
    }

    fn open(&mut self, opener: InstId, merge: Id, label: Id) -> &mut Construct {
        let merge = Target { label: merge, incoming: Words::new() };
        self.body.flow.open.push(Construct {
            opener: opener.0,
            arm_start: opener.0,
            merge,
            label,
            ..Construct::default()
        });
        let last = self.body.flow.open.len() - 1;
        &mut self.body.flow.open[last]
    }

    /// Records that the current block takes an `Exit` or `Continue`, and gives the label to branch to.
    fn note_jump(&mut self, jump: &Inst) -> Id {
        let values = self.body.values(self.body.function.args(jump));
        let depth = self.body.flow.open.partition_point(|construct| construct.opener < jump.imm);
        let construct = &mut self.body.flow.open[depth];
        let target = if jump.op == Op::Exit { &mut construct.merge } else { &mut construct.next_turn };
        target.incoming.push(self.body.flow.block);
        target.incoming.extend(values);
        target.label
    }

    fn begin_if(&mut self, id: InstId, inst: &Inst, condition: Operand) -> InstId {
        let function = self.body.function;
        let condition = self.body.value(condition);
        let branch =
            |this: &mut Self, [yes, no]: [Id; 2]| this.body.w.statement(Spv::BranchConditional, &[condition, yes, no]);
        let else_marker = arm_markers(function, id).next().unwrap_or(id);
        let firsts = [id, else_marker].map(|marker| next_real(function, marker));
        let is_empty = firsts.map(|first| function[first].op == Op::Exit && function[first].link() == id);
        let jumps = firsts.map(|first| matches!(function[first].op, Op::Exit | Op::Continue));
        let merge = self.body.w.id();
        // `if (condition) break;` needs no construct.
        if jumps == [true; 2] && is_empty[0] != is_empty[1] && function.results(id).len() == 0 {
            let target = self.note_jump(&function[firsts[usize::from(is_empty[0])]]);
            branch(self, if is_empty[0] { [merge, target] } else { [target, merge] });
            self.body.label(merge);
            return inst.link();
        }
        let skipped = [is_empty[0] && !is_empty[1], is_empty[1]];
        let labels = skipped.map(|is_skipped| if is_skipped { merge } else { self.body.w.id() });
        let skipped_exit = (0..2).find(|&arm| skipped[arm]).map(|arm| &function[firsts[arm]]);
        let values = skipped_exit.map(|exit| self.body.values(function.args(exit)));
        let header = self.body.flow.block;
        let construct = self.open(id, merge, labels[1]);
        if let Some(values) = values {
            construct.merge.incoming.push(header);
            construct.merge.incoming.extend(values);
        }
        self.selection_merge(merge, inst.hint());
        branch(self, labels);
        if skipped[0] {
            return firsts[0];
        }
        self.body.label(labels[0]);
        id
    }

    fn selection_merge(&mut self, merge: Id, hint: Hint) {
        let control = match hint {
            Hint::Flatten => SelectionControl::FLATTEN,
            Hint::Branch => SelectionControl::DONT_FLATTEN,
            _ => SelectionControl::NONE,
        };
        self.body.w.statement(Spv::SelectionMerge, &[merge, control.bits()]);
    }

    /// A block is a switch that has only a default.
    fn begin_switch(&mut self, id: InstId, inst: &Inst) {
        let function = self.body.function;
        let selector = match function.args(inst) {
            &[selector] => self.body.value(selector),
            _ => self.body.w.u32(0),
        };
        let (merge, first) = (self.body.w.id(), self.body.w.id());
        let mut operands = vec![selector, first];
        if inst.op == Op::Switch {
            // The arms' labels are consecutive.
            for (label, marker) in (first..).zip(arm_markers(function, id)) {
                self.body.w.id();
                if function[marker].mask != 0 {
                    operands[1] = label;
                    continue;
                }
                let values = function.args(&function[marker]).iter().filter_map(|&value| function.constant_u32(value));
                operands.extend(values.flat_map(|value| [value, label]));
            }
        }
        self.selection_merge(merge, inst.hint());
        self.body.w.statement(Spv::Switch, &operands);
        self.open(id, merge, first);
        if inst.op == Op::Block {
            self.body.label(first);
        }
    }

    fn begin_arm(&mut self, id: InstId) -> InstId {
        let Some(construct) = self.body.flow.open.last_mut() else { return id };
        let label = construct.label;
        if self.body.function[id].op == Op::Else && label == construct.merge.label {
            return next_real(self.body.function, id);
        }
        (construct.arm_start, construct.label) = (id.0, label + 1);
        self.body.label(label);
        id
    }

    fn begin_loop(&mut self, id: InstId, inst: &Inst, initial: &[Operand]) {
        let initial = self.body.values(initial);
        let before = self.body.flow.block;
        let [header, body, next_turn, merge] = [(); 4].map(|()| self.body.w.id());
        self.body.w.statement(Spv::Branch, &[header]);
        self.body.label(header);
        let phis = self.body.w.code.len();
        for (param, value) in self.body.function.params(id).zip(initial) {
            self.body.ids[param.index()] =
                self.body.w.op(Spv::Phi, self.body.function[param].ty, &[value, before, value, next_turn]);
        }
        let control = match inst.hint() {
            Hint::Unroll => LoopControl::UNROLL,
            Hint::UnrollIfBounded if self.body.dxc().is_some() => LoopControl::UNROLL,
            Hint::Rolled => LoopControl::DONT_UNROLL,
            _ => LoopControl::NONE,
        };
        self.body.w.statement(Spv::LoopMerge, &[merge, next_turn, control.bits()]);
        self.body.w.statement(Spv::Branch, &[body]);
        self.body.label(body);
        let construct = self.open(id, merge, header);
        (construct.next_turn.label, construct.phis) = (next_turn, phis);
    }

    fn end(&mut self, opener: InstId) {
        let Some(construct) = self.body.flow.open.pop() else { return };
        if self.body.function[opener].op == Op::Loop {
            let values = self.join(&construct.next_turn, self.body.function.params(opener));
            for (index, value) in values.into_iter().enumerate() {
                self.body.w.code[construct.phis + LOOP_PHI_WORDS * index + 5] = value.to_le_bytes();
            }
            self.body.w.statement(Spv::Branch, &[construct.label]);
        }
        let values = self.join(&construct.merge, self.body.function.results(opener));
        for (result, value) in self.body.function.results(opener).zip(values) {
            self.body.ids[result.index()] = value;
        }
    }

    /// Starts a target's block, and gives the values that its branches bring: none if nothing branches to it.
    fn join(&mut self, target: &Target, receivers: impl ExactSizeIterator<Item = InstId>) -> Words {
        self.body.label(target.label);
        let branches = target.incoming.chunks_exact(1 + receivers.len());
        let Some(first) = branches.clone().next() else { return Words::new() };
        let join_one = |(index, receiver): (usize, InstId)| {
            if branches.clone().all(|branch| branch[1 + index] == first[1 + index]) {
                return first[1 + index];
            }
            let sources: Words = branches.clone().flat_map(|branch| [branch[1 + index], branch[0]]).collect();
            self.body.w.op(Spv::Phi, self.body.function[receiver].ty, &sources)
        };
        receivers.enumerate().map(join_one).collect()
    }
}
