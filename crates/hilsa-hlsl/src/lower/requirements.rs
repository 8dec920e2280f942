//! Features that the profile lacks. As in FXC, using one is an error only if the use survives optimisation.

use crate::ShaderProfile;
use crate::diagnostics::{Error, Messages};
use hilsa_ir::source::Position;
use hilsa_ir::{Constant, Module, Op, Operand, ResourceId, Stage};
use rustc_hash::FxHashMap;

/// What is looked for in the optimised code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Feature {
    Op(Op),
    Resource(ResourceId),
    /// An infinite constant.
    Infinity,
}

pub(crate) struct Requirements {
    profile: ShaderProfile,
    /// The error for the first use of each feature that the profile lacks.
    unmet: FxHashMap<Feature, (Position, Error)>,
    /// The code is an exported function, whose stage is its caller's.
    pub(super) has_any_stage: bool,
}

impl Requirements {
    pub(super) fn new(profile: ShaderProfile) -> Self {
        Self { profile, unmet: FxHashMap::default(), has_any_stage: false }
    }

    pub(super) fn is_in_library(&self) -> bool {
        self.profile.is_library()
    }

    pub(super) fn has_model(&self, model: (u8, u8)) -> bool {
        self.profile.model >= model
    }

    /// Makes it an error if the optimised code has `feature`.
    pub(super) fn refuse(&mut self, feature: Feature, at: Position, error: impl FnOnce() -> Error) {
        self.unmet.entry(feature).or_insert_with(|| (at, error()));
    }

    pub(super) fn need_model(&mut self, feature: Feature, at: Position, model: (u8, u8), what: &str) {
        if !self.has_model(model) {
            self.refuse(feature, at, || Error::needs_model(what, model.0, model.1));
        }
    }

    pub(super) fn need_stage(&mut self, feature: Feature, at: Position, stage: Stage, what: &str) {
        if self.profile.stage != stage && !self.has_any_stage {
            self.refuse(feature, at, || wrong_stage(stage, what));
        }
    }

    /// Reports the missing features that the optimised `module` still uses.
    pub fn report(mut self, module: &Module, messages: &mut Messages) {
        if self.unmet.is_empty() {
            return;
        }
        let is_infinite = |it: Constant| (0..it.ty.lanes()).any(|lane| it.as_float(lane).is_infinite());
        for function in &module.functions {
            for (id, inst) in function.iter() {
                let feature = match inst.op {
                    Op::Handle => Feature::Resource(ResourceId(inst.imm)),
                    Op::Const
                        if inst.ty.scalar().is_float()
                            && function.constant(Operand::whole(id, inst.ty.lanes())).is_some_and(is_infinite) =>
                    {
                        Feature::Infinity
                    }
                    op => Feature::Op(op),
                };
                if let Some((at, error)) = self.unmet.remove(&feature) {
                    messages.error(at, error);
                }
            }
        }
    }
}

pub(super) fn wrong_stage(needed: Stage, what: &str) -> Error {
    Error::needs_stage(what, format!("{needed:?}").to_lowercase())
}
