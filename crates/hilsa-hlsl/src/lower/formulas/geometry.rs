//! The intrinsics on whole vectors and matrices.

use super::transcendental::{like, or_zero, power};
use crate::intrinsic::Intrinsic;
use crate::lower::Value;
use crate::lower::emitter::Emitter;
use crate::types::{Base, Numeric};
use hilsa_ir::{Op, Operand};

fn dot(code: &mut Emitter, base: Base, a: Operand, b: Operand) -> Operand {
    if base.is_float() && base != Base::Double {
        return code.builder.binary(Op::Dot, a, b);
    }
    let lanes: Value = (0..b.lanes()).map(|lane| b.lane(lane)).collect();
    combination(code, base, a, &lanes)
}

/// The sum of `vectors`, each times a lane of `weights`.
fn combination(code: &mut Emitter, base: Base, weights: Operand, vectors: &[Operand]) -> Operand {
    let first = code.multiply(base, weights.lane(0), vectors[0]);
    (1..vectors.len()).fold(first, |sum, lane| code.multiply_add(base, weights.lane(lane), vectors[lane], sum))
}

/// Whether a matrix's rows were put together from its columns, so that those cost nothing.
fn is_held_as_columns(code: &Emitter, rows: &[Operand]) -> bool {
    let function = code.builder.function();
    let source = |row: &Operand, lane| function.lane_source(row.lane(lane)).inst();
    let is_whole = |lane| rows.iter().all(|row| source(row, lane) == source(&rows[0], lane));
    (rows[0].lanes() == 1 || function.def(rows[0]).op == Op::Compose) && (0..rows[0].lanes()).all(is_whole)
}

fn dots(code: &mut Emitter, base: Base, vector: Operand, others: &[Operand]) -> Operand {
    let lanes: Value = others.iter().map(|&other| dot(code, base, vector, other)).collect();
    code.builder.compose(&lanes)
}

/// `mul`, in the form that suits how the matrices are held.
pub fn product(code: &mut Emitter, (a, left): (&[Operand], Numeric), (b, right): (&[Operand], Numeric)) -> Value {
    let base = left.base;
    let a_columns = (left.is_matrix() && is_held_as_columns(code, a)).then(|| code.transpose(a));
    let b_columns =
        if right.is_matrix() { is_held_as_columns(code, b).then(|| code.transpose(b)) } else { Some(b.into()) };
    match (a_columns, b_columns) {
        (Some(a), Some(b)) => {
            let columns: Value = b.iter().map(|&weights| combination(code, base, weights, &a)).collect();
            if right.is_matrix() { code.transpose(&columns) } else { columns }
        }
        (None, Some(_)) if !right.is_matrix() => Value::from_elem(dots(code, base, b[0], a), 1),
        (None, Some(b)) => a.iter().map(|&row| dots(code, base, row, &b)).collect(),
        (_, None) => a.iter().map(|&weights| combination(code, base, weights, b)).collect(),
    }
}

/// `a[i] * b[j] - a[j] * b[i]` for each pair of lanes.
fn minors<const N: usize>(code: &mut Emitter, a: Operand, b: Operand, i: [usize; N], j: [usize; N]) -> Operand {
    let second = code.builder.binary(Op::FMul, a.swizzle(j), b.swizzle(i));
    let second = code.builder.unary(Op::FNeg, second);
    code.builder.op(Op::Mad, &[a.swizzle(i), b.swizzle(j), second])
}

fn cross(code: &mut Emitter, a: Operand, b: Operand) -> Operand {
    minors(code, a, b, [1, 2, 0], [2, 0, 1])
}

pub fn determinant(code: &mut Emitter, rows: &[Operand]) -> Operand {
    let rows: Value = if is_held_as_columns(code, rows) { code.transpose(rows) } else { rows.into() };
    match rows[..] {
        [a, b] => minors(code, a, b, [0], [1]),
        [a, b, c] => {
            let cofactors = cross(code, b, c);
            code.builder.binary(Op::Dot, a, cofactors)
        }
        // Laplace's expansion by the first two rows.
        [a, b, c, d] => {
            let (upper, lower) = (minors(code, a, b, [0, 0, 0], [1, 2, 3]), minors(code, c, d, [2, 3, 1], [3, 1, 2]));
            let first = code.builder.binary(Op::Dot, upper, lower);
            let (upper, lower) = (minors(code, a, b, [2, 3, 1], [3, 1, 2]), minors(code, c, d, [0, 0, 0], [1, 2, 3]));
            let second = code.builder.binary(Op::Dot, upper, lower);
            code.builder.binary(Op::FAdd, first, second)
        }
        _ => rows[0],
    }
}

