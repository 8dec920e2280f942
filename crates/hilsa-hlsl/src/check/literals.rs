//! DXC's numbers without a suffix, which have 64 bits until they meet a type.

use super::Checker;
use crate::ast::{Expr, ExprId, ExprKind};
use crate::intrinsic::Intrinsic;
use crate::literal::Number;
use crate::types::{Base, Numeric, Type};
use hilsa_ir::Op;
use hilsa_ir::source::Position;
use smallvec::SmallVec;

/// Operators further inside an expression than this are not widened.
const DEEPEST_WIDENING: u32 = 64;

fn of_integers(intrinsic: Intrinsic, values: &[i64]) -> Option<i64> {
    Some(match (intrinsic, values) {
        (Intrinsic::Abs, &[a]) => a.wrapping_abs(),
        (Intrinsic::Min, &[a, b]) => a.min(b),
        (Intrinsic::Max, &[a, b]) => a.max(b),
        (Intrinsic::Clamp, &[a, least, most]) => a.max(least).min(most),
        (Intrinsic::Mad, &[a, b, c]) => a.wrapping_mul(b).wrapping_add(c),
        _ => return None,
    })
}

fn of_one_float(op: Op, a: f64) -> Option<f64> {
    Some(match op {
        Op::Saturate => {
            if a.is_nan() {
                0.0
            } else {
                a.clamp(0.0, 1.0)
            }
        }
        Op::Rcp => a.recip(),
        Op::Sqrt => a.sqrt(),
        Op::Rsqrt => a.sqrt().recip(),
        Op::Exp2 => a.exp2(),
        Op::Log2 => a.log2(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Trunc => a.trunc(),
        Op::Fract => a - a.floor(),
        Op::Sin => a.sin(),
        Op::Cos => a.cos(),
        Op::Tan => a.tan(),
        Op::Asin => a.asin(),
        Op::Acos => a.acos(),
        Op::Atan => a.atan(),
        Op::Sinh => a.sinh(),
        Op::Cosh => a.cosh(),
        Op::Tanh => a.tanh(),
        _ => return None,
    })
}

fn of_floats(intrinsic: Intrinsic, values: &[f64]) -> Option<f64> {
    Some(match (intrinsic, values) {
        (Intrinsic::Lanewise(op) | Intrinsic::Expanded(op), &[a]) => return of_one_float(op, a),
        (Intrinsic::Abs | Intrinsic::Length, &[a]) => a.abs(),
        (Intrinsic::Round, &[a]) => a.round_ties_even(),
        (Intrinsic::Exp, &[a]) => a.exp(),
        (Intrinsic::Log, &[a]) => a.ln(),
        (Intrinsic::Log10, &[a]) => a.log10(),
        (Intrinsic::Degrees, &[a]) => a.to_degrees(),
        (Intrinsic::Radians, &[a]) => a.to_radians(),
        (Intrinsic::Min, &[a, b]) => a.min(b),
        (Intrinsic::Max, &[a, b]) => a.max(b),
        (Intrinsic::Atan2, &[y, x]) => y.atan2(x),
        (Intrinsic::Pow, &[a, b]) if a > 0.0 => a.powf(b),
        (Intrinsic::Fmod, &[a, b]) => a % b,
        (Intrinsic::Ldexp, &[a, b]) => a * b.exp2(),
        (Intrinsic::Step, &[edge, a]) => (a >= edge).into(),
        (Intrinsic::Dot, &[a, b]) => a * b,
        (Intrinsic::Distance, &[a, b]) => (a - b).abs(),
        (Intrinsic::Clamp, &[a, least, most]) => a.max(least).min(most),
        (Intrinsic::Mad, &[a, b, c]) => a * b + c,
        (Intrinsic::Lerp, &[a, b, part]) => a + part * (b - a),
        (Intrinsic::Smoothstep, &[start, end, a]) => {
            let part = of_one_float(Op::Saturate, (a - start) / (end - start))?;
            part * part * (3.0 - 2.0 * part)
        }
        _ => return None,
    })
}

impl Checker<'_> {
    /// The value of an expression that is one literal.
    fn as_literal(&self, id: ExprId) -> Option<Number> {
        self.as_number(id)
            .filter(|_| self.numeric(id).is_some_and(|it| it == Numeric::scalar(it.base) && it.base.is_literal()))
    }

    /// An intrinsic of literals gives a literal, so `sqrt(2.0)` has all the digits of a double and fits a `half`.
    pub(super) fn intrinsic_of_literals(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[ExprId],
        at: Position,
    ) -> Option<ExprId> {
        let values: SmallVec<[Number; 3]> = arguments.iter().map(|&it| self.as_literal(it)).collect::<Option<_>>()?;
        Some(if values.iter().all(|value| matches!(value, Number::Int(_))) {
            let values: SmallVec<[i64; 3]> = values.iter().map(|value| value.as_int()).collect();
            self.number(Number::Int(of_integers(intrinsic, &values)?), Base::LiteralInt, at)
        } else {
            let values: SmallVec<[f64; 3]> = values.iter().map(|value| value.as_float()).collect();
            self.number(Number::Float(of_floats(intrinsic, &values)?), Base::LiteralFloat, at)
        })
    }

    /// An expression of literals that is not known when compiling, such as `(c ? 1 : 2) << 40`, with all of its
    /// operators working in the 64-bit type `to`. `None` for any other.
    pub(super) fn widened(&mut self, value: ExprId, to: Type, depth: u32) -> Option<ExprId> {
        let Expr { kind, ty, at, is_constant } = self.program[value];
        let (from, wide) = (ty.numeric()?, to.numeric()?);
        if !from.base.is_literal() || from.count() != 1 || wide.base.bytes() != 8 || depth > DEEPEST_WIDENING {
            return None;
        }
        // A quotient of integers must stay whole, and signed.
        let is_exact = wide.base == if from.base.is_float() { Base::Double } else { Base::Int64 };
        if wide.base == Base::Uint64 && !from.base.is_float() {
            let signed = self.widened(value, wide.with_base(Base::Int64).into(), depth)?;
            return Some(self.cast(signed, to, at));
        }
        let mut widen = |part| self.widened(part, to, depth + 1).unwrap_or_else(|| self.converted_whole(part, to));
        let kind = match kind {
            ExprKind::Conditional(condition, a, b) => ExprKind::Conditional(condition, widen(a), widen(b)),
            ExprKind::ShortCircuit(condition, a, b) => ExprKind::ShortCircuit(condition, widen(a), widen(b)),
            ExprKind::Binary(operator, a, b) if is_exact => ExprKind::Binary(operator, widen(a), widen(b)),
            ExprKind::Unary(operator, a) if is_exact => ExprKind::Unary(operator, widen(a)),
            _ => return None,
        };
        Some(self.add(kind, to, at, is_constant))
    }

    /// Gives each literal among the parts of a `ty` the type of its place, so that it keeps all of its 64 bits.
    pub(super) fn widen_literals(&mut self, ty: Type, parts: &[ExprId]) -> Vec<ExprId> {
        let (places, mut next) = (self.program.types.component_types(ty), 0);
        let widen = |&part: &ExprId| {
            let place = places.get(next).and_then(|place| place.numeric());
            next += self.program.types.footprint(self.program[part].ty).components as usize;
            match self.numeric(part).zip(place) {
                Some((from, place)) if from.base.is_literal() && place.base.bytes() == 8 => {
                    self.converted(part, from.with_base(place.base).into())
                }
                _ => part,
            }
        };
        parts.iter().map(widen).collect()
    }

    /// For an intrinsic that is given only literal integers, of which some is no `int`: all of them in a type that fits.
    pub(super) fn large_literals(&mut self, arguments: &[ExprId]) -> Option<super::Arguments> {
        let value = |&argument: &ExprId| match self.as_literal(argument)? {
            Number::Int(value) => Some(value),
            Number::Float(_) => None,
        };
        let values: SmallVec<[i64; 4]> = arguments.iter().map(value).collect::<Option<_>>()?;
        if values.iter().all(|&value| i32::try_from(value).is_ok()) {
            return None;
        }
        let base = if values.iter().all(|&value| u32::try_from(value).is_ok()) { Base::Uint } else { Base::Int64 };
        Some(arguments.iter().map(|&argument| self.with_base(argument, base)).collect())
    }
}
