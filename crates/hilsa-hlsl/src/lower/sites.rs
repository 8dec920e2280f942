//! Messages that depend on what optimisation leaves: the places in the source that the IR knows by number, and what
//! is said of each once the passes have reported on it.

use super::{Context, Lowerer};
use crate::ast::{Remark, VariableId};
use crate::source::Position;
use hilsa_ir::passes::{Fact, Finding};
use hilsa_ir::{Flags, Inst, Module, Op, Operand, Stage, SystemValue};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) enum Subject {
    /// A power or a derivative, of which the finding says all.
    Operation,
    Variable(VariableId),
    /// What the entry point returns.
    Result(VariableId),
    Error(u16, &'static str),
    Warning(u16, &'static str),
}

#[derive(Default)]
pub(super) struct Sites(Vec<(Position, Subject)>);

impl Sites {
    pub fn add(&mut self, at: Position, subject: Subject) -> u32 {
        self.0.push((at, subject));
        self.0.len() as u32
    }

    /// Another site with the same subject.
    pub fn again(&mut self, site: u32, at: Position) -> u32 {
        self.add(at, self.0[site as usize - 1].1)
    }

    pub fn relocate(&mut self, site: u32, at: Position) {
        self.0[site as usize - 1].0 = at;
    }

    pub fn report(&self, findings: &[Finding], module: &Module, context: Context) {
        let Context { program, symbols, messages, .. } = context;
        let written = std::cell::LazyCell::new(|| written_lanes(module));
        for &Finding { site, fact } in findings.iter().filter(|finding| finding.site != 0) {
            let (at, subject) = self.0[site as usize - 1];
            let name = match subject {
                Subject::Variable(id) | Subject::Result(id) => &symbols[program[id].name],
                _ => "",
            };
            match (fact, subject) {
                (Fact::Survives, Subject::Error(code, message)) => _ = messages.error(at, code, message),
                (Fact::Survives, Subject::Warning(code, message)) => messages.warn(at, code, message),
                (Fact::Survives, _) => {}
                (Fact::NegativeBase, _) => {
                    messages.warn(at, 3571, "pow has no value for a negative base; take its abs, or clamp it")
                }
                (Fact::VaryingLoop { is_rolled }, _) => {
                    let (code, outcome) = match is_rolled {
                        true => (3595, "so it may be undefined"),
                        false if module.interface.shader_model.0 < 4 => (3553, "so the loop is unrolled if it can be"),
                        false => (3570, "so the loop is unrolled if it can be"),
                    };
                    messages.warn(at, code, format!("this gradient is in a loop whose turns vary by pixel, {outcome}"))
                }
                (Fact::UnsetOperand, _) => _ = messages.error(at, 4000, format!("'{name}' is used before it is set")),
                (Fact::UnsetOnSomePath, _) if module.interface.shader_model.0 < 4 => {}
                (Fact::UnsetOnSomePath, _) => messages.warn(at, 4000, format!("'{name}' is not set on every path")),
                (Fact::UnsetOutput { store, element, lanes }, _) => {
                    let interface = &module.interface;
                    let elements =
                        if store == Op::StorePatch { &interface.patch_constants } else { &interface.outputs };
                    let (output, written) = (&elements[element as usize], written.get(&(store, element)).copied());
                    let message = format!("'{name}' leaves part of {}{} unset", output.semantic, output.semantic_index);
                    let is_result = matches!(subject, Subject::Result(_));
                    match unset_output_error(module, output.system_value, is_result, written.is_some()) {
                        Some(code) if lanes & written.unwrap_or(0) == 0 => _ = messages.error(at, code, message),
                        _ => messages.warn(at, 3578, message),
                    }
                }
            }
        }
    }
}

/// The lanes of each output and patch constant that some store writes.
fn written_lanes(module: &Module) -> FxHashMap<(Op, u32), u8> {
    let mut written = FxHashMap::default();
    for inst in module.functions.iter().flat_map(|function| function.insts()) {
        if matches!(inst.op, Op::StoreOutput | Op::StorePatch) {
            *written.entry((inst.op, inst.imm)).or_default() |= inst.mask;
        }
    }
    written
}

/// FXC's code, if it refuses an output with a lane that nothing writes.
fn unset_output_error(module: &Module, value: SystemValue, is_result: bool, has_other_lanes: bool) -> Option<u16> {
    let is_legacy = module.interface.shader_model.0 < 4;
    match value {
        _ if is_legacy && is_result || module.interface.stage == Stage::Geometry => Some(4000),
        SystemValue::Position if is_legacy => Some(4541),
        SystemValue::Target if is_legacy && has_other_lanes => Some(4529),
        SystemValue::None | SystemValue::Target => None,
        _ => (!is_legacy).then_some(4580),
    }
}

impl Lowerer<'_> {
    /// A site for the expression being lowered.
    pub(super) fn site(&mut self, subject: Subject) -> u32 {
        self.needs.sites.add(self.at, subject)
    }

    pub(super) fn unset(&mut self, ty: hilsa_ir::Type, site: u32) -> Operand {
        self.builder.emit(Inst::new(Op::Undefined, ty).with_imm(site), &[])
    }

    /// A value that is an error only if the shader needs it.
    pub(super) fn invalid(&mut self, ty: hilsa_ir::Type, code: u16, message: &'static str) -> Operand {
        let site = self.site(Subject::Error(code, message));
        self.builder.emit(Inst::new(Op::Undefined, ty).with_imm(site).with_mask(1), &[])
    }

    /// An error unless optimisation shows that no path comes here.
    pub(super) fn trap(&mut self, Remark { at, code, message }: Remark) {
        let site = self.needs.sites.add(at, Subject::Error(code, message));
        self.builder.store(Op::Trap, site, 0, &[]);
    }

    pub(super) fn warn_if_reached(&mut self, code: u16, message: &'static str) {
        let site = self.site(Subject::Warning(code, message));
        self.builder.store(Op::Trap, site, 0, &[]);
    }

    /// The `imm` for a derivative. Only a loop can make it worth a message.
    pub(super) fn gradient_site(&mut self) -> u32 {
        let can_vary = self.profile.stage == Stage::Pixel && self.profile.model.0 >= 3 && self.frame.loops.are_kept;
        if can_vary { self.site(Subject::Operation) } else { 0 }
    }

    /// Lanewise arithmetic that carries a site.
    pub(super) fn at_site(&mut self, op: Op, site: u32, mask: u8, args: &[Operand]) -> Operand {
        let inst = Inst::new(op, self.builder.type_of(args[0])).with_imm(site).with_mask(mask);
        self.builder.emit(inst.with_flags(self.builder.flags - Flags::STATUS), args)
    }
}
