//! LLVM's own instructions, other than those of control flow and memory.

use super::Lifter;
use super::values::{Meaning, Value};
use crate::Result;
use hilsa_formats::dxil::{self, Binary, Cast, Instruction, NONE, Opcode, Predicate, ValueId};
use hilsa_ir::{Flags, Op, Operand, Scalar, Typing};

const FAST_MATH: u8 = 1;
const STATUS_MEMBER: usize = 4;

impl Lifter<'_> {
    pub fn instruction(&mut self, index: u32) -> Result<Value> {
        let source = self.source;
        let instruction = &source.instructions[index as usize];
        let (operands, result) = (&source[instruction.operands], instruction.result);
        self.b.flags = self.flags(index, instruction);
        if let Some(value) = self.aggregate_instruction(instruction)? {
            return Ok(value);
        }
        let number = match (instruction.opcode, operands) {
            (Opcode::Call, &[callee, ref arguments @ ..]) => return self.any_call(callee, arguments, result),
            (Opcode::Binary(binary), &[a, b]) => self.binary(binary, a, b)?,
            (Opcode::Compare(predicate), &[a, b]) => self.compare(predicate, a, b)?,
            (Opcode::Cast(Cast::Bitcast | Cast::AddrSpace), &[pointer])
                if matches!(source.type_of(pointer), dxil::Type::Pointer { .. }) =>
            {
                return self.value(pointer);
            }
            (Opcode::Cast(cast), &[value]) => self.cast(cast, value, result)?,
            (Opcode::Select, &[condition, yes, no]) => return self.select(condition, yes, no),
            (Opcode::ExtractValue, &[whole]) => self.member(whole, &source[instruction.literals], result)?,
            (Opcode::ExtractElement, &[vector, lane]) => {
                let (vector, lane) = (self.number(vector)?, self.index(lane)?);
                self.lane_at(vector, lane)
            }
            (Opcode::InsertElement, &[vector, value, lane]) => self.insert(vector, value, lane)?,
            (Opcode::Shuffle, &[a, b, mask]) => self.shuffle([a, b], mask, result)?,
            (Opcode::InsertValue, _) => return self.unsupported("changing the results of an operation"),
            (Opcode::Phi, _) => return self.malformed("a phi is not at the start of a block that has predecessors"),
            _ => return self.memory_instruction(index, instruction),
        };
        Ok(number.into())
    }

    fn flags(&self, index: u32, instruction: &Instruction) -> Flags {
        let mut flags = Flags::empty();
        if instruction.result != NONE
            && let dxil::Type::Float(bits) = self.lane_type(self.source.value(instruction.result).ty)
        {
            let is_precise = match instruction.opcode {
                Opcode::Binary(_) => instruction.flags & FAST_MATH == 0,
                _ => self.attachment(index, self.calls.kinds.precise).is_some(),
            };
            flags.set(Flags::PRECISE, is_precise);
            flags.set(Flags::MIN_PRECISION, bits == 16 && !self.has_native_16_bit);
        }
        flags
    }

    /// A lanewise operation, if its operands have the types for it.
    pub fn checked(&mut self, op: Op, operands: &[Operand]) -> Result<Operand> {
        let ty = self.b.type_of(operands[0]);
        let fits = matches!(op.typing(), Typing::Same(class, _) | Typing::Test(class, _) if class.holds(ty.scalar()));
        if !fits || operands[1..].iter().any(|&other| self.b.type_of(other) != ty) {
            return self.malformed(format!("`{}` cannot take operands of type {ty}, or of several types", op.name()));
        }
        Ok(self.b.op(op, operands))
    }

    /// One integer of any width, as a `u32`.
    pub fn index(&mut self, id: ValueId) -> Result<Operand> {
        let index = self.resized(id, Scalar::U32, true)?;
        self.ensure(index.lanes() == 1, "an index is a vector").map(|()| index)
    }

    fn binary(&mut self, binary: Binary, a: ValueId, b: ValueId) -> Result<Operand> {
        let (mut x, mut y) = (self.number(a)?, self.number(b)?);
        let scalar = self.b.type_of(x).scalar();
        let op = match (binary, scalar.is_float()) {
            (Binary::Add, true) => Op::FAdd,
            // LLVM has no negation but this.
            (Binary::Sub, true) if self.b.function().constant_splat(x) == Some(1 << (scalar.bits() - 1)) => {
                return Ok(self.b.unary(Op::FNeg, y));
            }
            (Binary::Sub, true) => Op::FSub,
            (Binary::Mul, true) => Op::FMul,
            (Binary::SDiv, true) => Op::FDiv,
            (Binary::SRem, true) => Op::FRem,
            (Binary::Add | Binary::Sub, _) if scalar == Scalar::Bool => Op::Xor,
            (Binary::Mul, _) if scalar == Scalar::Bool => Op::And,
            (Binary::Add, _) => Op::IAdd,
            (Binary::Sub, _) => Op::ISub,
            (Binary::Mul, _) => Op::IMul,
            (Binary::UDiv, _) => Op::UDiv,
            (Binary::SDiv, _) => Op::SDiv,
            (Binary::URem, _) => Op::URem,
            (Binary::SRem, _) => Op::SRem,
            (Binary::Shl, _) => Op::Shl,
            (Binary::LShr, _) => Op::UShr,
            (Binary::AShr, _) => Op::SShr,
            (Binary::And, _) => Op::And,
            (Binary::Or, _) => Op::Or,
            (Binary::Xor, _) => Op::Xor,
        };
        if matches!(op, Op::UDiv | Op::URem | Op::UShr | Op::SDiv | Op::SRem | Op::SShr | Op::Shl) {
            let is_signed = matches!(op, Op::SDiv | Op::SRem | Op::SShr);
            (x, y) = (self.extended(a, is_signed)?, self.extended(b, is_signed)?);
        }
        self.checked(op, &[x, y])
    }

    fn compare(&mut self, predicate: Predicate, a: ValueId, b: ValueId) -> Result<Operand> {
        use Predicate::*;
        let is_signed = matches!(predicate, SGt | SGe | SLt | SLe);
        let (x, y) = (self.extended(a, is_signed)?, self.extended(b, is_signed)?);
        let (op, is_swapped, is_inverted) = match predicate {
            False | True => return Ok(self.b.bool(predicate == True).splat(x.lanes())),
            ONe | UnEq | Ordered | Unordered => {
                let either = match predicate {
                    ONe | UnEq => [self.checked(Op::FLt, &[x, y])?, self.checked(Op::FLt, &[y, x])?],
                    _ => [self.checked(Op::IsNan, &[x])?, self.checked(Op::IsNan, &[y])?],
                };
                let either = self.checked(Op::Or, &either)?;
                return Ok(if matches!(predicate, ONe | Unordered) { either } else { self.b.unary(Op::Not, either) });
            }
            OEq => (Op::FEq, false, false),
            UnNe => (Op::FNe, false, false),
            OLt | OGt => (Op::FLt, predicate == OGt, false),
            OGe | OLe => (Op::FGe, predicate == OLe, false),
            UnGe | UnLe => (Op::FLt, predicate == UnLe, true),
            UnLt | UnGt => (Op::FGe, predicate == UnGt, true),
            Eq => (Op::IEq, false, false),
            Ne => (Op::INe, false, false),
            ULt | UGt => (Op::ULt, predicate == UGt, false),
            UGe | ULe => (Op::UGe, predicate == ULe, false),
            SLt | SGt => (Op::SLt, predicate == SGt, false),
            SGe | SLe => (Op::SGe, predicate == SLe, false),
        };
        let result = self.checked(op, &if is_swapped { [y, x] } else { [x, y] })?;
        Ok(if is_inverted { self.b.unary(Op::Not, result) } else { result })
    }

    pub fn cast(&mut self, cast: Cast, id: ValueId, result: ValueId) -> Result<Operand> {
        let (value, to) = (self.number(id)?, self.number_type(self.source.value(result).ty)?);
        let (from, scalar) = (self.b.type_of(value), to.scalar());
        let is_signed = matches!(cast, Cast::SExt | Cast::SiToFp | Cast::FpToSi);
        Ok(match (cast, from.scalar().is_float(), scalar.is_float()) {
            (Cast::Trunc, false, false) if scalar == Scalar::Bool => {
                let lowest = self.b.binary_int(Op::And, value, 1);
                self.b.binary_int(Op::INe, lowest, 0)
            }
            (Cast::Trunc, false, false) | (Cast::FpTrunc | Cast::FpExt, true, true) => {
                self.adapted(value, scalar, false)?
            }
            (Cast::ZExt | Cast::SExt, false, false) => self.resized(id, scalar, is_signed)?,
            (Cast::UiToFp | Cast::SiToFp, false, true) => {
                let whole = self.extended(id, is_signed)?;
                self.b.convert(if is_signed { Op::SToF } else { Op::UToF }, whole, scalar)
            }
            (Cast::FpToUi | Cast::FpToSi, true, false) => {
                let wide = if scalar == Scalar::Bool { Scalar::U32 } else { scalar };
                let whole = self.b.convert(if is_signed { Op::FToS } else { Op::FToU }, value, wide);
                self.adapted(whole, scalar, false)?
            }
            (Cast::Bitcast, ..) if from == to => value,
            (Cast::Bitcast, is_from_float, _) if from.bits() == to.bits() && scalar != Scalar::Bool => {
                let is_half = |id| matches!(self.lane_type(self.source.value(id).ty), dxil::Type::Float(16));
                match is_from_float {
                    true if is_half(id) && from.scalar() == Scalar::F32 && scalar == Scalar::U32 => {
                        self.b.convert(Op::F32ToF16, value, scalar)
                    }
                    false if is_half(result) && from.scalar() == Scalar::U32 && scalar == Scalar::F32 => {
                        self.b.convert(Op::F16ToF32, value, scalar)
                    }
                    _ => self.b.bitcast(value, scalar),
                }
            }
            _ => return self.malformed(format!("`{}` cannot turn {from} into {to}", cast.name())),
        })
    }

    fn select(&mut self, condition: ValueId, yes: ValueId, no: ValueId) -> Result<Value> {
        let (condition, yes, no) = (self.number(condition)?, self.value(yes)?, self.value(no)?);
        let (test, ty) = (self.b.type_of(condition), self.b.type_of(yes.operand));
        self.ensure(
            test.scalar() == Scalar::Bool && [1, ty.lanes()].contains(&test.lanes()),
            "a condition is not a boolean",
        )?;
        if yes.shape != no.shape || ty != self.b.type_of(no.operand) {
            return self.unsupported("choosing between different resources or variables at run time");
        }
        Ok(Value::new(yes.shape, self.b.select(condition, yes.operand, no.operand)))
    }

    fn member(&mut self, whole: ValueId, path: &[u32], result: ValueId) -> Result<Operand> {
        let scalar = self.number_type(self.source.value(result).ty)?.scalar();
        let (Value { shape: Meaning::Parts, operand: lanes, status }, &[index]) = (self.value(whole)?, path) else {
            return self.unsupported("a member of a struct that no operation made");
        };
        let (index, own) = (index as usize, self.b.type_of(lanes).scalar());
        Ok(match (own.bits(), scalar.bits()) {
            _ if index == STATUS_MEMBER && status.is_some() && scalar == Scalar::U32 => status,
            (32, 16) if index < 2 * lanes.lanes() => self.b.bitcast(lanes.lane(index / 2), scalar).lane(index % 2),
            (32, 64) if index < lanes.lanes() / 2 => self.b.bitcast(lanes.swizzle([2 * index, 2 * index + 1]), scalar),
            _ if index < lanes.lanes() => self.adapted(lanes.lane(index), scalar, false)?,
            _ => return self.malformed("a member is taken that the operation did not give"),
        })
    }

    /// The first lane, if the index is out of range.
    pub fn lane_at(&mut self, vector: Operand, index: Operand) -> Operand {
        if let Some(lane) = self.b.function().constant_u32(index) {
            return vector.lane(if (lane as usize) < vector.lanes() { lane as usize } else { 0 });
        }
        (1..vector.lanes()).fold(vector.lane(0), |others, lane| {
            let is_chosen = self.b.binary_int(Op::IEq, index, lane as u64);
            self.b.select(is_chosen, vector.lane(lane), others)
        })
    }

    fn insert(&mut self, vector: ValueId, value: ValueId, lane: ValueId) -> Result<Operand> {
        let (vector, value, lane) = (self.number(vector)?, self.number(value)?, self.index(lane)?);
        let ty = self.b.type_of(vector);
        self.ensure(self.b.type_of(value) == ty.with_lanes(1), "what is inserted is not of the vector's type")?;
        let numbers = self.b.constant(hilsa_ir::Constant::from_fn(ty.with_scalar(Scalar::U32), |lane| lane as u64));
        let is_chosen = self.b.binary(Op::IEq, numbers, lane);
        Ok(self.b.select(is_chosen, value, vector))
    }

    fn shuffle(&mut self, sources: [ValueId; 2], mask: ValueId, result: ValueId) -> Result<Operand> {
        let (a, b) = (self.number(sources[0])?, self.number(sources[1])?);
        self.ensure(self.b.type_of(a) == self.b.type_of(b), "vectors of two types are shuffled")?;
        let pick = |lane| match self.source.number_in(mask, lane).unwrap_or(0) as usize % (2 * a.lanes()) {
            lane if lane < a.lanes() => a.lane(lane),
            lane => b.lane(lane - a.lanes()),
        };
        let (lanes, count) = ([0, 1, 2, 3].map(pick), self.number_type(self.source.value(result).ty)?.lanes());
        Ok(self.b.compose(&lanes[..count]))
    }
}
