//! Splitting arithmetic on a composed vector into arithmetic on its parts, where composing would cost more.

use super::{Result, Rewriter, rewrite_functions, uses};
use crate::builder::{Level, Values};
use crate::{Function, Inst, InstId, Module, Op, Operand};
use smallvec::SmallVec;

pub(super) fn split_lanes(module: &mut Module, level: Level) -> Result {
    if !uses(module, Op::Compose) {
        return Ok(());
    }
    rewrite_functions(module, "splitting lanes", |_, function| {
        // A vector that something needs whole is composed in any case.
        let mut is_needed = vec![false; function.insts().len()];
        for inst in function.insts().iter().filter(|inst| !takes_parts(function, inst)) {
            function.args(inst).iter().for_each(|arg| is_needed[arg.inst().index()] = true);
        }
        let mut rewriter = Rewriter::new(function);
        rewriter.builder.level = level;
        for (id, inst) in function.iter() {
            let has_parts = |it: &Function, arg: Operand| it.def(arg).op == Op::Compose;
            if !function.is_lanewise(inst) || inst.ty.lanes() == 1 {
                rewriter.copy(id);
                continue;
            }
            let args = rewriter.args(id);
            let new = rewriter.builder.function();
            let optional: SmallVec<[Operand; 4]> = args
                .iter()
                .zip(function.args(inst))
                .filter(|(new_arg, old)| has_parts(new, **new_arg) && !is_needed[old.inst().index()])
                .map(|it| *it.0)
                .collect();
            let groups = if optional.is_empty() { SmallVec::new() } else { groups(new, inst, &args) };
            let value = if is_cheaper(new, inst, &args, &optional, &groups, is_needed[id.index()]) {
                split(&mut rewriter, inst, &args, &groups)
            } else {
                rewriter.builder.emit(*inst, &args)
            };
            rewriter.define(id, value);
        }
        rewriter.finish()
    })
}

/// Whether an instruction can read a vector part by part at no cost.
fn takes_parts(function: &Function, inst: &Inst) -> bool {
    function.is_lanewise(inst)
        || matches!(inst.op, Op::Compose | Op::StoreOutput | Op::StorePatch | Op::Exit | Op::Continue | Op::Loop)
}

/// Where a lane comes from. All constants count as one source.
fn source(function: &Function, arg: Operand, lane: usize) -> InstId {
    let lane = function.lane_source(arg.lane(lane));
    if function.def(lane).op == Op::Const { InstId(0) } else { lane.inst() }
}

/// Masks of the lanes in which each operand has one source.
fn groups(function: &Function, inst: &Inst, args: &[Operand]) -> SmallVec<[u8; 4]> {
    let mut groups: SmallVec<[u8; 4]> = SmallVec::new();
    for lane in 0..inst.ty.lanes() {
        let is_alike = |group: &&mut u8| {
            args.iter()
                .all(|&arg| source(function, arg, lane) == source(function, arg, group.trailing_zeros() as usize))
        };
        match groups.iter_mut().find(is_alike) {
            Some(group) => *group |= 1 << lane,
            None => groups.push(1 << lane),
        }
    }
    groups
}

/// Whether a value is in a register that it cannot leave without a move.
fn is_fixed(function: &Function, mut value: Operand) -> bool {
    while let Some(source) = function.uncast(value) {
        value = source;
    }
    matches!(
        function.def(value).op,
        Op::Const | Op::ConstantLoad | Op::LoadInput | Op::LoadPatch | Op::Builtin | Op::FNeg | Op::FAbs
    )
}

/// Whether the operation on these lanes leaves no instruction.
fn folds(function: &Function, inst: &Inst, args: &[Operand], group: u8) -> bool {
    let lanes = || (0..4).filter(move |lane| group >> lane & 1 != 0);
    let is_all = |arg: Operand, value: f64| {
        let constant = |lane| function.constant(function.lane_source(arg.lane(lane)));
        lanes().all(|lane| {
            constant(lane).is_some_and(|it| {
                if it.ty.scalar().is_float() { it.as_float(0) == value } else { it.bits[0] as f64 == value }
            })
        })
    };
    match inst.op {
        _ if args.iter().all(|&arg| source(function, arg, group.trailing_zeros() as usize) == InstId(0)) => true,
        Op::Bitcast | Op::FNeg | Op::FAbs => true,
        Op::FMul | Op::IMul => args.iter().any(|&arg| is_all(arg, 0.0) || is_all(arg, 1.0)),
        Op::FAdd | Op::IAdd | Op::Or | Op::FSub | Op::ISub => args.iter().any(|&arg| is_all(arg, 0.0)),
        _ => false,
    }
}

fn is_cheaper(
    function: &Function,
    inst: &Inst,
    args: &[Operand],
    optional: &[Operand],
    groups: &[u8],
    is_needed: bool,
) -> bool {
    let moves = |&vector: &Operand| {
        let mut parts: SmallVec<[InstId; 4]> = SmallVec::new();
        for lane in (0..vector.lanes()).filter(|&lane| is_fixed(function, function.lane_source(vector.lane(lane)))) {
            let part = source(function, vector, lane);
            parts.extend((!parts.contains(&part)).then_some(part));
        }
        parts.len()
    };
    let is_modifier = matches!(inst.op, Op::Bitcast | Op::FNeg | Op::FAbs);
    // What folds away may need a move to join the rest again.
    let pieces =
        groups.iter().filter(|&&group| is_needed && !is_modifier || !folds(function, inst, args, group)).count();
    let stays_whole = groups.is_empty() || is_modifier && (is_needed || inst.op != Op::Bitcast);
    !stays_whole && pieces <= optional.iter().map(moves).sum::<usize>().max(1)
}

fn split(rewriter: &mut Rewriter, inst: &Inst, args: &[Operand], groups: &[u8]) -> Operand {
    let (b, mut lanes) = (&mut rewriter.builder, [Operand::NONE; 4]);
    for &group in groups {
        let places = || (0..4).filter(move |lane| group >> lane & 1 != 0);
        let part = |&arg: &Operand| {
            let parts: Values = places().map(|lane| b.function().lane_source(arg.lane(lane))).collect();
            b.compose(&parts)
        };
        let parts: Values = args.iter().map(part).collect();
        let value = b.emit(inst.with_type(inst.ty.with_lanes(group.count_ones() as usize)), &parts);
        places().enumerate().for_each(|(from, lane)| lanes[lane] = value.lane(from));
    }
    b.compose(&lanes[..inst.ty.lanes()])
}
