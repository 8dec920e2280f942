//! Intrinsics of constants.
//!
//! Each rounds in the same steps as the code in [`crate::lower`] does for literals, so that a constant has one value
//! wherever it is used. A test compares the two.

use super::lanes::{apply, apply_as, join, lane, number};
use crate::intrinsic::Intrinsic;
use crate::literal::Number;
use crate::types::{Base, Numeric};
use hilsa_ir::Op::{self, *};
use hilsa_ir::{Constant, Scalar, Typing};
use std::f64::consts::{LN_2, LOG2_E, LOG10_2, PI};

#[derive(Clone, Copy)]
pub(super) struct Argument<'a> {
    pub rows: &'a [Constant],
    pub ty: Numeric,
}

/// The rows of the result, whose numbers are of type `result`. `None` if the intrinsic needs a running shader.
pub(super) fn call(intrinsic: Intrinsic, arguments: &[Argument], result: Base) -> Option<Vec<Constant>> {
    let Argument { rows, ty } = *arguments.first()?;
    let truth = |holds: bool| vec![Constant::splat(hilsa_ir::Type::BOOL, holds.into())];
    Some(match intrinsic {
        Intrinsic::Mul => product(arguments[0], arguments[1]),
        Intrinsic::Transpose => transpose(rows),
        Intrinsic::Determinant => vec![determinant(rows)],
        Intrinsic::Any => truth(rows.iter().any(|row| row.lanes().contains(&1))),
        Intrinsic::All => truth(!rows.iter().any(|row| row.lanes().contains(&0))),
        _ => {
            let of_row = |row: usize| {
                let operands = std::array::from_fn(|index| {
                    *arguments.get(index).and_then(|it| it.rows.get(row)).unwrap_or(&rows[row])
                });
                on_numbers(intrinsic, ty.base, result, operands)
                    .or_else(|| on_floats(intrinsic, operands))
                    .or_else(|| geometric(intrinsic, ty.base, operands))
            };
            (0..rows.len()).map(of_row).collect::<Option<_>>()?
        }
    })
}

fn float(value: f64) -> Constant {
    Constant::float(hilsa_ir::Type::F32, value)
}

fn swizzle<const N: usize>(vector: Constant, lanes: [usize; N]) -> Constant {
    join(lanes.map(|index| lane(vector, index)))
}

fn multiply(base: Base, a: Constant, b: Constant) -> Constant {
    apply(base.pick([FMul, IMul, IMul]), &[a, b])
}

fn add(base: Base, a: Constant, b: Constant) -> Constant {
    apply(base.pick([FAdd, IAdd, IAdd]), &[a, b])
}

fn dot(base: Base, a: Constant, b: Constant) -> Constant {
    let products = multiply(base, a, b);
    (1..products.ty.lanes()).fold(lane(products, 0), |sum, index| add(base, sum, lane(products, index)))
}

fn transpose(rows: &[Constant]) -> Vec<Constant> {
    (0..rows[0].ty.lanes()).map(|column| join(rows.iter().map(|&row| lane(row, column)))).collect()
}

fn product(left: Argument, right: Argument) -> Vec<Constant> {
    let dots = |vector, others: &[Constant]| join(others.iter().map(|&other| dot(left.ty.base, vector, other)));
    if !right.ty.is_matrix() {
        return vec![dots(right.rows[0], left.rows)];
    }
    let columns = transpose(right.rows);
    left.rows.iter().map(|&row| dots(row, &columns)).collect()
}

/// `a[i] * b[j] - a[j] * b[i]` for each pair of lanes.
fn minors<const N: usize>(a: Constant, b: Constant, i: [usize; N], j: [usize; N]) -> Constant {
    let term = |i, j| apply(FMul, &[swizzle(a, i), swizzle(b, j)]);
    apply(FSub, &[term(i, j), term(j, i)])
}

fn cross(a: Constant, b: Constant) -> Constant {
    minors(a, b, [1, 2, 0], [2, 0, 1])
}

