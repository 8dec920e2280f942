//! Arithmetic on 32-bit lanes.

use hilsa_formats::sm4::Opcode;
use hilsa_ir::{self as ir, Flags, InstId, Op};
use smallvec::SmallVec;

use super::bit_fields::are_disjoint;
use super::select::Selection;
use crate::Result;
use crate::vec4::{Operand, Traits};

/// The modifiers that an instruction's sources may have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sources {
    Float,
    Signed,
    Bits,
}

/// The operations that are one instruction, operand for operand.
fn direct(op: Op) -> Option<(Opcode, Sources)> {
    use {Opcode as D, Sources::*};
    Some(match op {
        Op::FMul => (D::Mul, Float),
        Op::FDiv => (D::Div, Float),
        Op::FMin => (D::Min, Float),
        Op::FMax => (D::Max, Float),
        Op::Mad => (D::Mad, Float),
        Op::Sqrt => (D::Sqrt, Float),
        Op::Rsqrt => (D::Rsq, Float),
        Op::Exp2 => (D::Exp, Float),
        Op::Log2 => (D::Log, Float),
        Op::Floor => (D::RoundNi, Float),
        Op::Ceil => (D::RoundPi, Float),
        Op::Trunc => (D::RoundZ, Float),
        Op::RoundEven => (D::RoundNe, Float),
        Op::Fract => (D::Frc, Float),
        Op::FEq => (D::Eq, Float),
        Op::FNe => (D::Ne, Float),
        Op::FLt => (D::Lt, Float),
        Op::FGe => (D::Ge, Float),
        Op::FToS => (D::FtoI, Float),
        Op::FToU => (D::FtoU, Float),
        Op::F32ToF16 => (D::F32toF16, Float),
        Op::DdxCoarse => (D::DerivRtxCoarse, Float),
        Op::DdyCoarse => (D::DerivRtyCoarse, Float),
        Op::DdxFine => (D::DerivRtxFine, Float),
        Op::DdyFine => (D::DerivRtyFine, Float),
        Op::IEq => (D::IEq, Signed),
        Op::INe => (D::INe, Signed),
        Op::SLt => (D::ILt, Signed),
        Op::SGe => (D::IGe, Signed),
        Op::SMin => (D::IMin, Signed),
        Op::SMax => (D::IMax, Signed),
        Op::SToF => (D::ItoF, Signed),
        Op::INeg => (D::INeg, Bits),
        Op::ULt => (D::ULt, Bits),
        Op::UGe => (D::UGe, Bits),
        Op::UMin => (D::UMin, Bits),
        Op::UMax => (D::UMax, Bits),
        Op::And => (D::And, Bits),
        Op::Or => (D::Or, Bits),
        Op::Xor => (D::Xor, Bits),
        Op::Not => (D::Not, Bits),
        Op::Shl => (D::IShl, Bits),
        Op::UShr => (D::UShr, Bits),
        Op::SShr => (D::IShr, Bits),
        Op::CountBits => (D::CountBits, Bits),
        Op::ReverseBits => (D::BfRev, Bits),
        Op::FirstBitLow => (D::FirstBitLo, Bits),
        Op::UExtract => (D::UBfe, Bits),
        Op::SExtract => (D::IBfe, Bits),
        Op::Insert => (D::Bfi, Bits),
        Op::Msad => (D::Msad, Bits),
        Op::UToF => (D::UtoF, Bits),
        Op::F16ToF32 => (D::F16toF32, Bits),
        _ => return None,
    })
}

fn traits(opcode: Opcode) -> Traits {
    use Opcode::*;
    let mut traits = Traits::PACKS;
    let saturates =
        matches!(opcode, Add | Mul | Div | Min | Max | Mad | Sqrt | Rsq | Rcp | Exp | Log | Frc | MovC | SinCos)
            || matches!(opcode, RoundNi | RoundPi | RoundZ | RoundNe | DerivRtx | DerivRty)
            || matches!(opcode, DerivRtxCoarse | DerivRtyCoarse | DerivRtxFine | DerivRtyFine);
    traits.set(Traits::SATURATES, saturates);
    let commutes =
        matches!(opcode, Add | Mul | Min | Max | Mad | Eq | Ne | IEq | INe | IAdd | IMul | IMad | IMin | IMax)
            || matches!(opcode, UMin | UMax | And | Or | Xor);
    traits.set(Traits::COMMUTES, commutes);
    traits
}

fn splat(word: u32, lanes: usize) -> Operand {
    Operand::literal(&[word; 4][..lanes])
}

