//! Wave and quad operations as subgroup operations.

use super::body::Body;
use super::writer::{Id, Words};
use ::spirv::{Capability, GroupOperation, Op as Spv, Scope};
use hilsa_ir::{Inst, Op, Operand, Reduction, Scalar, Type};

fn reduction_instruction(reduction: Reduction, scalar: Scalar) -> Spv {
    match (reduction, scalar.is_float(), scalar == Scalar::Bool) {
        (Reduction::Sum, true, _) => Spv::GroupNonUniformFAdd,
        (Reduction::Sum, ..) => Spv::GroupNonUniformIAdd,
        (Reduction::Product, true, _) => Spv::GroupNonUniformFMul,
        (Reduction::Product, ..) => Spv::GroupNonUniformIMul,
        (Reduction::SMin | Reduction::UMin, true, _) => Spv::GroupNonUniformFMin,
        (Reduction::SMax | Reduction::UMax, true, _) => Spv::GroupNonUniformFMax,
        (Reduction::SMin, ..) => Spv::GroupNonUniformSMin,
        (Reduction::SMax, ..) => Spv::GroupNonUniformSMax,
        (Reduction::UMin, ..) => Spv::GroupNonUniformUMin,
        (Reduction::UMax, ..) => Spv::GroupNonUniformUMax,
        (Reduction::And, _, true) => Spv::GroupNonUniformLogicalAnd,
        (Reduction::Or, _, true) => Spv::GroupNonUniformLogicalOr,
        (Reduction::Xor, _, true) => Spv::GroupNonUniformLogicalXor,
        (Reduction::And, ..) => Spv::GroupNonUniformBitwiseAnd,
        (Reduction::Or, ..) => Spv::GroupNonUniformBitwiseOr,
        (Reduction::Xor, ..) => Spv::GroupNonUniformBitwiseXor,
    }
}

/// Writes wave and quad operations.
pub(super) struct Waves<'e, 'a> {
    pub body: &'e mut Body<'a>,
}

impl Waves<'_, '_> {
    fn subgroup(&mut self, capability: Capability, op: Spv, ty: Type, operands: &[Id]) -> Id {
        self.body.require_waves(capability);
        let may_diverge = [Op::If, Op::Loop, Op::Switch].iter().any(|&op| self.body.usage.has(op));
        if may_diverge && !self.body.options.assume_reconvergence {
            self.body.require_reconvergence();
        }
        let mut words = Words::from_slice(&[self.body.w.u32(Scope::Subgroup as u32)]);
        words.extend_from_slice(operands);
        self.body.w.op(op, ty, &words)
    }

    pub fn wave(&mut self, inst: &Inst, args: &[Operand]) -> Id {
        use Capability::*;
        let (ty, mut operands) = (inst.ty, self.body.values(args));
        let is_lane_known = args.get(1).is_some_and(|&lane| self.body.function.constant_u32(lane).is_some());
        let is_prefix = matches!(inst.op, Op::WavePrefix | Op::WavePrefixCount);
        let scan = if is_prefix { GroupOperation::ExclusiveScan } else { GroupOperation::Reduce } as u32;
        if matches!(inst.op, Op::QuadRead | Op::QuadSwap) && self.body.module.interface.shader_model >= (6, 6) {
            self.body.enable_derivatives();
        }
        let (capability, op) = match inst.op {
            Op::WaveIsFirst => (GroupNonUniform, Spv::GroupNonUniformElect),
            Op::WaveAny => (GroupNonUniformVote, Spv::GroupNonUniformAny),
            Op::WaveAll => (GroupNonUniformVote, Spv::GroupNonUniformAll),
            Op::WaveAllEqual => (GroupNonUniformVote, Spv::GroupNonUniformAllEqual),
            Op::WaveBallot => (GroupNonUniformBallot, Spv::GroupNonUniformBallot),
            Op::WaveReadFirst => (GroupNonUniformBallot, Spv::GroupNonUniformBroadcastFirst),
            Op::WaveRead if is_lane_known => (GroupNonUniformBallot, Spv::GroupNonUniformBroadcast),
            Op::WaveRead => (GroupNonUniformShuffle, Spv::GroupNonUniformShuffle),
            Op::WaveReduce | Op::WavePrefix => {
                operands.insert(0, scan);
                (GroupNonUniformArithmetic, reduction_instruction(Reduction::from_imm(inst.imm), ty.scalar()))
            }
            Op::WaveCount | Op::WavePrefixCount => {
                let ballot = self.subgroup(GroupNonUniformBallot, Spv::GroupNonUniformBallot, Type::U32X4, &operands);
                operands = Words::from_slice(&[scan, ballot]);
                (GroupNonUniformBallot, Spv::GroupNonUniformBallotBitCount)
            }
            Op::QuadRead if is_lane_known => (GroupNonUniformQuad, Spv::GroupNonUniformQuadBroadcast),
            Op::QuadRead => {
                // A quad broadcast needs the same lane throughout the quad.
                let own = self.body.builtins().builtin(hilsa_ir::Builtin::WaveLaneIndex);
                let (zero, two) = (self.body.w.u32(0), self.body.w.u32(2));
                operands[1] = self.body.w.op(Spv::BitFieldInsert, Type::U32, &[own, operands[1], zero, two]);
                (GroupNonUniformShuffle, Spv::GroupNonUniformShuffle)
            }
            _ => {
                operands.push(self.body.w.u32(inst.imm));
                (GroupNonUniformQuad, Spv::GroupNonUniformQuadSwap)
            }
        };
        // Moving words needs no `shaderSubgroupExtendedTypes`, and lavapipe cannot shuffle 64 bits.
        if ty.bits() == 64 && matches!(inst.op, Op::WaveRead | Op::WaveReadFirst | Op::QuadRead | Op::QuadSwap) {
            let words = Scalar::U32.vector(2);
            operands[0] = self.body.w.cast(operands[0], ty, words);
            let moved = self.subgroup(capability, op, words, &operands);
            return self.body.w.cast(moved, words, ty);
        }
        self.subgroup(capability, op, ty, &operands)
    }
}

#[test]
fn a_wave_operation_after_a_branch_asks_for_reconvergence() {
    use hilsa_ir::{Builder, Hint, Module, Stage};
    let extensions = |branches: bool| {
        let (mut module, mut b) = (Module::new(Stage::Compute), Builder::new());
        let is_first = b.emit(Inst::new(Op::WaveIsFirst, Type::BOOL), &[]);
        if branches {
            b.begin_if(is_first, Hint::None);
            b.emit(Inst::new(Op::WaveAny, Type::BOOL), &[is_first]);
            b.end();
        }
        module.add_function(b.finish().unwrap());
        super::emit(&mut module, &Default::default(), true).unwrap().requirements.extensions
    };
    assert_eq!([false, true].map(extensions), [vec![], vec!["VK_KHR_shader_maximal_reconvergence"]]);
}
