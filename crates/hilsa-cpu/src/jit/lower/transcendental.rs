//! `exp2`, `log2`, `sin` and `cos` as polynomials, good to about two units in the last place.
//!
//! The coefficients interpolate each function at Chebyshev nodes. Denormals count as zero, as in Direct3D.

use super::Lowering;
use crate::jit::builder::ZERO;
use crate::jit::lanes::{Binary, Unary, Val};
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

/// 2^x from 0 to 1, lowest power first.
const EXP2: [f64; 7] = [1.0, 0.693147171, 0.240227204, 0.0554960236, 0.00965219506, 0.00126921661, 0.00020817915];
/// log2((1 + s) / (1 - s)) / s, in powers of s².
const LOG2: [f64; 4] = [2.0 * std::f64::consts::LOG2_E, 0.961798853, 0.576713603, 0.431760723];
/// sin(x) / x and cos(x) up to π/4, in powers of x².
const SIN: [f64; 4] = [1.0, -0.166666647, 0.00833274827, -0.000195878909];
const COS: [f64; 5] = [1.0, -0.5, 0.0416666506, -0.00138875892, 2.44637882e-5];
/// π/2 in parts whose products with a count of quarter turns are exact.
const QUARTER_TURN: [f32; 3] = [1.5703125, 4.837_513e-4, 7.549_79e-8];

impl Lowering<'_> {
    fn polynomial(&mut self, x: Val, coefficients: &[f64]) -> Val {
        let terms: Vec<_> = coefficients.iter().rev().map(|&it| self.b.float(it as f32)).collect();
        terms[1..].iter().fold(terms[0], |sum, &term| self.mad(sum, x, term))
    }

    /// Keeps a NaN.
    fn clamp(&mut self, x: Val, least: f32, most: f32) -> Val {
        let (least, most) = (self.b.float(least), self.b.float(most));
        let not_too_low = self.b.binary(Binary::FMax, least, x);
        self.b.binary(Binary::FMin, most, not_too_low)
    }

    pub(super) fn exp2(&mut self, x: Val) -> Val {
        // At the two ends the exponent's bits spell zero and infinity.
        let x = self.clamp(x, -127.0, 128.0);
        let whole = self.b.unary(Unary::Floor, x);
        let (fraction, exponent) = (self.b.binary(Binary::FSub, x, whole), self.b.unary(Unary::ToInt, whole));
        let biased = self.b.with_int(Binary::Add, exponent, 127);
        let (scale, power) = (self.shift_left(biased, 23), self.polynomial(fraction, &EXP2));
        self.b.binary(Binary::FMul, power, scale)
    }

    pub(super) fn log2(&mut self, x: Val) -> Val {
        let b = &mut self.b;
        let from_root = b.with_float(Binary::Sub, x, FRAC_1_SQRT_2);
        let exponent = b.unary(Unary::ShiftRightSigned(23), from_root);
        let exponent_bits = b.unary(Unary::ShiftLeft(23), exponent);
        let mantissa = b.binary(Binary::Sub, x, exponent_bits);
        let [below, above] = [Binary::FSub, Binary::FAdd].map(|op| b.with_float(op, mantissa, 1.0));
        let (ratio, exponent) = (b.binary(Binary::FDiv, below, above), b.unary(Unary::ToFloat, exponent));
        let square = b.binary(Binary::FMul, ratio, ratio);
        let series = self.polynomial(square, &LOG2);
        let finite = self.mad(series, ratio, exponent);

        let b = &mut self.b;
        let (is_finite, size) = (b.with_float(Binary::FLt, x, f32::INFINITY), b.with_int(Binary::And, x, !(1 << 31)));
        let (is_negative, is_zero) =
            (b.binary(Binary::FLt, x, ZERO), b.with_float(Binary::FLt, size, f32::MIN_POSITIVE));
        let positive = b.select(is_finite, finite, x);
        // A mask with every bit set is a NaN.
        let (nonzero, at_zero) = (b.or(positive, is_negative), b.float(f32::NEG_INFINITY));
        b.select(is_zero, at_zero, nonzero)
    }

    /// The sine of `x` and this many quarter turns.
    pub(super) fn sine(&mut self, x: Val, quarter_turns: u32) -> Val {
        let scaled = self.b.with_float(Binary::FMul, x, FRAC_2_PI);
        let turns = self.b.unary(Unary::Nearest, scaled);
        let rest = QUARTER_TURN.iter().fold(x, |rest, &part| {
            let part = self.b.float(-part);
            self.mad(turns, part, rest)
        });
        // Far from zero the rest has lost its digits, but the result must stay between -1 and 1.
        let rest = self.clamp(rest, -1.0, 1.0);
        let square = self.b.binary(Binary::FMul, rest, rest);
        let (ratio, cosine) = (self.polynomial(square, &SIN), self.polynomial(square, &COS));
        let b = &mut self.b;
        let (sine, turns) = (b.binary(Binary::FMul, ratio, rest), b.unary(Unary::ToInt, turns));
        let quadrant = b.with_int(Binary::Add, turns, quarter_turns);
        let [odd, far] = [31, 30].map(|count| b.unary(Unary::ShiftLeft(count), quadrant));
        let (is_odd, sign) = (b.unary(Unary::ShiftRightSigned(31), odd), b.with_int(Binary::And, far, 1 << 31));
        let size = b.select(is_odd, cosine, sine);
        b.binary(Binary::Xor, size, sign)
    }
}
