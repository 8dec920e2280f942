//! Operations on numbers alone.

use super::function::{Lanes, Translator, one};
use super::types::{integer_type, scalar_type};
use crate::Result;
use hilsa_formats::dxil::assembly::{Ty, Val};
use hilsa_formats::dxil::{Binary, Cast, Operation as Dx, Predicate};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Flags, Inst, Op, Operand, Typing};

/// How DXIL says an operation with the same operands.
enum Form {
    Binary(Binary),
    Compare(Predicate),
    Cast(Cast),
    /// Its operands and its result are of one type, which may be double.
    Call(Dx),
    /// As `Call`, but not for doubles.
    NarrowCall(Dx),
    Other,
}

fn form(op: Op) -> Form {
    use Form::*;
    use hilsa_formats::dxil::{Binary as B, Cast as C};
    match op {
        Op::FAdd | Op::IAdd => Binary(B::Add),
        Op::FSub | Op::ISub => Binary(B::Sub),
        Op::FMul | Op::IMul => Binary(B::Mul),
        Op::FDiv | Op::SDiv => Binary(B::SDiv),
        Op::FRem | Op::SRem => Binary(B::SRem),
        Op::UDiv => Binary(B::UDiv),
        Op::URem => Binary(B::URem),
        Op::And => Binary(B::And),
        Op::Or => Binary(B::Or),
        Op::Xor => Binary(B::Xor),
        Op::Shl => Binary(B::Shl),
        Op::UShr => Binary(B::LShr),
        Op::SShr => Binary(B::AShr),
        Op::FEq => Compare(Predicate::OEq),
        Op::FNe => Compare(Predicate::UnNe),
        Op::FLt => Compare(Predicate::OLt),
        Op::FGe => Compare(Predicate::OGe),
        Op::IEq => Compare(Predicate::Eq),
        Op::INe => Compare(Predicate::Ne),
        Op::SLt => Compare(Predicate::SLt),
        Op::SGe => Compare(Predicate::SGe),
        Op::ULt => Compare(Predicate::ULt),
        Op::UGe => Compare(Predicate::UGe),
        Op::FToS => Cast(C::FpToSi),
        Op::FToU => Cast(C::FpToUi),
        Op::SToF => Cast(C::SiToFp),
        Op::UToF => Cast(C::UiToFp),
        Op::FAbs => Call(Dx::FAbs),
        Op::Saturate => Call(Dx::Saturate),
        Op::FMin => Call(Dx::FMin),
        Op::FMax => Call(Dx::FMax),
        Op::Mad => Call(Dx::FMad),
        Op::SMin => Call(Dx::IMin),
        Op::SMax => Call(Dx::IMax),
        Op::UMin => Call(Dx::UMin),
        Op::UMax => Call(Dx::UMax),
        Op::CountBits => Call(Dx::Countbits),
        Op::ReverseBits => Call(Dx::Bfrev),
        Op::FirstBitLow => Call(Dx::FirstbitLo),
        Op::UExtract => Call(Dx::Ubfe),
        Op::SExtract => Call(Dx::Ibfe),
        Op::Insert => Call(Dx::Bfi),
        Op::Msad => Call(Dx::Msad),
        Op::Sqrt => NarrowCall(Dx::Sqrt),
        Op::Rsqrt => NarrowCall(Dx::Rsqrt),
        Op::Exp2 => NarrowCall(Dx::Exp),
        Op::Log2 => NarrowCall(Dx::Log),
        Op::Sin => NarrowCall(Dx::Sin),
        Op::Cos => NarrowCall(Dx::Cos),
        Op::Tan => NarrowCall(Dx::Tan),
        Op::Asin => NarrowCall(Dx::Asin),
        Op::Acos => NarrowCall(Dx::Acos),
        Op::Atan => NarrowCall(Dx::Atan),
        Op::Sinh => NarrowCall(Dx::Hsin),
        Op::Cosh => NarrowCall(Dx::Hcos),
        Op::Tanh => NarrowCall(Dx::Htan),
        Op::Floor => NarrowCall(Dx::RoundNi),
        Op::Ceil => NarrowCall(Dx::RoundPi),
        Op::Trunc => NarrowCall(Dx::RoundZ),
        Op::RoundEven => NarrowCall(Dx::RoundNe),
        Op::Fract => NarrowCall(Dx::Frc),
        Op::Ddx | Op::DdxCoarse => NarrowCall(Dx::DerivCoarseX),
        Op::Ddy | Op::DdyCoarse => NarrowCall(Dx::DerivCoarseY),
        Op::DdxFine => NarrowCall(Dx::DerivFineX),
        Op::DdyFine => NarrowCall(Dx::DerivFineY),
        _ => Other,
    }
}

