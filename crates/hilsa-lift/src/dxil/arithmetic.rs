//! DXIL's operations on numbers alone.

use super::Lifter;
use super::values::{Shape, Value};
use crate::Result;
use hilsa_formats::dxil::{self, Cast};
use hilsa_ir::{Constant, Op, Operand, Scalar, Type, Typing};

/// The operation that means the same, with the same operands.
fn same_operation(code: u32) -> Option<Op> {
    use Op::*;
    Some(match code {
        6..=9 => [FAbs, Saturate, IsNan, IsInf][code as usize - 6],
        12..=20 => [Cos, Sin, Tan, Acos, Asin, Atan, Cosh, Sinh, Tanh][code as usize - 12],
        21..=29 => [Exp2, Fract, Log2, Sqrt, Rsqrt, RoundEven, Floor, Ceil, Trunc][code as usize - 21],
        35..=40 => [FMax, FMin, SMax, SMin, UMax, UMin][code as usize - 35],
        46 => Mad,
        47 => Fma,
        50..=53 => [Msad, SExtract, UExtract, Insert][code as usize - 50],
        83..=86 => [DdxCoarse, DdyCoarse, DdxFine, DdyFine][code as usize - 83],
        _ => return None,
    })
}

impl Lifter<'_> {
    pub fn arithmetic(&mut self, code: u32) -> Result<Value> {
        if let Some(op) = same_operation(code) {
            return self.lanewise(op).map(Value::from);
        }
        let number = match code {
            10 | 11 => self.classify(code == 11)?,
            30..=34 => self.bits(code)?,
            41..=45 => return Ok(Value::new(Shape::Parts, self.two_results(code)?)),
            48 | 49 => {
                let [a, b, c] = [self.scalar(0)?, self.scalar(1)?, self.scalar(2)?];
                let product = self.checked(Op::IMul, &[a, b])?;
                self.checked(Op::IAdd, &[product, c])?
            }
            54..=56 => {
                let (lanes, scalar) = (code as usize - 52, self.result_type()?.scalar());
                self.ensure(scalar.is_float(), "a dot product is not of floats")?;
                let (a, b) = (self.vector(0, lanes, scalar)?, self.vector(lanes, lanes, scalar)?);
                self.b.binary(Op::Dot, a, b)
            }
            101 => {
                let halves = self.vector(0, 2, Scalar::U32)?;
                self.b.bitcast(halves, Scalar::F64)
            }
            102 => {
                let double = self.typed(0, Scalar::F64.vector(1))?;
                return Ok(Value::new(Shape::Parts, self.b.bitcast(double, Scalar::U32)));
            }
            130 => self.f32(0).map(|value| self.b.convert(Op::F32ToF16, value, Scalar::U32))?,
            131 => self.u32(0).map(|value| self.b.convert(Op::F16ToF32, value, Scalar::F32))?,
            124..=134 => {
                self.result_is_used()?;
                let cast =
                    [Cast::Bitcast, Cast::FpTrunc, Cast::FpToSi, Cast::FpToUi][code.saturating_sub(131) as usize];
                self.cast(cast, self.argument(0)?, self.result)?
            }
            162 => {
                let halves = [1, 2, 3, 4].map(|index| self.scalar_as(index, Scalar::F32, false));
                let [ax, ay, bx, by] = halves;
                let (a, b) = (self.b.compose(&[ax?, ay?]), self.b.compose(&[bx?, by?]));
                let (product, sum) = (self.b.binary(Op::Dot, a, b), self.f32(0)?);
                self.b.binary(Op::FAdd, sum, product)
            }
            163 | 164 => {
                let (a, b) = (self.unpack(1, code == 163)?, self.unpack(2, code == 163)?);
                let (products, sum) = (self.b.binary(Op::IMul, a, b), self.u32(0)?);
                (0..4).fold(sum, |sum, lane| self.b.binary(Op::IAdd, sum, products.lane(lane)))
            }
            219 => {
                let bytes = self.unpack(1, self.known(0)? == 1)?;
                return Ok(Value::new(Shape::Parts, self.adapted(bytes, self.result_type()?.scalar(), false)?));
            }
            _ => self.pack()?,
        };
        Ok(number.into())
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
        let is_finite = self.b.binary_float(Op::FLt, magnitude, f64::INFINITY);
        if !is_normal {
            return Ok(is_finite);
        }
        let least = match self.b.type_of(value).scalar() {
            Scalar::F16 => 1.0 / 16384.0,
            Scalar::F32 => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        };
        let is_large = self.b.binary_float(Op::FGe, magnitude, least);
        Ok(self.b.binary(Op::And, is_finite, is_large))
    }

    /// Reverses, counts or finds bits. The IR does that for 32 only.
    fn bits(&mut self, code: u32) -> Result<Operand> {
        let (width, id) = (self.declared_bits()?, self.argument(0)?);
        let mut value = self.resized(id, if width == 64 { Scalar::U64 } else { Scalar::U32 }, code == 34)?;
        let op =
            [Op::ReverseBits, Op::CountBits, Op::FirstBitLow, Op::UFirstBitHigh, Op::SFirstBitHigh][code as usize - 30];
        let b = &mut self.b;
        let found = if width == 64 {
            if op == Op::SFirstBitHigh {
                let sign = b.binary_int(Op::SShr, value, 63);
                value = b.binary(Op::Xor, value, sign);
            }
            let words = b.bitcast(value, Scalar::U32);
            let each = b.unary(if op == Op::SFirstBitHigh { Op::UFirstBitHigh } else { op }, words);
            // Where no bit is found, all bits are set already.
            let (low, high) = (each.lane(0), b.binary_int(Op::Or, each.lane(1), 32));
            match op {
                Op::ReverseBits => return Ok(b.bitcast(each.swizzle([1, 0]), Scalar::U64)),
                Op::CountBits => b.binary(Op::IAdd, low, each.lane(1)),
                Op::FirstBitLow => b.binary(Op::UMin, low, high),
                _ => b.binary(Op::SMax, low, high),
            }
        } else {
            b.unary(op, value)
        };
        match op {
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

    fn two_results(&mut self, code: u32) -> Result<Operand> {
        let (x, y) = (self.u32(0)?, self.u32(1)?);
        let ops = [
            [Op::SMulHigh, Op::IMul],
            [Op::UMulHigh, Op::IMul],
            [Op::UDiv, Op::URem],
            [Op::IAdd, Op::ULt],
            [Op::ISub, Op::ULt],
        ];
        let [first, second] = ops[code as usize - 41];
        let result = self.b.binary(first, x, y);
        let other = self.b.binary(second, if first == Op::IAdd { result } else { x }, y);
        let other = self.adapted(other, Scalar::U32, false)?;
        Ok(self.b.compose(&[result, other]))
    }

    fn byte_shifts(&mut self, shift: fn(u64) -> u64) -> Operand {
        self.b.constant(Constant::from_fn(Type::U32X4, |lane| shift(8 * lane as u64)))
    }

    fn unpack(&mut self, argument: usize, is_signed: bool) -> Result<Operand> {
        let (packed, to_top) = (self.u32(argument)?, self.byte_shifts(|bits| 24 - bits));
        let raised = self.b.binary(Op::Shl, packed, to_top);
        Ok(self.b.binary_int(if is_signed { Op::SShr } else { Op::UShr }, raised, 24))
    }

    fn pack(&mut self) -> Result<Operand> {
        let [x, y, z, w] = [1, 2, 3, 4].map(|index| self.scalar_as(index, Scalar::U32, true));
        let mut lanes = self.b.compose(&[x?, y?, z?, w?]);
        if let mode @ 1.. = self.known(0)? {
            let [least, most] = if mode == 1 { [0, 255] } else { [-128i64 as u64, 127] };
            lanes = self.b.binary_int(Op::SMax, lanes, least);
            lanes = self.b.binary_int(Op::SMin, lanes, most);
        }
        let (bytes, shifts) = (self.b.binary_int(Op::And, lanes, 255), self.byte_shifts(|bits| bits));
        let placed = self.b.binary(Op::Shl, bytes, shifts);
        Ok((1..4).fold(placed.lane(0), |word, lane| self.b.binary(Op::Or, word, placed.lane(lane))))
    }
}
