//! Subgroup operations, and the other questions about lanes.

use super::values::{Leaves, lanes_of};
use super::words::Instruction;
use super::{Lifter, unsupported};
use crate::Result;
use ::spirv::{GroupOperation, Op as Spv};
use hilsa_ir::{Builtin, Inst, Op, Operand, Reduction, Scalar, Type};
use smallvec::smallvec;

/// With the operation that adds one more lane.
fn reduction(op: Spv) -> Option<(Reduction, Op)> {
    Some(match op {
        Spv::GroupNonUniformIAdd => (Reduction::Sum, Op::IAdd),
        Spv::GroupNonUniformFAdd => (Reduction::Sum, Op::FAdd),
        Spv::GroupNonUniformIMul => (Reduction::Product, Op::IMul),
        Spv::GroupNonUniformFMul => (Reduction::Product, Op::FMul),
        Spv::GroupNonUniformSMin => (Reduction::SMin, Op::SMin),
        Spv::GroupNonUniformFMin => (Reduction::SMin, Op::FMin),
        Spv::GroupNonUniformUMin => (Reduction::UMin, Op::UMin),
        Spv::GroupNonUniformSMax => (Reduction::SMax, Op::SMax),
        Spv::GroupNonUniformFMax => (Reduction::SMax, Op::FMax),
        Spv::GroupNonUniformUMax => (Reduction::UMax, Op::UMax),
        Spv::GroupNonUniformBitwiseAnd | Spv::GroupNonUniformLogicalAnd => (Reduction::And, Op::And),
        Spv::GroupNonUniformBitwiseOr | Spv::GroupNonUniformLogicalOr => (Reduction::Or, Op::Or),
        Spv::GroupNonUniformBitwiseXor | Spv::GroupNonUniformLogicalXor => (Reduction::Xor, Op::Xor),
        _ => return None,
    })
}

