//! Wave and quad operations.

use super::Lifter;
use super::values::{Meaning, Value};
use crate::Result;
use hilsa_formats::dxil::Operation as Dx;
use hilsa_ir::{Inst, Op, Operand, Reduction, Scalar, Type};

/// Whether this file lifts the operation.
pub(super) fn lifts(operation: Dx) -> bool {
    matches!(
        operation,
        Dx::WaveIsFirstLane
            | Dx::WaveAnyTrue
            | Dx::WaveAllTrue
            | Dx::WaveActiveAllEqual
            | Dx::WaveActiveBallot
            | Dx::WaveReadLaneAt
            | Dx::WaveReadLaneFirst
            | Dx::WaveActiveOp
            | Dx::WaveActiveBit
            | Dx::WavePrefixOp
            | Dx::QuadReadLaneAt
            | Dx::QuadOp
            | Dx::WaveAllBitCount
            | Dx::WavePrefixBitCount
            | Dx::WaveMatch
            | Dx::WaveMultiPrefixOp
            | Dx::WaveMultiPrefixBitCount
            | Dx::QuadVote
    )
}

impl Lifter<'_> {
    pub fn wave_operation(&mut self, operation: Dx) -> Result<Value> {
        let (op, ty) = match operation {
            Dx::WaveIsFirstLane => return Ok(self.b.emit(Inst::new(Op::WaveIsFirst, Type::BOOL), &[]).into()),
            Dx::WaveAnyTrue => (Op::WaveAny, Type::BOOL),
            Dx::WaveAllTrue => (Op::WaveAll, Type::BOOL),
            Dx::WaveActiveBallot => (Op::WaveBallot, Type::U32X4),
            Dx::WaveAllBitCount => (Op::WaveCount, Type::U32),
            Dx::WavePrefixBitCount => (Op::WavePrefixCount, Type::U32),
            Dx::WaveMatch => {
                return self.wave_value(false).map(|value| Value::new(Meaning::Parts, self.b.wave_match(value)));
            }
            Dx::WaveMultiPrefixOp | Dx::WaveMultiPrefixBitCount => {
                return self.multi_prefix(operation == Dx::WaveMultiPrefixBitCount).map(Value::from);
            }
            Dx::QuadVote => return self.quad_vote().map(Value::from),
            _ => return self.wave_of_values(operation).map(Value::from),
        };
        let condition = self.typed(0, Type::BOOL)?;
        Ok(Value::new(
            if ty.lanes() == 1 { Meaning::Number } else { Meaning::Parts },
            self.b.emit(Inst::new(op, ty), &[condition]),
        ))
    }

    /// The first argument, with every bit meaningful.
    fn wave_value(&mut self, is_signed: bool) -> Result<Operand> {
        let value = self.scalar(0)?;
        if self.b.type_of(value) == Type::BOOL { Ok(value) } else { self.extended(self.argument(0)?, is_signed) }
    }

    fn reduction(&self, choices: &[Reduction], argument: usize, value: Operand) -> Result<Reduction> {
        let scalar = self.b.type_of(value).scalar();
        let fits = |reduction: &Reduction| match reduction {
            Reduction::And | Reduction::Or | Reduction::Xor => !scalar.is_float(),
            _ => scalar != Scalar::Bool,
        };
        let chosen = choices.get(self.known(argument)? as usize).copied().filter(fits);
        chosen.map_or_else(|| self.malformed("there is no such wave operation for this type"), Ok)
    }

    fn wave_of_values(&mut self, operation: Dx) -> Result<Operand> {
        use Reduction::*;
        let is_signed = matches!(operation, Dx::WaveActiveOp | Dx::WavePrefixOp) && self.known(2)? == 0;
        let value = self.wave_value(is_signed)?;
        let ty = self.b.type_of(value);
        let arithmetic =
            if is_signed || ty.scalar().is_float() { [Sum, Product, SMin, SMax] } else { [Sum, Product, UMin, UMax] };
        let (op, imm) = match operation {
            Dx::WaveActiveAllEqual => return Ok(self.b.emit(Inst::new(Op::WaveAllEqual, Type::BOOL), &[value])),
            Dx::WaveReadLaneAt | Dx::QuadReadLaneAt => {
                let lane = self.u32(1)?;
                return Ok(self.b.emit(
                    Inst::new(if operation == Dx::WaveReadLaneAt { Op::WaveRead } else { Op::QuadRead }, ty),
                    &[value, lane],
                ));
            }
            Dx::WaveReadLaneFirst => (Op::WaveReadFirst, 0),
            Dx::WaveActiveOp => (Op::WaveReduce, self.reduction(&arithmetic, 1, value)? as u32),
            Dx::WaveActiveBit => (Op::WaveReduce, self.reduction(&[And, Or, Xor], 1, value)? as u32),
            Dx::WavePrefixOp => (Op::WavePrefix, self.reduction(&arithmetic, 1, value)? as u32),
            _ => (Op::QuadSwap, self.known(1)?.min(2)),
        };
        Ok(self.b.emit(Inst::new(op, ty).with_imm(imm), &[value]))
    }

    fn quad_vote(&mut self) -> Result<Operand> {
        let (condition, op) = (self.typed(0, Type::BOOL)?, if self.known(1)? == 0 { Op::Or } else { Op::And });
        Ok(self.b.quad_vote(op, condition))
    }

    fn multi_prefix(&mut self, counts_bits: bool) -> Result<Operand> {
        use Reduction::*;
        let mut value = self.wave_value(false)?;
        if counts_bits {
            value = self.adapted(value, Scalar::U32, false)?;
        }
        let reduction = if counts_bits { Sum } else { self.reduction(&[Sum, And, Or, Xor, Product], 5, value)? };
        let mask = self.vector(1, 4, Scalar::U32)?;
        Ok(self.b.wave_prefix_within(reduction, value, mask))
    }
}
