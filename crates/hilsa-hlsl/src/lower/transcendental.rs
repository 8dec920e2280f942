//! The functions that FXC builds from logarithms, powers and polynomials. The coefficients are those in its output.

use super::Lowerer;
use hilsa_ir::{Op, Operand};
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

    /// Small whole exponents multiply, as in FXC, so that negative numbers have those powers.
    pub(super) fn power(&mut self, x: Operand, y: Operand) -> Operand {
        let function = self.builder.function();
        if let (Some(x), Some(y)) = (function.constant(x), function.constant(y)) {
            let power = |lane| (x.as_float(lane).powf(y.as_float(lane)) as f32).to_bits().into();
            return self.builder.constant(hilsa_ir::Constant::from_fn(x.ty, power));
        }
        let is_negative = |x: hilsa_ir::Constant| (0..x.ty.lanes()).all(|lane| x.as_float(lane) < 0.0);
        if function.constant(x).is_some_and(is_negative) && self.frame.is_in_loop() {
            return self.alternating_power(x, y);
        }
        let exponent = function.constant(y).filter(|y| y.as_splat().is_some()).map_or(f64::NAN, |y| y.as_float(0));
        let count = exponent.abs() as u32;
        let is_cheap = count > 0 && count.ilog2() + count.count_ones() - 1 <= Self::most_multiplications(x.lanes());
        let magnitude = match exponent {
            0.0 => return self.like(x, 1.0),
            0.5 => return self.builder.unary(Op::Sqrt, x),
            -0.5 => return self.builder.unary(Op::Rsqrt, x),
            _ if is_cheap && f64::from(count) == exponent.abs() => self.whole_power(x, count),
            _ => {
                let logarithm = self.builder.unary(Op::Log2, x);
                let product = self.builder.binary(Op::FMul, logarithm, y);
                return self.builder.unary(Op::Exp2, product);
            }
        };
        if exponent < 0.0 { self.reciprocal(magnitude) } else { magnitude }
    }

    /// `pow(-1, i)` and its like, which FXC folds once it has unrolled the loop.
    fn alternating_power(&mut self, x: Operand, y: Operand) -> Operand {
        let (fraction, magnitude) = (self.builder.unary(Op::Fract, y), self.builder.unary(Op::FAbs, x));
        let is_whole = self.builder.binary_float(Op::FEq, fraction, 0.0);
        let base = self.builder.select(is_whole, magnitude, x);
        let logarithm = self.builder.unary(Op::Log2, base);
        let product = self.builder.binary(Op::FMul, logarithm, y);
        let (power, half) = (self.builder.unary(Op::Exp2, product), self.scaled(y, 0.5));
        let parity = self.builder.unary(Op::Fract, half);
        let sign = self.linear(parity, -4.0, 1.0);
        self.builder.binary(Op::FMul, power, sign)
    }

    /// What a logarithm, a product and a power would cost on hardware that takes the first and last a lane at a time.
    fn most_multiplications(lanes: usize) -> u32 {
        2 * lanes as u32 + 1
    }

    fn whole_power(&mut self, x: Operand, count: u32) -> Operand {
        let (mut square, mut product) = (x, None);
        for bit in 0..count.ilog2() {
            if count >> bit & 1 != 0 {
                product = Some(product.map_or(square, |product| self.builder.binary(Op::FMul, product, square)));
            }
            square = self.builder.binary(Op::FMul, square, square);
        }
        product.map_or(square, |product| self.builder.binary(Op::FMul, product, square))
    }
}
