//! DXIL's operations on numbers alone.

use super::Lifter;
use super::values::{Meaning, Value};
use crate::Result;
use hilsa_formats::dxil::{self, Cast, Operation as Dx};
use hilsa_ir::{Op, Operand, Scalar, Type, Typing};

/// The operation that means the same, with the same operands.
fn same_operation(operation: Dx) -> Option<Op> {
    use Op::*;
    Some(match operation {
        Dx::FAbs => FAbs,
        Dx::Saturate => Saturate,
        Dx::IsNaN => IsNan,
        Dx::IsInf => IsInf,
        Dx::Cos => Cos,
        Dx::Sin => Sin,
        Dx::Tan => Tan,
        Dx::Acos => Acos,
        Dx::Asin => Asin,
        Dx::Atan => Atan,
        Dx::Hcos => Cosh,
        Dx::Hsin => Sinh,
        Dx::Htan => Tanh,
        Dx::Exp => Exp2,
        Dx::Frc => Fract,
        Dx::Log => Log2,
        Dx::Sqrt => Sqrt,
        Dx::Rsqrt => Rsqrt,
        Dx::RoundNe => RoundEven,
        Dx::RoundNi => Floor,
        Dx::RoundPi => Ceil,
        Dx::RoundZ => Trunc,
        Dx::FMax => FMax,
        Dx::FMin => FMin,
        Dx::IMax => SMax,
        Dx::IMin => SMin,
        Dx::UMax => UMax,
        Dx::UMin => UMin,
        Dx::FMad => Mad,
        Dx::Fma => Fma,
        Dx::Msad => Msad,
        Dx::Ibfe => SExtract,
        Dx::Ubfe => UExtract,
        Dx::Bfi => Insert,
        Dx::DerivCoarseX => DdxCoarse,
        Dx::DerivCoarseY => DdyCoarse,
        Dx::DerivFineX => DdxFine,
        Dx::DerivFineY => DdyFine,
        _ => return None,
    })
}

/// Whether this file lifts the operation.
pub(super) fn lifts(operation: Dx) -> bool {
    same_operation(operation).is_some()
        || matches!(
            operation,
            Dx::IsFinite
                | Dx::IsNormal
                | Dx::Bfrev
                | Dx::Countbits
                | Dx::FirstbitLo
                | Dx::FirstbitHi
                | Dx::FirstbitSHi
                | Dx::IMul
                | Dx::UMul
                | Dx::UDiv
                | Dx::UAddc
                | Dx::USubb
                | Dx::IMad
                | Dx::UMad
                | Dx::Dot2
                | Dx::Dot3
                | Dx::Dot4
                | Dx::MakeDouble
                | Dx::SplitDouble
                | Dx::BitcastI16toF16
                | Dx::BitcastF16toI16
                | Dx::BitcastI32toF32
                | Dx::BitcastF32toI32
                | Dx::BitcastI64toF64
                | Dx::BitcastF64toI64
                | Dx::LegacyF32ToF16
                | Dx::LegacyF16ToF32
                | Dx::LegacyDoubleToFloat
                | Dx::LegacyDoubleToSInt32
                | Dx::LegacyDoubleToUInt32
                | Dx::Dot2AddHalf
                | Dx::Dot4AddI8Packed
                | Dx::Dot4AddU8Packed
                | Dx::Unpack4x8
                | Dx::Pack4x8
        )
}

