//! IR to SPIR-V for Vulkan.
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
mod stage;
mod usage;
mod varyings;
mod waves;
mod writer;

pub use bindings::{Binding, DescriptorType};
pub use options::*;

use hilsa_ir::Module;
use hilsa_ir::diagnostic::{Code, Diagnostic};

/// Translates an optimised module, and reports the descriptors that the result needs.
pub fn emit(module: &mut Module, options: &SpirvOptions) -> Result<(Vec<u8>, Vec<Binding>), Diagnostic> {
    let usage = lower::lower(module, options)?;
    let bindings = bindings::assign(module, &usage, options)?;
    let mut emitter = emitter::Emitter::new(module, options, &usage, &bindings);
    let model = emitter.declare_stage();
    let entry = emitter.write_entry_point();
    if let Some(error) = emitter.error {
        return Err(error);
    }
    if !emitter.w.fits() {
        return Err(Diagnostic::error(Code::LIMIT, "the shader is too large for SPIR-V"));
    }
    let code = emitter.w.finish(model, entry, options.entry_point.as_deref().unwrap_or("main"));
    Ok((code, bindings))
}
