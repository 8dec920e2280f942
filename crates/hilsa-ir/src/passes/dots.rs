//! Finding the dot products that a source spells out, as in `c.r * 0.3 + c.g * 0.59 + c.b * 0.11`.

use super::{Result, Rewriter, rewrite_functions};
use crate::builder::{Level, Values};
use crate::{CompactSort, Flags, Function, InstId, Module, Op, Operand, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A lane of a vector, and what it is multiplied by: [`Operand::NONE`] for 1.
type Term = [Operand; 2];
type Terms = SmallVec<[Term; 4]>;

pub(super) fn find_dot_products(module: &mut Module) -> Result {
    // Direct3D 9 has no product of two lanes that is cheaper than its parts.
    let fewest_terms = if module.interface.shader_model.0 < 4 { 3 } else { 2 };
    let sums: Vec<_> = module.functions.iter().map(|function| sums(function, fewest_terms)).collect();
    if sums.iter().all(FxHashMap::is_empty) {
        return Ok(());
    }
    let mut sums = sums.into_iter();
    rewrite_functions(module, "finding dot products", |_, function| {
        let (mut rewriter, sums) = (Rewriter::new(function), sums.next().unwrap_or_default());
        rewriter.builder.level = Level::Relaxed;
        for (id, _) in function.iter() {
            let Some(terms) = sums.get(&id) else {
                rewriter.copy(id);
                continue;
            };
            rewriter.stand_at(id);
            let [a, b] = [0, 1].map(|side| {
                let lane = |term: &Term| match term[side].get() {
                    Some(lane) => rewriter.value(lane),
                    None => rewriter.builder.f32(1.0),
                };
                let lanes: Values = terms.iter().map(lane).collect();
                rewriter.builder.compose(&lanes)
            });
            let dot = rewriter.builder.binary(Op::Dot, a, b);
            rewriter.define(id, dot);
        }
        rewriter.finish()
    })
}

/// The additions that are whole dot products of the first lanes of one vector.
fn sums(function: &Function, fewest_terms: usize) -> FxHashMap<InstId, Terms> {
    let uses = function.use_counts();
    let mut sums: FxHashMap<InstId, Terms> = FxHashMap::default();
    for (id, inst) in function.iter().filter(|(_, inst)| inst.ty == Type::F32 && !inst.flags.contains(Flags::PRECISE)) {
        let terms_of = |value: Operand| {
            let value = function.lane_source(value);
            let is_own = uses[value.inst().index()] as usize <= function.def(value).ty.lanes()
                && !function.def(value).flags.contains(Flags::PRECISE);
            match (sums.get(&value.inst()), function.match_op(value, Op::FMul)) {
                (Some(terms), _) if is_own => terms.clone(),
                (_, Some([a, b])) if is_own => Terms::from_elem(product(function, a, b), 1),
                _ => Terms::from_elem([value, Operand::NONE], 1),
            }
        };
        let (mut terms, more) = match (inst.op, function.args(inst)) {
            (Op::FAdd, &[a, b]) => (terms_of(a), terms_of(b)),
            (Op::Mad, &[a, b, sum]) => (terms_of(sum), Terms::from_elem(product(function, a, b), 1)),
            _ => continue,
        };
        terms.extend(more);
        terms.compact_sort_by_key(|term| term[0].source_lane(0));
        let is_constant = |factor: Operand| factor.is_none() || function.def(factor).op == Op::Const;
        let [vector, weights] = terms[0];
        let fits = |&[lane, factor]: &Term| {
            let lines_up = factor.inst() == weights.inst() && factor.source_lane(0) == lane.source_lane(0);
            lane.inst() == vector.inst() && (lines_up || is_constant(factor) && is_constant(weights))
        };
        if terms.iter().all(fits) && terms.windows(2).all(|pair| pair[0][0] != pair[1][0]) {
            sums.insert(id, terms);
        }
    }
    sums.retain(|_, terms| {
        let products = terms.iter().filter(|term| term[1].is_some()).count();
        let is_in_order = terms[terms.len() - 1][0].source_lane(0) == terms.len() - 1;
        is_in_order && (terms.len() > 2 || products >= fewest_terms)
    });
    sums
}

/// The factors in an order that is the same for each term: a constant or the earlier value last.
fn product(function: &Function, a: Operand, b: Operand) -> Term {
    let mut factors = [a, b].map(|factor| function.lane_source(factor));
    factors.compact_sort_by_key(|&factor| (function.def(factor).op == Op::Const, std::cmp::Reverse(factor.inst())));
    factors
}