fn length(code: &mut Emitter, vector: Operand) -> Operand {
    if vector.lanes() == 1 {
        return code.builder.unary(Op::FAbs, vector);
    }
    let square = code.builder.binary(Op::Dot, vector, vector);
    code.builder.unary(Op::Sqrt, square)
}

/// `None` for an intrinsic that is not of this kind.
pub(super) fn geometric(
    code: &mut Emitter,
    intrinsic: Intrinsic,
    base: Base,
    [a, b, c]: [Operand; 3],
) -> Option<Operand> {
    Some(match intrinsic {
        Intrinsic::Dot => dot(code, base, a, b),
        Intrinsic::Cross => cross(code, a, b),
        Intrinsic::Length => length(code, a),
        Intrinsic::Distance => {
            let difference = code.builder.binary(Op::FSub, a, b);
            length(code, difference)
        }
        Intrinsic::Normalize => {
            let square = code.builder.binary(Op::Dot, a, a);
            let scale = code.builder.unary(Op::Rsqrt, square);
            code.builder.binary(Op::FMul, scale, a)
        }
        Intrinsic::Reflect => {
            let along = code.builder.binary(Op::Dot, a, b);
            let twice = code.builder.binary(Op::FAdd, along, along);
            let back = code.builder.unary(Op::FNeg, twice);
            code.builder.op(Op::Mad, &[b, back, a])
        }
        Intrinsic::Refract => refract(code, a, b, c),
        Intrinsic::FaceForward => {
            let along = code.builder.binary(Op::Dot, b, c);
            let negated = code.builder.unary(Op::FNeg, a);
            code.with_sign_of(negated, along)
        }
        Intrinsic::Lit => lit(code, a, b, c),
        Intrinsic::Dst => {
            let one = code.number(crate::literal::Number::Int(1), Numeric::scalar(base));
            let product = code.multiply(base, a.lane(1), b.lane(1));
            code.builder.compose(&[one, product, a.lane(2), b.lane(3)])
        }
        _ => return None,
    })
}

fn refract(code: &mut Emitter, incident: Operand, normal: Operand, ratio: Operand) -> Operand {
    let cosine = code.builder.binary(Op::Dot, incident, normal);
    let (one, negated) = (like(code, cosine, 1.0), code.builder.unary(Op::FNeg, cosine));
    let sine_squared = code.builder.op(Op::Mad, &[negated, cosine, one]);
    let ratio_squared = code.builder.binary(Op::FMul, ratio, ratio);
    let negated = code.builder.unary(Op::FNeg, ratio_squared);
    let out_squared = code.builder.op(Op::Mad, &[negated, sine_squared, one]);
    let out = code.builder.unary(Op::Sqrt, out_squared);
    let weight = code.builder.op(Op::Mad, &[ratio, cosine, out]);
    let bend = code.builder.binary(Op::FMul, weight, normal);
    let bend = code.builder.unary(Op::FNeg, bend);
    let refracted = code.builder.op(Op::Mad, &[ratio, incident, bend]);
    let passes = code.builder.binary_float(Op::FGe, out_squared, 0.0);
    or_zero(code, passes, refracted)
}

fn lit(code: &mut Emitter, light: Operand, half: Operand, exponent: Operand) -> Operand {
    let (both, zero) = (code.builder.compose(&[light, half]), code.builder.f32(0.0));

    let faces = if code.dialect.intrinsics.follows_direct3d9 {
        code.builder.binary(Op::FLt, zero, both)
    } else {
        code.builder.binary(Op::FGe, both, zero)
    };
    let power = if code.dialect.intrinsics.clamps_lit_exponent {
        // The instruction's exponent has eight bits on each side of the point.
        let exponent = code.builder.binary_float(Op::FMax, exponent, -127.9961);
        let (exponent, logarithm) =
            (code.builder.binary_float(Op::FMin, exponent, 127.9961), code.builder.unary(Op::Log2, half));
        let product = code.builder.binary(Op::FMul, logarithm, exponent);
        code.builder.unary(Op::Exp2, product)
    } else {
        power(code, half, exponent, 1, 0)
    };
    let faces = code.builder.binary(Op::And, faces.lane(0), faces.lane(1));
    let (diffuse, specular) = (code.builder.binary_float(Op::FMax, light, 0.0), or_zero(code, faces, power));
    let one = code.builder.f32(1.0);
    code.builder.compose(&[one, diffuse, specular, one])
}
