//! Arithmetic on doubles, two at a time. Each takes an aligned pair of components.

use hilsa_formats::sm4::{self, Opcode};
use hilsa_ir::{self as ir, InstId, Op, Scalar};
use smallvec::SmallVec;

use super::select::Selection;
use crate::Result;
use crate::vec4::{File, Operand, Traits, Words, split};

fn opcode(op: Op, gives_double: bool) -> Option<Opcode> {
    Some(match op {
        Op::FAdd | Op::FSub => Opcode::DAdd,
        Op::FMul => Opcode::DMul,
        Op::FDiv => Opcode::DDiv,
        Op::FMin => Opcode::DMin,
        Op::FMax => Opcode::DMax,
        Op::Mad | Op::Fma => Opcode::DFma,
        Op::Rcp => Opcode::DRcp,
        Op::FNeg | Op::FAbs | Op::Saturate => Opcode::DMov,
        Op::Select => Opcode::DMovC,
        Op::FEq => Opcode::DEq,
        Op::FNe => Opcode::DNe,
        Op::FLt => Opcode::DLt,
        Op::FGe => Opcode::DGe,
        Op::FConvert if gives_double => Opcode::FtoD,
        Op::FConvert => Opcode::DtoF,
        Op::FToS => Opcode::DtoI,
        Op::FToU => Opcode::DtoU,
        Op::SToF => Opcode::ItoD,
        Op::UToF => Opcode::UtoD,
        _ => return None,
    })
}

/// Whether source number `index` of an instruction holds doubles.
pub(super) fn reads_double(opcode: Opcode, index: usize) -> bool {
    use Opcode::*;
    matches!(opcode, DAdd | DMul | DDiv | DMin | DMax | DFma | DRcp | DMov | DEq | DNe | DLt | DGe | DtoF | DtoI | DtoU)
        || opcode == DMovC && index > 0
}

impl Selection<'_, '_> {
    pub(super) fn double(&mut self, id: InstId, inst: &ir::Inst) -> Result {
        let gives_double = inst.ty.scalar() == Scalar::F64;
        let opcode = opcode(inst.op, gives_double).ok_or_else(|| self.lacks(inst))?;
        let whole = [ir::Operand::whole(id, inst.ty.lanes())];
        let args = if matches!(inst.op, Op::FNeg | Op::FAbs) { &whole } else { self.function.args(inst) };
        let mut words = Words::new();
        for mask in [0b0011, 0b1100].map(|mask| mask & inst.ty.lane_mask()).into_iter().filter(|&mask| mask != 0) {
            let result = self.s.pinned_temp((mask.count_ones() as usize) << usize::from(gives_double));
            let mut operands: SmallVec<[Operand; 4]> = SmallVec::from_slice(&[result]);
            for (index, arg) in args.iter().map(|arg| arg.masked(mask)).enumerate() {
                operands.push(if reads_double(opcode, index) { self.pairs(arg) } else { self.s.plain(arg) });
            }
            if inst.op == Op::FSub {
                operands[2] = operands[2].negated();
            }
            self.push(opcode.into(), Traits::TEMP_ONLY, &operands).saturate = inst.op == Op::Saturate;
            words.extend(split(result));
        }
        self.s.define_words(id, words);
        Ok(())
    }

    fn pairs(&mut self, value: ir::Operand) -> Operand {
        let (value, negate, absolute) = self.s.peel(value);
        let words = self.s.words(value);
        let mut operand = self.s.gather(&words);
        let is_aligned = operand.lanes().chunks(2).all(|pair| matches!(pair, [0, 1] | [2, 3]));
        match operand.file {
            File::Literal => {}
            File::Input(file) if is_aligned && file == sm4::File::ConstantBuffer as u8 => {}
            File::Temp if is_aligned => self.s.pin(&operand),
            _ => {
                operand = self.s.in_temp(&words);
                self.s.pin(&operand);
            }
        }
        (operand.negate, operand.absolute) = (negate, absolute);
        operand.pick((0..4).map(|place| place % words.len() as u8))
    }
}
