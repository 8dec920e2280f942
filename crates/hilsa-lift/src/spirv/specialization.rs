//! Specialisation constants. Each has a value as it is declared: the caller's, or its default. Those that the caller
//! leaves open also become parameters of the IR, unless the module's shape depends on them.

use super::values::Value;
use super::words::Instruction;
use super::{Id, Lifter};
use crate::Result;
use ::spirv::{BuiltIn, Decoration, Op as Spv};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Constant, Parameter, Scalar, Type};
use rustc_hash::FxHashSet;
use smallvec::smallvec;

/// What a specialisation constant is set to. It is converted to the constant's own type, which must hold it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecializationValue {
    /// For a constant of any type. A boolean is 0 or 1.
    Integer(i128),
    /// For a constant of a float type.
    Float(f64),
}

impl SpecializationValue {
    fn as_constant(self, ty: Type) -> Option<Constant> {
        let (scalar, bits) = (ty.scalar(), ty.scalar().bits());
        let least = if scalar == Scalar::Bool { 0 } else { -(1 << (bits - 1)) };
        match self {
            Self::Float(value) => scalar.is_float().then(|| Constant::float(ty, value)),
            Self::Integer(value) if scalar.is_float() => Some(Constant::float(ty, value as f64)),
            Self::Integer(value) => (least..1 << bits).contains(&value).then(|| Constant::splat(ty, value as u64)),
        }
    }
}

pub(super) fn is_specializable(op: Spv) -> bool {
    use Spv::*;
    matches!(op, SpecConstant | SpecConstantTrue | SpecConstantFalse | SpecConstantComposite | SpecConstantOp)
}

impl<'a> Lifter<'a> {
    /// The caller's value for a constant.
    pub(super) fn given_value(&self, id: Id, ty: Type) -> Result<Option<Constant>> {
        let number = self.source.decoration(id, Decoration::SpecId);
        let Some((number, value)) = self.request.specialization.iter().rfind(|given| Some(given.0) == number) else {
            return Ok(None);
        };
        let misfit = || {
            Diagnostic::error(
                Code::BAD_OPTION,
                format!("specialisation constant {number} is a {ty}, and cannot hold its value"),
            )
        };
        value.as_constant(ty).ok_or_else(misfit).map(Some)
    }

    /// Gives the open constants, and those that are computed from them, values in the entry point.
    pub(super) fn open_specialization(&mut self, instructions: &'a [Instruction<'a>]) -> Result<()> {
        let declared: Vec<_> =
            instructions.iter().filter(|it| is_specializable(it.op) && it.words.len() >= 2).collect();
        let number = |this: &Self, it: &Instruction| this.source.decoration(it.words[1], Decoration::SpecId);
        let mut given = self.request.specialization.iter().map(|given| given.0);
        if let Some(unknown) = given.find(|&id| declared.iter().all(|it| number(self, it) != Some(id))) {
            return Err(Diagnostic::error(Code::BAD_OPTION, format!("there is no specialisation constant {unknown}")));
        }
        if declared.is_empty() || !self.request.is_for_vulkan {
            return Ok(());
        }
        let fixed = self.shaping_constants(instructions, &declared);
        for instruction in declared {
            let ([ty, id], number) = (instruction.first()?, number(self, instruction));
            let leaves = match (number, self.source.constants.get(&id).map(|(_, leaves)| &leaves[..])) {
                (Some(number), _) if self.request.specialization.iter().any(|given| given.0 == number) => continue,
                (Some(number), _) if fixed.contains(&id) => {
                    let message = format!(
                        "specialisation constant {number} shapes the shader, so it keeps its default; `--specialize` sets it"
                    );
                    self.warnings.push(Diagnostic::warning(Code::UNSUPPORTED, message));
                    continue;
                }
                (Some(number), Some(&[default])) => {
                    let parameter = Parameter::Specialization { id: number, default };
                    smallvec![self.b.parameter(&mut self.module.interface, parameter)]
                }
                _ if fixed.contains(&id)
                    || !matches!(instruction.op, Spv::SpecConstantComposite | Spv::SpecConstantOp) =>
                {
                    continue;
                }
                _ => self.compute_constant(instruction)?,
            };
            self.values.insert(id, (ty, Value::Numbers(leaves)));
        }
        Ok(())
    }

    /// The constants that must be known now: the sizes of arrays and groups, offsets, scopes, and all that those are
    /// computed from.
    fn shaping_constants(&self, instructions: &[Instruction], declared: &[&Instruction]) -> FxHashSet<Id> {
        let is_integer = |id: &Id| {
            let first = self.source.constants.get(id).and_then(|(_, leaves)| leaves.first());
            first.is_some_and(|leaf| leaf.ty.scalar().is_int())
        };
        let operands = |it: &Instruction| -> Vec<Id> {
            use Spv::*;
            match it.op {
                TypeArray | ExecutionModeId => it.from(2).into(),
                ControlBarrier | MemoryBarrier => it.words.into(),
                ImageSampleImplicitLod | ImageSampleExplicitLod | ImageFetch => it.from(5).into(),
                ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageDrefGather => it.from(6).into(),
                ImageGather => it.from(4).iter().take(1).chain(it.from(6)).copied().collect(),
                _ => Vec::new(),
            }
        };
        let mut fixed: FxHashSet<Id> = instructions.iter().flat_map(operands).filter(is_integer).collect();
        for instruction in declared.iter().rev() {
            let id = instruction.words[1];
            if fixed.contains(&id)
                || self.source.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
            {
                fixed.insert(id);
                match instruction.op {
                    Spv::SpecConstantComposite => fixed.extend(instruction.from(2)),
                    Spv::SpecConstantOp => fixed.extend(instruction.from(3)),
                    _ => {}
                }
            }
        }
        fixed
    }
}
