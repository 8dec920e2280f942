//! The functions that FXC builds from logarithms, powers and polynomials.

use crate::lower::emitter::Emitter;
use hilsa_ir::{Op, Operand};
use std::f64::consts::PI;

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

/// One of the operations that DXIL has and shader model 5 lacks. A literal is folded exactly.
pub(super) fn expanded(code: &mut Emitter, op: Op, x: Operand) -> Operand {
    if code.is_literal && code.is_constant(x) { code.builder.unary(op, x) } else { code.builder.approximate(op, x) }
}

pub(super) fn arc_tangent(code: &mut Emitter, y: Operand, x: Operand) -> Operand {
    let function = code.builder.function();
    if let (Some(y), Some(x), true) = (function.constant(y), function.constant(x), code.is_literal) {
        let angle = |lane| (y.as_float(lane).atan2(x.as_float(lane)) as f32).to_bits().into();
        return code.builder.constant(hilsa_ir::Constant::from_fn(y.ty, angle));
    }
    let angle = code.builder.first_quadrant(y, x);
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

/// `count` is how many numbers the call raises. FXC weighs multiplying against what their logarithms would cost.
pub fn power(code: &mut Emitter, base: Operand, exponent: Operand, count: usize, site: u32) -> Operand {
    let weight = code.dialect.intrinsics.logarithm_cost;
    code.at_site(Op::Pow, site, weight * count as u8, &[base, exponent])
}
