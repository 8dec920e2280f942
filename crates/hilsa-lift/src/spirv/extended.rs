//! The instruction set GLSL.std.450.

use super::values::Leaves;
use super::words::Instruction;
use super::{Id, Lifter, unsupported};
use crate::Result;
use ::spirv::{GlslStd450Op as Glsl, Op as Spv};
use hilsa_ir::{Op, Operand, Scalar};
use smallvec::smallvec;
use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

fn counterpart(function: Glsl) -> Option<Op> {
    Some(match function {
        Glsl::Round | Glsl::RoundEven => Op::RoundEven,
        Glsl::Trunc => Op::Trunc,
        Glsl::FAbs => Op::FAbs,
        Glsl::Floor => Op::Floor,
        Glsl::Ceil => Op::Ceil,
        Glsl::Fract => Op::Fract,
        Glsl::Sin => Op::Sin,
        Glsl::Cos => Op::Cos,
        Glsl::Tan => Op::Tan,
        Glsl::Asin => Op::Asin,
        Glsl::Acos => Op::Acos,
        Glsl::Atan => Op::Atan,
        Glsl::Sinh => Op::Sinh,
        Glsl::Cosh => Op::Cosh,
        Glsl::Tanh => Op::Tanh,
        Glsl::Exp2 => Op::Exp2,
        Glsl::Log2 => Op::Log2,
        Glsl::Sqrt => Op::Sqrt,
        Glsl::InverseSqrt => Op::Rsqrt,
        Glsl::FMin | Glsl::NMin => Op::FMin,
        Glsl::FMax | Glsl::NMax => Op::FMax,
        Glsl::UMin => Op::UMin,
        Glsl::UMax => Op::UMax,
        Glsl::SMin => Op::SMin,
        Glsl::SMax => Op::SMax,
        Glsl::FindILsb => Op::FirstBitLow,
        Glsl::FindUMsb => Op::UFirstBitHigh,
        Glsl::FindSMsb => Op::SFirstBitHigh,
        _ => return None,
    })
}

