//! The intrinsics that DXC adds, and those that it builds in another way than FXC.

use super::transcendental::like;
use crate::intrinsic::{Intrinsic, PackedFunction, WaveFunction};
use crate::lower::Value;
use crate::lower::emitter::Emitter;
use crate::types::Base;
use hilsa_ir::{Builder, Inst, Op, Operand, Reduction, Scalar, Type};
use std::f64::consts::{FRAC_PI_2, PI};

/// As [`super::on_vectors`]. `None` where FXC's formula serves.
pub(super) fn on_vectors(
    code: &mut Emitter,
    intrinsic: Intrinsic,
    base: Base,
    [a, b, c]: [Operand; 3],
) -> Option<Operand> {
    let builder = &mut code.builder;
    Some(match intrinsic {
        Intrinsic::Expanded(op) => builder.unary(op, a),
        Intrinsic::Atan2 => arc_tangent(code, a, b),
        Intrinsic::Pow => power(builder, a, b),
        Intrinsic::Abs if base.is_unsigned() => a,
        Intrinsic::Sign => sign(builder, base, a),
        Intrinsic::IsNormal => builder.is_normal(a),
        Intrinsic::Lanewise(op @ (Op::CountBits | Op::ReverseBits | Op::FirstBitLow)) => bits(builder, op, a),
        Intrinsic::FirstBitHigh => bits(builder, base.pick([Op::Nop, Op::SFirstBitHigh, Op::UFirstBitHigh]), a),
        Intrinsic::Step => {
            let (is_before, [zero, one]) = (builder.binary(Op::FLt, b, a), [0.0, 1.0].map(|it| like(code, a, it)));
            code.builder.select(is_before, zero, one)
        }
        Intrinsic::Smoothstep => {
            let (past, span) = (builder.binary(Op::FSub, c, a), builder.binary(Op::FSub, b, a));
            let part = builder.binary(Op::FDiv, past, span);
            let part = builder.unary(Op::Saturate, part);
            let (square, factor) = (builder.binary(Op::FMul, part, part), super::linear(code, part, -2.0, 3.0));
            code.builder.binary(Op::FMul, square, factor)
        }
        Intrinsic::FaceForward => {
            let along = builder.binary(Op::Dot, b, c);
            let (faces, negated) = (builder.binary_float(Op::FLt, along, 0.0), builder.unary(Op::FNeg, a));
            builder.select(faces, a, negated)
        }
        Intrinsic::Lit => {
            let [zero, one] = [0.0, 1.0].map(|it| builder.float(builder.type_of(a), it));
            let [is_unlit, is_away] = [a, b].map(|cosine| builder.binary(Op::FLt, cosine, zero));
            let (is_dull, highlight) = (builder.binary(Op::Or, is_unlit, is_away), power(builder, b, c));
            let (diffuse, specular) = (builder.select(is_unlit, zero, a), builder.select(is_dull, zero, highlight));
            builder.compose(&[one, diffuse, specular, one])
        }
        _ => return None,
    })
}

/// Only a square is a product, so any other power of a negative number is NaN.
fn power(b: &mut Builder, base: Operand, exponent: Operand) -> Operand {
    match (b.function().constant(base), b.function().constant(exponent)) {
        (Some(_), Some(_)) => b.binary(Op::Pow, base, exponent),
        (_, Some(known)) if (0..known.ty.lanes()).all(|lane| known.as_float(lane) == 2.0) => {
            b.binary(Op::FMul, base, base)
        }
        _ => {
            let logarithm = b.unary(Op::Log2, base);
            let scaled = b.binary(Op::FMul, logarithm, exponent);
            b.unary(Op::Exp2, scaled)
        }
    }
}

fn arc_tangent(code: &mut Emitter, y: Operand, x: Operand) -> Operand {
    let [half_turn, right_angle] = [PI, FRAC_PI_2].map(|angle| like(code, y, angle));
    let b = &mut code.builder;
    let (ratio, is_below) = (b.binary(Op::FDiv, y, x), b.binary_float(Op::FLt, y, 0.0));
    let [half_turn, right_angle] = [half_turn, right_angle].map(|angle| {
        let negated = b.unary(Op::FNeg, angle);
        b.select(is_below, negated, angle)
    });
    let angle = b.unary(Op::Atan, ratio);
    let (is_left, turned) = (b.binary_float(Op::FLt, x, 0.0), b.binary(Op::FAdd, angle, half_turn));
    let (is_upright, angle) = (b.binary_float(Op::FEq, x, 0.0), b.select(is_left, turned, angle));
    b.select(is_upright, right_angle, angle)
}

fn sign(b: &mut Builder, base: Base, value: Operand) -> Operand {
    let (less, zero) = (base.pick([Op::FLt, Op::SLt, Op::ULt]), b.zero(b.type_of(value)));
    let (is_above, is_below) = (b.binary(less, zero, value), b.binary(less, value, zero));
    let [none, one, minus_one] = [0, 1, u32::MAX].map(|word| b.u32(word));
    let unless_above = b.select(is_below, minus_one, none);
    b.select(is_above, one, unless_above)
}