fn negate_integer(mut operand: Operand) -> Operand {
    if operand.file != crate::vec4::File::Literal {
        return operand.negated();
    }
    operand.values = operand.values.map(u32::wrapping_neg);
    operand
}

impl Selection<'_, '_> {
    pub(super) fn arithmetic(&mut self, id: InstId, inst: &ir::Inst) -> Result {
        let (args, lanes) = (self.function.args(inst), inst.ty.lanes());
        let is_model_5 = self.shader.version.major >= 5;
        if let Some((opcode, sources)) = self.as_bit_field(inst.op, args) {
            let result = self.lanewise(opcode, &sources);
            self.s.define(id, result);
            return Ok(());
        }
        let result = match inst.op {
            Op::UToF if self.float_size(id, args[0])? => return Ok(()),
            Op::FAdd | Op::FSub => self.float_sum(inst.op == Op::FSub, args[0], args[1]),
            Op::IAdd | Op::ISub => self.integer_sum(inst.op == Op::ISub, args[0], args[1]),
            Op::Or
                if args.iter().any(|&arg| self.is_lone_product(arg))
                    && are_disjoint(self.function, args[0], args[1]) =>
            {
                self.integer_sum(false, args[0], args[1])
            }
            Op::Rcp if is_model_5 => self.lanewise(Opcode::Rcp, &[self.s.float(args[0])]),
            Op::Rcp => self.lanewise(Opcode::Div, &[splat(1f32.to_bits(), lanes), self.s.float(args[0])]),
            Op::Ddx | Op::Ddy => {
                let opcodes = [[Opcode::DerivRtx, Opcode::DerivRty], [Opcode::DerivRtxCoarse, Opcode::DerivRtyCoarse]];
                self.lanewise(
                    opcodes[usize::from(is_model_5)][usize::from(inst.op == Op::Ddy)],
                    &[self.s.float(args[0])],
                )
            }
            Op::Dot => {
                let opcode = [Opcode::Dp2, Opcode::Dp3, Opcode::Dp4][args[0].lanes() - 2];
                let operands = [self.s.temp(1), self.s.float(args[0]), self.s.float(args[1])];
                self.push(opcode.into(), Traits::SATURATES, &operands).operands[0]
            }
            Op::Select => self.choose(args[0], args[1], args[2]),
            Op::Sin | Op::Cos => self.one_of_two(Opcode::SinCos, inst.op == Op::Cos, args, Sources::Float),
            Op::UDiv | Op::URem => self.one_of_two(Opcode::UDiv, inst.op == Op::URem, args, Sources::Bits),
            Op::IMul if self.function.constant_splat(args[1]).is_some_and(u64::is_power_of_two) => {
                let shift = self.function.constant_splat(args[1]).map_or(0, u64::ilog2);
                self.lanewise(Opcode::IShl, &[self.s.plain(args[0]), splat(shift, lanes)])
            }
            Op::SMulHigh | Op::IMul => self.one_of_two(Opcode::IMul, inst.op == Op::IMul, args, Sources::Signed),
            Op::UMulHigh => self.one_of_two(Opcode::UMul, false, args, Sources::Bits),
            Op::UFirstBitHigh | Op::SFirstBitHigh => {
                let opcode = if inst.op == Op::UFirstBitHigh { Opcode::FirstBitHi } else { Opcode::FirstBitShi };
                // The instruction counts from the top, and gives -1 for no bit.
                let from_top = self.lanewise(opcode, &[self.s.plain(args[0])]);
                let flipped = self.lanewise(Opcode::Xor, &[from_top, splat(31, lanes)]);
                self.lanewise(Opcode::IMax, &[flipped, splat(u32::MAX, lanes)])
            }
            op => {
                let (opcode, kind) = direct(op).ok_or_else(|| self.lacks(inst))?;
                let sources: SmallVec<[Operand; 4]> = args.iter().map(|&arg| self.source(arg, kind)).collect();
                self.lanewise(opcode, &sources)
            }
        };
        self.s.define(id, result);
        Ok(())
    }

    fn source(&self, value: ir::Operand, kind: Sources) -> Operand {
        match (kind, self.function.match_op(value, Op::INeg)) {
            (Sources::Float, _) => self.s.float(value),
            (Sources::Signed, Some([inner])) => negate_integer(self.s.plain(inner)),
            _ => self.s.plain(value),
        }
    }

    fn lanewise(&mut self, opcode: Opcode, sources: &[Operand]) -> Operand {
        let result = self.s.temp(sources[0].count());
        let operands = &mut self.push(opcode.into(), traits(opcode), &[result]).operands;
        operands.extend(sources.iter().map(|source| source.following()));
        result
    }

