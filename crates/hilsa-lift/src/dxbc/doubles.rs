//! Arithmetic on doubles, each of which takes two lanes of a register.

use hilsa_formats::sm4::{self, File, Instruction, Opcode, control};
use hilsa_ir::{Constant, Op, Operand, Scalar, lanes_of};
use smallvec::SmallVec;

use super::Lifter;
use super::operands::written_mask;
use crate::Result;

impl Lifter<'_> {
    pub(super) fn double(&mut self, inst: &Instruction) -> Result<()> {
        use Opcode::*;
        let (destination, sources) = (&inst.operands[0], &inst.operands[1..]);
        let gives_doubles = !matches!(inst.opcode, DEq | DNe | DLt | DGe | DtoF | DtoI | DtoU);
        // A bit for each of the two doubles that takes part.
        let pairs = match (gives_doubles, written_mask(destination)) {
            (_, 0) => return Ok(()),
            (true, 0b0011) => 0b01,
            (true, 0b1100) => 0b10,
            (true, 0b1111) => 0b11,
            (false, mask) if mask.count_ones() <= 2 => (1 << mask.count_ones()) - 1,
            _ => return Err(self.error(format!("`{}` cannot write these components", inst.opcode.name()))),
        };
        let mut args: SmallVec<[Operand; 4]> = SmallVec::new();
        for (index, source) in sources.iter().enumerate() {
            args.push(match (inst.opcode, index) {
                (FtoD, _) => self.source(source, pairs, Scalar::F32)?,
                (ItoD | UtoD, _) => self.source(source, pairs, Scalar::U32)?,
                (DMovC, 0) => self.source(source, pairs, Scalar::Bool)?,
                _ => self.double_source(source, pairs)?,
            });
        }
        let mut value = self.double_operation(inst.opcode, &args);
        if !gives_doubles {
            return self.write_result(inst, 0, value);
        }
        if inst.has(control::SATURATE) {
            value = self.b.unary(Op::Saturate, value);
        }
        let words = self.b.bitcast(value, Scalar::U32);
        self.write(destination, words.into())
    }

    fn double_operation(&mut self, opcode: Opcode, args: &[Operand]) -> Operand {
        use Opcode::*;
        let op = match opcode {
            DtoF => return self.b.convert(Op::FConvert, args[0], Scalar::F32),
            DtoI => return self.b.convert(Op::FToS, args[0], Scalar::U32),
            DtoU => return self.b.convert(Op::FToU, args[0], Scalar::U32),
            FtoD => return self.b.convert(Op::FConvert, args[0], Scalar::F64),
            ItoD => return self.b.convert(Op::SToF, args[0], Scalar::F64),
            UtoD => return self.b.convert(Op::UToF, args[0], Scalar::F64),
            DAdd => Op::FAdd,
            DMul => Op::FMul,
            DDiv => Op::FDiv,
            DMin => Op::FMin,
            DMax => Op::FMax,
            DFma => Op::Fma,
            DRcp => Op::Rcp,
            DMovC => Op::Select,
            DEq => Op::FEq,
            DNe => Op::FNe,
            DLt => Op::FLt,
            DGe => Op::FGe,
            _ => return args[0],
        };
        self.b.op(op, args)
    }

    fn double_source(&mut self, operand: &sm4::Operand, pairs: u8) -> Result<Operand> {
        let value = if operand.file == File::Immediate64 {
            let words = operand.literal().as_chunks::<2>().0;
            let mut bits = lanes_of(pairs).map(|pair| words.get(pair).or(words.first()).copied().unwrap_or_default());
            let mut next = |_| bits.next().map_or(0, |[low, high]| u64::from(high) << 32 | u64::from(low));
            self.b.constant(Constant::from_fn(Scalar::F64.vector(pairs.count_ones() as usize), &mut next))
        } else {
            let mask = lanes_of(pairs).fold(0, |mask, pair| mask | 0b11 << (2 * pair));
            let words = self.read(operand, mask, Scalar::U32)?.gather(&mut self.b, Scalar::U32);
            self.b.bitcast(words, Scalar::F64)
        };
        Ok(self.modify(operand, value))
    }
}
