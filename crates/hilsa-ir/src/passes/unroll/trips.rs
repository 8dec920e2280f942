//! Finding out how soon a loop ends, by running the part of it that constants decide.

use crate::eval::evaluate_lane;
use crate::passes::Rewriter;
use crate::{Function, InstId, Op, Operand};

/// The most instructions looked at for one value.
const FUEL: u32 = 64;

/// Whether the loop at `opener`, which the rewriter is about to copy, is sure to turn at most `most_turns` times.
pub(super) fn ends_within(rewriter: &mut Rewriter, opener: InstId, most_turns: u32) -> bool {
    let old = rewriter.old;
    let tests = exit_tests(old, opener);
    let body = &old.insts()[opener.index()..old[opener].link().index()];
    let continues: Vec<_> = body.iter().filter(|inst| inst.op == Op::Continue && inst.link() == opener).collect();
    let mut simulation = Simulation { rewriter, opener, params: Vec::new(), fuel: 0 };
    simulation.params = old.args(&old[opener]).iter().map(|&initial| simulation.lanes(initial)).collect();
    for _ in 0..=most_turns {
        if tests.iter().any(|&(condition, leaves_on)| simulation.lanes(condition)[0] == Some(leaves_on.into())) {
            return true;
        }
        let next = |index: usize| {
            let values = continues.iter().map(|jump| simulation.lanes(old.args(jump)[index]));
            values.reduce(|a, b| std::array::from_fn(|lane| a[lane].filter(|_| a[lane] == b[lane]))).unwrap_or_default()
        };
        let params: Vec<_> = (0..old.params(opener).len()).map(next).collect();
        if params == simulation.params {
            return false;
        }
        simulation.params = params;
    }
    false
}

/// The conditions that every turn tests, each with the outcome that leaves the loop.
fn exit_tests(function: &Function, opener: InstId) -> Vec<(Operand, bool)> {
    let mut tests = Vec::new();
    let mut depth = 0;
    let mut arm: Option<(Operand, bool)> = None;
    let mut stays = false;
    for inst in &function.insts()[opener.index() + 1..function[opener].link().index()] {
        match inst.op {
            Op::Continue if inst.link() == opener => break,
            Op::If if depth == 0 => (arm, stays) = (Some((function.args(inst)[0], true)), false),
            Op::Exit if depth == 1 => stays = inst.link() > opener,
            Op::Else | Op::End if depth == 1 => {
                tests.extend(arm.filter(|_| !stays));
                arm = arm.filter(|_| inst.op == Op::Else).map(|(condition, _)| (condition, false));
                stays = false;
            }
            _ => {}
        }
        depth += i32::from(inst.op.opens_region()) - i32::from(inst.op == Op::End);
    }
    tests
}

struct Simulation<'a, 'b> {
    rewriter: &'a mut Rewriter<'b>,
    opener: InstId,
    params: Vec<[Option<u64>; 4]>,
    fuel: u32,
}

impl Simulation<'_, '_> {
    fn lanes(&mut self, operand: Operand) -> [Option<u64>; 4] {
        std::array::from_fn(|lane| {
            self.fuel = FUEL;
            (lane < operand.lanes()).then(|| self.lane(operand.lane(lane))).flatten()
        })
    }

    fn lane(&mut self, lane: Operand) -> Option<u64> {
        self.fuel = self.fuel.checked_sub(1)?;
        let old = self.rewriter.old;
        let lane = old.lane_source(lane);
        let def = old.def(lane);
        if lane.inst() < self.opener || def.op == Op::Const {
            let value = self.rewriter.value(lane);
            return self.rewriter.builder.function().constant_splat(value);
        }
        let args = old.args(def);
        match def.op {
            Op::Param if lane.inst().0 - def.imm - 1 == self.opener.0 => {
                self.params[def.imm as usize][lane.source_lane(0)]
            }
            Op::Bitcast => self.lane(old.uncast(lane)?),
            // One known side may decide, as in `i < 4 && x < y`.
            Op::And | Op::Or if def.ty.scalar() == crate::Scalar::Bool => {
                let decisive = Some(u64::from(def.op == Op::Or));
                let (a, b) = (self.lane(lane.over(args[0])), self.lane(lane.over(args[1])));
                if a == decisive || b == decisive { decisive } else { a.and(b) }
            }
            op if op.is_lanewise() => {
                let mut operands = [0; 4];
                for (slot, &arg) in operands.iter_mut().zip(args) {
                    *slot = self.lane(lane.over(arg))?;
                }
                evaluate_lane(op, old.def(args[0]).ty.scalar(), def.ty.scalar(), operands)
            }
            _ => None,
        }
    }
}
