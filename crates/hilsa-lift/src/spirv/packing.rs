//! GLSL's functions that pack numbers into a word and take them out.

use super::Lifter;
use super::values::lanes_of;
use crate::Result;
use ::spirv::GlslStd450Op as Glsl;
use hilsa_ir::{Constant, Op, Operand, Scalar, Type};

impl Lifter<'_> {
    pub(super) fn packing(&mut self, function: Glsl, ty: Type, args: &[Operand]) -> Result<Operand> {
        let &[value] = args else { return self.bad(format!("{function:?} has the wrong operands")) };
        match function {
            Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32 => self.bitcast(value, ty),
            Glsl::PackHalf2x16 => self.nearest_half(value).and_then(|halves| self.join(halves)),
            Glsl::UnpackHalf2x16 => {
                self.fields(Op::UExtract, value, 2).map(|it| self.b.convert(Op::F16ToF32, it, Scalar::F32))
            }
            Glsl::PackUnorm4x8 | Glsl::PackUnorm2x16 | Glsl::PackSnorm4x8 | Glsl::PackSnorm2x16 => {
                let is_signed = matches!(function, Glsl::PackSnorm4x8 | Glsl::PackSnorm2x16);
                let [least, most] = [-f64::from(is_signed), 1.0].map(|number| self.like(value, number));
                let clamped = self.clamp([Op::FMax, Op::FMin], [value, least, most])?;
                let scaled = self.with(Op::FMul, clamped, largest(value.lanes(), is_signed))?;
                let rounded = self.b.unary(Op::RoundEven, scaled);
                self.convert(Op::FToS, rounded, Scalar::U32).and_then(|fields| self.join(fields))
            }
            Glsl::UnpackUnorm4x8 | Glsl::UnpackUnorm2x16 | Glsl::UnpackSnorm4x8 | Glsl::UnpackSnorm2x16 => {
                let is_signed = matches!(function, Glsl::UnpackSnorm4x8 | Glsl::UnpackSnorm2x16);
                let fields = self.fields(if is_signed { Op::SExtract } else { Op::UExtract }, value, ty.lanes())?;
                let numbers = self.b.convert(Op::SToF, fields, Scalar::F32);
                self.with(Op::FDiv, numbers, largest(ty.lanes(), is_signed))
                    .and_then(|it| self.with(Op::FMax, it, -1.0))
            }
            _ => self.bad(format!("{function:?} has the wrong operands")),
        }
    }

    /// Cuts a word into equal fields.
    fn fields(&mut self, extract: Op, word: Operand, count: usize) -> Result<Operand> {
        self.ensure(self.b.type_of(word) == Type::U32, "a 32-bit integer is needed")?;
        let offsets = self.b.constant(Constant::from_fn(Scalar::U32.vector(count), |lane| (32 / count * lane) as u64));
        let width = self.b.u32(32 / count as u32);
        Ok(self.b.op(extract, &[width, offsets, word]))
    }

    /// The reverse of [`Lifter::fields`].
    fn join(&mut self, fields: Operand) -> Result<Operand> {
        let (width, zero) = (32 / fields.lanes() as u32, self.b.u32(0));
        lanes_of(fields).into_iter().zip(0..).try_fold(zero, |word, (field, index)| {
            let [width, offset] = [width, width * index].map(|number| self.b.u32(number));
            self.op(Op::Insert, &[width, offset, field, word])
        })
    }

    /// The bits of the nearest half. The IR's own conversion rounds toward zero.
    pub(super) fn nearest_half(&mut self, value: Operand) -> Result<Operand> {
        self.ensure(self.b.type_of(value).scalar() == Scalar::F32, "32-bit floats are needed")?;
        let b = &mut self.b;
        let below = b.convert(Op::F32ToF16, value, Scalar::U32);
        let above = b.binary_int(Op::IAdd, below, 1);
        let [low, high] = [below, above].map(|half| b.convert(Op::F16ToF32, half, Scalar::F32));
        let [low, high, size] = [low, high, value].map(|number| b.unary(Op::FAbs, number));
        // After the largest half, infinity stands for the next power of two.
        let high = b.binary_float(Op::FMin, high, 65536.0);
        let (to_low, to_high) = (b.binary(Op::FSub, size, low), b.binary(Op::FSub, high, size));
        let last_bit = b.binary_int(Op::And, below, 1);
        let (is_odd, is_tie) = (b.binary_int(Op::INe, last_bit, 0), b.binary(Op::FEq, to_low, to_high));
        let (is_nearer, breaks_tie) = (b.binary(Op::FLt, to_high, to_low), b.binary(Op::And, is_tie, is_odd));
        let rounds_up = b.binary(Op::Or, is_nearer, breaks_tie);
        Ok(b.select(rounds_up, above, below))
    }
}

fn largest(fields: usize, is_signed: bool) -> f64 {
    ((1u64 << (32 / fields - usize::from(is_signed))) - 1) as f64
}