impl Lifter<'_> {
    pub(super) fn lane_operation(&mut self, instruction: &Instruction) -> Result<Option<Leaves>> {
        use Spv::*;
        let (op, ids) = (instruction.op, instruction.from(3));
        let value = match op {
            IsHelperInvocationEXT => self.b.emit(Inst::new(Op::IsHelper, Type::BOOL), &[]),
            ReadClockKHR => {
                let clock = self.b.emit(Inst::new(Op::CycleCounter, Scalar::U32.vector(2)), &[]);
                self.bitcast(clock, self.number_type(instruction.words[0])?)?
            }
            GroupNonUniformElect => self.b.emit(Inst::new(Op::WaveIsFirst, Type::BOOL), &[]),
            GroupNonUniformAll => {
                self.numbers::<1>(ids).map(|it| self.b.emit(Inst::new(Op::WaveAll, Type::BOOL), &it))?
            }
            GroupNonUniformAny => {
                self.numbers::<1>(ids).map(|it| self.b.emit(Inst::new(Op::WaveAny, Type::BOOL), &it))?
            }
            GroupNonUniformBallot => {
                self.numbers::<1>(ids).map(|it| self.b.emit(Inst::new(Op::WaveBallot, Type::U32X4), &it))?
            }
            GroupNonUniformAllEqual => {
                let lanes = lanes_of(self.numbers::<1>(ids)?[0]);
                let equal: Leaves =
                    lanes.iter().map(|&it| self.b.emit(Inst::new(Op::WaveAllEqual, Type::BOOL), &[it])).collect();
                self.compose(&equal).map(|equal| self.b.unary(Op::All, equal))?
            }
            GroupNonUniformBroadcastFirst => {
                self.numbers(ids).map(|[value]| self.across(Op::WaveReadFirst, 0, &[value]))?
            }
            GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR => {
                let [condition] = self.numbers(instruction.from(2))?;
                self.ensure(self.b.type_of(condition) == Type::BOOL, "a quad votes on one boolean")?;
                self.b.quad_vote(if op == GroupNonUniformQuadAllKHR { Op::And } else { Op::Or }, condition)
            }
            GroupNonUniformQuadSwap => {
                let ([value], direction) = (self.numbers(ids)?, self.literal(instruction.first::<5>()?[4])?);
                self.across(Op::QuadSwap, direction.min(2), &[value])
            }
            GroupNonUniformBroadcast
            | GroupNonUniformShuffle
            | GroupNonUniformQuadBroadcast
            | GroupNonUniformShuffleXor
            | GroupNonUniformShuffleUp
            | GroupNonUniformShuffleDown => {
                let ([value], given) = (self.numbers(ids)?, self.word(instruction.first::<5>()?[4])?);
                let relative = match op {
                    GroupNonUniformShuffleXor => Some(Op::Xor),
                    GroupNonUniformShuffleUp => Some(Op::ISub),
                    _ => (op == GroupNonUniformShuffleDown).then_some(Op::IAdd),
                };
                let own = self.b.builtin(Builtin::WaveLaneIndex);
                let lane = relative.map_or(given, |op| self.b.binary(op, own, given));
                self.across(
                    if op == GroupNonUniformQuadBroadcast { Op::QuadRead } else { Op::WaveRead },
                    0,
                    &[value, lane],
                )
            }
            _ => match reduction(op) {
                Some(reduction) => self.reduce(instruction, reduction)?,
                None => return Ok(self.ballot_operation(instruction)?.map(|value| smallvec![value])),
            },
        };
        Ok(Some(smallvec![value]))
    }

    /// An operation whose value has the type of its first operand.
    fn across(&mut self, op: Op, imm: u32, args: &[Operand]) -> Operand {
        self.b.emit(Inst::new(op, self.b.type_of(args[0])).with_imm(imm), args)
    }

    fn reduce(&mut self, instruction: &Instruction, (reduction, op): (Reduction, Op)) -> Result<Operand> {
        let [_, _, _, operation, value] = instruction.first()?;
        let value = self.number(value)?;
        self.op(op, &[value, value])?;
        match GroupOperation::from_u32(operation) {
            Some(GroupOperation::Reduce) => Ok(self.across(Op::WaveReduce, reduction as u32, &[value])),
            Some(GroupOperation::ExclusiveScan) => Ok(self.across(Op::WavePrefix, reduction as u32, &[value])),
            Some(GroupOperation::InclusiveScan) => {
                let before = self.across(Op::WavePrefix, reduction as u32, &[value]);
                self.op(op, &[before, value])
            }
            _ => unsupported("a clustered or partitioned subgroup operation"),
        }
    }

    /// A ballot of the lanes below a lane.
    pub(super) fn lanes_below(&mut self, lane: Operand) -> Operand {
        let b = &mut self.b;
        let firsts = b.constant(hilsa_ir::Constant::from_fn(Type::U32X4, |word| 32 * word as u64));
        let count = b.binary(Op::ISub, lane, firsts);
        let (count, ones) = (b.binary_int(Op::SMax, count, 0), b.u32(u32::MAX));
        let (is_full, above) = (b.binary_int(Op::SGe, count, 32), b.binary(Op::Shl, ones, count));
        let partial = b.unary(Op::Not, above);
        b.select(is_full, ones, partial)
    }

    fn ballot_operation(&mut self, instruction: &Instruction) -> Result<Option<Operand>> {
        use Spv::*;
        let (op, first) = (instruction.op, 3 + usize::from(instruction.op == GroupNonUniformBallotBitCount));
        if !matches!(op, GroupNonUniformBallotBitCount | GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract)
            && !matches!(op, GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB)
        {
            return Ok(None);
        }
        let ([ballot], own) = (self.words32(instruction.from(first))?, self.b.builtin(Builtin::WaveLaneIndex));
        self.ensure(ballot.lanes() == 4, "a ballot has four words")?;
        if matches!(op, GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract) {
            let lane = if op == GroupNonUniformInverseBallot { own } else { self.word(instruction.first::<5>()?[4])? };
            let word = self.with(Op::UShr, lane, 5.0).and_then(|index| self.extract_lane(ballot, index))?;
            let shifted = self.b.binary(Op::UShr, word, lane);
            return self.with(Op::And, shifted, 1.0).and_then(|bit| self.with(Op::INe, bit, 0.0)).map(Some);
        }
        let end = match GroupOperation::from_u32(instruction.words[3]).filter(|_| first == 4) {
            Some(GroupOperation::ExclusiveScan) => own,
            Some(GroupOperation::InclusiveScan) => self.b.binary_int(Op::IAdd, own, 1),
            _ => self.b.builtin(Builtin::WaveLaneCount),
        };
        let (counted, b) = (self.lanes_below(end), &mut self.b);
        let ballot = b.binary(Op::And, ballot, counted);
        let (each, all) = match op {
            GroupNonUniformBallotBitCount => (Op::CountBits, Op::IAdd),
            GroupNonUniformBallotFindLSB => (Op::FirstBitLow, Op::UMin),
            _ => (Op::UFirstBitHigh, Op::SMax),
        };
        let mut words = b.unary(each, ballot);
        if each != Op::CountBits {
            // A word without a bit stays at -1.
            let firsts = b.constant(hilsa_ir::Constant::from_fn(Type::U32X4, |word| 32 * word as u64));
            words = b.binary(Op::Or, words, firsts);
        }
        Ok(Some((1..4).fold(words.lane(0), |total, lane| b.binary(all, total, words.lane(lane)))))
    }
}
