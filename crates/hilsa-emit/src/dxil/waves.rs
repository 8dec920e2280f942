//! Wave and quad operations.

use super::function::{Lanes, Translator, one};
use crate::Result;
use hilsa_formats::dxil::Operation as Dx;
use hilsa_formats::dxil::assembly::{Ty, Val};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Inst, Op, Operand, Reduction};

impl Translator<'_> {
    pub fn wave_operation(&mut self, inst: &Inst, args: &[Operand]) -> Result<Lanes> {
        let values = args.first().map(|&it| self.lanes(it)).unwrap_or_default();
        let rest = args.get(1).map(|&it| self.lanes(it)).unwrap_or_default();
        let code = &mut self.code;
        let (op, overload, result) = match inst.op {
            Op::WaveIsFirst => (Dx::WaveIsFirstLane, Ty::VOID, Ty::I1),
            Op::WaveAny => (Dx::WaveAnyTrue, Ty::VOID, Ty::I1),
            Op::WaveAll => (Dx::WaveAllTrue, Ty::VOID, Ty::I1),
            Op::WaveAllEqual => (Dx::WaveActiveAllEqual, code.ty(values[0]), Ty::I1),
            Op::WaveCount => (Dx::WaveAllBitCount, Ty::VOID, Ty::I32),
            Op::WavePrefixCount => (Dx::WavePrefixBitCount, Ty::VOID, Ty::I32),
            Op::WaveBallot | Op::WaveMatch => {
                let four = code.symbols.builtin("fouri32", &[Ty::I32; 4]);
                let ballot = match inst.op {
                    Op::WaveBallot => code.read(Dx::WaveActiveBallot, Ty::VOID, four, &values),
                    _ => {
                        let key = if code.ty(values[0]) == Ty::I1 {
                            code.adapt(values[0], Ty::I32, false)
                        } else {
                            values[0]
                        };
                        code.read(Dx::WaveMatch, code.ty(key), four, &[key])
                    }
                };
                return Ok(self.members(ballot, 4));
            }
            _ => {
                let (op, after) = self.lanewise_wave_operation(inst, rest)?;
                let call = |&value: &Val| {
                    let own = self.code.ty(value);
                    let ty = if own == Ty::I1 && op != Dx::QuadVote { Ty::I32 } else { own };
                    let value = self.code.adapt(value, ty, false);
                    let result = self.code.read(op, ty, ty, &[&[value], &after[..]].concat());
                    self.code.adapt(result, own, false)
                };
                return Ok(values.iter().map(call).collect());
            }
        };
        Ok(one(code.read(op, overload, result, &values)))
    }

    /// An operation whose result has the type of its first argument, and the arguments after that one.
    fn lanewise_wave_operation(&mut self, inst: &Inst, mut rest: Lanes) -> Result<(Dx, Lanes)> {
        use Reduction::*;
        let code = &mut self.code;
        let (op, numbers): (_, &[u32]) = match (inst.op, Reduction::from_imm(inst.imm)) {
            (Op::WaveRead, _) => (Dx::WaveReadLaneAt, &[]),
            (Op::WaveReadFirst, _) => (Dx::WaveReadLaneFirst, &[]),
            (Op::QuadRead, _) => (Dx::QuadReadLaneAt, &[]),
            (Op::QuadSwap, _) => (Dx::QuadOp, &[inst.imm]),
            (Op::QuadVote, _) => (Dx::QuadVote, &[inst.imm]),
            (Op::WaveReduce, bitwise @ (And | Or | Xor)) => (Dx::WaveActiveBit, &[bitwise as u32 - And as u32]),
            // The kind, and then whether it is unsigned.
            (Op::WaveReduce, unsigned @ (UMin | UMax)) => (Dx::WaveActiveOp, &[unsigned as u32 - 2, 1]),
            (Op::WaveReduce, _) => (Dx::WaveActiveOp, &[inst.imm, 0]),
            (Op::WavePrefix, Sum | Product) => (Dx::WavePrefixOp, &[inst.imm, 0]),
            (_, reduction) => {
                let Some(kind) = [Sum, And, Or, Xor, Product].iter().position(|&it| it == reduction) else {
                    return Err(Diagnostic::unsupported("DXIL has no prefix minimum or maximum"));
                };
                rest.resize(4, code.i32(u32::MAX));
                (Dx::WaveMultiPrefixOp, &[kind as u32, 0])
            }
        };
        rest.extend(numbers.iter().map(|&number| code.i8(number)));
        Ok((op, rest))
    }
}
