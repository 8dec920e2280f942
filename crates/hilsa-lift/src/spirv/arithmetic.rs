//! Operations on scalars and vectors.

use super::Lifter;
use super::values::Leaves;
use super::words::Instruction;
use crate::Result;
use ::spirv::Op as Spv;
use hilsa_ir::{Op, Operand, Scalar, Type};
use smallvec::smallvec;

/// The operations that the IR has just as they are.
fn counterpart(op: Spv) -> Option<Op> {
    Some(match op {
        Spv::SNegate => Op::INeg,
        Spv::FNegate => Op::FNeg,
        Spv::IAdd => Op::IAdd,
        Spv::FAdd => Op::FAdd,
        Spv::ISub => Op::ISub,
        Spv::FSub => Op::FSub,
        Spv::IMul => Op::IMul,
        Spv::FMul | Spv::VectorTimesScalar => Op::FMul,
        Spv::UDiv => Op::UDiv,
        Spv::SDiv => Op::SDiv,
        Spv::FDiv => Op::FDiv,
        Spv::UMod => Op::URem,
        Spv::SRem => Op::SRem,
        Spv::FRem => Op::FRem,
        Spv::IsNan => Op::IsNan,
        Spv::IsInf => Op::IsInf,
        Spv::LogicalEqual | Spv::IEqual => Op::IEq,
        Spv::LogicalNotEqual | Spv::INotEqual => Op::INe,
        Spv::LogicalOr | Spv::BitwiseOr => Op::Or,
        Spv::LogicalAnd | Spv::BitwiseAnd => Op::And,
        Spv::BitwiseXor => Op::Xor,
        Spv::LogicalNot | Spv::Not => Op::Not,
        Spv::ULessThan => Op::ULt,
        Spv::SLessThan => Op::SLt,
        Spv::UGreaterThanEqual => Op::UGe,
        Spv::SGreaterThanEqual => Op::SGe,
        Spv::FOrdEqual => Op::FEq,
        Spv::FUnordNotEqual => Op::FNe,
        Spv::FOrdLessThan => Op::FLt,
        Spv::FOrdGreaterThanEqual => Op::FGe,
        Spv::BitReverse => Op::ReverseBits,
        Spv::DPdx => Op::Ddx,
        Spv::DPdy => Op::Ddy,
        Spv::DPdxFine => Op::DdxFine,
        Spv::DPdyFine => Op::DdyFine,
        Spv::DPdxCoarse => Op::DdxCoarse,
        Spv::DPdyCoarse => Op::DdyCoarse,
        _ => return None,
    })
}

/// The other comparisons: the IR's, whether its operands change places, and whether it is negated.
fn comparison(op: Spv) -> Option<(Op, bool, bool)> {
    Some(match op {
        Spv::UGreaterThan => (Op::ULt, true, false),
        Spv::SGreaterThan => (Op::SLt, true, false),
        Spv::ULessThanEqual => (Op::UGe, true, false),
        Spv::SLessThanEqual => (Op::SGe, true, false),
        Spv::FOrdGreaterThan => (Op::FLt, true, false),
        Spv::FOrdLessThanEqual => (Op::FGe, true, false),
        Spv::FUnordLessThan => (Op::FGe, false, true),
        Spv::FUnordGreaterThan => (Op::FGe, true, true),
        Spv::FUnordLessThanEqual => (Op::FLt, true, true),
        Spv::FUnordGreaterThanEqual => (Op::FLt, false, true),
        _ => return None,
    })
}

fn conversion(op: Spv) -> Option<Op> {
    Some(match op {
        Spv::ConvertFToU => Op::FToU,
        Spv::ConvertFToS => Op::FToS,
        Spv::ConvertSToF => Op::SToF,
        Spv::ConvertUToF => Op::UToF,
        Spv::UConvert => Op::UConvert,
        Spv::SConvert => Op::SConvert,
        Spv::FConvert => Op::FConvert,
        _ => return None,
    })
}

