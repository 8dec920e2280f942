//! Regions become real jumps where all lanes agree, and masks where they split.

use super::{Lowering, word_places};
use crate::jit::builder::{Builder, Label, ONES, UNSET, ZERO};
use crate::jit::lanes::{Binary, Inst as LaneInst, Val};
use hilsa_ir::{Effect, InstId, Op, Operand};
use std::ops::Range;

/// An arm of at most this many plain instructions costs less than the branch around it.
const SHORT_ARM: usize = 6;

pub(super) struct Region {
    opener: InstId,
    splits: bool,
    /// The lanes that entered it.
    entered: Val,
    /// The lanes, of all sixteen, that later arms may take.
    remaining: Val,
    /// Where the current arm ends.
    arm_end: Option<Label>,
    /// Where the exits go if lanes do not split.
    end: Label,
    /// Its part of the state: the lanes that have left, and their results.
    exits: Range<usize>,
    /// The lanes that wait for the next turn, and their values.
    continues: Range<usize>,
    header: usize,
    /// The parts of the state that change from turn to turn.
    carried: Vec<usize>,
}

impl Lowering<'_> {
    pub(super) fn run(&mut self) {
        self.open(InstId(0), &[]);
        // How many regions are open that no lane enters.
        let mut skipped = 0;
        for (id, inst) in self.function.iter() {
            let args = self.function.args(inst);
            match inst.op {
                op if op.opens_region() && !self.b.is_reachable() => skipped += 1,
                Op::End if skipped > 0 => skipped -= 1,
                _ if skipped > 0 => {}
                Op::Else | Op::Case => self.next_arm(id, args),
                Op::End => self.close(),
                _ if !self.b.is_reachable() => {}
                op if op.opens_region() => self.open(id, args),
                Op::Nop | Op::Const | Op::Param | Op::Result => {}
                Op::Exit | Op::Continue => self.leave(inst.op, inst.link(), args),
                Op::Terminate => {
                    self.drop_lanes(ONES);
                    self.leave(Op::Exit, InstId(0), &[]);
                }
                Op::Return => self.leave(Op::Exit, InstId(0), &[]),
                Op::Unreachable => self.skip_arm_unless(ZERO),
                _ => self.operation(id, inst),
            }
        }
        self.close();
        self.b.ret();
    }

    fn reserve(&mut self, receivers: impl Iterator<Item = InstId>) -> Range<usize> {
        let start = self.state.len();
        self.state.push(ZERO);
        self.state.extend(receivers.flat_map(|id| word_places(self.function[id].ty)).map(|_| UNSET));
        start..self.state.len()
    }

    fn open(&mut self, opener: InstId, args: &[Operand]) {
        let (function, splits) = (self.function, self.divergence.splits[opener.index()]);
        let exits = self.reserve(function.results(opener).filter(|_| opener.0 != 0));
        let continues = self.reserve(function.params(opener));
        let (entered, end) = (self.active, self.b.label());
        let (remaining, carried) = (ONES, Vec::new());
        self.regions.push(Region {
            opener,
            splits,
            entered,
            remaining,
            arm_end: None,
            end,
            exits,
            continues,
            header: 0,
            carried,
        });
        match function[opener].op {
            Op::If => {
                let condition = self.scalar(args[0]);
                self.start_arm(opener, condition);
            }
            Op::Switch => {}
            Op::Loop => self.start_loop(opener, args),
            _ => self.start_arm(opener, ONES),
        }
    }

    fn region(&mut self) -> &mut Region {
        let last = self.regions.len() - 1;
        &mut self.regions[last]
    }

    fn start_loop(&mut self, opener: InstId, args: &[Operand]) {
        let escapes = &self.divergence.escapes[opener.index()];
        let mut carried = Vec::new();
        for region in self.regions.iter().filter(|region| region.splits) {
            let is_left = region.opener == opener || escapes.contains(&(Op::Exit, region.opener));
            carried.extend(region.exits.clone().filter(|_| is_left));
            carried.extend(region.continues.clone().filter(|_| escapes.contains(&(Op::Continue, region.opener))));
        }
        let mut initial: Vec<_> = carried.iter().map(|&index| (self.state[index], false)).collect();
        let keeps_lanes = carried.is_empty();
        initial.push((self.active, false));
        let params = self.function.params(opener);
        let are_uniform: Vec<_> = params
            .flat_map(|id| word_places(self.function[id].ty).map(move |_| id))
            .map(|id| !self.divergence.varies[id.index()])
            .collect();
        initial.extend(self.flatten(args).into_iter().zip(are_uniform));
        let (header, values) = self.b.loop_header(&initial);
        carried.iter().zip(&values).for_each(|(&index, &value)| self.state[index] = value);
        if !keeps_lanes {
            self.active = values[carried.len()];
        }
        self.define_all(self.function.params(opener), &values[carried.len() + 1..]);
        self.b.push(LaneInst::CountTurn(self.plan.turns as u32));
        let arm_end = Some(self.b.label());
        let region = self.region();
        (region.header, region.carried, region.arm_end) = (header, carried, arm_end);
    }

    /// Starts an arm for the lanes that entered the region and are in `chosen`.
    fn start_arm(&mut self, marker: InstId, chosen: Val) {
        let (entered, remaining, splits) = (self.region().entered, self.region().remaining, self.region().splits);
        let remaining = self.b.binary(Binary::NotAnd, chosen, remaining);
        self.active = if splits { self.b.and(entered, chosen) } else { entered };
        let mut arm_end = self.b.label();
        let is_plain = |inst: &&hilsa_ir::Inst| {
            inst.op.effect() == Effect::Pure && (inst.op.is_lanewise() || inst.op == Op::Const)
        };
        let rest = &self.function.insts()[marker.index() + 1..];
        let length = rest.iter().take(SHORT_ARM + 1).take_while(is_plain).count();
        let is_short = splits && length <= SHORT_ARM && rest.get(length).is_some_and(|inst| inst.op.is_terminator());
        if chosen != ONES && !is_short {
            let state = self.state.clone();
            self.b.leave_if(if splits { self.active } else { chosen }, false, |b| b.jump(&mut arm_end, state));
        }
        (self.region().remaining, self.region().arm_end) = (remaining, Some(arm_end));
    }

    fn end_arm(&mut self) {
        if let Some(state) = self.region().arm_end.take().and_then(|label| self.b.arrive(label)) {
            self.state = state;
        }
    }

    fn next_arm(&mut self, marker: InstId, labels: &[Operand]) {
        self.end_arm();
        let (function, inst) = (self.function, &self.function[marker]);
        let chosen = match inst.op {
            Op::Else if self.region().splits => self.region().remaining,
            Op::Else => ONES,
            _ => {
                let switch = inst.link();
                let selector = self.scalar(function.args(&function[switch])[0]);
                if inst.mask == 0 {
                    self.matches(selector, labels)
                } else {
                    let later = &function.insts()[marker.index() + 1..function[switch].link().index()];
                    let cases = later.iter().filter(|it| it.op == Op::Case && it.link() == switch);
                    let labels: Vec<_> = cases.flat_map(|case| function.args(case)).copied().collect();
                    let (taken_later, remaining) = (self.matches(selector, &labels), self.region().remaining);
                    self.b.binary(Binary::NotAnd, taken_later, remaining)
                }
            }
        };
        self.start_arm(marker, chosen);
    }

    fn matches(&mut self, selector: Val, labels: &[Operand]) -> Val {
        labels.iter().fold(ZERO, |any, &label| {
            let label = self.scalar(label);
            let is_equal = self.b.binary(Binary::Eq, selector, label);
            self.b.or(any, is_equal)
        })
    }

    fn leave(&mut self, op: Op, opener: InstId, args: &[Operand]) {
        let values = self.flatten(args);
        let depth = self.regions.partition_point(|region| region.opener < opener);
        let region = &mut self.regions[depth];
        let part = if op == Op::Continue { region.continues.clone() } else { region.exits.clone() };
        if region.splits {
            self.state[part.start] = self.b.or(self.state[part.start], self.active);
            for (gathered, value) in self.state[part.start + 1..part.end].iter_mut().zip(values) {
                *gathered = self.b.select(self.active, value, *gathered);
            }
            self.skip_arm_unless(ZERO);
        } else if op == Op::Continue {
            let carried = region.carried.iter().map(|&index| self.state[index]);
            self.b.jump_back(region.header, carried.chain([self.active]).chain(values).collect());
        } else {
            let state = self.state[..part.start].iter().copied().chain([self.active]).chain(values).collect();
            self.b.jump(&mut region.end, state);
        }
    }

    /// With no lane in `mask`, goes on where the next lanes wait: at the end of the nearest arm that they split over.
    fn skip_arm_unless(&mut self, mask: Val) {
        match self.regions.iter_mut().rfind(|region| region.splits) {
            Some(Region { arm_end: Some(label), continues, .. }) => {
                self.b.leave_if(mask, false, |b| b.jump(label, self.state[..continues.end].to_vec()))
            }
            _ => self.b.leave_if(mask, false, Builder::ret),
        }
    }

    fn close(&mut self) {
        self.end_arm();
        let Some(region) = self.regions.pop() else { return };
        if region.splits && self.function[region.opener].op == Op::Loop {
            let carried = region.carried.iter().map(|&index| self.state[index]);
            let values = carried.chain(self.state[region.continues.clone()].iter().copied()).collect();
            self.b.leave_if(self.state[region.continues.start], true, |b| b.jump_back(region.header, values));
        }
        if !region.splits {
            // No lane comes past the last arm.
            self.b.ret();
            if let Some(state) = self.b.arrive(region.end) {
                self.state = state;
            }
        }
        if region.opener.0 == 0 {
            return;
        }
        let mut exits = self.state.split_off(region.exits.start);
        exits.resize(region.exits.len(), UNSET);
        self.define_all(self.function.results(region.opener), &exits[1..]);
        let escapes = &self.divergence.escapes[region.opener.index()];
        let loses_lanes = escapes.iter().any(|(_, target)| self.divergence.splits[target.index()]);
        self.active = if loses_lanes { exits[0] } else { region.entered };
        if loses_lanes && region.splits {
            self.skip_arm_unless(self.active);
        }
    }
}
