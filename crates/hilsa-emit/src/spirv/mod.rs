//! IR to SPIR-V for Vulkan, or for OpenGL.
//!
//! Words are written directly, in one walk over each function. Types, constants, variables and capabilities are
//! declared when first needed, so a module names only what it uses.

mod arithmetic;
mod bindings;
mod builtins;
mod control;
mod descriptors;
mod emitter;
mod images;
mod locations;
mod lower;
mod memory;
mod mesh;
mod options;
mod rays;
mod requirements;
mod stage;
mod usage;
mod varyings;
mod waves;
mod writer;

pub use bindings::{Binding, DescriptorType};
pub use options::*;

use crate::Requirements;
use hilsa_ir::Module;
use hilsa_ir::diagnostic::{Code, Diagnostic};

/// A SPIR-V module, and what it needs.
pub struct Translation {
    pub code: Vec<u8>,
    pub bindings: Vec<Binding>,
    /// Empty unless it was asked for.
    pub requirements: Requirements,
}

/// Translates an optimised module.
pub fn emit(module: &mut Module, options: &SpirvOptions, lists_requirements: bool) -> Result<Translation, Diagnostic> {
    let usage = lower::lower(module, options)?;
    if usage.has(hilsa_ir::Op::Builtin) && !options.own_coverage {
        crate::sample_rate::check_coverage(module)?;
    }
    let bindings = bindings::assign(module, &usage, options)?;
    let mut emitter = emitter::Emitter::new(module, options, &usage, &bindings);
    let model = emitter.declare_stage();
    let entry = emitter.write_entry_point();
    emitter.declare_float_controls();
    if let Some(error) = emitter.error {
        return Err(error);
    }
    if !emitter.w.fits() {
        return Err(Diagnostic::error(Code::LIMIT, "the shader is too large for SPIR-V"));
    }
    let code = emitter.w.finish(model, entry, options.entry_point.as_deref().unwrap_or("main"));
    let is_listed = lists_requirements && options.opengl.is_none();
    let requirements = if is_listed { requirements::of(&emitter) } else { Requirements::default() };
    Ok(Translation { code, bindings, requirements })
}