impl Lifter<'_> {
    /// The instructions that depend on their operands alone.
    pub(super) fn pure(&mut self, instruction: &Instruction) -> Result<Option<Leaves>> {
        let ([ty, _], ids) = (instruction.first()?, instruction.from(2));
        let value = if let Some(op) = counterpart(instruction.op) {
            let args = ids.iter().map(|&id| self.number(id)).collect::<Result<Leaves>>()?;
            self.ensure(!args.is_empty(), "an instruction lacks operands")?;
            // Taking a draw's base value off an index leaves Direct3D's own.
            match (op, &args[..], self.b.function().match_op(args[0], Op::IAdd)) {
                (Op::ISub, &[_, base], Some([id, added])) if added == base => id,
                (Op::ISub, &[_, base], Some([added, id])) if added == base => id,
                _ => self.op(op, &args)?,
            }
        } else if let Some((op, is_swapped, is_negated)) = comparison(instruction.op) {
            let [a, b] = self.numbers(ids)?;
            let holds = self.op(op, &if is_swapped { [b, a] } else { [a, b] })?;
            if is_negated { self.b.unary(Op::Not, holds) } else { holds }
        } else if let Some(op) = conversion(instruction.op) {
            let [value] = self.numbers(ids)?;
            self.convert(op, value, self.number_type(ty)?.scalar())?
        } else {
            match self.derived(instruction)? {
                Some(value) => value,
                None => {
                    return self
                        .two_results(instruction)?
                        .map_or_else(|| self.composite(instruction), |it| Ok(Some(it)));
                }
            }
        };
        Ok(Some(smallvec![value]))
    }

    fn derived(&mut self, instruction: &Instruction) -> Result<Option<Operand>> {
        let (op, ty, ids) = (instruction.op, instruction.words[0], instruction.from(2));
        Ok(Some(match op {
            Spv::Any | Spv::All => {
                self.numbers::<1>(ids).and_then(|it| self.op(if op == Spv::Any { Op::Any } else { Op::All }, &it))?
            }
            Spv::Dot => self.numbers::<2>(ids).and_then(|args| self.op(Op::Dot, &args))?,
            Spv::UDot | Spv::SDot => {
                let (packed, zero) = (self.numbers::<2>(ids)?, self.b.u32(0));
                let types = [self.b.type_of(packed[0]), self.b.type_of(packed[1]), self.number_type(ty)?];
                // Of the forms, only four bytes in a word have a counterpart in Direct3D.
                if types != [hilsa_ir::Type::U32; 3] {
                    return Ok(None);
                }
                self.b.dot_of_bytes(packed, zero, op == Spv::SDot)
            }
            Spv::Bitcast => self.numbers(ids).and_then(|[value]| self.bitcast(value, self.number_type(ty)?))?,
            Spv::ShiftLeftLogical | Spv::ShiftRightLogical | Spv::ShiftRightArithmetic => {
                let [value, count] = self.numbers(ids)?;
                let count = self.convert(Op::UConvert, count, self.b.type_of(value).scalar())?;
                let shift = [Op::UShr, Op::SShr, Op::Shl][op as usize - Spv::ShiftRightLogical as usize];
                self.op(shift, &[value, count])?
            }
            Spv::FOrdNotEqual | Spv::FUnordEqual => {
                let [a, b] = self.numbers(ids)?;
                let sides = [self.op(Op::FLt, &[a, b])?, self.op(Op::FLt, &[b, a])?];
                let differs = self.b.op(Op::Or, &sides);
                if op == Spv::FUnordEqual { self.b.unary(Op::Not, differs) } else { differs }
            }
            Spv::FMod => {
                let [a, b] = self.numbers(ids)?;
                let quotient = self.op(Op::FDiv, &[a, b])?;
                let whole = self.b.unary(Op::Floor, quotient);
                let taken = self.b.binary(Op::FMul, whole, b);
                self.b.binary(Op::FSub, a, taken)
            }
            Spv::SMod => {
                let [a, b] = self.numbers(ids)?;
                let rest = self.op(Op::SRem, &[a, b])?;
                let signs = self.b.binary(Op::Xor, rest, b);
                let conditions = [self.with(Op::SLt, signs, 0.0)?, self.with(Op::INe, rest, 0.0)?];
                let (is_opposed, turned) = (self.b.op(Op::And, &conditions), self.b.binary(Op::IAdd, rest, b));
                self.b.select(is_opposed, turned, rest)
            }
            Spv::Fwidth | Spv::FwidthFine | Spv::FwidthCoarse => {
                let ([x, y], value) = match op {
                    Spv::Fwidth => ([Op::Ddx, Op::Ddy], self.numbers::<1>(ids)?),
                    Spv::FwidthFine => ([Op::DdxFine, Op::DdyFine], self.numbers(ids)?),
                    _ => ([Op::DdxCoarse, Op::DdyCoarse], self.numbers(ids)?),
                };
                let sizes = [self.op(x, &value)?, self.op(y, &value)?].map(|slope| self.b.unary(Op::FAbs, slope));
                self.b.op(Op::FAdd, &sizes)
            }
            Spv::QuantizeToF16 => {
                let [value] = self.numbers(ids)?;
                self.nearest_half(value).and_then(|half| self.convert(Op::F16ToF32, half, Scalar::F32))?
            }
            Spv::BitCount => {
                let [value] = self.words32(ids)?;
                let count = self.b.unary(Op::CountBits, value);
                self.convert(Op::UConvert, count, self.number_type(ty)?.scalar())?
            }
            Spv::BitFieldUExtract | Spv::BitFieldSExtract => {
                let [value, offset, width] = self.words32(ids)?;
                let extract = if op == Spv::BitFieldUExtract { Op::UExtract } else { Op::SExtract };
                self.op(extract, &[width, offset, value]).and_then(|field| self.unless_whole(width, field, value))?
            }
            Spv::BitFieldInsert => {
                let [base, insert, offset, width] = self.words32(ids)?;
                self.op(Op::Insert, &[width, offset, insert, base])
                    .and_then(|all| self.unless_whole(width, all, insert))?
            }
            _ => return Ok(None),
        }))
    }

    /// The operands of bit operations, which Vulkan has for 32 bits only.
    pub(super) fn words32<const N: usize>(&mut self, ids: &[u32]) -> Result<[Operand; N]> {
        let args = self.numbers::<N>(ids)?;
        self.ensure(
            args.iter().all(|&arg| self.b.type_of(arg).with_lanes(1) == Type::U32),
            "32-bit integers are needed",
        )?;
        Ok(args)
    }

    /// The IR takes a width of 32 for 0.
    fn unless_whole(&mut self, width: Operand, partial: Operand, whole: Operand) -> Result<Operand> {
        let is_whole = self.with(Op::IEq, width, 32.0)?;
        self.op(Op::Select, &[is_whole, whole, partial])
    }

    fn two_results(&mut self, instruction: &Instruction) -> Result<Option<Leaves>> {
        let low = match instruction.op {
            Spv::IAddCarry => Op::IAdd,
            Spv::ISubBorrow => Op::ISub,
            Spv::UMulExtended | Spv::SMulExtended => Op::IMul,
            _ => return Ok(None),
        };
        let [a, b] = self.numbers(instruction.from(2))?;
        let result = self.op(low, &[a, b])?;
        let high = match instruction.op {
            Spv::UMulExtended => self.b.binary(Op::UMulHigh, a, b),
            Spv::SMulExtended => self.b.binary(Op::SMulHigh, a, b),
            _ => {
                let overflows = self.b.op(Op::ULt, &if low == Op::IAdd { [result, a] } else { [a, b] });
                let [one, zero] = [1.0, 0.0].map(|number| self.like(result, number));
                self.b.select(overflows, one, zero)
            }
        };
        Ok(Some(smallvec![result, high]))
    }
}