fn determinant(rows: &[Constant]) -> Constant {
    match *rows {
        [a, b] => minors(a, b, [0], [1]),
        [a, b, c] => dot(Base::Float, a, cross(b, c)),
        // Laplace's expansion by the first two rows.
        [a, b, c, d] => {
            let first = dot(Base::Float, minors(a, b, [0, 0, 0], [1, 2, 3]), minors(c, d, [2, 3, 1], [3, 1, 2]));
            let second = dot(Base::Float, minors(a, b, [2, 3, 1], [3, 1, 2]), minors(c, d, [0, 0, 0], [1, 2, 3]));
            apply(FAdd, &[first, second])
        }
        _ => rows[0],
    }
}

/// The intrinsics that work lane by lane on more than floats.
fn on_numbers(intrinsic: Intrinsic, base: Base, result: Base, [a, b, c]: [Constant; 3]) -> Option<Constant> {
    let (min, max) = (base.pick([FMin, SMin, UMin]), base.pick([FMax, SMax, UMax]));
    let ty = a.ty.with_scalar(result.scalar());
    Some(match intrinsic {
        Intrinsic::Lanewise(op @ (CountBits | ReverseBits | FirstBitLow)) if base.bytes() != 4 => bits(op, a, ty),
        Intrinsic::FirstBitHigh if base.bytes() != 4 => bits(base.pick([Nop, SFirstBitHigh, UFirstBitHigh]), a, ty),
        Intrinsic::IsNormal => Constant::from_fn(ty, |lane| {
            let least = if base == Base::Float16 { 1.0 / 16384.0 } else { f32::MIN_POSITIVE.into() };
            (least..f64::INFINITY).contains(&a.as_float(lane).abs()).into()
        }),
        Intrinsic::Lanewise(op) if op.effect() != hilsa_ir::Effect::Pure => return None,
        Intrinsic::Lanewise(op) if matches!(op.typing(), Typing::Convert(..)) => apply_as(op, ty, &[a]),
        Intrinsic::Lanewise(Fma) => apply(Fma, &[a, b, c]),
        Intrinsic::Lanewise(op) | Intrinsic::Expanded(op) => apply(op, &[a]),
        Intrinsic::Min => apply(min, &[a, b]),
        Intrinsic::Max => apply(max, &[a, b]),
        Intrinsic::Clamp => apply(min, &[apply(max, &[a, b]), c]),
        Intrinsic::Abs if base.is_float() => apply(FAbs, &[a]),
        Intrinsic::Abs if base.is_unsigned() => a,
        Intrinsic::Abs => apply(SMax, &[a, apply(INeg, &[a])]),
        Intrinsic::Mad => add(base, multiply(base, a, b), c),
        Intrinsic::Sign => {
            let (less, zero) = (base.pick([FLt, SLt, ULt]), Constant::zero(a.ty));
            let (above, below) = (apply(less, &[zero, a]), apply(less, &[a, zero]));
            Constant::from_fn(ty, |lane| above.bits[lane].wrapping_sub(below.bits[lane]))
        }
        Intrinsic::FirstBitHigh => apply(if base.is_unsigned() { UFirstBitHigh } else { SFirstBitHigh }, &[a]),
        Intrinsic::Reinterpret => Constant { ty, ..a },
        Intrinsic::AsDouble => Constant::from_fn(ty, |lane| b.bits[lane] << 32 | a.bits[lane]),
        Intrinsic::Msad4 => {
            let windows = Constant::from_fn(c.ty, |lane| (b.bits[1] << 32 | b.bits[0]) >> (8 * lane));
            apply(Msad, &[a, windows, c])
        }
        _ => return None,
    })
}

/// Counts, reverses or finds the bits of integers that the IR's operations are not as wide as.
fn bits(op: Op, value: Constant, ty: hilsa_ir::Type) -> Constant {
    Constant::from_fn(ty, |lane| {
        let (bits, signed) = (value.bits[lane], value.as_signed(lane));
        let found = match op {
            ReverseBits => return bits.reverse_bits() >> (64 - ty.scalar().bits()),
            CountBits => Some(bits.count_ones()),
            FirstBitLow => (bits != 0).then(|| bits.trailing_zeros()),
            UFirstBitHigh => bits.checked_ilog2(),
            _ => (signed ^ signed >> 63).checked_ilog2(),
        };
        found.unwrap_or(u32::MAX).into()
    })
}

