//! Working along the vectors that memory holds.
//!
//! The front end computes with a matrix's rows, but a column-major matrix is loaded as columns, so each row is put
//! together from several registers. This pass takes such arithmetic apart and groups its lanes by the registers that
//! they read. A sum of rows, each times a number, becomes a dot product with each column.

mod plan;

use super::{Result, Rewriter, rewrite_functions};
use crate::builder::{Level, Values};
use crate::{Function, InstId, Module, Op, Operand};
use plan::{Plan, Regrouping, Term};

pub(super) fn regroup_lanes(module: &mut Module, level: Level) -> Result {
    let plans: Vec<_> = module.functions.iter().map(|function| Plan::new(function, level)).collect();
    if plans.iter().all(Plan::is_empty) {
        return Ok(());
    }
    let mut plans = plans.into_iter();
    rewrite_functions(module, "regrouping lanes", |_, function| {
        rewrite(function, &plans.next().unwrap_or_default(), level)
    })?;
    super::remove_dead_code(module)
}

fn rewrite(function: &Function, plan: &Plan, level: Level) -> Result<Function> {
    let mut rewriter = Rewriter::new(function);
    rewriter.builder.level = level;
    let mut vectors = vec![Operand::NONE; plan.groups.len()];
    for (id, inst) in function.iter() {
        rewriter.stand_at(id);
        let value = match plan.regrouping(id) {
            Some(Regrouping::Regrouped(homes)) => {
                let mut lanes = Values::new();
                for home in &homes[..inst.ty.lanes()] {
                    if vectors[home.group].is_none() {
                        vectors[home.group] = emit_group(&mut rewriter, plan, &vectors, id, &plan.groups[home.group]);
                    }
                    lanes.push(vectors[home.group].lane(home.lane));
                }
                rewriter.builder.compose(&lanes)
            }
            Some(Regrouping::Dots(terms)) => emit_dots(&mut rewriter, plan, &vectors, terms),
            Some(Regrouping::Absorbed) => continue,
            None => {
                rewriter.copy(id);
                continue;
            }
        };
        rewriter.define(id, value);
    }
    rewriter.finish()
}

/// Old lanes, side by side. They may be of instructions that come later, but whose groups are made already.
fn gather(rewriter: &mut Rewriter, plan: &Plan, vectors: &[Operand], lanes: impl Iterator<Item = Operand>) -> Operand {
    let new_lane = |lane| {
        let lane = rewriter.old.lane_source(lane);
        plan.home(lane).map_or_else(|| rewriter.value(lane), |home| vectors[home.group].lane(home.lane))
    };
    let lanes: Values = lanes.map(new_lane).collect();
    rewriter.builder.compose(&lanes)
}

fn emit_group(
    rewriter: &mut Rewriter,
    plan: &Plan,
    vectors: &[Operand],
    first: InstId,
    members: &[Operand],
) -> Operand {
    let (old, inst) = (rewriter.old, &rewriter.old[first]);
    let operand = |index: usize| {
        gather(rewriter, plan, vectors, members.iter().map(|&member| member.over(old.args(old.def(member))[index])))
    };
    let args: Values = (0..old.args(inst).len()).map(operand).collect();
    rewriter.builder.emit(inst.with_type(inst.ty.with_lanes(members.len())), &args)
}

fn emit_dots(rewriter: &mut Rewriter, plan: &Plan, vectors: &[Operand], terms: &[Term]) -> Operand {
    let weight = |term: &Term| match term.weight.get() {
        Some(weight) => rewriter.value(weight),
        None => rewriter.builder.f32(1.0),
    };
    let weights: Values = terms.iter().map(weight).collect();
    let weights = rewriter.builder.compose(&weights);
    let dot = |lane| {
        let column = gather(rewriter, plan, vectors, terms.iter().map(|term| term.row.lane(lane)));
        rewriter.builder.binary(Op::Dot, weights, column)
    };
    let dots: Values = (0..terms[0].row.lanes()).map(dot).collect();
    rewriter.builder.compose(&dots)
}
