//! Rewriting the IR into what SPIR-V can say directly.

mod halves;
mod helpers;
mod slots;

use super::blocks::Blocks;
use super::usage::{ResourceUsage, Usage};
use super::{Discard, SpirvOptions, VulkanVersion};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::passes::{self, ContinueReach};
use hilsa_ir::{Module, Op, Stage};

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// Never [`Discard::Auto`].
pub(super) fn discard_form(options: &SpirvOptions) -> Discard {
    match options.discard {
        Discard::Auto if options.version() >= VulkanVersion::V1_3 => Discard::Demote,
        Discard::Auto => Discard::Emulate,
        chosen => chosen,
    }
}

/// Lowers a module, and gives the usage of the result and how its buffers are declared.
pub(super) fn lower(module: &mut Module, options: &SpirvOptions) -> Result<(Usage, Blocks)> {
    if let Some(sample) = options.sample_pass.as_ref().filter(|_| crate::sample_rate::runs_per_sample(module)) {
        passes::shade_one_sample(module, sample)?;
    }
    let mut usage = Usage::of(module);
    let (mut is_changed, mut blocks) = (usage.has(Op::SlotHandle), Blocks::default());
    if usage.has(Op::Member) || module.interface.properties.dxc_interface.is_some() {
        // A class instance may be in any constant buffer, and is found there by its row.
        if options.keeps_members() && !usage.has(Op::SlotHandle) {
            blocks = Blocks::plan(module, &usage, options);
        }
        let is_flat = |(number, it): (u32, &ResourceUsage)| it.root_type.is_some() && blocks.form(number).is_none();
        if is_changed || (0..).zip(&usage.resources).any(is_flat) {
            passes::lay_out_memory(module, |resource| blocks.form(resource.0).is_some())?;
            is_changed = true;
        }
    }
    if usage.has(Op::SlotHandle) {
        slots::resolve(module)?;
    }
    if usage.resources.iter().any(|usage| usage.access_sizes & 2 != 0) {
        let resources = module.interface.resources.iter().zip(&usage.resources);
        let is_words: Vec<_> =
            resources.map(|(resource, &usage)| super::bindings::is_words(resource, usage, options)).collect();
        halves::widen(module, &is_words)?;
        is_changed = true;
    }
    let is_pixel = module.interface.stage == Stage::Pixel;
    if is_pixel && !module.interface.properties.waves_include_helpers && helpers::OPS.iter().any(|&op| usage.has(op)) {
        helpers::exclude(module)?;
        is_changed = true;
    }
    if usage.has(Op::DemoteIf) && discard_form(options) == Discard::Emulate {
        passes::emulate_demotion(module)?;
        is_changed = true;
    }
    if is_changed {
        passes::remove_dead_code(module)?;
        usage = Usage::of(module);
    }
    if usage.has(Op::Loop) || usage.has(Op::Block) || usage.has(Op::Switch) {
        passes::lower_long_exits(module, ContinueReach::SwitchesAndBlocks)?;
    }
    Ok((usage, blocks))
}