fn on_floats(intrinsic: Intrinsic, [a, b, c]: [Constant; 3]) -> Option<Constant> {
    let scaled = |value, factor| apply(FMul, &[value, float(factor)]);
    Some(match intrinsic {
        Intrinsic::Exp => apply(Exp2, &[scaled(a, LOG2_E)]),
        Intrinsic::Log => scaled(apply(Log2, &[a]), LN_2),
        Intrinsic::Log10 => scaled(apply(Log2, &[a]), LOG10_2),
        Intrinsic::Degrees => scaled(a, 180.0 / PI),
        Intrinsic::Radians => scaled(a, PI / 180.0),
        Intrinsic::Atan2 => join((0..a.ty.lanes()).map(|lane| float(a.as_float(lane).atan2(b.as_float(lane))))),
        Intrinsic::Pow => apply(Pow, &[a, b]),
        Intrinsic::Ldexp => apply(FMul, &[apply(Exp2, &[b]), a]),
        Intrinsic::Fmod => apply(FRem, &[a, b]),
        // FXC rounds a constant's halves up, under every profile.
        Intrinsic::Round => apply(Floor, &[apply(FAdd, &[a, float(0.5)])]),
        Intrinsic::Step => or_zero(apply(FGe, &[b, a]), float(1.0)),
        Intrinsic::Smoothstep => {
            let scale = apply(FDiv, &[float(1.0), apply(FSub, &[b, a])]);
            let part = apply(Saturate, &[apply(FMul, &[scale, apply(FSub, &[c, a])])]);
            apply(FMul, &[apply(FMul, &[part, part]), apply(Mad, &[part, float(-2.0), float(3.0)])])
        }
        Intrinsic::Lerp => apply(Mad, &[c, apply(FSub, &[b, a]), a]),
        Intrinsic::IsFinite => apply(FLt, &[apply(FAbs, &[a]), float(f64::INFINITY)]),
        Intrinsic::ColorToBytes => {
            apply_as(FToS, Scalar::U32.vector(4), &[scaled(swizzle(a, [2, 1, 0, 3]), 255.001_953)])
        }
        _ => return None,
    })
}

fn or_zero(condition: Constant, value: Constant) -> Constant {
    apply(Select, &[condition, value, Constant::zero(value.ty)])
}

fn geometric(intrinsic: Intrinsic, base: Base, [a, b, c]: [Constant; 3]) -> Option<Constant> {
    let unary = |op: Op, value| apply(op, &[value]);
    let length = |it: Constant| if it.ty.lanes() == 1 { unary(FAbs, it) } else { unary(Sqrt, dot(base, it, it)) };
    let is_positive = |value| apply(FGe, &[value, float(0.0)]);
    let one = number(Number::Int(1), Numeric::scalar(base));
    Some(match intrinsic {
        Intrinsic::Dot => dot(base, a, b),
        Intrinsic::Cross => cross(a, b),
        Intrinsic::Length => length(a),
        Intrinsic::Distance => length(apply(FSub, &[a, b])),
        Intrinsic::Normalize => apply(FMul, &[unary(Rsqrt, dot(base, a, a)), a]),
        Intrinsic::Reflect => apply(Mad, &[b, apply(FMul, &[dot(base, a, b), float(-2.0)]), a]),
        Intrinsic::Refract => {
            let cosine = dot(base, a, b);
            let sine_squared = apply(Mad, &[unary(FNeg, cosine), cosine, one]);
            let out_squared = apply(Mad, &[unary(FNeg, apply(FMul, &[c, c])), sine_squared, one]);
            let bend = apply(FMul, &[apply(Mad, &[c, cosine, unary(Sqrt, out_squared)]), b]);
            or_zero(is_positive(out_squared), apply(Mad, &[c, a, unary(FNeg, bend)]))
        }
        Intrinsic::FaceForward => apply(Select, &[is_positive(dot(base, b, c)), unary(FNeg, a), a]),
        Intrinsic::Lit => {
            let specular = or_zero(apply(And, &[is_positive(a), is_positive(b)]), apply(Pow, &[b, c]));
            join([one, apply(FMax, &[a, float(0.0)]), specular, one])
        }
        Intrinsic::Dst => join([one, multiply(base, lane(a, 1), lane(b, 1)), lane(a, 2), lane(b, 3)]),
        _ => return None,
    })
}
