//! Unrolling loops.

mod trips;

use super::{Result, Rewriter, rewrite_functions, uses};
use crate::{Array, FlowPreference, Function, Hint, Inst, InstId, Module, Op, Operand, Region, Sampling, Scalar};
use rustc_hash::FxHashSet;

/// FXC stops at 1,024, unless `[unroll(n)]` asks for more.
const MAX_TURNS: u32 = 4096;
const MAX_UNASKED_TURNS: u32 = 1024;
/// A loop whose counter is an exponent is unrolled up to this, so that negative numbers have those powers.
const MAX_POWER_TURNS: u32 = 8;
/// A loop that does not ask for it is unrolled if it grows to no more instructions than this.
const SMALL_LOOP: u32 = 48;
/// The same for one whose counter indexes a vector or a writable array, which can then leave memory for registers.
const SMALL_LOOP_OVER_ARRAY: u32 = 256;

/// Whether any loop was unrolled. `optional` also unrolls those that are small.
pub(super) fn unroll_loops(module: &mut Module, optional: bool) -> Result<bool> {
    let mut changed = false;
    if uses(module, Op::Loop) {
        rewrite_functions(module, "unrolling", |module, function| {
            let needs_constant_handles = module.interface.shader_model < (5, 1);
            let mut endless = FxHashSet::default();
            loop {
                let (rewriter, known) = (Rewriter::new(function), endless.len());
                let mut unroller = Unroller {
                    rewriter,
                    arrays: &module.arrays,
                    turns: Vec::new(),
                    optional,
                    avoids_loops: module.interface.properties.flow == FlowPreference::Avoid,
                    needs_constant_handles,
                    passes_hints_on: module.interface.properties.dxc_interface.is_some(),
                    endless: &mut endless,
                    changed,
                };
                unroller.run();
                if unroller.endless.len() == known {
                    changed = unroller.changed;
                    return unroller.rewriter.finish();
                }
            }
        })?;
    }
    Ok(changed)
}

/// One turn of a loop being unrolled: a block that `continue` leaves, inside the block that stands for the loop.
#[derive(Clone, Copy)]
struct Turn {
    opener: InstId,
    block: Region,
    number: u32,
}

struct Unroller<'a> {
    rewriter: Rewriter<'a>,
    arrays: &'a [Array],
    turns: Vec<Turn>,
    optional: bool,
    avoids_loops: bool,
    needs_constant_handles: bool,
    /// A large loop that only wishes to be unrolled is left to the driver, which is given the wish.
    passes_hints_on: bool,
    /// Loops that have shown themselves not to end.
    endless: &'a mut FxHashSet<InstId>,
    changed: bool,
}

