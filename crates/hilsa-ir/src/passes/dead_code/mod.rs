//! Removing instructions, regions and single lanes that nothing needs.

mod liveness;

use super::{Result, Rewriter, rewrite_functions};
use crate::builder::{Level, Values};
use crate::{Effect, Function, Inst, InstId, Module, Op, Operand, Type};
use liveness::Liveness;
use smallvec::SmallVec;

pub fn remove_dead_code(module: &mut Module) -> Result {
    rewrite_functions(module, "removing dead code", |module, function| sweep(function, module.arrays.len()))
}

/// Turns dead instructions into `Nop`s, which costs less than a copy. False, with nothing done, unless the module is
/// straight code in which no instruction would lose lanes.
pub(super) fn erase_in_place(module: &mut Module) -> bool {
    let [function] = &mut module.functions[..] else { return false };
    let mut lanes = SmallVec::<[u8; 512]>::from_elem(0, function.insts().len());
    let lanes = &mut lanes[..];
    for (id, inst) in function.iter().rev() {
        let live = lanes[id.index()];
        match inst.op.effect() {
            Effect::Marker => return false,
            Effect::Write | Effect::Terminator if inst.op == Op::ArrayStore => return false,
            Effect::Write | Effect::Terminator => lanes[id.index()] = 15,
            _ if live == 0 => continue,
            _ if live == inst.ty.lane_mask() => {}
            _ if matches!(inst.op, Op::Compose | Op::BufferLoad) || function.is_lanewise(inst) => return false,
            _ => {}
        }
        function.args(inst).iter().for_each(|arg| lanes[arg.inst().index()] |= arg.source_mask());
    }
    let dead = function.insts.iter_mut().zip(lanes).filter(|(_, live)| **live == 0);
    dead.for_each(|(inst, _)| *inst = Inst::new(Op::Nop, Type::VOID));
    true
}

fn sweep(function: &Function, array_count: usize) -> Result<Function> {
    let liveness = Liveness::new(function, array_count);
    let mut sweeper = Sweeper { rewriter: Rewriter::new(function), liveness, invariant: Vec::new() };
    sweeper.rewriter.builder.level = Level::Constants;
    let mut index = 1;
    while let Some(inst) = function.insts().get(index) {
        let id = InstId(index as u32);
        if sweeper.liveness.is_live(id) || matches!(inst.op, Op::Else | Op::Case | Op::End | Op::Unreachable) {
            sweeper.keep(id, inst);
        } else if inst.op.opens_region() {
            index = inst.link().index();
        }
        index += 1;
    }
    sweeper.rewriter.finish()
}

struct Sweeper<'a> {
    rewriter: Rewriter<'a>,
    liveness: Liveness<'a>,
    /// Loop parameters that never change, and so are dropped, in order.
    invariant: Vec<InstId>,
}

/// Puts the lanes of `packed` back at the places in `mask`. The other lanes are arbitrary.
fn spread(packed: Operand, mask: u8, lanes: usize) -> Operand {
    packed.swizzle((0..lanes).map(|lane| ((mask & ((1 << lane) - 1)).count_ones() as usize).min(packed.lanes() - 1)))
}

impl Sweeper<'_> {
    fn keep(&mut self, id: InstId, inst: &Inst) {
        let old = self.rewriter.old;
        let lanes = self.liveness.lanes(id);
        self.rewriter.stand_at(id);
        match inst.op {
            Op::Loop => {
                self.drop_invariant_params(id);
                let initial = self.carried(inst, old.params(id));
                let (region, params) = self.rewriter.builder.begin_loop_with(inst.hint(), &initial);
                self.rewriter.enter(id, region);
                self.receive(old.params(id), &params);
            }
            Op::End => {
                let results = self.rewriter.leave();
                self.receive(old.results(inst.link()), &results);
            }
            Op::Exit => {
                let values = self.carried(inst, old.results(inst.link()));
                self.rewriter.builder.exit_with(self.rewriter.region(inst.link()), &values);
            }
            Op::Continue => {
                let values = self.carried(inst, old.params(inst.link()));
                self.rewriter.builder.continue_with(self.rewriter.region(inst.link()), &values);
            }
            _ if lanes == inst.ty.lane_mask() || lanes == 0 => self.rewriter.copy(id),
            Op::Compose => {
                let whole = Operand::whole(id, inst.ty.lanes()).masked(lanes);
                let parts: Values =
                    (0..whole.lanes()).map(|lane| self.rewriter.value(old.lane_source(whole.lane(lane)))).collect();
                let packed = self.rewriter.builder.compose(&parts);
                self.rewriter.define(id, spread(packed, lanes, inst.ty.lanes()));
            }
            Op::BufferLoad => {
                let width = self.liveness.load_width(id);
                let args = self.rewriter.args(id);
                let packed = self.rewriter.builder.emit(inst.with_type(inst.ty.with_lanes(width)), &args);
                self.rewriter.define(id, spread(packed, (1 << width) - 1, inst.ty.lanes()));
            }
            _ if old.is_lanewise(inst) => {
                let args: Values = old.args(inst).iter().map(|arg| self.rewriter.value(arg.masked(lanes))).collect();
                let narrow = inst.with_type(inst.ty.with_lanes(lanes.count_ones() as usize));
                let packed = self.rewriter.builder.emit(narrow, &args);
                self.rewriter.define(id, spread(packed, lanes, inst.ty.lanes()));
            }
            _ => self.rewriter.copy(id),
        }
    }

    fn drop_invariant_params(&mut self, opener: InstId) {
        let old = self.rewriter.old;
        for (param, &initial) in old.params(opener).zip(old.args(&old[opener])) {
            let lanes = self.liveness.lanes(param);
            if lanes == 0 {
                continue;
            }
            let same = [initial, Operand::whole(param, initial.lanes())].map(|value| value.masked(lanes));
            let continues = self.liveness.jumps(opener).map(|jump| &old[jump]).filter(|jump| jump.op == Op::Continue);
            if continues.map(|jump| old.args(jump)[old[param].imm as usize]).all(|v| same.contains(&v.masked(lanes))) {
                let value = self.rewriter.value(same[0]);
                self.rewriter.define(param, spread(value, lanes, initial.lanes()));
                self.invariant.push(param);
            }
        }
    }

    /// The lanes that a parameter or result keeps.
    fn kept_lanes(&self, receiver: InstId) -> u8 {
        if self.invariant.binary_search(&receiver).is_ok() { 0 } else { self.liveness.lanes(receiver) }
    }

    fn carried(&mut self, inst: &Inst, receivers: impl Iterator<Item = InstId>) -> Values {
        let mut values = Values::new();
        for (receiver, arg) in receivers.zip(self.rewriter.old.args(inst)) {
            match self.kept_lanes(receiver) {
                0 => {}
                lanes => values.push(self.rewriter.value(arg.masked(lanes))),
            }
        }
        values
    }

    fn receive(&mut self, receivers: impl Iterator<Item = InstId>, values: &[Operand]) {
        let mut values = values.iter();
        for receiver in receivers {
            let (ty, lanes) = (self.rewriter.old[receiver].ty, self.kept_lanes(receiver));
            if lanes != 0 {
                let value = values.next().map(|&packed| spread(packed, lanes, ty.lanes()));
                let value = value.unwrap_or_else(|| self.rewriter.builder.zero(ty));
                self.rewriter.define(receiver, value);
            }
        }
    }
}
