//! IR to SPIR-V for Vulkan.

mod bindings;
mod options;

pub use bindings::{Binding, DescriptorType};
pub use options::*;

use hilsa_ir::Module;
use hilsa_ir::diagnostic::Diagnostic;

/// Translates an optimised module, and reports the descriptors that the result needs.
pub fn emit(module: &mut Module, options: &SpirvOptions) -> Result<(Vec<u8>, Vec<Binding>), Diagnostic> {
    bindings::assign(module, options)?;
    Err(Diagnostic::unsupported("SPIR-V output is not supported"))
}
