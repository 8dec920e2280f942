//! Sharing and folding lane by lane, where the builder only sees whole vectors.
//!
//! After `a = x * float3(1, 0, 2)`, a use of `a.y` reads zero and a use of `a.x` reads `x.x`. After `b = p + q`, a later
//! `p.xy + q.xy` is `b.xy`. No instruction is split: a use changes only if all of its lanes are found in one place.

use super::{Result, Rewriter, rewrite_functions};
use crate::builder::{Level, Values};
use crate::eval::evaluate_lane;
use crate::{Builder, Effect, Flags, Function, Inst, Module, Op, Operand, Scalar};
use rustc_hash::FxHashMap;

/// One lane's operation, with one lane of each operand.
type Key = (Op, Scalar, Flags, [Operand; 4]);

#[derive(Default)]
struct Lanes {
    /// For each new instruction, an earlier lane that equals each of its own, or [`Operand::NONE`].
    originals: Vec<[Operand; 4]>,
    computed: FxHashMap<Key, Operand>,
}

pub(super) fn share_lanes(module: &mut Module, level: Level) -> Result {
    rewrite_functions(module, "sharing lanes", |_, function| {
        let (mut rewriter, mut lanes) = (Rewriter::new(function), Lanes::default());
        rewriter.builder.level = level;
        for (id, inst) in function.iter() {
            if matches!(inst.op.effect(), Effect::Marker | Effect::Terminator) || function.args(inst).is_empty() {
                rewriter.copy(id);
                continue;
            }
            let (mut args, b) = (rewriter.args(id), &mut rewriter.builder);
            // A status names its access, not a value.
            if inst.op != Op::Status {
                args.iter_mut().filter(|arg| arg.is_some()).for_each(|arg| *arg = lanes.earliest(b, *arg));
            }
            let first_new = b.function().insts().len();
            let mut value = b.emit(*inst, &args);
            if value.inst().index() >= first_new {
                value = lanes.learn(b, value).unwrap_or(value);
            }
            rewriter.define(id, value);
        }
        rewriter.finish()
    })
}

impl Lanes {
    fn original(&self, b: &Builder, lane: Operand) -> Operand {
        let lane = b.function().lane_source(lane);
        self.originals.get(lane.inst().index()).and_then(|lanes| lanes[lane.source_lane(0)].get()).unwrap_or(lane)
    }

    fn earliest(&self, b: &mut Builder, value: Operand) -> Operand {
        if self.originals.get(value.inst().index()).is_none_or(|lanes| *lanes == [Operand::NONE; 4]) {
            return value;
        }
        let lanes: Values = (0..value.lanes()).map(|lane| self.original(b, value.lane(lane))).collect();
        let is_together = lanes.iter().all(|lane| lane.inst() == lanes[0].inst())
            || lanes.iter().all(|&lane| b.function().def(lane).op == Op::Const);
        if is_together { b.compose(&lanes) } else { value }
    }

    /// Notes the lanes of the new instruction that gives `value`. Gives a better value if it is a sum that cancels.
    fn learn(&mut self, b: &mut Builder, value: Operand) -> Option<Operand> {
        let inst = *b.function().def(value);
        if inst.op.effect() != Effect::Pure || !b.function().is_lanewise(&inst) {
            return None;
        }
        let (args, whole) =
            (Values::from_slice(b.function().args(&inst)), Operand::whole(value.inst(), inst.ty.lanes()));
        let (mut originals, mut cancels) = ([Operand::NONE; 4], matches!(inst.op, Op::FAdd | Op::FSub));
        for (lane, original) in originals.iter_mut().enumerate().take(inst.ty.lanes()) {
            let mut operands = [Operand::NONE; 4];
            for (operand, arg) in operands.iter_mut().zip(&args) {
                *operand = self.original(b, arg.lane(lane));
                if let Some(bits) = b.function().constant_splat(*operand) {
                    *operand = b.int(b.type_of(*operand), bits);
                }
            }
            *original = fold(b, &inst, &operands[..args.len()]).unwrap_or_else(|| {
                cancels = false;
                if inst.op.is_commutative() {
                    (operands[0], operands[1]) = (operands[0].min(operands[1]), operands[0].max(operands[1]));
                }
                let known = self.computed.entry((inst.op, inst.ty.scalar(), inst.flags, operands)).or_default();
                if known.is_none() || !b.is_visible(*known) {
                    *known = whole.lane(lane);
                    return Operand::NONE;
                }
                *known
            });
        }
        if originals != [Operand::NONE; 4] {
            self.originals.resize(value.inst().index() + 1, [Operand::NONE; 4]);
            self.originals[value.inst().index()] = originals;
        }
        cancels.then(|| b.compose(&value.source_lanes().map(|lane| originals[lane]).collect::<Values>()))
    }
}

/// `a` from `(a - b) + b` and from `(a + b) - b`.
fn cancel(function: &Function, op: Op, x: Operand, y: Operand) -> Option<Operand> {
    let parts = |value, op| {
        let is_free = !function.def(value).flags.contains(Flags::PRECISE);
        function.match_op::<2>(value, op).filter(|_| is_free).map(|parts| parts.map(|part| function.lane_source(part)))
    };
    let restored = |difference, addend| parts(difference, Op::FSub).filter(|it| it[1] == addend).map(|it| it[0]);
    match op {
        Op::FAdd => restored(x, y).or(restored(y, x)),
        _ => parts(x, Op::FAdd).and_then(|[a, b]| if b == y { Some(a) } else { (a == y).then_some(b) }),
    }
}

/// The constant or the operand that one lane of an operation comes to.
fn fold(b: &mut Builder, inst: &Inst, operands: &[Operand]) -> Option<Operand> {
    let (function, ty) = (b.function(), inst.ty.with_lanes(1));
    let mut bits = [0; 4];
    if operands.iter().zip(&mut bits).all(|(&it, bits)| function.constant_splat(it).map(|it| *bits = it).is_some()) {
        let result = evaluate_lane(inst.op, function.type_of(operands[0]).scalar(), ty.scalar(), bits)?;
        return Some(b.int(ty, result));
    }
    if ty.scalar().is_float() && (b.level < Level::Relaxed || inst.flags.contains(Flags::PRECISE)) {
        return None;
    }
    let is = |operand, number: u8| match function.constant(operand) {
        Some(constant) if constant.ty.scalar().is_float() => constant.as_float(0) == f64::from(number),
        constant => constant.is_some_and(|constant| constant.bits[0] == u64::from(number)),
    };
    let other_than = |x, y, number| if is(x, number) { Some(y) } else { is(y, number).then_some(x) };
    match (inst.op, operands) {
        (Op::FMul | Op::IMul | Op::And, &[x, y]) if is(x, 0) || is(y, 0) => Some(b.zero(ty)),
        (Op::FMul | Op::IMul, &[x, y]) => other_than(x, y, 1),
        (Op::FAdd | Op::FSub, &[x, y]) if !is(x, 0) && !is(y, 0) => cancel(function, inst.op, x, y),
        (Op::FAdd | Op::IAdd | Op::Or | Op::Xor, &[x, y]) => other_than(x, y, 0),
        (Op::FSub | Op::ISub | Op::Shl | Op::UShr | Op::SShr, &[x, y]) => is(y, 0).then_some(x),
        (Op::Mad, &[x, y, addend]) => (is(x, 0) || is(y, 0)).then_some(addend),
        (Op::Select, &[_, x, y]) if x == y => Some(x),
        (Op::Log2, &[x]) => function.match_op(x, Op::Exp2).map(|[exponent]| exponent),
        _ => None,
    }
}