/// Counts, reverses or finds the bits of integers of any width.
fn bits(b: &mut Builder, op: Op, value: Operand) -> Operand {
    let scalar = b.type_of(value).scalar();
    if scalar == Scalar::U64 {
        let lanes: Value = (0..value.lanes()).map(|lane| b.bits_of_u64(op, value.lane(lane))).collect();
        return b.compose(&lanes);
    }
    let words = b.convert(if op == Op::SFirstBitHigh { Op::SConvert } else { Op::UConvert }, value, Scalar::U32);
    let found = b.unary(op, words);
    if op != Op::ReverseBits || scalar == Scalar::U32 {
        return found;
    }
    let lowered = b.binary_int(Op::UShr, found, 16);
    b.convert(Op::UConvert, lowered, scalar)
}

/// `base` is the type of the first argument's numbers.
pub(in crate::lower) fn packed(
    b: &mut Builder,
    function: PackedFunction,
    base: Base,
    [x, y, z]: [Operand; 3],
) -> Operand {
    match function {
        PackedFunction::Unpack(to) => {
            let bytes = b.unpack_bytes(x, !to.is_unsigned());
            b.convert(Op::UConvert, bytes, to.scalar())
        }
        PackedFunction::Pack(range) => {
            let words = b.convert(base.conversion_to(Base::Int), x, Scalar::U32);
            b.pack_bytes(words, range.map(|range| range.map(i64::from)))
        }
        PackedFunction::DotOfBytes { is_signed } => b.dot_of_bytes([x, y], z, is_signed),
        PackedFunction::DotOfHalves => b.dot_of_halves([x, y], z),
        PackedFunction::AddUint64 => {
            let (sums, [one, zero]) = (b.binary(Op::IAdd, x, y), [1, 0].map(|word| b.u32(word)));
            let has_wrapped = b.binary(Op::ULt, sums, x);
            let carries = b.select(has_wrapped, one, zero);
            let carried = |lane: usize| if lane % 2 == 1 { carries.lane(lane - 1) } else { zero };
            let carries = b.compose(&(0..x.lanes()).map(carried).collect::<Value>());
            b.binary(Op::IAdd, sums, carries)
        }
    }
}

/// `rows` are those of the first argument, whose numbers are of type `base`. `second` is a lane or a ballot.
pub(in crate::lower) fn wave(
    b: &mut Builder,
    function: WaveFunction,
    base: Base,
    rows: &[Operand],
    second: Operand,
) -> Value {
    let with_sign = |reduction| match reduction {
        Reduction::SMin if base.is_unsigned() => Reduction::UMin,
        Reduction::SMax if base.is_unsigned() => Reduction::UMax,
        other => other,
    };
    let mut each_row = |op, imm: u32, rest: &[Operand]| {
        rows.iter().map(|&row| b.emit(Inst::new(op, b.type_of(row)).with_imm(imm), &[&[row], rest].concat())).collect()
    };
    let only = match function {
        WaveFunction::Read(op) => return each_row(op, 0, &[second]),
        WaveFunction::ReadFirst => return each_row(Op::WaveReadFirst, 0, &[]),
        WaveFunction::QuadSwap(axis) => return each_row(Op::QuadSwap, axis.into(), &[]),
        WaveFunction::Reduce(reduction) => return each_row(Op::WaveReduce, with_sign(reduction) as u32, &[]),
        WaveFunction::Prefix(reduction) => return each_row(Op::WavePrefix, reduction as u32, &[]),
        WaveFunction::MultiPrefix(reduction) => {
            return rows.iter().map(|&row| b.wave_prefix_within(reduction, row, second)).collect();
        }
        WaveFunction::AllEqual => return rows.iter().map(|&row| all_equal(b, row)).collect(),
        WaveFunction::Builtin(builtin) => b.builtin(builtin),
        WaveFunction::Status(op) => b.emit(Inst::new(op, Type::BOOL), &[]),
        WaveFunction::Vote(op @ Op::WaveBallot) => b.emit(Inst::new(op, Type::U32X4), rows),
        WaveFunction::Vote(op @ (Op::WaveAny | Op::WaveAll)) => b.emit(Inst::new(op, Type::BOOL), rows),
        WaveFunction::Vote(op) => b.emit(Inst::new(op, Type::U32), rows),
        WaveFunction::QuadVote(op) => b.quad_vote(op, rows[0]),
        WaveFunction::Match => {
            let ballots: Value = rows.iter().map(|&row| b.wave_match(row)).collect();
            ballots[1..].iter().fold(ballots[0], |all, &ballot| b.binary(Op::And, all, ballot))
        }
        WaveFunction::MultiPrefixCount => {
            let [one, zero] = [1, 0].map(|word| b.u32(word));
            let count = b.select(rows[0], one, zero);
            b.wave_prefix_within(Reduction::Sum, count, second)
        }
    };
    Value::from_elem(only, 1)
}

fn all_equal(b: &mut Builder, row: Operand) -> Operand {
    let test = |lane| b.emit(Inst::new(Op::WaveAllEqual, Type::BOOL), &[row.lane(lane)]);
    let lanes: Value = (0..row.lanes()).map(test).collect();
    b.compose(&lanes)
}
