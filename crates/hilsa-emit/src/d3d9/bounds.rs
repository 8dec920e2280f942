//! Bounding a loop that must be unrolled, although its test has no known limit. As in Microsoft's compiler, it ends
//! before its counter would index past an array.

use hilsa_ir::eval::evaluate_lane;
use hilsa_ir::passes::{self, Rewriter};
use hilsa_ir::{Function, Inst, InstId, Interface, Module, Op, Operand, Scalar, Typing};
use rustc_hash::FxHashMap;

use super::loops::Head;
use super::ranges::Ranges;
use crate::Result;

const MAX_TURNS: usize = 1024;

/// Adds a known limit to the test of each loop that `is_chosen`, where there is one.
pub(super) fn add_limits(module: &mut Module, is_chosen: impl Fn(&Inst) -> bool) -> Result {
    let function = &module.functions[0];
    let ranges = Ranges::of(function, &module.interface);
    let loops = function.iter().filter(|(_, inst)| inst.op == Op::Loop && is_chosen(inst));
    let limit = |(opener, _)| {
        let head = Head::of(function, opener).filter(|head| function.constant(head.bound).is_none())?;
        Some((head.test, (head.counter, last_value(module, &ranges, opener, &head)?)))
    };
    let limits: FxHashMap<InstId, (Operand, u64)> = loops.filter_map(limit).collect();
    if limits.is_empty() {
        return Ok(());
    }
    passes::rewrite_functions(module, "bounding loops", |_, function| {
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            let Some(&(counter, last)) = limits.get(&id) else {
                rewriter.copy(id);
                continue;
            };
            let (ty, counter, leaves) = (function.type_of(counter), rewriter.value(counter), rewriter.args(inst)[0]);
            let last = rewriter.builder.constant(hilsa_ir::Constant::splat(ty, last));
            let b = &mut rewriter.builder;
            let is_last = b.binary(if ty.scalar().is_float() { Op::FEq } else { Op::IEq }, counter, last);
            let leaves = b.binary(Op::Or, leaves, is_last);
            let region = b.begin_if(leaves, inst.hint());
            rewriter.enter(id, region);
        }
        rewriter.finish()
    })
}

/// The counter's value in the first turn that cannot run.
fn last_value(module: &Module, ranges: &Ranges, opener: InstId, head: &Head) -> Option<u64> {
    let (function, range) = (&module.functions[0], ranges.get(head.bound));
    let word = |end: f32| u64::from(if head.scalar.is_float() { end.to_bits() } else { end as i32 as u32 });
    let is_ordered = !matches!(head.op, Op::IEq | Op::INe | Op::FEq | Op::FNe);
    let is_unsigned = matches!(head.op, Op::ULt | Op::UGe);
    let ends = [range.low, range.high].map(word);
    let must_leave = |value| {
        is_ordered
            && (!is_unsigned || range.low >= 0.0)
            && ends.iter().all(|&end| head.leaves(value, end) == Some(true))
    };
    let indices = indices(module, opener, head);
    let is_outside = |value| {
        indices.iter().any(|(index, inside)| {
            value_of(function, *index, head.counter, value, 0).is_some_and(|index| !inside.contains(&(index as u32)))
        })
    };
    head.values().take(MAX_TURNS).find(|&value| must_leave(value) || is_outside(value))
}

/// The indices that every turn uses, and what each may be. There are none if the body tests the counter, since that
/// may guard an index.
fn indices(module: &Module, opener: InstId, head: &Head) -> Vec<(Operand, std::ops::Range<u32>)> {
    let function = &module.functions[0];
    let first = |value: Operand| value_of(function, value.lane(0), head.counter, head.first, 0);
    let (mut depth, mut found) = (0, Vec::new());
    for inst in &function.insts()[function[head.test].link().index() + 1..function[opener].link().index()] {
        let args = function.args(inst);
        depth += i32::from(inst.op.opens_region()) - i32::from(inst.op == Op::End);
        let is_counted = |&arg: &Operand| function.constant(arg).is_none() && first(arg).is_some();
        match inst.op {
            op if matches!(op.typing(), Typing::Test(..)) && args.iter().any(is_counted) => return Vec::new(),
            Op::ArrayLoad if depth == 0 => found.push((args[0], 0..module.arrays[inst.imm as usize].length)),
            Op::ConstantLoad if depth == 0 => {
                let rows =
                    first(args[1]).and_then(|row| rows_around(&module.interface, function.def(args[0]), row as u32));
                found.extend(rows.map(|rows| (args[1], rows)));
            }
            _ => {}
        }
    }
    found
}

/// The rows of the variable that has `row`.
fn rows_around(interface: &Interface, buffer: &Inst, row: u32) -> Option<std::ops::Range<u32>> {
    let variables = interface.resources.get(buffer.imm as usize)?.variables.iter();
    variables.map(|it| it.offset / 16..(it.offset + it.size).div_ceil(16)).find(|rows| rows.contains(&row))
}

/// The bits of a lane that depends on nothing but the counter.
fn value_of(function: &Function, lane: Operand, counter: Operand, value: u64, depth: u32) -> Option<u64> {
    let lane = function.lane_source(lane);
    let def = function.def(lane);
    if lane == counter || def.op == Op::Const {
        return if lane == counter { Some(value) } else { function.constant_splat(lane) };
    }
    (def.op.is_lanewise() && depth < 8).then_some(())?;
    let (mut operands, mut scalar) = ([0; 4], Scalar::U32);
    for (operand, &arg) in operands.iter_mut().zip(function.args(def)) {
        (*operand, scalar) =
            (value_of(function, lane.over(arg), counter, value, depth + 1)?, function.type_of(arg).scalar());
    }
    evaluate_lane(def.op, scalar, def.ty.scalar(), operands)
}
