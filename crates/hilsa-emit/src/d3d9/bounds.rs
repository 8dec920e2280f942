//! How far loops and indices can go. As in Microsoft's compiler, a loop without a known limit ends before its counter
//! would index past an array, and an array takes registers only as far as its indices reach.

use hilsa_ir::eval::evaluate_lane;
use hilsa_ir::passes::{self, Rewriter};
use hilsa_ir::{Function, Inst, InstId, Interface, Module, Op, Operand, Scalar, Stage, Typing};
use rustc_hash::FxHashMap;

use super::loops::Head;
use super::ranges::{Range, Ranges};
use crate::Result;

const MAX_TURNS: usize = 1024;

/// Adds a known limit to the test of each loop that `is_chosen`, where there is one.
pub(super) fn add_limits(module: &mut Module, is_chosen: impl Fn(&Inst) -> bool) -> Result {
    let function = &module.functions[0];
    let ranges = Ranges::of(function, &module.interface);
    let loops = function.iter().filter(|(_, inst)| inst.op == Op::Loop && is_chosen(inst));
    let limit = |(opener, _)| {
        let head = Head::of(function, opener).filter(|head| function.constant(head.bound).is_none())?;
        Some((head.test, (head.counter, head.values().nth(turns(module, &ranges, opener, &head)?.count)?)))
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
            let (ty, counter, leaves) = (function.type_of(counter), rewriter.value(counter), rewriter.args(id)[0]);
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

/// Tells each indexed load of a uniform the row after the last that it can reach.
pub(super) fn trim_arrays(module: &mut Module) -> Result {
    let (function, interface) = (&module.functions[0], &module.interface);
    let is_indexed = |function: &Function, inst: &Inst| {
        inst.op == Op::ConstantLoad && function.constant(function.args(inst)[1]).is_none()
    };
    if interface.shader_model.0 >= 4 || !function.insts().iter().any(|inst| is_indexed(function, inst)) {
        return Ok(());
    }
    let is_clamped_color = |lane: Operand| {
        let load = function.def(lane);
        load.op == Op::LoadInput
            && (interface.stage, interface.shader_model.0) == (Stage::Pixel, 2)
            && interface.inputs[load.imm as usize].semantic.eq_ignore_ascii_case("color")
    };
    // FXC counts the turn in which an array ends a loop, but not for that array itself.
    let [inside, beyond] = [false, true].map(|counts_last_turn| {
        let mut ranges = Ranges::of(function, interface);
        // An inner loop's limit may depend on an outer loop's counter.
        for _ in 0..3 {
            let loops = function.iter().filter(|(_, inst)| inst.op == Op::Loop);
            let counters: FxHashMap<_, _> =
                loops.filter_map(|(opener, _)| counter_range(module, &ranges, opener, counts_last_turn)).collect();
            let assumed = |lane| counters.get(&lane).copied().or(is_clamped_color(lane).then_some(Range::UNIT));
            ranges = Ranges::assuming(function, interface, assumed);
        }
        ranges
    });
    passes::rewrite_functions(module, "trimming arrays", |module, function| {
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            if !is_indexed(function, inst) {
                rewriter.copy(id);
                continue;
            }
            let (buffer, row) = (function.def(function.args(inst)[0]).imm, function.args(inst)[1]);
            let end = super::arrays::end_row(inst, &module.interface.resources[buffer as usize]);
            let mut reaches = [&beyond, &inside].into_iter().map(|it| (it.get(row).high as u32).saturating_add(1));
            let end = reaches.find(|&reach| reach <= end).unwrap_or(end);
            let args = rewriter.args(id);
            let value = rewriter.builder.emit(inst.with_mask(end.try_into().unwrap_or(0)), &args);
            rewriter.define(id, value);
        }
        rewriter.finish()
    })
}

/// A loop's counter, and its values inside the body.
fn counter_range(module: &Module, ranges: &Ranges, opener: InstId, counts_last_turn: bool) -> Option<(Operand, Range)> {
    let head = Head::of(&module.functions[0], opener)?;
    let Turns { count, ends_with_array } = turns(module, ranges, opener, &head)?;
    let last = head.values().take(count + usize::from(ends_with_array && counts_last_turn)).last()?;
    let number = |bits: u64| if head.scalar.is_float() { f32::from_bits(bits as u32) } else { bits as i32 as f32 };
    let [first, last] = [head.first, last].map(number);
    Some((head.counter, Range::new(first.min(last), first.max(last))))
}

/// The most turns that a loop can take.
pub(super) struct Turns {
    pub count: usize,
    /// Its test would let it go on, but an index would not.
    pub ends_with_array: bool,
}

pub(super) fn turns(module: &Module, ranges: &Ranges, opener: InstId, head: &Head) -> Option<Turns> {
    let (function, range) = (&module.functions[0], ranges.get(head.bound));
    let word = |end: f32| u64::from(if head.scalar.is_float() { end.to_bits() } else { end as i32 as u32 });
    let is_ordered = !matches!(head.op, Op::IEq | Op::INe | Op::FEq | Op::FNe);
    let is_unsigned = matches!(head.op, Op::ULt | Op::UGe);
    let ends = [range.low, range.high].map(word);
    let must_leave = |value| {
        (is_ordered || range.low == range.high)
            && (!is_unsigned || range.low >= 0.0)
            && ends.iter().all(|&end| head.leaves(value, end) == Some(true))
    };
    let indices = if function.constant(head.bound).is_some() { Vec::new() } else { indices(module, opener, head) };
    let is_outside = |value| {
        indices.iter().any(|(index, inside)| {
            value_of(function, *index, head.counter, value, 0).is_some_and(|index| !inside.contains(&(index as u32)))
        })
    };
    let (count, value) = head.values().take(MAX_TURNS).enumerate().find(|&(_, it)| must_leave(it) || is_outside(it))?;
    Some(Turns { count, ends_with_array: !must_leave(value) })
}

/// The indices that the body uses, and what each may be. There are none if the body tests the counter, since that
/// may guard an index.
fn indices(module: &Module, opener: InstId, head: &Head) -> Vec<(Operand, std::ops::Range<u32>)> {
    let function = &module.functions[0];
    let first = |value: Operand| value_of(function, value.lane(0), head.counter, head.first, 0);
    let mut found = Vec::new();
    for inst in &function.insts()[function[head.test].link().index() + 1..function[opener].link().index()] {
        let args = function.args(inst);
        let is_counted = |&arg: &Operand| function.constant(arg).is_none() && first(arg).is_some();
        match inst.op {
            Op::IEq if inst.mask != 0 => found.push((args[0].lane(0), 0..inst.mask.into())),
            op if matches!(op.typing(), Typing::Test(..)) && args.iter().any(is_counted) => return Vec::new(),
            Op::ArrayLoad => found.push((args[0], 0..module.arrays[inst.imm as usize].length)),
            Op::ConstantLoad => {
                let rows =
                    first(args[1]).and_then(|row| rows_around(&module.interface, function.def(args[0]), row as u32));
                let rows = rows.map(|rows| rows.start..if inst.mask == 0 { rows.end } else { inst.mask.into() });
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