impl Lifter<'_> {
    pub fn arithmetic(&mut self, operation: Dx) -> Result<Value> {
        if let Some(op) = same_operation(operation) {
            return self.lanewise(op).map(Value::from);
        }
        let number = match operation {
            Dx::IsFinite | Dx::IsNormal => self.classify(operation == Dx::IsNormal)?,
            Dx::Bfrev | Dx::Countbits | Dx::FirstbitLo | Dx::FirstbitHi | Dx::FirstbitSHi => self.bits(operation)?,
            Dx::IMul | Dx::UMul | Dx::UDiv | Dx::UAddc | Dx::USubb => {
                return Ok(Value::new(Meaning::Parts, self.two_results(operation)?));
            }
            Dx::IMad | Dx::UMad => {
                let [a, b, c] = [self.scalar(0)?, self.scalar(1)?, self.scalar(2)?];
                let product = self.checked(Op::IMul, &[a, b])?;
                self.checked(Op::IAdd, &[product, c])?
            }
            Dx::Dot2 | Dx::Dot3 | Dx::Dot4 => {
                let lanes = match operation {
                    Dx::Dot2 => 2,
                    Dx::Dot3 => 3,
                    _ => 4,
                };
                let scalar = self.result_type()?.scalar();
                self.ensure(scalar.is_float(), "a dot product is not of floats")?;
                let (a, b) = (self.vector(0, lanes, scalar)?, self.vector(lanes, lanes, scalar)?);
                self.b.binary(Op::Dot, a, b)
            }
            Dx::MakeDouble => {
                let halves = self.vector(0, 2, Scalar::U32)?;
                self.b.bitcast(halves, Scalar::F64)
            }
            Dx::SplitDouble => {
                let double = self.typed(0, Scalar::F64.vector(1))?;
                return Ok(Value::new(Meaning::Parts, self.b.bitcast(double, Scalar::U32)));
            }
            Dx::LegacyF32ToF16 => self.f32(0).map(|value| self.b.convert(Op::F32ToF16, value, Scalar::U32))?,
            Dx::LegacyF16ToF32 => self.u32(0).map(|value| self.b.convert(Op::F16ToF32, value, Scalar::F32))?,
            Dx::BitcastI16toF16
            | Dx::BitcastF16toI16
            | Dx::BitcastI32toF32
            | Dx::BitcastF32toI32
            | Dx::BitcastI64toF64
            | Dx::BitcastF64toI64 => self.cast_argument(Cast::Bitcast)?,
            Dx::LegacyDoubleToFloat => self.cast_argument(Cast::FpTrunc)?,
            Dx::LegacyDoubleToSInt32 => self.cast_argument(Cast::FpToSi)?,
            Dx::LegacyDoubleToUInt32 => self.cast_argument(Cast::FpToUi)?,
            Dx::Dot2AddHalf => {
                let halves = [1, 2, 3, 4].map(|index| self.scalar_as(index, Scalar::F32, false));
                let [ax, ay, bx, by] = halves;
                let (a, b) = (self.b.compose(&[ax?, ay?]), self.b.compose(&[bx?, by?]));
                let (product, sum) = (self.b.binary(Op::Dot, a, b), self.f32(0)?);
                self.b.binary(Op::FAdd, sum, product)
            }
            Dx::Dot4AddI8Packed | Dx::Dot4AddU8Packed => {
                let (sum, packed) = (self.u32(0)?, [self.u32(1)?, self.u32(2)?]);
                self.b.dot_of_bytes(packed, sum, operation == Dx::Dot4AddI8Packed)
            }
            Dx::Unpack4x8 => {
                let (is_signed, packed) = (self.known(0)? == 1, self.u32(1)?);
                let bytes = self.b.unpack_bytes(packed, is_signed);
                return Ok(Value::new(Meaning::Parts, self.adapted(bytes, self.result_type()?.scalar(), false)?));
            }
            _ => self.pack()?,
        };
        Ok(number.into())
    }

    fn cast_argument(&mut self, cast: Cast) -> Result<Operand> {
        self.result_is_used()?;
        self.cast(cast, self.argument(0)?, self.result)
    }

    fn lanewise(&mut self, op: Op) -> Result<Operand> {
        let (Typing::Same(_, count) | Typing::Test(_, count)) = op.typing() else { return self.unsupported(op.name()) };
        let mut operands = [Operand::NONE; 4];
        for (index, operand) in operands.iter_mut().enumerate().take(count.into()) {
            *operand = self.extended(self.argument(index)?, matches!(op, Op::SMin | Op::SMax))?;
        }
        if matches!(op, Op::Msad | Op::SExtract | Op::UExtract | Op::Insert) && self.b.type_of(operands[0]) != Type::U32
        {
            return self.unsupported("a bit field that is not of 32 bits");
        }
        self.checked(op, &operands[..count.into()])
    }

    fn declared_bits(&self) -> Result<u32> {
        match self.source.type_of(self.argument(0)?) {
            dxil::Type::Integer(bits @ (16 | 32 | 64)) | dxil::Type::Float(bits) => Ok(bits),
            _ => self.malformed("an argument is not a number of 16, 32 or 64 bits"),
        }
    }

    /// Whether a float is finite or, more than that, normal.
    fn classify(&mut self, is_normal: bool) -> Result<Operand> {
        let value = self.scalar(0)?;
        let magnitude = self.checked(Op::FAbs, &[value])?;
        Ok(if is_normal { self.b.is_normal(value) } else { self.b.binary_float(Op::FLt, magnitude, f64::INFINITY) })
    }

    /// Reverses, counts or finds bits. The IR does that for 32 only.
    fn bits(&mut self, operation: Dx) -> Result<Operand> {
        let (width, id) = (self.declared_bits()?, self.argument(0)?);
        let value =
            self.resized(id, if width == 64 { Scalar::U64 } else { Scalar::U32 }, operation == Dx::FirstbitSHi)?;
        let op = match operation {
            Dx::Bfrev => Op::ReverseBits,
            Dx::Countbits => Op::CountBits,
            Dx::FirstbitLo => Op::FirstBitLow,
            Dx::FirstbitHi => Op::UFirstBitHigh,
            _ => Op::SFirstBitHigh,
        };
        let b = &mut self.b;
        let found = if width == 64 { b.bits_of_u64(op, value) } else { b.unary(op, value) };
        match op {
            Op::ReverseBits if width == 64 => Ok(found),
            Op::ReverseBits => {
                let reversed = b.binary_int(Op::UShr, found, (32 - width).into());
                self.adapted(reversed, self.result_type()?.scalar(), false)
            }
            Op::CountBits | Op::FirstBitLow => Ok(found),
            // DXIL counts from the top.
            _ => {
                let (is_none, flipped) =
                    (b.binary_int(Op::IEq, found, u64::MAX), b.binary_int(Op::Xor, found, (width - 1).into()));
                Ok(b.select(is_none, found, flipped))
            }
        }
    }

    fn two_results(&mut self, operation: Dx) -> Result<Operand> {
        let (x, y) = (self.u32(0)?, self.u32(1)?);
        let [first, second] = match operation {
            Dx::IMul => [Op::SMulHigh, Op::IMul],
            Dx::UMul => [Op::UMulHigh, Op::IMul],
            Dx::UDiv => [Op::UDiv, Op::URem],
            Dx::UAddc => [Op::IAdd, Op::ULt],
            _ => [Op::ISub, Op::ULt],
        };
        let result = self.b.binary(first, x, y);
        let other = self.b.binary(second, if first == Op::IAdd { result } else { x }, y);
        let other = self.adapted(other, Scalar::U32, false)?;
        Ok(self.b.compose(&[result, other]))
    }

    fn pack(&mut self) -> Result<Operand> {
        let [x, y, z, w] = [1, 2, 3, 4].map(|index| self.scalar_as(index, Scalar::U32, true));
        let range = match self.known(0)? {
            0 => None,
            1 => Some([0, 255]),
            _ => Some([-128, 127]),
        };
        let lanes = self.b.compose(&[x?, y?, z?, w?]);
        Ok(self.b.pack_bytes(lanes, range))
    }
}
