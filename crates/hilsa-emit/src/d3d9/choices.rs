//! Turning a nest of choices inside out.
//!
//! An unrolled loop with a `break` leaves `c1 ? v1 : c2 ? v2 : ...`, which keeps every turn's value to the end.
//! Choosing as each turn ends takes one more instruction for each, but few registers.

use hilsa_ir::passes::{self, Rewriter};
use hilsa_ir::{Function, Module, Op, Operand};

use crate::Result;

const LEAST_DEPTH: usize = 3;

/// A condition, whether it must be false, and the value that it then chooses.
type Choice = (Operand, bool, Operand);

/// The first choice of a select, and the select that makes the others.
fn split(function: &Function, uses: &[u32], value: Operand) -> Option<(Choice, Operand)> {
    let [condition, a, b] = function.match_op(value, Op::Select)?;
    let continues = |arm: Operand| function.def(arm).op == Op::Select && uses[arm.inst().index()] == 1;
    let forms = [((condition, false, a), b), ((condition, true, b), a)];
    forms.into_iter().filter(|form| continues(form.1)).max_by_key(|form| form.1.inst())
}

pub(super) fn choose_early(module: &mut Module) -> Result {
    passes::rewrite_functions(module, "choosing early", |_, function| {
        let uses = function.use_counts();
        let whole = |id| Operand::whole(id, function[id].ty.lanes());
        let mut is_inner = vec![false; uses.len()];
        let selects = function.iter().filter(|(_, inst)| inst.op == Op::Select);
        selects
            .filter_map(|(id, _)| split(function, &uses, whole(id)))
            .for_each(|it| is_inner[it.1.inst().index()] = true);
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            let (mut choices, mut rest) = (Vec::new(), Operand::NONE);
            if inst.op == Op::Select && !is_inner[id.index()] {
                rest = whole(id);
                while let Some((choice, inner)) = split(function, &uses, rest) {
                    choices.push(choice);
                    rest = inner;
                }
            }
            if choices.len() < LEAST_DEPTH {
                rewriter.copy(id);
                continue;
            }
            let (mut is_settled, mut chosen) = (rewriter.builder.bool(false), rewriter.value(choices[0].2));
            for (condition, is_inverted, value) in choices {
                let is_shared = condition.splat(condition.lanes()) == condition;
                let condition = rewriter.value(if is_shared { condition.lane(0) } else { condition });
                let (value, b) = (rewriter.value(value), &mut rewriter.builder);
                let condition = if is_inverted { b.unary(Op::Not, condition) } else { condition };
                chosen = b.select(is_settled, chosen, value);
                is_settled = b.binary(Op::Or, is_settled, condition);
            }
            let rest = rewriter.value(rest);
            let value = rewriter.builder.select(is_settled, chosen, rest);
            rewriter.define(id, value);
        }
        rewriter.finish()
    })?;
    passes::remove_dead_code(module)
}