impl Unroller<'_> {
    /// If a loop that asked to be unrolled does not end, the result is of no use, but the run goes on to find others.
    fn run(&mut self) {
        let old = self.rewriter.old;
        let mut index = 0;
        while let Some(inst) = old.insts().get(index).filter(|_| !self.rewriter.builder.is_full()) {
            let id = InstId(index as u32);
            let turn = matches!(inst.op, Op::Continue | Op::End)
                .then(|| self.turns.iter().rfind(|turn| turn.opener == inst.link()).copied())
                .flatten();
            match (inst.op, turn) {
                (Op::Loop, _) if self.should_unroll(id) => {
                    let initial = self.rewriter.args(id);
                    let whole = self.rewriter.builder.begin_block();
                    self.rewriter.enter(id, whole);
                    self.begin_turn(id, 0, &initial);
                    self.changed = true;
                }
                (Op::Continue, Some(Turn { block, .. })) => {
                    let values = self.rewriter.args(id);
                    self.rewriter.builder.exit_with(block, &values);
                }
                (Op::End, Some(Turn { opener, number, .. })) => {
                    self.turns.pop();
                    let values = self.rewriter.builder.end();
                    let function = self.rewriter.builder.function();
                    if !self.rewriter.builder.is_reachable() {
                        self.rewriter.copy(id);
                    } else if number >= MAX_TURNS || !values.iter().any(|&value| function.constant(value).is_some()) {
                        self.endless.insert(opener);
                        self.rewriter.builder.ret();
                        self.rewriter.copy(id);
                    } else {
                        self.begin_turn(opener, number + 1, &values);
                        index = opener.index();
                    }
                }
                _ => self.rewriter.copy(id),
            }
            index += 1;
        }
    }

    fn begin_turn(&mut self, opener: InstId, number: u32, values: &[Operand]) {
        self.rewriter.define_all(self.rewriter.old.params(opener), values);
        self.turns.push(Turn { opener, block: self.rewriter.builder.begin_block(), number });
    }

    fn should_unroll(&mut self, opener: InstId) -> bool {
        let old = self.rewriter.old;
        if !self.rewriter.builder.is_reachable() || self.endless.contains(&opener) {
            return false;
        }
        let body = &old.insts()[opener.index()..old[opener].link().index()];
        let most_turns = match old[opener].hint() {
            Hint::Unroll => return true,
            Hint::Rolled | Hint::Bounded => return false,
            _ if needs_constants(old, body, opener, self.needs_constant_handles) => MAX_TURNS,
            Hint::UnrollIfBounded if !self.passes_hints_on => MAX_UNASKED_TURNS,
            _ if self.optional && self.avoids_loops => MAX_UNASKED_TURNS,
            _ if self.optional && body.iter().any(|inst| raises_to_counter(old, inst, opener)) => MAX_POWER_TURNS,
            _ if self.optional => {
                let cost = body
                    .iter()
                    .filter(|inst| !matches!(inst.op, Op::Const | Op::Compose | Op::Bitcast | Op::Undefined))
                    .count();
                let is_over_array = body.iter().any(|inst| self.indexes_by_counter(inst, opener));
                let most = if is_over_array { SMALL_LOOP_OVER_ARRAY } else { SMALL_LOOP };
                // Nine of those are the loop's own test, counter and markers.
                (most / (cost as u32).saturating_sub(9).max(1)).max(1)
            }
            _ => return false,
        };
        trips::ends_within(&mut self.rewriter, opener, most_turns)
    }

    fn indexes_by_counter(&self, inst: &Inst, opener: InstId) -> bool {
        let old = self.rewriter.old;
        let is_counter =
            |index: Operand| old.def(index).op == Op::Param && index.inst().0 - old.def(index).imm - 1 == opener.0;
        let follows_counter = |index: Operand| match old.match_op(index, Op::IAdd) {
            Some([counter, step]) => is_counter(counter) && old.constant(step).is_some(),
            None => is_counter(index),
        };
        // This is how a vector's component is chosen.
        if let (Op::IEq, &[index, numbers]) = (inst.op, old.args(inst)) {
            return is_counter(index) && old.constant(numbers).is_some();
        }
        matches!(inst.op, Op::ArrayLoad | Op::ArrayStore)
            && self.arrays[inst.imm as usize].contents.is_none()
            && follows_counter(old.args(inst)[0])
    }
}

/// Whether the loop computes something that Direct3D wants constant: a texel offset, or which resource to use.
fn needs_constants(function: &Function, body: &[Inst], opener: InstId, handles_too: bool) -> bool {
    let varies = |operand: Operand| operand.inst() > opener && function.constant(operand).is_none();
    body.iter().any(|inst| match inst.op {
        Op::Handle => handles_too && varies(function.args(inst)[0]),
        Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather => {
            varies(Sampling::from_args(function.args(inst)).offset)
        }
        Op::TexelLoad => varies(function.args(inst)[3]),
        Op::Select | Op::Param | Op::Result | Op::ArrayLoad => inst.ty.scalar() == Scalar::Handle,
        _ => false,
    })
}

/// Whether an instruction is a power whose exponent follows from constants and from what the loop carries.
fn raises_to_counter(function: &Function, inst: &Inst, opener: InstId) -> bool {
    fn follows(function: &Function, value: Operand, opener: InstId, depth: u32) -> bool {
        let def = function.def(value);
        match def.op {
            Op::Const => true,
            Op::Param => value.inst() > opener,
            op => {
                op.is_lanewise()
                    && depth > 0
                    && function.args(def).iter().all(|&arg| follows(function, arg, opener, depth - 1))
            }
        }
    }
    let is_counter = |exponent| function.constant(exponent).is_none() && follows(function, exponent, opener, 4);
    inst.op == Op::Pow && is_counter(function.args(inst)[1])
}
