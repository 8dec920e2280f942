//! The branches and loops around the code being built.

use super::Emitter;
use crate::ast::Loop;
use hilsa_ir::{Op, Operand, Region};

/// The state of control flow at the current point. Each arm of a region starts with a copy of the outer one.
#[derive(Clone, Copy, Default)]
pub(in crate::lower) struct FlowState {
    /// The region that `break` leaves.
    pub breaks: Option<Region>,
    /// The loop that `continue` goes on with.
    pub continues: Option<(Region, Loop)>,
    /// A test that every turn of the innermost loop passes, and that shows how many turns there can be.
    pub bound: Option<Bound>,
    /// How many regions are open.
    pub depth: u32,
    pub loops: OpenLoops,
}

/// Which kinds of loop are open.
#[derive(Clone, Copy, Default)]
pub(in crate::lower) struct OpenLoops {
    /// Some have `[unroll]`.
    pub are_unrolled: bool,
    /// Some do not.
    pub are_kept: bool,
}

/// A comparison and its operands, one of which is a constant.
#[derive(Clone, Copy)]
pub(in crate::lower) struct Bound(Op, [Operand; 2]);

impl FlowState {
    /// Whether the code here might never run.
    pub fn is_conditional(&self) -> bool {
        self.depth > 0
    }
}

impl Emitter<'_> {
    /// `i < 4` from `i < min(n, 4)`, and the like.
    pub fn bound_of(&self, holds: Operand) -> Option<Bound> {
        let function = self.builder.function();
        let forms = [(Op::SLt, Op::SMin, 1), (Op::ULt, Op::UMin, 1), (Op::SGe, Op::SMin, 0), (Op::UGe, Op::UMin, 0)];
        forms.into_iter().find_map(|(comparison, least, end)| {
            let mut sides: [Operand; 2] = function.match_op(holds, comparison)?;
            let choices: [Operand; 2] = function.match_op(sides[end], least)?;
            sides[end] = choices.into_iter().find(|&choice| self.is_constant(choice))?;
            Some(Bound(comparison, sides))
        })
    }

    /// Adds an exit on the loop's constant bound. It is never taken, but shows the unroller when to stop.
    pub fn add_redundant_exit(&mut self) {
        if let Some((Bound(comparison, [a, b]), (region, _))) = self.flow.bound.take().zip(self.flow.continues) {
            let holds = self.builder.binary(comparison, a, b);
            let fails = self.builder.unary(Op::Not, holds);
            self.builder.exit_if(fails, region);
        }
    }

    /// A loop over an array of resources must be unrolled. Whatever its condition, FXC ends it with the array.
    pub fn end_loop_past(&mut self, index: Operand, length: u32) {
        if let Some((region, _)) = self.flow.continues {
            self.set_precision(crate::types::Base::Uint);
            let is_past = self.builder.binary_int(Op::UGe, index, length.into());
            self.builder.exit_if(is_past, region);
        }
    }
}
