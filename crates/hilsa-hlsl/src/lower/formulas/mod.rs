//! Intrinsics as formulas of the IR's operations, rounded in the same steps as FXC's.
//!
//! These are plain functions of operands. [`super::intrinsics`] evaluates the arguments and writes the outputs.

pub(super) mod geometry;
pub(super) mod model6;
pub(super) mod tessellation;
pub(super) mod transcendental;

use super::Value;
use super::emitter::Emitter;
use crate::diagnostics::Warning;
use crate::intrinsic::Intrinsic;
use crate::types::Base;
use geometry::geometric;
use hilsa_ir::{Constant, Effect, Inst, Op, Operand, Scalar, Typing};
use std::f64::consts::{LN_2, LOG2_E, LOG10_2, PI};
use transcendental::{arc_tangent, expanded, like, linear, or_zero, reciprocal, scaled};

/// An intrinsic whose result's rows each depend on one row of each argument.
pub(super) fn on_vectors(
    code: &mut Emitter,
    intrinsic: Intrinsic,
    base: Base,
    result: Base,
    [a, b, c]: [Operand; 3],
) -> Operand {
    if let Some(own) = code.dialect.is_dxc.then(|| model6::on_vectors(code, intrinsic, base, [a, b, c])).flatten() {
        return own;
    }
    let [min, max] = [[Op::FMin, Op::SMin, Op::UMin], [Op::FMax, Op::SMax, Op::UMax]].map(|ops| base.pick(ops));
    let builder = &mut code.builder;
    match intrinsic {
        Intrinsic::Lanewise(op) if matches!(op.typing(), Typing::Convert(..)) => {
            builder.convert(op, a, result.scalar())
        }
        Intrinsic::Lanewise(Op::Fma) => builder.op(Op::Fma, &[a, b, c]),
        Intrinsic::Lanewise(op) if op.effect() == Effect::Derivative && builder.function().constant(a).is_some() => {
            like(code, a, 0.0)
        }
        Intrinsic::Lanewise(op) if op.effect() == Effect::Derivative => {
            let site = code.gradient_site();
            code.at_site(op, site, 0, &[a])
        }
        Intrinsic::Lanewise(op) => builder.unary(op, a),
        Intrinsic::Min => builder.binary(min, a, b),
        Intrinsic::Max => builder.binary(max, a, b),
        Intrinsic::Clamp => {
            let raised = builder.binary(max, a, b);
            builder.binary(min, raised, c)
        }
        Intrinsic::Abs if base.is_float() => builder.unary(Op::FAbs, a),
        Intrinsic::Abs if base.is_unsigned() => {
            code.messages.warn(code.at, Warning::ABS_OF_UNSIGNED);
            a
        }
        Intrinsic::Abs => {
            let negated = builder.unary(Op::INeg, a);
            builder.binary(Op::SMax, a, negated)
        }
        Intrinsic::Mad => code.multiply_add(base, a, b, c),
        Intrinsic::Sign => sign(code, base, a),
        Intrinsic::FirstBitHigh => {
            builder.unary(if base.is_unsigned() { Op::UFirstBitHigh } else { Op::SFirstBitHigh }, a)
        }
        Intrinsic::Reinterpret => builder.bitcast(a, result.scalar()),
        Intrinsic::AsDouble => {
            let join = |lane| {
                let words = builder.compose(&[a.lane(lane), b.lane(lane)]);
                builder.bitcast(words, Scalar::F64)
            };
            let lanes: Value = (0..a.lanes()).map(join).collect();
            builder.compose(&lanes)
        }
        Intrinsic::Msad4 => sums_of_differences(code, a, b, c),
        Intrinsic::SamplePosition => {
            builder.emit(Inst::new(Op::SamplePosition, Scalar::F32.vector(2)), &[Operand::NONE, a])
        }
        Intrinsic::FullyMapped => builder.binary_int(Op::INe, a, 0),

        _ => geometric(code, intrinsic, base, [a, b, c]).unwrap_or_else(|| on_floats(code, intrinsic, [a, b, c])),
    }
}

fn on_floats(code: &mut Emitter, intrinsic: Intrinsic, [a, b, c]: [Operand; 3]) -> Operand {
    match intrinsic {
        Intrinsic::Exp => {
            let exponent = scaled(code, a, LOG2_E);
            code.builder.unary(Op::Exp2, exponent)
        }
        Intrinsic::Log | Intrinsic::Log10 => {
            let logarithm = code.builder.unary(Op::Log2, a);
            scaled(code, logarithm, if intrinsic == Intrinsic::Log { LN_2 } else { LOG10_2 })
        }
        Intrinsic::Degrees => scaled(code, a, 180.0 / PI),
        Intrinsic::Radians => scaled(code, a, PI / 180.0),
        Intrinsic::Expanded(op) => expanded(code, op, a),
        Intrinsic::Atan2 => arc_tangent(code, a, b),
        Intrinsic::Ldexp => {
            let scale = code.builder.unary(Op::Exp2, b);
            code.builder.binary(Op::FMul, scale, a)
        }
        Intrinsic::Fmod => modulo(code, a, b),

        Intrinsic::Round => code.builder.unary(Op::RoundEven, a),
        Intrinsic::Step => {
            let (is_past, one) = (code.builder.binary(Op::FGe, b, a), like(code, a, 1.0));
            or_zero(code, is_past, one)
        }
        Intrinsic::Smoothstep => smoothstep(code, a, b, c),
        Intrinsic::Lerp => {
            let span = code.builder.binary(Op::FSub, b, a);
            code.builder.op(Op::Mad, &[c, span, a])
        }
        Intrinsic::Fwidth => {
            let [x, y] = [Op::Ddx, Op::Ddy].map(|op| {
                let slope = on_vectors(code, Intrinsic::Lanewise(op), Base::Float, Base::Float, [a, b, c]);
                code.builder.unary(Op::FAbs, slope)
            });
            code.builder.binary(Op::FAdd, x, y)
        }
        Intrinsic::IsFinite => {
            let magnitude = code.builder.unary(Op::FAbs, a);
            code.builder.binary_float(Op::FLt, magnitude, f64::INFINITY)
        }
        _ => {
            debug_assert_eq!(intrinsic, Intrinsic::ColorToBytes);
            let bytes = scaled(code, a.swizzle([2, 1, 0, 3]), 255.001_953);
            code.builder.convert(Op::FToS, bytes, Scalar::U32)
        }
    }
}

