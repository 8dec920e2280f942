//! Keeping helper lanes out of wave operations, in which Vulkan lets them take part.
//!
//! Where only helpers are left they take part after all, so that a loop which waits for its turn ends.

use super::Result;
use hilsa_ir::passes::{Rewriter, rewrite_functions};
use hilsa_ir::{Builder, Builtin, Inst, Module, Op, Operand, Reduction, Type};

pub(super) const OPS: &[Op] = &[
    Op::WaveIsFirst,
    Op::WaveAny,
    Op::WaveAll,
    Op::WaveAllEqual,
    Op::WaveBallot,
    Op::WaveReadFirst,
    Op::WaveReduce,
    Op::WavePrefix,
    Op::WaveCount,
    Op::WavePrefixCount,
];

pub(super) fn exclude(module: &mut Module) -> Result {
    rewrite_functions(module, "excluding helper lanes", |_, function| {
        let mut rewriter = Rewriter::new(function);
        // Which lanes take part, for as long as that cannot have changed.
        let mut takes_part = None;
        for (id, inst) in function.iter() {
            if OPS.contains(&inst.op) {
                let (args, b) = (rewriter.args(id), &mut rewriter.builder);
                let takes_part = *takes_part.get_or_insert_with(|| participation(b));
                let value = among(b, takes_part, inst, &args);
                rewriter.define(id, value);
                continue;
            }
            if inst.op == Op::DemoteIf || inst.op.opens_region() || inst.op.is_terminator() {
                takes_part = None;
            }
            rewriter.copy(id);
        }
        rewriter.finish()
    })
}

fn participation(b: &mut Builder) -> Operand {
    let is_helper = b.emit(Inst::new(Op::IsHelper, Type::BOOL), &[]);
    let are_all_helpers = b.emit(Inst::new(Op::WaveAll, Type::BOOL), &[is_helper]);
    b.binary(Op::IEq, is_helper, are_all_helpers)
}

fn first_lane(b: &mut Builder, takes_part: Operand) -> Operand {
    let (lane, none) = (b.builtin(Builtin::WaveLaneIndex), b.u32(u32::MAX));
    let candidate = b.select(takes_part, lane, none);
    b.emit(Inst::new(Op::WaveReduce, Type::U32).with_imm(Reduction::UMin as u32), &[candidate])
}

fn read_first(b: &mut Builder, takes_part: Operand, value: Operand) -> Operand {
    let lane = first_lane(b, takes_part);
    b.emit(Inst::new(Op::WaveRead, b.type_of(value)), &[value, lane])
}

fn among(b: &mut Builder, takes_part: Operand, inst: &Inst, args: &[Operand]) -> Operand {
    let neutral = match inst.op {
        Op::WaveIsFirst => {
            let (first, own) = (first_lane(b, takes_part), b.builtin(Builtin::WaveLaneIndex));
            return b.binary(Op::IEq, first, own);
        }
        Op::WaveReadFirst => return read_first(b, takes_part, args[0]),
        Op::WaveAllEqual => read_first(b, takes_part, args[0]),
        Op::WaveReduce | Op::WavePrefix => b.constant(Reduction::from_imm(inst.imm).identity(inst.ty)),
        op => b.bool(op == Op::WaveAll),
    };
    let mut args = smallvec::SmallVec::<[Operand; 2]>::from_slice(args);
    args[0] = b.select(takes_part, args[0], neutral);
    b.emit(*inst, &args)
}
