//! The functions that FXC builds from logarithms, powers and polynomials. The coefficients are those in its output.

use crate::lower::emitter::Emitter;
use hilsa_ir::{Op, Operand};
use std::f64::consts::{FRAC_PI_2, LOG2_E, PI};

/// For `acos(x) / sqrt(1 - x)` from 0 to 1: Abramowitz and Stegun, 4.4.45.
const ARC_COSINE: [f64; 4] = [-0.018_729_3, 0.074_261_0, -0.212_114_4, 1.570_728_8];
/// For `atan(x) / x` in `x * x` from 0 to 1: Abramowitz and Stegun, 4.4.47.
const ARC_TANGENT: [f64; 5] = [0.020_835_1, -0.085_133_0, 0.180_141_0, -0.330_299_5, 0.999_866_0];

pub(super) fn like(code: &mut Emitter, shape: Operand, value: f64) -> Operand {
    code.builder.float(code.builder.type_of(shape), value)
}

pub(super) fn scaled(code: &mut Emitter, value: Operand, factor: f64) -> Operand {
    code.builder.binary_float(Op::FMul, value, factor)
}

pub(super) fn reciprocal(code: &mut Emitter, value: Operand) -> Operand {
    let one = like(code, value, 1.0);
    code.builder.binary(Op::FDiv, one, value)
}

/// `value * factor + term`
pub(super) fn linear(code: &mut Emitter, value: Operand, factor: f64, term: f64) -> Operand {
    let (factor, term) = (like(code, value, factor), like(code, value, term));
    code.builder.op(Op::Mad, &[value, factor, term])
}

pub(super) fn or_zero(code: &mut Emitter, condition: Operand, value: Operand) -> Operand {
    let zero = code.builder.zero(code.builder.type_of(value));
    code.builder.select(condition, value, zero)
}

fn polynomial(code: &mut Emitter, x: Operand, coefficients: &[f64]) -> Operand {
    let first = linear(code, x, coefficients[0], coefficients[1]);
    coefficients[2..].iter().fold(first, |sum, &coefficient| {
        let coefficient = like(code, x, coefficient);
        code.builder.op(Op::Mad, &[sum, x, coefficient])
    })
}

/// `a * b`, or where `is_mirrored` that taken from `whole`.
fn mirrored_product(code: &mut Emitter, a: Operand, b: Operand, is_mirrored: Operand, whole: f64) -> Operand {
    let product = code.builder.binary(Op::FMul, a, b);
    let correction = linear(code, product, -2.0, whole);
    let correction = or_zero(code, is_mirrored, correction);
    code.builder.op(Op::Mad, &[a, b, correction])
}

/// One of the operations that DXIL has and shader model 5 lacks. A literal is folded exactly.
pub(super) fn expanded(code: &mut Emitter, op: Op, x: Operand) -> Operand {
    match op {
        _ if code.is_literal && code.is_constant(x) => code.builder.unary(op, x),
        Op::Tan => {
            let (sine, cosine) = (code.builder.unary(Op::Sin, x), code.builder.unary(Op::Cos, x));
            code.builder.binary(Op::FDiv, sine, cosine)
        }
        Op::Acos => arc_cosine(code, x),
        Op::Asin => {
            let (right_angle, angle) = (like(code, x, FRAC_PI_2), arc_cosine(code, x));
            code.builder.binary(Op::FSub, right_angle, angle)
        }
        Op::Atan => {
            let one = like(code, x, 1.0);
            let (angle, is_negative) = (first_quadrant(code, x, one), code.builder.binary_float(Op::FLt, x, 0.0));
            let negated = code.builder.unary(Op::FNeg, angle);
            code.builder.select(is_negative, negated, angle)
        }
        _ => hyperbolic(code, op, x),
    }
}

fn arc_cosine(code: &mut Emitter, x: Operand) -> Operand {
    let (magnitude, one) = (code.builder.unary(Op::FAbs, x), like(code, x, 1.0));
    let factor = polynomial(code, magnitude, &ARC_COSINE);
    let rest = code.builder.binary(Op::FSub, one, magnitude);
    let (root, is_negative) = (code.builder.unary(Op::Sqrt, rest), code.builder.binary_float(Op::FLt, x, 0.0));
    mirrored_product(code, factor, root, is_negative, PI)
}

/// The angle of `(|x|, |y|)`.
fn first_quadrant(code: &mut Emitter, y: Operand, x: Operand) -> Operand {
    let (y, x) = (code.builder.unary(Op::FAbs, y), code.builder.unary(Op::FAbs, x));
    let (least, most) = (code.builder.binary(Op::FMin, y, x), code.builder.binary(Op::FMax, y, x));
    let scale = reciprocal(code, most);
    let ratio = code.builder.binary(Op::FMul, least, scale);
    let square = code.builder.binary(Op::FMul, ratio, ratio);
    let (factor, is_steep) = (polynomial(code, square, &ARC_TANGENT), code.builder.binary(Op::FLt, x, y));
    mirrored_product(code, ratio, factor, is_steep, FRAC_PI_2)
}

pub(super) fn arc_tangent(code: &mut Emitter, y: Operand, x: Operand) -> Operand {
    let function = code.builder.function();
    if let (Some(y), Some(x), true) = (function.constant(y), function.constant(x), code.is_literal) {
        let angle = |lane| (y.as_float(lane).atan2(x.as_float(lane)) as f32).to_bits().into();
        return code.builder.constant(hilsa_ir::Constant::from_fn(y.ty, angle));
    }
    let angle = first_quadrant(code, y, x);
    let (is_left, half_turn) = (code.builder.binary_float(Op::FLt, x, 0.0), like(code, x, -PI));
    let turn = or_zero(code, is_left, half_turn);
    let angle = code.builder.binary(Op::FAdd, angle, turn);
    let (least, most) = (code.builder.binary(Op::FMin, y, x), code.builder.binary(Op::FMax, y, x));
    let (one_is_negative, one_is_not) =
        (code.builder.binary_float(Op::FLt, least, 0.0), code.builder.binary_float(Op::FGe, most, 0.0));
    let (signs_differ, negated) =
        (code.builder.binary(Op::And, one_is_negative, one_is_not), code.builder.unary(Op::FNeg, angle));
    code.builder.select(signs_differ, negated, angle)
}

fn hyperbolic(code: &mut Emitter, op: Op, x: Operand) -> Operand {
    let exponent = scaled(code, x, LOG2_E);
    let negated = code.builder.unary(Op::FNeg, exponent);
    let (up, down) = (code.builder.unary(Op::Exp2, exponent), code.builder.unary(Op::Exp2, negated));
    let (sum, difference) = (code.builder.binary(Op::FAdd, up, down), code.builder.binary(Op::FSub, up, down));
    match op {
        Op::Sinh => scaled(code, difference, 0.5),
        Op::Cosh => scaled(code, sum, 0.5),
        _ => {
            let scale = reciprocal(code, sum);
            code.builder.binary(Op::FMul, scale, difference)
        }
    }
}

/// `count` is how many numbers the call raises. FXC weighs multiplying against what their logarithms would cost.
pub fn power(code: &mut Emitter, base: Operand, exponent: Operand, count: usize, site: u32) -> Operand {
    let weight = code.dialect.intrinsics.logarithm_cost;
    code.at_site(Op::Pow, site, weight * count as u8, &[base, exponent])
}