pub(super) fn reduce(code: &mut Emitter, lanes: Op, rows: Op, value: &[Operand]) -> Operand {
    let combined = value[1..].iter().fold(value[0], |combined, &row| code.builder.binary(rows, combined, row));
    code.builder.unary(lanes, combined)
}

fn modulo(code: &mut Emitter, a: Operand, b: Operand) -> Operand {
    if code.is_literal && code.is_constant(a) && code.is_constant(b) {
        return code.builder.binary(Op::FRem, a, b);
    }
    let quotient = code.builder.binary(Op::FDiv, a, b);
    let magnitude = code.builder.unary(Op::FAbs, quotient);
    let fraction = code.builder.unary(Op::Fract, magnitude);
    let fraction = code.with_sign_of(fraction, quotient);
    code.builder.binary(Op::FMul, fraction, b)
}

fn smoothstep(code: &mut Emitter, low: Operand, high: Operand, x: Operand) -> Operand {
    let (span, past) = (code.builder.binary(Op::FSub, high, low), code.builder.binary(Op::FSub, x, low));
    let scale = reciprocal(code, span);
    let part = code.builder.binary(Op::FMul, scale, past);
    let part = code.builder.unary(Op::Saturate, part);
    let (factor, square) = (linear(code, part, -2.0, 3.0), code.builder.binary(Op::FMul, part, part));
    code.builder.binary(Op::FMul, square, factor)
}

fn sign(code: &mut Emitter, base: Base, value: Operand) -> Operand {
    let (less, zero) = (base.pick([Op::FLt, Op::SLt, Op::ULt]), code.builder.zero(code.builder.type_of(value)));
    let [above, below] = [(zero, value), (value, zero)].map(|(a, b)| {
        let holds = code.builder.binary(less, a, b);
        code.word_from_bool(holds)
    });
    code.builder.binary(Op::ISub, below, above)
}

/// `msad4`: the source is eight bytes, of which each lane takes four.
fn sums_of_differences(code: &mut Emitter, reference: Operand, source: Operand, sums: Operand) -> Operand {
    let bits = |bits: [u64; 3]| Constant::from_fn(Scalar::U32.vector(3), |lane| bits[lane]);
    let (shifts, offsets) = (code.builder.constant(bits([8, 16, 24])), code.builder.constant(bits([24, 16, 8])));
    let low = code.builder.binary(Op::UShr, source.lane(0), shifts);
    let windows = code.builder.op(Op::Insert, &[shifts, offsets, source.lane(1), low]);
    let windows = code.builder.compose(&[source.lane(0), windows]);
    code.builder.op(Op::Msad, &[reference, windows, sums])
}

pub(super) fn split(code: &mut Emitter, intrinsic: Intrinsic, x: Operand) -> (Operand, Operand) {
    let builder = &mut code.builder;
    match intrinsic {
        Intrinsic::Sincos => (builder.unary(Op::Sin, x), builder.unary(Op::Cos, x)),
        Intrinsic::Modf => {
            let whole = builder.unary(Op::Trunc, x);
            (builder.binary(Op::FSub, x, whole), whole)
        }
        Intrinsic::Frexp => mantissa_and_exponent(code, x),
        _ => {
            let words: Value = (0..x.lanes()).map(|lane| builder.bitcast(x.lane(lane), Scalar::U32)).collect();
            let halves = code.transpose(&words);
            (halves[0], halves[1])
        }
    }
}

/// As in FXC, the mantissa has no sign.
fn mantissa_and_exponent(code: &mut Emitter, x: Operand) -> (Operand, Operand) {
    let is_not_zero = code.builder.binary_float(Op::FNe, x, 0.0);
    let builder = &mut code.builder;
    let (mantissa, exponent) = if code.dialect.intrinsics.follows_direct3d9 {
        let magnitude = builder.unary(Op::FAbs, x);
        let logarithm = builder.unary(Op::Log2, magnitude);
        let exponent = builder.unary(Op::Ceil, logarithm);
        let negated = builder.unary(Op::FNeg, exponent);
        let scale = builder.unary(Op::Exp2, negated);
        (builder.binary(Op::FMul, x, scale), exponent)
    } else {
        const HALF: u32 = 0.5f32.to_bits();
        let bits = builder.bitcast(x, Scalar::U32);
        let (fraction, biased) =
            (builder.binary_int(Op::And, bits, 0x007f_ffff), builder.binary_int(Op::And, bits, 0x7f80_0000));
        let (mantissa, shifted) =
            (builder.binary_int(Op::Or, fraction, HALF.into()), builder.binary_int(Op::ISub, biased, HALF.into()));
        let exponent = builder.binary_int(Op::SShr, shifted, 23);
        (builder.bitcast(mantissa, Scalar::F32), builder.convert(Op::SToF, exponent, Scalar::F32))
    };
    (or_zero(code, is_not_zero, mantissa), or_zero(code, is_not_zero, exponent))
}
