//! IR to SPIR-V for Vulkan, or for OpenGL.
//!
//! Words are written directly, in one walk over each function. Types, constants, variables and capabilities are
//! declared when first needed, so a module names only what it uses.
//!
//! The `Emitter` walks the code. It hands each instruction to a type for that job, such as `Images` or `Varyings`,
//! which borrows the `Body` of the function and only those declarations that the job needs.

mod arithmetic;
mod arrays;
mod bindings;
mod blocks;
mod body;
mod builtins;
mod control;
mod descriptors;
mod emitter;
mod images;
mod invocation;
mod lines;
mod locations;
mod lower;
mod members;
mod memory;
mod mesh;
mod modes;
mod options;
mod rays;
mod requirements;
mod usage;
mod varyings;
mod waves;
mod writer;

pub use bindings::{Binding, DescriptorType};
pub use options::*;

use crate::Requirements;
use body::Body;
use descriptors::Declared;
use emitter::Emitter;
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Module, Op, Resource, VulkanBinding};
use modes::Modes;
use std::borrow::Cow;

/// A SPIR-V module, and what it needs.
pub struct Translation {
    pub code: Vec<u8>,
    pub bindings: Vec<Binding>,
    /// Empty unless it was asked for.
    pub requirements: Requirements,
}

/// Translates an optimised module.
pub fn emit(module: &mut Module, options: &SpirvOptions, lists_requirements: bool) -> Result<Translation, Diagnostic> {
    let options = &*with_own_push_constants(module, options);
    let (usage, blocks) = lower::lower(module, options)?;
    if usage.has(Op::Builtin) && !options.own_coverage && options.sample_pass.is_none() {
        crate::sample_rate::check_coverage(module)?;
    }
    check_specialization(module, &usage, options)?;
    let bindings = bindings::assign(module, &usage, options)?;
    let mut emitter = Emitter::new(Body::new(module, options, &usage), Declared::new(&bindings, blocks));
    let model = Modes { body: &mut emitter.body }.declare_stage();
    let entry = emitter.write_entry_point();
    Modes { body: &mut emitter.body }.declare_float_controls();
    if let Some(error) = emitter.body.error {
        return Err(error);
    }
    if !emitter.body.w.fits() {
        return Err(Diagnostic::error(Code::LIMIT, "the shader is too large for SPIR-V"));
    }
    let code = emitter.body.w.finish(model, entry, options.entry_point.as_deref().unwrap_or("main"));
    let is_listed = lists_requirements && options.opengl.is_none();
    let requirements = if is_listed { requirements::of(&emitter) } else { Requirements::default() };
    Ok(Translation { code, bindings, requirements })
}

/// The push constants of SPIR-V input stay push constants, unless the options place the resources themselves.
fn with_own_push_constants<'a>(module: &Module, options: &'a SpirvOptions) -> Cow<'a, SpirvOptions> {
    let pushed = |resource: &Resource| match resource.vulkan_binding {
        Some(VulkanBinding::PushConstants { size }) => {
            Some(PushConstants::new(resource.space, resource.register, 0, size))
        }
        _ => None,
    };
    let is_default =
        options.bindings == Bindings::ByRegister && options.push_constants.is_empty() && options.opengl.is_none();
    match module.interface.resources.iter().find_map(pushed).filter(|_| is_default) {
        Some(own) => Cow::Owned(SpirvOptions { push_constants: vec![own], ..options.clone() }),
        None => Cow::Borrowed(options),
    }
}

/// The specialisation constant for the sample count must not be one that the shader has for something else.
fn check_specialization(module: &Module, usage: &usage::Usage, options: &SpirvOptions) -> Result<(), Diagnostic> {
    let Parameter::Specialization { id: count, .. } = options.sample_count else { return Ok(()) };
    let is_taken = |parameter: &Parameter<_>| matches!(*parameter, Parameter::Specialization { id, .. } if id == count);
    if usage.reads_sample_count && module.interface.parameters.iter().any(is_taken) {
        let message = format!("specialisation constant {count} is in use; `--sample-count` can name another");
        return Err(Diagnostic::error(Code::BAD_OPTION, message));
    }
    Ok(())
}