    /// A product is fused wherever it is added. If nothing else reads it, it goes as dead code.
    fn float_sum(&mut self, subtracts: bool, a: ir::Operand, b: ir::Operand) -> Operand {
        let signed = |operand: Operand| if subtracts { operand.negated_float() } else { operand };
        let (first, second) = (self.s.float(a), signed(self.s.float(b)));
        let fuses = !self.flags.contains(Flags::PRECISE) && !self.shader.module.interface.properties.ieee_strict;
        match (self.s.product(a), self.s.product(b)) {
            (Some([x, y]), other) if fuses && (other.is_none() || self.s.prefers_to_fuse(a, b)) => {
                self.lanewise(Opcode::Mad, &[x, y, second])
            }
            (_, Some([x, y])) if fuses => self.lanewise(Opcode::Mad, &[signed(x), y, first]),
            _ => self.lanewise(Opcode::Add, &[first, second]),
        }
    }

    fn integer_product(&self, value: ir::Operand) -> Option<[Operand; 2]> {
        if let Some(factors) = self.function.match_op(value, Op::IMul) {
            return Some(factors.map(|factor| self.source(factor, Sources::Signed)));
        }
        let [x, shift] = self.function.match_op(value, Op::Shl)?;
        let factors = self.function.constant(shift)?.bits.map(|shift| 1 << (shift & 31));
        Some([self.source(x, Sources::Signed), Operand::literal(&factors[..x.lanes()])])
    }

    fn is_lone_product(&self, value: ir::Operand) -> bool {
        self.s.is_used_once(value) && self.integer_product(value).is_some()
    }

    fn integer_sum(&mut self, subtracts: bool, a: ir::Operand, b: ir::Operand) -> Operand {
        let signed = |operand: Operand| if subtracts { negate_integer(operand) } else { operand };
        let (first, second) = (self.source(a, Sources::Signed), signed(self.source(b, Sources::Signed)));
        match (self.integer_product(a), self.integer_product(b)) {
            (Some([x, y]), other) if other.is_none() || self.s.prefers_to_fuse(a, b) => {
                self.lanewise(Opcode::IMad, &[x, y, second])
            }
            (_, Some([x, y])) => self.lanewise(Opcode::IMad, &[signed(x), y, first]),
            _ => self.lanewise(Opcode::IAdd, &[first, second]),
        }
    }

    fn choose(&mut self, condition: ir::Operand, a: ir::Operand, b: ir::Operand) -> Operand {
        let (test, tested) = self.condition(condition);
        let (mask, is_zero) = (self.s.plain(condition), self.function.constant_splat(b) == Some(0));
        if is_zero && self.function.constant_splat(a) == Some(u32::MAX.into()) {
            return mask;
        }
        let (a, b) = (self.s.float(a), self.s.float(b));
        match test.inverted {
            false if is_zero && tested == mask && !a.is_modified() => self.lanewise(Opcode::And, &[mask, a]),
            false => self.lanewise(Opcode::MovC, &[tested, a, b]),
            true => self.lanewise(Opcode::MovC, &[tested, b, a]),
        }
    }

    /// One result of an instruction that has two. An earlier one may give it as well.
    fn one_of_two(&mut self, opcode: Opcode, is_second: bool, args: &[ir::Operand], kind: Sources) -> Operand {
        let (result, place) = (self.s.temp(args[0].lanes()), usize::from(is_second));
        let key = (opcode, 0, [args[0], args[args.len() - 1]]);
        let earlier = self.shared.remove(&key).filter(|&at| self.s.program.insts[at].operands[place] == Operand::NULL);
        if let Some(at) = earlier {
            let inst = &mut self.s.program.insts[at];
            inst.operands[place] = result;
            inst.traits.remove(Traits::PACKS | Traits::SATURATES);
            inst.operands.iter_mut().for_each(|operand| operand.follows = false);
            // Both results share the sources' swizzles.
            for result in [inst.operands[0], inst.operands[1]].into_iter().filter(|result| result.count() > 1) {
                self.s.pin(&result);
            }
            return result;
        }
        let mut operands: SmallVec<[Operand; 4]> = SmallVec::from_slice(&[Operand::NULL; 2]);
        operands[place] = result;
        operands.extend(args.iter().map(|&arg| self.source(arg, kind).following()));
        self.shared.insert(key, self.s.program.insts.len());
        self.push(opcode.into(), traits(opcode), &operands);
        result
    }
}
