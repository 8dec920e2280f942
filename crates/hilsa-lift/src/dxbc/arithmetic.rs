//! Arithmetic on 32-bit lanes.

use hilsa_formats::sm4::{self, Instruction, Opcode, control};
use hilsa_ir::{Op, Operand, Scalar, Stage, Typing};

use super::Lifter;
use super::operands::{first, written_mask};
use crate::Result;
use crate::registers::Lanes;

/// An instruction that is one operation of the IR, lane by lane, and the type of its sources.
#[derive(Clone, Copy)]
pub(super) struct Rule(Op, Scalar);

pub(super) fn rule(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    let (float, int) = (|op| Some(Rule(op, Scalar::F32)), |op| Some(Rule(op, Scalar::U32)));
    match opcode {
        Add => float(Op::FAdd),
        Mul => float(Op::FMul),
        Div => float(Op::FDiv),
        Mad => float(Op::Mad),
        Min => float(Op::FMin),
        Max => float(Op::FMax),
        Rcp => float(Op::Rcp),
        Rsq => float(Op::Rsqrt),
        Sqrt => float(Op::Sqrt),
        Exp => float(Op::Exp2),
        Log => float(Op::Log2),
        Frc => float(Op::Fract),
        RoundNe => float(Op::RoundEven),
        RoundNi => float(Op::Floor),
        RoundPi => float(Op::Ceil),
        RoundZ => float(Op::Trunc),
        Eq => float(Op::FEq),
        Ne => float(Op::FNe),
        Lt => float(Op::FLt),
        Ge => float(Op::FGe),
        DerivRtx => float(Op::Ddx),
        DerivRty => float(Op::Ddy),
        DerivRtxCoarse => float(Op::DdxCoarse),
        DerivRtyCoarse => float(Op::DdyCoarse),
        DerivRtxFine => float(Op::DdxFine),
        DerivRtyFine => float(Op::DdyFine),
        FtoI => float(Op::FToS),
        FtoU => float(Op::FToU),
        F32toF16 => float(Op::F32ToF16),
        ItoF => int(Op::SToF),
        UtoF => int(Op::UToF),
        F16toF32 => int(Op::F16ToF32),
        IAdd => int(Op::IAdd),
        INeg => int(Op::INeg),
        IMin => int(Op::SMin),
        IMax => int(Op::SMax),
        UMin => int(Op::UMin),
        UMax => int(Op::UMax),
        IEq => int(Op::IEq),
        INe => int(Op::INe),
        ILt => int(Op::SLt),
        IGe => int(Op::SGe),
        ULt => int(Op::ULt),
        UGe => int(Op::UGe),
        IShl => int(Op::Shl),
        IShr => int(Op::SShr),
        UShr => int(Op::UShr),
        CountBits => int(Op::CountBits),
        BfRev => int(Op::ReverseBits),
        FirstBitLo => int(Op::FirstBitLow),
        UBfe => int(Op::UExtract),
        IBfe => int(Op::SExtract),
        Bfi => int(Op::Insert),
        Msad => int(Op::Msad),
        _ => None,
    }
}

fn is_modified(operand: &sm4::Operand) -> bool {
    operand.negate || operand.absolute
}

