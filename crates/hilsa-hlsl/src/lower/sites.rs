//! Messages that depend on what optimisation leaves.
//!
//! A *site* is a position in the source with a number, which an instruction carries through the passes. They report
//! what they find out about each site, such as that an unset value is read there, and this turns that into a message.

use crate::ast::VariableId;
use crate::context::Context;
use crate::diagnostics::{Error, Warning};
use crate::dialect::Dialect;
use hilsa_ir::passes::{Fact, Finding};
use hilsa_ir::source::Position;
use hilsa_ir::{Module, Op, Stage, SystemValue};
use rustc_hash::FxHashMap;

/// What is at a site.
#[derive(Clone, Copy)]
pub(super) enum SiteKind {
    /// A power or a derivative. Its message needs no name.
    Operation,
    Variable(VariableId),
    /// What the entry point returns.
    Result(VariableId),
    Error(&'static Error),
    Warning(&'static Warning),
}

#[derive(Default)]
pub(crate) struct Sites(Vec<(Position, SiteKind)>);

impl Sites {
    pub(super) fn add(&mut self, at: Position, subject: SiteKind) -> u32 {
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

    pub fn report(&self, findings: &[Finding], module: &Module, dialect: &Dialect, context: Context) {
        let Context { program, symbols, messages, .. } = context;
        let written = std::cell::LazyCell::new(|| written_lanes(module));
        for &Finding { site, fact } in findings.iter().filter(|finding| finding.site != 0) {
            let (at, subject) = self.0[site as usize - 1];
            let name = match subject {
                SiteKind::Variable(id) | SiteKind::Result(id) => &symbols[program[id].name],
                _ => "",
            };
            match (fact, subject) {
                (Fact::Survives, SiteKind::Error(error)) => _ = messages.error(at, error.clone()),
                (Fact::Survives, SiteKind::Warning(warning)) => messages.warn(at, warning.clone()),
                (Fact::Survives, _) => {}
                // DXC lets what is unset be undefined.
                _ if dialect.is_dxc => {}
                (Fact::NegativeBase, _) => messages.warn(at, Warning::POW_OF_NEGATIVE),
                (Fact::VaryingLoop { is_rolled: true }, _) => messages.warn(at, Warning::GRADIENT_IN_ROLLED_LOOP),
                (Fact::VaryingLoop { .. }, _) if dialect.flow.has_direct3d9_analysis => {
                    messages.warn(at, Warning::GRADIENT_FORCES_UNROLL_IN_DIRECT3D9)
                }
                (Fact::VaryingLoop { .. }, _) => messages.warn(at, Warning::GRADIENT_FORCES_UNROLL),
                (Fact::UnsetOperand, _) => _ = messages.error(at, Error::used_unset(name)),
                (Fact::UnsetOnSomePath, _) if dialect.flow.has_direct3d9_analysis => {}
                (Fact::UnsetOnSomePath, _) => messages.warn(at, Warning::unset_on_some_path(name)),
                (Fact::UnsetOutput { store, element, lanes }, _) => {
                    let interface = &module.interface;
                    let elements =
                        if store == Op::StorePatch { &interface.patch_constants } else { &interface.outputs };
                    let (output, written) = (&elements[element as usize], written.get(&(store, element)).copied());
                    let semantic = format!("{}{}", output.semantic, output.semantic_index);
                    let is_legacy = dialect.flow.has_direct3d9_analysis;
                    let is_result = matches!(subject, SiteKind::Result(_));
                    let error = match output.system_value {
                        // FXC only warns of a lane that some path writes.
                        _ if lanes & written.unwrap_or(0) != 0 => None,
                        _ if is_legacy && is_result || interface.stage == Stage::Geometry => {
                            Some(Error::result_partly_unset(name, &semantic))
                        }
                        SystemValue::Position if is_legacy => Some(Error::position_partly_unset(name, &semantic)),
                        SystemValue::Target if is_legacy && written.is_some() => {
                            Some(Error::color_partly_unset(name, &semantic))
                        }
                        SystemValue::None | SystemValue::Target => None,
                        _ => (!is_legacy).then(|| Error::system_value_partly_unset(name, &semantic)),
                    };
                    match error {
                        Some(error) => _ = messages.error(at, error),
                        None => messages.warn(at, Warning::output_partly_unset(name, semantic)),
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
