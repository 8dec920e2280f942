//! The functions that FXC builds from logarithms, powers and polynomials. The coefficients are those in its output.

use super::Lowerer;
use hilsa_ir::{Op, Operand, Stage};
use std::f64::consts::{FRAC_PI_2, LOG2_E, PI};

/// For `acos(x) / sqrt(1 - x)` from 0 to 1: Abramowitz and Stegun, 4.4.45.
const ARC_COSINE: [f64; 4] = [-0.018_729_3, 0.074_261_0, -0.212_114_4, 1.570_728_8];
/// For `atan(x) / x` in `x * x` from 0 to 1: Abramowitz and Stegun, 4.4.47.
const ARC_TANGENT: [f64; 5] = [0.020_835_1, -0.085_133_0, 0.180_141_0, -0.330_299_5, 0.999_866_0];

impl Lowerer<'_> {
    pub(super) fn like(&mut self, shape: Operand, value: f64) -> Operand {
        self.builder.float(self.builder.type_of(shape), value)
    }

    pub(super) fn scaled(&mut self, value: Operand, factor: f64) -> Operand {
        self.builder.binary_float(Op::FMul, value, factor)
    }

    pub(super) fn reciprocal(&mut self, value: Operand) -> Operand {
        let one = self.like(value, 1.0);
        self.builder.binary(Op::FDiv, one, value)
    }

    /// `value * factor + term`
    pub(super) fn linear(&mut self, value: Operand, factor: f64, term: f64) -> Operand {
        let (factor, term) = (self.like(value, factor), self.like(value, term));
        self.builder.op(Op::Mad, &[value, factor, term])
    }

    pub(super) fn or_zero(&mut self, condition: Operand, value: Operand) -> Operand {
        let zero = self.builder.zero(self.builder.type_of(value));
        self.builder.select(condition, value, zero)
    }

    fn polynomial(&mut self, x: Operand, coefficients: &[f64]) -> Operand {
        let first = self.linear(x, coefficients[0], coefficients[1]);
        coefficients[2..].iter().fold(first, |sum, &coefficient| {
            let coefficient = self.like(x, coefficient);
            self.builder.op(Op::Mad, &[sum, x, coefficient])
        })
    }

    /// `a * b`, or where `is_mirrored` that taken from `whole`.
    fn mirrored_product(&mut self, a: Operand, b: Operand, is_mirrored: Operand, whole: f64) -> Operand {
        let product = self.builder.binary(Op::FMul, a, b);
        let correction = self.linear(product, -2.0, whole);
        let correction = self.or_zero(is_mirrored, correction);
        self.builder.op(Op::Mad, &[a, b, correction])
    }

    /// One of the operations that DXIL has and shader model 5 lacks. A literal is folded exactly.
    pub(super) fn expanded(&mut self, op: Op, x: Operand) -> Operand {
        match op {
            _ if self.is_literal && self.is_constant(x) => self.builder.unary(op, x),
            Op::Tan => {
                let (sine, cosine) = (self.builder.unary(Op::Sin, x), self.builder.unary(Op::Cos, x));
                self.builder.binary(Op::FDiv, sine, cosine)
            }
            Op::Acos => self.arc_cosine(x),
            Op::Asin => {
                let (right_angle, angle) = (self.like(x, FRAC_PI_2), self.arc_cosine(x));
                self.builder.binary(Op::FSub, right_angle, angle)
            }
            Op::Atan => {
                let one = self.like(x, 1.0);
                let (angle, is_negative) = (self.first_quadrant(x, one), self.builder.binary_float(Op::FLt, x, 0.0));
                let negated = self.builder.unary(Op::FNeg, angle);
                self.builder.select(is_negative, negated, angle)
            }
            _ => self.hyperbolic(op, x),
        }
    }

    fn arc_cosine(&mut self, x: Operand) -> Operand {
        let (magnitude, one) = (self.builder.unary(Op::FAbs, x), self.like(x, 1.0));
        let factor = self.polynomial(magnitude, &ARC_COSINE);
        let rest = self.builder.binary(Op::FSub, one, magnitude);
        let (root, is_negative) = (self.builder.unary(Op::Sqrt, rest), self.builder.binary_float(Op::FLt, x, 0.0));
        self.mirrored_product(factor, root, is_negative, PI)
    }

    /// The angle of `(|x|, |y|)`.
    fn first_quadrant(&mut self, y: Operand, x: Operand) -> Operand {
        let (y, x) = (self.builder.unary(Op::FAbs, y), self.builder.unary(Op::FAbs, x));
        let (least, most) = (self.builder.binary(Op::FMin, y, x), self.builder.binary(Op::FMax, y, x));
        let scale = self.reciprocal(most);
        let ratio = self.builder.binary(Op::FMul, least, scale);
        let square = self.builder.binary(Op::FMul, ratio, ratio);
        let (factor, is_steep) = (self.polynomial(square, &ARC_TANGENT), self.builder.binary(Op::FLt, x, y));
        self.mirrored_product(ratio, factor, is_steep, FRAC_PI_2)
    }

    pub(super) fn arc_tangent(&mut self, y: Operand, x: Operand) -> Operand {
        let function = self.builder.function();
        if let (Some(y), Some(x), true) = (function.constant(y), function.constant(x), self.is_literal) {
            let angle = |lane| (y.as_float(lane).atan2(x.as_float(lane)) as f32).to_bits().into();
            return self.builder.constant(hilsa_ir::Constant::from_fn(y.ty, angle));
        }
        let angle = self.first_quadrant(y, x);
        let (is_left, half_turn) = (self.builder.binary_float(Op::FLt, x, 0.0), self.like(x, -PI));
        let turn = self.or_zero(is_left, half_turn);
        let angle = self.builder.binary(Op::FAdd, angle, turn);
        let (least, most) = (self.builder.binary(Op::FMin, y, x), self.builder.binary(Op::FMax, y, x));
        let (one_is_negative, one_is_not) =
            (self.builder.binary_float(Op::FLt, least, 0.0), self.builder.binary_float(Op::FGe, most, 0.0));
        let (signs_differ, negated) =
            (self.builder.binary(Op::And, one_is_negative, one_is_not), self.builder.unary(Op::FNeg, angle));
        self.builder.select(signs_differ, negated, angle)
    }

    fn hyperbolic(&mut self, op: Op, x: Operand) -> Operand {
        let exponent = self.scaled(x, LOG2_E);
        let negated = self.builder.unary(Op::FNeg, exponent);
        let (up, down) = (self.builder.unary(Op::Exp2, exponent), self.builder.unary(Op::Exp2, negated));
        let (sum, difference) = (self.builder.binary(Op::FAdd, up, down), self.builder.binary(Op::FSub, up, down));
        match op {
            Op::Sinh => self.scaled(difference, 0.5),
            Op::Cosh => self.scaled(sum, 0.5),
            _ => {
                let scale = self.reciprocal(sum);
                self.builder.binary(Op::FMul, scale, difference)
            }
        }
    }

    /// `count` is how many numbers the call raises. FXC weighs multiplying against what their logarithms would cost,
    /// which in `vs_1_1` is ten times as much.
    pub(super) fn power(&mut self, base: Operand, exponent: Operand, count: usize, site: u32) -> Operand {
        let weight = if (self.profile.stage, self.profile.model.0) == (Stage::Vertex, 1) { 10 } else { 1 };
        self.at_site(Op::Pow, site, weight * count as u8, &[base, exponent])
    }
}
