//! The functions that shader model 5 lacks, as FXC builds them. The coefficients are those in its output.

use crate::{Builder, Op, Operand};
use std::f64::consts::{FRAC_PI_2, LOG2_E, PI};

/// For `acos(x) / sqrt(1 - x)` from 0 to 1: Abramowitz and Stegun, 4.4.45.
const ARC_COSINE: [f64; 4] = [-0.018_729_3, 0.074_261_0, -0.212_114_4, 1.570_728_8];
/// For `atan(x) / x` in `x * x` from 0 to 1: Abramowitz and Stegun, 4.4.47.
const ARC_TANGENT: [f64; 5] = [0.020_835_1, -0.085_133_0, 0.180_141_0, -0.330_299_5, 0.999_866_0];

impl Builder {
    /// [`Op::Tan`], or an inverse or hyperbolic function, without that operation.
    pub fn approximate(&mut self, op: Op, x: Operand) -> Operand {
        match op {
            Op::Tan => {
                let (sine, cosine) = (self.unary(Op::Sin, x), self.unary(Op::Cos, x));
                self.binary(Op::FDiv, sine, cosine)
            }
            Op::Acos => self.arc_cosine(x),
            Op::Asin => {
                let (right_angle, angle) = (self.float_like(x, FRAC_PI_2), self.arc_cosine(x));
                self.binary(Op::FSub, right_angle, angle)
            }
            Op::Atan => {
                let one = self.float_like(x, 1.0);
                let (angle, is_negative) = (self.first_quadrant(x, one), self.binary_float(Op::FLt, x, 0.0));
                let negated = self.unary(Op::FNeg, angle);
                self.select(is_negative, negated, angle)
            }
            _ => self.hyperbolic(op, x),
        }
    }

    /// The angle of `(|x|, |y|)`.
    pub fn first_quadrant(&mut self, y: Operand, x: Operand) -> Operand {
        let (y, x) = (self.unary(Op::FAbs, y), self.unary(Op::FAbs, x));
        let (least, most) = (self.binary(Op::FMin, y, x), self.binary(Op::FMax, y, x));
        let scale = self.one_over(most);
        let ratio = self.binary(Op::FMul, least, scale);
        let square = self.binary(Op::FMul, ratio, ratio);
        let (factor, is_steep) = (self.polynomial(square, &ARC_TANGENT), self.binary(Op::FLt, x, y));
        self.mirrored_product(ratio, factor, is_steep, FRAC_PI_2)
    }

    fn arc_cosine(&mut self, x: Operand) -> Operand {
        let (magnitude, one) = (self.unary(Op::FAbs, x), self.float_like(x, 1.0));
        let factor = self.polynomial(magnitude, &ARC_COSINE);
        let rest = self.binary(Op::FSub, one, magnitude);
        let (root, is_negative) = (self.unary(Op::Sqrt, rest), self.binary_float(Op::FLt, x, 0.0));
        self.mirrored_product(factor, root, is_negative, PI)
    }

    fn hyperbolic(&mut self, op: Op, x: Operand) -> Operand {
        let exponent = self.binary_float(Op::FMul, x, LOG2_E);
        let negated = self.unary(Op::FNeg, exponent);
        let (up, down) = (self.unary(Op::Exp2, exponent), self.unary(Op::Exp2, negated));
        let (sum, difference) = (self.binary(Op::FAdd, up, down), self.binary(Op::FSub, up, down));
        match op {
            Op::Sinh => self.binary_float(Op::FMul, difference, 0.5),
            Op::Cosh => self.binary_float(Op::FMul, sum, 0.5),
            _ => {
                let scale = self.one_over(sum);
                self.binary(Op::FMul, scale, difference)
            }
        }
    }

    /// The coefficients start with that of the highest power.
    fn polynomial(&mut self, x: Operand, coefficients: &[f64]) -> Operand {
        let [highest, next] = [0, 1].map(|index| self.float_like(x, coefficients[index]));
        let first = self.op(Op::Mad, &[x, highest, next]);
        coefficients[2..].iter().fold(first, |sum, &coefficient| {
            let coefficient = self.float_like(x, coefficient);
            self.op(Op::Mad, &[sum, x, coefficient])
        })
    }

    /// `a * b`, or where `is_mirrored` that taken from `whole`.
    fn mirrored_product(&mut self, a: Operand, b: Operand, is_mirrored: Operand, whole: f64) -> Operand {
        let product = self.binary(Op::FMul, a, b);
        let [factor, whole] = [-2.0, whole].map(|value| self.float_like(a, value));
        let (correction, zero) = (self.op(Op::Mad, &[product, factor, whole]), self.float_like(a, 0.0));
        let correction = self.select(is_mirrored, correction, zero);
        self.op(Op::Mad, &[a, b, correction])
    }

    fn one_over(&mut self, value: Operand) -> Operand {
        let one = self.float_like(value, 1.0);
        self.binary(Op::FDiv, one, value)
    }

    fn float_like(&mut self, shape: Operand, value: f64) -> Operand {
        self.float(self.type_of(shape), value)
    }
}