impl Lifter<'_> {
    fn sources(&mut self, inst: &Instruction, mask: u8, scalar: Scalar) -> Result<Lanes> {
        let mut values = Lanes::default();
        for source in &inst.operands[inst.opcode.destination_count()..] {
            values.push(self.source(source, mask, scalar)?);
        }
        Ok(values)
    }

    pub(super) fn lanewise(&mut self, inst: &Instruction, Rule(op, scalar): Rule) -> Result<()> {
        if op.effect() == hilsa_ir::Effect::Derivative {
            self.require_stage(inst, &[Stage::Pixel])?;
        }
        let mask = written_mask(&inst.operands[0]);
        if mask == 0 {
            return Ok(());
        }
        let args = self.sources(inst, mask, scalar)?;
        let value = match op.typing() {
            Typing::Convert(..) => {
                self.b.convert(op, args[0], if scalar.is_float() { Scalar::U32 } else { Scalar::F32 })
            }
            _ => self.b.op(op, &args),
        };
        self.write_result(inst, 0, value)
    }

    /// Moves, and whatever takes more than one operation or has two results.
    pub(super) fn compound(&mut self, inst: &Instruction) -> Result<()> {
        use Opcode::*;
        if inst.opcode.destination_count() == 2 {
            return self.two_results(inst);
        }
        let mask = inst.operands.first().map_or(0, written_mask);
        let value = match inst.opcode {
            _ if mask == 0 => return Ok(()),
            Mov => {
                let lanes = self.moved(&inst.operands[1], mask)?;
                if !inst.has(control::SATURATE) {
                    return self.write(&inst.operands[0], lanes);
                }
                lanes.gather(&mut self.b, Scalar::F32)
            }
            MovC => self.conditional_move(mask, [1, 2, 3].map(|index| &inst.operands[index]))?,
            And | Or | Xor | Not => self.logic(inst, mask)?,
            Dp2 | Dp3 | Dp4 => {
                let args = self.sources(inst, first(2 + inst.opcode as usize - Dp2 as usize), Scalar::F32)?;
                let mut value = self.b.op(Op::Dot, &args);
                if inst.has(control::SATURATE) {
                    value = self.b.unary(Op::Saturate, value);
                }
                return self.write(&inst.operands[0], value.splat(mask.count_ones() as usize).into());
            }
            IMad | UMad => {
                let args = self.sources(inst, mask, Scalar::U32)?;
                let product = self.b.op(Op::IMul, &args[..2]);
                self.b.binary(Op::IAdd, product, args[2])
            }
            FirstBitHi | FirstBitShi => {
                let args = self.sources(inst, mask, Scalar::U32)?;
                let op = if inst.opcode == FirstBitHi { Op::UFirstBitHigh } else { Op::SFirstBitHigh };
                let from_bottom = self.b.op(op, &args);
                let is_missing = self.b.binary_int(Op::IEq, from_bottom, u32::MAX.into());
                let from_top = self.b.binary_int(Op::Xor, from_bottom, 31);
                self.b.select(is_missing, from_bottom, from_top)
            }
            CheckAccessFullyMapped => {
                let status = self.source(&inst.operands[1], 1, Scalar::U32)?;
                let is_mapped = self.b.emit(hilsa_ir::Inst::new(Op::FullyMapped, hilsa_ir::Type::BOOL), &[status]);
                is_mapped.splat(mask.count_ones() as usize)
            }
            opcode => return Err(self.error(format!("`{}` is out of place", opcode.name()))),
        };
        self.write_result(inst, 0, value)
    }

    /// A move keeps the bits, unless a modifier makes them a float.
    fn moved(&mut self, operand: &sm4::Operand, mask: u8) -> Result<Lanes> {
        if is_modified(operand) {
            self.source(operand, mask, Scalar::F32).map(Lanes::from)
        } else {
            self.read(operand, mask, Scalar::U32)
        }
    }

    fn conditional_move(&mut self, mask: u8, [condition, a, b]: [&sm4::Operand; 3]) -> Result<Operand> {
        let condition = self.source(condition, mask, Scalar::Bool)?;
        let (a, b) = (self.moved(a, mask)?, self.moved(b, mask)?);
        Ok(self.choose(condition, a, b))
    }

    /// Comparisons give masks, which these instructions combine or use to choose between a value and zero.
    fn logic(&mut self, inst: &Instruction, mask: u8) -> Result<Operand> {
        let op = match inst.opcode {
            Opcode::And => Op::And,
            Opcode::Or => Op::Or,
            Opcode::Xor => Op::Xor,
            _ => Op::Not,
        };
        let sources = &inst.operands[1..];
        if sources.iter().any(is_modified) {
            return self.sources(inst, mask, Scalar::U32).map(|args| self.b.op(op, &args));
        }
        let a = self.read(&sources[0], mask, Scalar::U32)?;
        let b = sources.get(1).map_or(Ok(a), |source| self.read(source, mask, Scalar::U32))?;
        let scalar = match (a.are_booleans(&self.b), b.are_booleans(&self.b)) {
            (true, true) => Scalar::Bool,
            (a_is_mask, b_is_mask) if op == Op::And && a_is_mask != b_is_mask => {
                let (condition, value) = if a_is_mask { (a, b) } else { (b, a) };
                let condition = condition.gather(&mut self.b, Scalar::Bool);
                let zero = self.b.u32(0).splat(value.len());
                return Ok(self.choose(condition, value, zero.into()));
            }
            _ => Scalar::U32,
        };
        let args: Lanes = [a, b][..sources.len()].iter().map(|lanes| lanes.gather(&mut self.b, scalar)).collect();
        Ok(self.b.op(op, &args))
    }

    /// Both results are computed before either is written, since a destination may also be a source.
    fn two_results(&mut self, inst: &Instruction) -> Result<()> {
        let mut results = [Operand::NONE; 2];
        for (index, result) in results.iter_mut().enumerate() {
            let mask = written_mask(&inst.operands[index]);
            if mask != 0 {
                self.b.flags.set(hilsa_ir::Flags::MIN_PRECISION, inst.operands[index].precision as u8 != 0);
                *result = self.one_of_two(inst, index, mask)?;
            }
        }
        let written = results.into_iter().enumerate().filter(|(_, result)| result.is_some());
        written.into_iter().try_for_each(|(index, result)| self.write_result(inst, index, result))
    }

    fn one_of_two(&mut self, inst: &Instruction, index: usize, mask: u8) -> Result<Operand> {
        use Opcode::*;
        let (ops, scalar) = match inst.opcode {
            SinCos => ([Op::Sin, Op::Cos], Scalar::F32),
            IMul => ([Op::SMulHigh, Op::IMul], Scalar::U32),
            UMul => ([Op::UMulHigh, Op::IMul], Scalar::U32),
            UDiv => ([Op::UDiv, Op::URem], Scalar::U32),
            UAddC => ([Op::IAdd; 2], Scalar::U32),
            USubB => ([Op::ISub, Op::ULt], Scalar::U32),
            SwapC => return self.conditional_move(mask, [2, 4 - index, 3 + index].map(|place| &inst.operands[place])),
            opcode => return Err(self.error(format!("`{}` is out of place", opcode.name()))),
        };
        let args = self.sources(inst, mask, scalar)?;
        let value = self.b.op(ops[index], &args);
        let carries = match (inst.opcode, index) {
            (UAddC, 1) => self.b.binary(Op::ULt, value, args[0]),
            (USubB, 1) => value,
            _ => return Ok(value),
        };
        let (one, zero) = (self.b.u32(1), self.b.u32(0));
        Ok(self.b.select(carries, one, zero))
    }
}
