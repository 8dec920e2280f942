//! What a profile lacks. As in FXC, that is an error only if the code that needs it survives optimisation.

use super::sites::Sites;
use super::{Context, Lowerer};
use crate::source::{Position, Result};
use hilsa_ir::passes::Finding;
use hilsa_ir::{Constant, Module, Op, Operand, ResourceId, Stage};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Culprit {
    Op(Op),
    Resource(ResourceId),
    Infinity,
}

#[derive(Default)]
pub(crate) struct Needs {
    /// The first complaint about each culprit.
    complaints: FxHashMap<Culprit, (Position, String)>,
    pub(super) sites: Sites,
}

impl Needs {
    pub fn check(mut self, module: &Module, findings: &[Finding], mut context: Context) -> Result {
        self.sites.report(findings, module, context.reborrow());
        let messages = context.messages;
        if self.complaints.is_empty() {
            return messages.check();
        }
        for function in &module.functions {
            for (id, inst) in function.iter() {
                let is_infinite = |it: Constant| (0..it.ty.lanes()).any(|lane| it.as_float(lane).is_infinite());
                let culprit = match inst.op {
                    Op::Handle => Culprit::Resource(ResourceId(inst.imm)),
                    Op::Const
                        if inst.ty.scalar().is_float()
                            && function.constant(Operand::whole(id, inst.ty.lanes())).is_some_and(is_infinite) =>
                    {
                        Culprit::Infinity
                    }
                    op => Culprit::Op(op),
                };
                if let Some((at, message)) = self.complaints.remove(&culprit) {
                    messages.error(at, if culprit == Culprit::Infinity { 4579 } else { 4532 }, message);
                }
            }
        }
        messages.check()
    }
}

impl Lowerer<'_> {
    pub(super) fn need_model(&mut self, culprit: Culprit, model: (u8, u8), what: &str) {
        if self.profile.model < model {
            let complaint = || (self.at, format!("{what} needs shader model {}.{}", model.0, model.1));
            self.needs.complaints.entry(culprit).or_insert_with(complaint);
        }
    }

    pub(super) fn need_stage(&mut self, culprit: Culprit, stage: Stage, what: &str) {
        if self.profile.stage != stage {
            let complaint = || (self.at, format!("{what} is only for {} shaders", format!("{stage:?}").to_lowercase()));
            self.needs.complaints.entry(culprit).or_insert_with(complaint);
        }
    }
}