impl Translator<'_> {
    /// Whether an operation on floats may be done in `half`, which is how DXIL says that 16 bits are enough.
    fn may_narrow(&self, inst: &Inst) -> bool {
        inst.flags.contains(Flags::MIN_PRECISION)
            && inst.ty.scalar() == hilsa_ir::Scalar::F32
            && !self.code.is_precise
            && !self.code.symbols.asm.has_native_16_bit()
    }

    /// One lane of a lanewise operation.
    pub fn arithmetic(&mut self, inst: &Inst, args: &[Operand], lane: usize) -> Result<Val> {
        let (ty, mut values): (_, Lanes) =
            (scalar_type(inst.ty.scalar()), args.iter().map(|&it| self.lane(it, lane)).collect());
        if !(self.may_narrow(inst) && matches!(inst.op.typing(), Typing::Same(..))) {
            return self.scalar_operation(inst.op, ty, &values);
        }
        values.iter_mut().for_each(|value| *value = self.code.adapt(*value, Ty::F16, false));
        self.scalar_operation(inst.op, Ty::F16, &values).map(|half| self.code.adapt(half, ty, false))
    }

    fn scalar_operation(&mut self, op: Op, ty: Ty, values: &[Val]) -> Result<Val> {
        let (code, first) = (&mut self.code, values[0]);
        let for_doubles = || Diagnostic::unsupported(format!("DXIL has no `{}` for doubles", op.name()));
        Ok(match form(op) {
            Form::Binary(Binary::SRem) | Form::NarrowCall(_) if ty == Ty::F64 => return Err(for_doubles()),
            Form::Binary(shift @ (Binary::Shl | Binary::LShr | Binary::AShr)) => {
                let count = code.binary_int(Binary::And, values[1], u64::from(ty.bits()) - 1);
                code.binary(shift, first, count)
            }
            Form::Binary(binary) => code.binary(binary, first, values[1]),
            Form::Compare(predicate) => code.compare(predicate, first, values[1]),
            Form::Cast(cast) => code.cast(cast, first, ty),
            // Only a lane of a vector can be constant here. The validator refuses some such calls, as of `asin(2)`.
            Form::NarrowCall(_) if ty == Ty::F32 && first.is_constant() => {
                let mut builder = hilsa_ir::Builder::with_capacity(4);
                let given = builder.f32(f32::from_bits(code.bits(first).unwrap_or(0) as u32));
                let result = builder.unary(op, given);
                code.number(ty, builder.function().constant_splat(result).unwrap_or(0))
            }
            Form::Call(operation) | Form::NarrowCall(operation) => code.compute(operation, ty, ty, values),
            Form::Other => self.compound(op, ty, values)?,
        })
    }

    fn compound(&mut self, op: Op, ty: Ty, values: &[Val]) -> Result<Val> {
        let (code, first) = (&mut self.code, values[0]);
        Ok(match op {
            Op::Select => code.select(first, values[1], values[2]),
            Op::Not => code.binary_int(Binary::Xor, first, u64::MAX),
            Op::INeg | Op::FNeg => {
                let zero = if op == Op::FNeg { code.float(ty, -0.0) } else { code.number(ty, 0) };
                code.binary(Binary::Sub, zero, first)
            }
            Op::Rcp => {
                let one = code.float(ty, 1.0);
                code.binary(Binary::SDiv, one, first)
            }
            Op::Fma => code.compute(if ty == Ty::F64 { Dx::Fma } else { Dx::FMad }, ty, ty, values),
            Op::LegacyMul => {
                let zero = code.number(ty, 0);
                let [a, b] = [first, values[1]].map(|factor| code.compare(Predicate::OEq, factor, zero));
                let (is_zero, product) = (code.binary(Binary::Or, a, b), code.binary(Binary::Mul, first, values[1]));
                code.select(is_zero, zero, product)
            }
            Op::IsNan | Op::IsInf if code.ty(first) == Ty::F64 => {
                code.is_precise = true;
                let (size, infinity) =
                    (code.compute(Dx::FAbs, Ty::F64, Ty::F64, values), code.float(Ty::F64, f64::INFINITY));
                code.compare(if op == Op::IsNan { Predicate::Unordered } else { Predicate::OEq }, size, infinity)
            }
            Op::IsNan | Op::IsInf => {
                let float = code.adapt(first, Ty::F32, false);
                code.compute(if op == Op::IsNan { Dx::IsNaN } else { Dx::IsInf }, Ty::F32, ty, &[float])
            }
            Op::UMulHigh | Op::SMulHigh if ty == Ty::I32 => {
                let pair = code.symbols.builtin("twoi32", &[ty; 2]);
                let product = code.compute(if op == Op::UMulHigh { Dx::UMul } else { Dx::IMul }, ty, pair, values);
                code.extract(product, 0)
            }
            // DXIL counts from the top.
            Op::UFirstBitHigh | Op::SFirstBitHigh => {
                let operation = if op == Op::UFirstBitHigh { Dx::FirstbitHi } else { Dx::FirstbitSHi };
                let (found, none) = (code.compute(operation, ty, ty, values), code.i32(u32::MAX));
                let (is_none, flipped) =
                    (code.compare(Predicate::Eq, found, none), code.binary_int(Binary::Xor, found, 31));
                code.select(is_none, none, flipped)
            }
            Op::FConvert | Op::SConvert | Op::UConvert => code.adapt(first, ty, op == Op::SConvert),
            Op::F32ToF16 => code.compute(Dx::LegacyF32ToF16, Ty::VOID, ty, values),
            Op::F16ToF32 => code.compute(Dx::LegacyF16ToF32, Ty::VOID, ty, values),
            _ => return Err(Diagnostic::unsupported(format!("DXIL has no `{}` for {} bits", op.name(), ty.bits()))),
        })
    }

    pub fn across_lanes(&mut self, inst: &Inst, args: &[Operand]) -> Lanes {
        let mut values: Vec<Val> = args.iter().flat_map(|&it| self.lanes(it)).collect();
        let (ty, may_narrow, code) = (scalar_type(inst.ty.scalar()), self.may_narrow(inst), &mut self.code);
        one(match inst.op {
            Op::Any | Op::All => {
                let op = if inst.op == Op::Any { Binary::Or } else { Binary::And };
                values[1..].iter().fold(values[0], |all, &value| code.binary(op, all, value))
            }
            Op::Dot if ty == Ty::F64 => {
                let (a, b) = values.split_at(values.len() / 2);
                let first = code.binary(Binary::Mul, a[0], b[0]);
                (1..a.len()).fold(first, |sum, lane| code.compute(Dx::FMad, ty, ty, &[a[lane], b[lane], sum]))
            }
            Op::Dot => {
                let own = if may_narrow { Ty::F16 } else { ty };
                values.iter_mut().for_each(|value| *value = code.adapt(*value, own, false));
                let product = code.compute([Dx::Dot2, Dx::Dot3, Dx::Dot4][values.len() / 2 - 2], own, own, &values);
                code.adapt(product, ty, false)
            }
            Op::DotBytes => {
                code.compute([Dx::Dot4AddU8Packed, Dx::Dot4AddI8Packed][inst.imm as usize], ty, ty, &values)
            }
            Op::DotHalves => code.compute(Dx::Dot2AddHalf, ty, ty, &values),
            Op::PackBytes => {
                values.insert(0, code.i8(inst.imm));
                code.compute(Dx::Pack4x8, ty, ty, &values)
            }
            _ => {
                let (four, mode) = (code.symbols.builtin("fouri32", &[ty; 4]), code.i8(inst.imm));
                let bytes = code.compute(Dx::Unpack4x8, ty, four, &[mode, values[0]]);
                return self.members(bytes, 4);
            }
        })
    }

    /// The same bits as numbers of another type, lowest first.
    pub fn reinterpret(&mut self, lanes: &[Val], to: Ty) -> Lanes {
        let from = self.code.ty(lanes[0]);
        if from.bits() <= to.bits() {
            return lanes.chunks((to.bits() / from.bits()) as usize).map(|parts| self.join(parts, to)).collect();
        }
        let mut parts = Lanes::new();
        for &whole in lanes {
            for index in 0..from.bits() / to.bits() {
                let part = self.part_of(whole, index, to);
                parts.push(part);
            }
        }
        parts
    }

    fn join(&mut self, parts: &[Val], to: Ty) -> Val {
        if let Some(reloaded) = self.reloaded_constant(parts, 0, to) {
            return reloaded;
        }
        let (bits, code) = (self.code.ty(parts[0]).bits(), &mut self.code);
        if parts.len() == 1 {
            return code.cast(Cast::Bitcast, parts[0], to);
        }
        let mut words: Lanes = parts.iter().map(|&part| code.cast(Cast::Bitcast, part, integer_type(bits))).collect();
        // A device may have doubles without 64-bit integers.
        if to == Ty::F64 {
            words = self.reinterpret(&words, Ty::I32);
            return self.code.compute(Dx::MakeDouble, to, to, &words);
        }
        let whole = words.into_iter().zip(0..).fold(code.number(integer_type(to.bits()), 0), |whole, (word, index)| {
            let wide = code.cast(Cast::ZExt, word, integer_type(to.bits()));
            let placed = code.binary_int(Binary::Shl, wide, index * u64::from(bits));
            code.binary(Binary::Or, whole, placed)
        });
        code.cast(Cast::Bitcast, whole, to)
    }

    fn part_of(&mut self, whole: Val, index: u32, to: Ty) -> Val {
        if let Some(reloaded) = self.reloaded_constant(&[whole], index, to) {
            return reloaded;
        }
        let (from, code) = (self.code.ty(whole), &mut self.code);
        if from == Ty::F64 {
            let (pair, in_word) = (code.symbols.builtin("splitdouble", &[Ty::I32; 2]), 32 / to.bits());
            let words = code.compute(Dx::SplitDouble, from, pair, &[whole]);
            let word = code.extract(words, (index / in_word) as usize);
            return self.reinterpret(&[word], to)[(index % in_word) as usize];
        }
        let bits = code.cast(Cast::Bitcast, whole, integer_type(from.bits()));
        let lowered = code.binary_int(Binary::LShr, bits, (index * to.bits()).into());
        let part = code.cast(Cast::Trunc, lowered, integer_type(to.bits()));
        code.cast(Cast::Bitcast, part, to)
    }
}
