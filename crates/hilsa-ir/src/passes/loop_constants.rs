//! Finding what stays one constant through all the turns of a loop, though branches inside assign it again.
//!
//! Folding cannot see this, because a loop's parameter depends on itself. So each is first taken to be constant, and
//! that is given up where a second value reaches it.

use super::{Result, Rewriter, rewrite_functions};
use crate::builder::{Level, Values};
use crate::{Function, InstId, Module, Op, Operand};

/// Each sweep carries what is known once more around the loops.
const MOST_SWEEPS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Unreached,
    Constant(u64),
    Varying,
}

struct Analysis<'a> {
    function: &'a Function,
    lanes: Vec<[Lane; 4]>,
    has_changed: bool,
}

impl<'a> Analysis<'a> {
    /// `None` if no parameter is constant.
    fn of(function: &'a Function) -> Option<Vec<[Lane; 4]>> {
        let lanes = vec![[Lane::Unreached; 4]; Some(function).filter(|it| it.contains(Op::Loop))?.insts().len()];
        let mut analysis = Self { function, lanes, has_changed: false };
        (0..MOST_SWEEPS).find(|_| !analysis.sweep())?;
        let mut params = function.iter().filter(|it| it.1.op == Op::Param).flat_map(|it| analysis.lanes[it.0.index()]);
        params.any(|lane| matches!(lane, Lane::Constant(_))).then_some(analysis.lanes)
    }

    /// Whether anything changed.
    fn sweep(&mut self) -> bool {
        let function = self.function;
        for (id, inst) in function.iter() {
            let args = function.args(inst);
            match inst.op {
                Op::Loop => function.params(id).zip(args).for_each(|(to, &value)| self.merge(to, value)),
                Op::Continue => function.params(inst.link()).zip(args).for_each(|(to, &value)| self.merge(to, value)),
                Op::Exit => function.results(inst.link()).zip(args).for_each(|(to, &value)| self.merge(to, value)),
                Op::Select => args[1..].iter().for_each(|&value| self.merge(id, value)),
                _ => {}
            }
        }
        std::mem::take(&mut self.has_changed)
    }

    fn merge(&mut self, receiver: InstId, value: Operand) {
        for lane in 0..value.lanes() {
            let (known, source) = (self.lanes[receiver.index()][lane], self.function.lane_source(value.lane(lane)));
            let given = match self.function.def(source).op {
                Op::Param | Op::Result | Op::Select => self.lanes[source.inst().index()][source.source_lane(0)],
                _ => self.function.constant(source).map_or(Lane::Varying, |it| Lane::Constant(it.bits[0])),
            };
            if given != Lane::Unreached && known != given && known != Lane::Varying {
                self.lanes[receiver.index()][lane] = if known == Lane::Unreached { given } else { Lane::Varying };
                self.has_changed = true;
            }
        }
    }
}

pub(super) fn fold_loop_constants(module: &mut Module, level: Level) -> Result {
    let found: Vec<_> = module.functions.iter().map(Analysis::of).collect();
    if found.iter().all(Option::is_none) {
        return Ok(());
    }
    let mut found = found.into_iter();
    rewrite_functions(module, "folding constants of loops", |_, function| {
        let (known, mut rewriter) = (found.next().flatten(), Rewriter::new(function));
        rewriter.builder.level = level;
        for (id, inst) in function.iter() {
            rewriter.copy(id);
            let Some(known) =
                known.as_ref().filter(|_| matches!(inst.op, Op::Param | Op::Result) && rewriter.builder.is_reachable())
            else {
                continue;
            };
            let lane = |lane: usize| match known[id.index()][lane] {
                Lane::Constant(bits) => rewriter.builder.int(inst.ty.with_lanes(1), bits),
                _ => rewriter.value(Operand::whole(id, inst.ty.lanes()).lane(lane)),
            };
            let lanes: Values = (0..inst.ty.lanes()).map(lane).collect();
            let value = rewriter.builder.compose(&lanes);
            rewriter.define(id, value);
        }
        rewriter.finish()
    })
}
