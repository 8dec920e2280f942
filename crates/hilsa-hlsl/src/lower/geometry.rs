//! The intrinsics on whole vectors and matrices.

use super::{Lowerer, Value};
use crate::intrinsic::Intrinsic;
use crate::types::{Base, Numeric};
use hilsa_ir::{Op, Operand};

impl Lowerer<'_> {
    pub(super) fn dot(&mut self, base: Base, a: Operand, b: Operand) -> Operand {
        if base.is_float() && base != Base::Double {
            return self.builder.binary(Op::Dot, a, b);
        }
        let lanes: Value = (0..b.lanes()).map(|lane| b.lane(lane)).collect();
        self.combination(base, a, &lanes)
    }

    /// The sum of `vectors`, each times a lane of `weights`.
    fn combination(&mut self, base: Base, weights: Operand, vectors: &[Operand]) -> Operand {
        let first = self.multiply(base, weights.lane(0), vectors[0]);
        (1..vectors.len()).fold(first, |sum, lane| self.multiply_add(base, weights.lane(lane), vectors[lane], sum))
    }

    /// Whether a matrix's rows were put together from its columns, so that those cost nothing.
    fn is_held_as_columns(&self, rows: &[Operand]) -> bool {
        let function = self.builder.function();
        let source = |row: &Operand, lane| function.lane_source(row.lane(lane)).inst();
        let is_whole = |lane| rows.iter().all(|row| source(row, lane) == source(&rows[0], lane));
        (rows[0].lanes() == 1 || function.def(rows[0]).op == Op::Compose) && (0..rows[0].lanes()).all(is_whole)
    }

    fn dots(&mut self, base: Base, vector: Operand, others: &[Operand]) -> Operand {
        let lanes: Value = others.iter().map(|&other| self.dot(base, vector, other)).collect();
        self.builder.compose(&lanes)
    }

    /// `mul`, in the form that suits how the matrices are held.
    pub(super) fn product(&mut self, (a, left): (&[Operand], Numeric), (b, right): (&[Operand], Numeric)) -> Value {
        let base = left.base;
        let a_columns = (left.is_matrix() && self.is_held_as_columns(a)).then(|| self.transpose(a));
        let b_columns =
            if right.is_matrix() { self.is_held_as_columns(b).then(|| self.transpose(b)) } else { Some(b.into()) };
        match (a_columns, b_columns) {
            (Some(a), Some(b)) => {
                let columns: Value = b.iter().map(|&weights| self.combination(base, weights, &a)).collect();
                if right.is_matrix() { self.transpose(&columns) } else { columns }
            }
            (None, Some(_)) if !right.is_matrix() => Value::from_elem(self.dots(base, b[0], a), 1),
            (None, Some(b)) => a.iter().map(|&row| self.dots(base, row, &b)).collect(),
            (_, None) => a.iter().map(|&weights| self.combination(base, weights, b)).collect(),
        }
    }

    /// `a[i] * b[j] - a[j] * b[i]` for each pair of lanes.
    fn minors<const N: usize>(&mut self, a: Operand, b: Operand, i: [usize; N], j: [usize; N]) -> Operand {
        let second = self.builder.binary(Op::FMul, a.swizzle(j), b.swizzle(i));
        let second = self.builder.unary(Op::FNeg, second);
        self.builder.op(Op::Mad, &[a.swizzle(i), b.swizzle(j), second])
    }

    fn cross(&mut self, a: Operand, b: Operand) -> Operand {
        self.minors(a, b, [1, 2, 0], [2, 0, 1])
    }

    pub(super) fn determinant(&mut self, rows: &[Operand]) -> Operand {
        let rows: Value = if self.is_held_as_columns(rows) { self.transpose(rows) } else { rows.into() };
        match rows[..] {
            [a, b] => self.minors(a, b, [0], [1]),
            [a, b, c] => {
                let cofactors = self.cross(b, c);
                self.builder.binary(Op::Dot, a, cofactors)
            }
            // Laplace's expansion by the first two rows.
            [a, b, c, d] => {
                let (upper, lower) = (self.minors(a, b, [0, 0, 0], [1, 2, 3]), self.minors(c, d, [2, 3, 1], [3, 1, 2]));
                let first = self.builder.binary(Op::Dot, upper, lower);
                let (upper, lower) = (self.minors(a, b, [2, 3, 1], [3, 1, 2]), self.minors(c, d, [0, 0, 0], [1, 2, 3]));
                let second = self.builder.binary(Op::Dot, upper, lower);
                self.builder.binary(Op::FAdd, first, second)
            }
            _ => rows[0],
        }
    }

    fn length(&mut self, vector: Operand) -> Operand {
        if vector.lanes() == 1 {
            return self.builder.unary(Op::FAbs, vector);
        }
        let square = self.builder.binary(Op::Dot, vector, vector);
        self.builder.unary(Op::Sqrt, square)
    }

    /// `None` for an intrinsic that is not of this kind.
    pub(super) fn geometric(&mut self, intrinsic: Intrinsic, base: Base, [a, b, c]: [Operand; 3]) -> Option<Operand> {
        Some(match intrinsic {
            Intrinsic::Dot => self.dot(base, a, b),
            Intrinsic::Cross => self.cross(a, b),
            Intrinsic::Length => self.length(a),
            Intrinsic::Distance => {
                let difference = self.builder.binary(Op::FSub, a, b);
                self.length(difference)
            }
            Intrinsic::Normalize => {
                let square = self.builder.binary(Op::Dot, a, a);
                let scale = self.builder.unary(Op::Rsqrt, square);
                self.builder.binary(Op::FMul, scale, a)
            }
            Intrinsic::Reflect => {
                let along = self.builder.binary(Op::Dot, a, b);
                let twice = self.builder.binary(Op::FAdd, along, along);
                let back = self.builder.unary(Op::FNeg, twice);
                self.builder.op(Op::Mad, &[b, back, a])
            }
            Intrinsic::Refract => self.refract(a, b, c),
            Intrinsic::FaceForward => {
                let along = self.builder.binary(Op::Dot, b, c);
                let negated = self.builder.unary(Op::FNeg, a);
                self.with_sign_of(negated, along)
            }
            Intrinsic::Lit => self.lit(a, b, c),
            Intrinsic::Dst => {
                let one = self.number(crate::literal::Number::Int(1), Numeric::scalar(base));
                let product = self.multiply(base, a.lane(1), b.lane(1));
                self.builder.compose(&[one, product, a.lane(2), b.lane(3)])
            }
            _ => return None,
        })
    }

    fn refract(&mut self, incident: Operand, normal: Operand, ratio: Operand) -> Operand {
        let cosine = self.builder.binary(Op::Dot, incident, normal);
        let (one, negated) = (self.builder.f32(1.0), self.builder.unary(Op::FNeg, cosine));
        let sine_squared = self.builder.op(Op::Mad, &[negated, cosine, one]);
        let ratio_squared = self.builder.binary(Op::FMul, ratio, ratio);
        let negated = self.builder.unary(Op::FNeg, ratio_squared);
        let out_squared = self.builder.op(Op::Mad, &[negated, sine_squared, one]);
        let out = self.builder.unary(Op::Sqrt, out_squared);
        let weight = self.builder.op(Op::Mad, &[ratio, cosine, out]);
        let bend = self.builder.binary(Op::FMul, weight, normal);
        let bend = self.builder.unary(Op::FNeg, bend);
        let refracted = self.builder.op(Op::Mad, &[ratio, incident, bend]);
        let passes = self.builder.binary_float(Op::FGe, out_squared, 0.0);
        self.or_zero(passes, refracted)
    }

    fn lit(&mut self, light: Operand, half: Operand, exponent: Operand) -> Operand {
        let (both, zero) = (self.builder.compose(&[light, half]), self.builder.f32(0.0));
        let is_legacy = self.profile.is_legacy();
        let faces =
            if is_legacy { self.builder.binary(Op::FLt, zero, both) } else { self.builder.binary(Op::FGe, both, zero) };
        let power = if is_legacy && self.profile.stage == hilsa_ir::Stage::Vertex {
            // The instruction's exponent has eight bits on each side of the point.
            let exponent = self.builder.binary_float(Op::FMax, exponent, -127.9961);
            let (exponent, logarithm) =
                (self.builder.binary_float(Op::FMin, exponent, 127.9961), self.builder.unary(Op::Log2, half));
            let product = self.builder.binary(Op::FMul, logarithm, exponent);
            self.builder.unary(Op::Exp2, product)
        } else {
            self.power(half, exponent, 1, 0)
        };
        let faces = self.builder.binary(Op::And, faces.lane(0), faces.lane(1));
        let (diffuse, specular) = (self.builder.binary_float(Op::FMax, light, 0.0), self.or_zero(faces, power));
        let one = self.builder.f32(1.0);
        self.builder.compose(&[one, diffuse, specular, one])
    }
}