impl Lifter<'_> {
    pub(super) fn extended(&mut self, instruction: &Instruction) -> Result<Option<Leaves>> {
        if instruction.op != Spv::ExtInst {
            return Ok(None);
        }
        let ([ty, _, set, number, first], ids) = (instruction.first()?, instruction.from(4));
        let Some(function) = Glsl::from_u32(number).filter(|_| self.source.glsl == Some(set)) else {
            return self.bad("there is no such extended instruction");
        };
        Ok(Some(match function {
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                smallvec![self.interpolate(function, ids)?]
            }
            Glsl::Determinant | Glsl::MatrixInverse => {
                let columns = self.columns(first)?;
                self.ensure(columns.len() == columns[0].lanes(), "a square matrix is needed")?;
                let rows = &[0, 1, 2, 3][..columns.len()];
                if function == Glsl::Determinant {
                    smallvec![self.determinant(&columns, rows)?]
                } else {
                    self.inverse(&columns, rows)?
                }
            }
            Glsl::ModfStruct | Glsl::FrexpStruct => self.split_number(function == Glsl::ModfStruct, first)?[..].into(),
            Glsl::Modf | Glsl::Frexp => {
                let [fraction, rest] = self.split_number(function == Glsl::Modf, first)?;
                self.pointer(instruction.first::<6>()?[5]).and_then(|pointer| self.store(pointer, &[rest]))?;
                smallvec![fraction]
            }
            _ => {
                let args = ids.iter().map(|&id| self.number(id)).collect::<Result<Leaves>>()?;
                smallvec![match counterpart(function) {
                    Some(op) => self.op(op, &args)?,
                    None => self.function_of(function, ty, &args)?,
                }]
            }
        }))
    }

    fn function_of(&mut self, function: Glsl, ty: Id, args: &[Operand]) -> Result<Operand> {
        match (function, args) {
            (Glsl::SAbs, &[x]) => self.op(Op::INeg, &[x]).map(|negated| self.b.binary(Op::SMax, x, negated)),
            (Glsl::SSign, &[x]) => self.with(Op::SMax, x, -1.0).and_then(|x| self.with(Op::SMin, x, 1.0)),
            (Glsl::FSign, &[x]) => {
                let [one, minus_one, zero] = [1.0, -1.0, 0.0].map(|number| self.like(x, number));
                let (is_positive, is_negative) = (self.op(Op::FLt, &[zero, x])?, self.op(Op::FLt, &[x, zero])?);
                let not_positive = self.b.select(is_negative, minus_one, zero);
                Ok(self.b.select(is_positive, one, not_positive))
            }
            (Glsl::Radians, &[x]) => self.with(Op::FMul, x, PI / 180.0),
            (Glsl::Degrees, &[x]) => self.with(Op::FMul, x, 180.0 / PI),
            (Glsl::Exp, &[x]) => self.with(Op::FMul, x, LOG2_E).map(|x| self.b.unary(Op::Exp2, x)),
            (Glsl::Log, &[x]) => self.logarithm(x),
            (Glsl::Pow, &[x, y]) => {
                let exponent = self.op(Op::Log2, &[x]).and_then(|bits| self.op(Op::FMul, &[bits, y]))?;
                Ok(self.b.unary(Op::Exp2, exponent))
            }
            (Glsl::Asinh | Glsl::Acosh, &[x]) => {
                let one = self.like(x, if function == Glsl::Asinh { 1.0 } else { -1.0 });
                let root = self.op(Op::Mad, &[x, x, one]).map(|square| self.b.unary(Op::Sqrt, square))?;
                self.op(Op::FAdd, &[x, root]).and_then(|sum| self.logarithm(sum))
            }
            (Glsl::Atanh, &[x]) => {
                let one = self.like(x, 1.0);
                let sides = [self.op(Op::FAdd, &[one, x])?, self.op(Op::FSub, &[one, x])?];
                self.op(Op::FDiv, &sides).and_then(|it| self.logarithm(it)).and_then(|it| self.with(Op::FMul, it, 0.5))
            }
            (Glsl::Atan2, &[y, x]) => self.angle(y, x),
            (Glsl::Fma, [first, ..]) => {
                self.op(if self.b.type_of(*first).scalar() == Scalar::F64 { Op::Fma } else { Op::Mad }, args)
            }
            (Glsl::FClamp | Glsl::NClamp, &[x, least, most]) => {
                let is = |bound, number: f64| {
                    self.b
                        .function()
                        .constant(bound)
                        .is_some_and(|it| (0..bound.lanes()).all(|lane| it.as_float(lane) == number))
                };
                if is(least, 0.0) && is(most, 1.0) {
                    self.op(Op::Saturate, &[x])
                } else {
                    self.clamp([Op::FMax, Op::FMin], [x, least, most])
                }
            }
            (Glsl::UClamp, &[x, least, most]) => self.clamp([Op::UMax, Op::UMin], [x, least, most]),
            (Glsl::SClamp, &[x, least, most]) => self.clamp([Op::SMax, Op::SMin], [x, least, most]),
            (Glsl::FMix, &[x, y, share]) => {
                self.op(Op::FSub, &[y, x]).and_then(|span| self.op(Op::Mad, &[share, span, x]))
            }
            (Glsl::Step, &[edge, x]) => {
                let (is_below, [zero, one]) =
                    (self.op(Op::FLt, &[x, edge])?, [0.0, 1.0].map(|number| self.like(x, number)));
                Ok(self.b.select(is_below, zero, one))
            }
            (Glsl::SmoothStep, &[from, to, x]) => {
                let spans = [self.op(Op::FSub, &[x, from])?, self.op(Op::FSub, &[to, from])?];
                let t = self.op(Op::FDiv, &spans).map(|share| self.b.unary(Op::Saturate, share))?;
                let [slope, three] = [-2.0, 3.0].map(|number| self.like(t, number));
                let factors = [self.b.op(Op::Mad, &[t, slope, three]), self.b.binary(Op::FMul, t, t)];
                Ok(self.b.op(Op::FMul, &factors))
            }
            (Glsl::Ldexp, &[x, exponent]) => {
                // In two steps, since the factor alone may be out of range.
                let first = self.with(Op::SShr, exponent, 1.0)?;
                [first, self.b.binary(Op::ISub, exponent, first)].into_iter().try_fold(x, |x, part| {
                    let factor = self.convert(Op::SToF, part, Scalar::F32).map(|part| self.b.unary(Op::Exp2, part))?;
                    self.convert(Op::FConvert, factor, self.b.type_of(x).scalar())
                        .and_then(|it| self.op(Op::FMul, &[x, it]))
                })
            }
            _ => match self.geometry(function, args)? {
                Some(value) => Ok(value),
                None => self.packing(function, self.number_type(ty)?, args),
            },
        }
    }

    fn logarithm(&mut self, x: Operand) -> Result<Operand> {
        self.op(Op::Log2, &[x]).and_then(|bits| self.with(Op::FMul, bits, LN_2))
    }

    pub(super) fn clamp(&mut self, [raise, lower]: [Op; 2], [x, least, most]: [Operand; 3]) -> Result<Operand> {
        self.op(raise, &[x, least]).and_then(|raised| self.op(lower, &[raised, most]))
    }

    fn angle(&mut self, y: Operand, x: Operand) -> Result<Operand> {
        let [across, up] = [self.op(Op::FAbs, &[x])?, self.op(Op::FAbs, &[y])?];
        let sides = [self.op(Op::FMin, &[across, up])?, self.b.binary(Op::FMax, across, up)];
        let slope = self.b.op(Op::FDiv, &sides);
        let mut angle = self.b.unary(Op::Atan, slope);
        let mirrors = [self.b.binary(Op::FLt, across, up), self.with(Op::FLt, x, 0.0)?, self.with(Op::FLt, y, 0.0)?];
        for (is_mirrored, twice_the_axis) in mirrors.into_iter().zip([FRAC_PI_2, PI, 0.0]) {
            let twice_the_axis = self.like(angle, twice_the_axis);
            let mirrored = self.b.binary(Op::FSub, twice_the_axis, angle);
            angle = self.b.select(is_mirrored, mirrored, angle);
        }
        Ok(angle)
    }

    /// `modf` or `frexp`: the fraction, then the whole part or the exponent.
    fn split_number(&mut self, is_modf: bool, id: Id) -> Result<[Operand; 2]> {
        let x = self.number(id)?;
        if is_modf {
            let whole = self.op(Op::Trunc, &[x])?;
            return Ok([self.b.binary(Op::FSub, x, whole), whole]);
        }
        let scalar = self.b.type_of(x).scalar();
        let (mantissa_bits, half) = match scalar {
            Scalar::F16 => (10, 14),
            Scalar::F32 => (23, 126),
            Scalar::F64 => (52, 1022),
            _ => return unsupported("frexp of an integer"),
        };
        let (bits, field) = (self.b.bitcast(x, scalar.as_int()), (2 * half + 3) << mantissa_bits);
        let (stored, rest) = (self.b.binary_int(Op::And, bits, field), self.b.binary_int(Op::And, bits, !field));
        let (stored, fraction) = (
            self.b.binary_int(Op::UShr, stored, mantissa_bits),
            self.b.binary_int(Op::Or, rest, half << mantissa_bits),
        );
        let (stored, fraction) = (self.b.convert(Op::UConvert, stored, Scalar::U32), self.b.bitcast(fraction, scalar));
        let (is_zero, exponent) = (self.b.binary_int(Op::IEq, stored, 0), self.b.binary_int(Op::ISub, stored, half));
        Ok([self.b.select(is_zero, x, fraction), self.b.select(is_zero, stored, exponent)])
    }

    fn geometry(&mut self, function: Glsl, args: &[Operand]) -> Result<Option<Operand>> {
        Ok(Some(match (function, args) {
            (Glsl::Length, &[x]) => self.op(Op::Dot, &[x, x]).map(|square| self.b.unary(Op::Sqrt, square))?,
            (Glsl::Distance, &[a, b]) => {
                return self.op(Op::FSub, &[a, b]).and_then(|span| self.geometry(Glsl::Length, &[span]));
            }
            (Glsl::Normalize, &[x]) => {
                let scale = self.op(Op::Dot, &[x, x]).map(|square| self.b.unary(Op::Rsqrt, square))?;
                self.b.binary(Op::FMul, x, scale)
            }
            (Glsl::Cross, &[a, b]) if a.lanes() == 3 && b.lanes() == 3 => {
                let (next, last) = ([1, 2, 0], [2, 0, 1]);
                let forward = self.op(Op::FMul, &[a.swizzle(next), b.swizzle(last)])?;
                let backward = self.b.binary(Op::FMul, a.swizzle(last), b.swizzle(next));
                self.b.binary(Op::FSub, forward, backward)
            }
            (Glsl::FaceForward, &[normal, incident, reference]) => {
                let faces =
                    self.op(Op::Dot, &[reference, incident]).and_then(|cosine| self.with(Op::FLt, cosine, 0.0))?;
                self.op(Op::FNeg, &[normal]).map(|turned| self.b.select(faces, normal, turned))?
            }
            (Glsl::Reflect, &[incident, normal]) => {
                let scale =
                    self.op(Op::Dot, &[normal, incident]).and_then(|cosine| self.with(Op::FMul, cosine, -2.0))?;
                self.op(Op::Mad, &[normal, scale, incident])?
            }
            (Glsl::Refract, &[incident, normal, ratio]) => {
                let cosine = self.op(Op::Dot, &[normal, incident])?;
                let ratio = self.convert(Op::FConvert, ratio.lane(0), self.b.type_of(cosine).scalar())?;
                let ([minus_one, one], zero) =
                    ([-1.0, 1.0].map(|number| self.like(cosine, number)), self.like(normal, 0.0));
                let factors = [self.b.binary(Op::FMul, ratio, ratio), self.b.op(Op::Mad, &[cosine, cosine, minus_one])];
                let square = self.b.op(Op::Mad, &[factors[0], factors[1], one]);
                let (root, is_total) = (self.b.unary(Op::Sqrt, square), self.with(Op::FLt, square, 0.0)?);
                let scale = self.b.op(Op::Mad, &[ratio, cosine, root]);
                let parts = [self.b.binary(Op::FMul, incident, ratio), self.b.binary(Op::FMul, normal, scale)];
                let bent = self.b.op(Op::FSub, &parts);
                self.b.select(is_total, zero, bent)
            }
            _ => return Ok(None),
        }))
    }
}
