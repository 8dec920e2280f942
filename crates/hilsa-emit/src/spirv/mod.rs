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
mod dxc_varyings;
mod emitter;
mod idioms;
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
mod shared_vectors;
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
use hilsa_ir::{Module, Op, Resource, Stage, VulkanBinding};
use modes::Modes;
use std::borrow::Cow;
use writer::Writer;

/// A SPIR-V module, and what it needs.
pub struct Translation {
    pub code: Vec<u8>,
    pub bindings: Vec<Binding>,
    /// Empty unless it was asked for.
    pub requirements: Requirements,
}

/// Translates an optimised module.
pub fn emit(module: &mut Module, options: &SpirvOptions, lists_requirements: bool) -> Result<Translation, Diagnostic> {
    emit_together(&mut [(options.entry_point.as_deref().unwrap_or("main"), module)], options, lists_requirements)
}

/// Translates optimised shaders to one module, in which each is the entry point of its name. The bindings and
/// requirements are those of the last, but for the extensions and features that capabilities stand for.
pub fn emit_together(
    shaders: &mut [(&str, &mut Module)],
    options: &SpirvOptions,
    lists_requirements: bool,
) -> Result<Translation, Diagnostic> {
    let needs_1_4 = |module: &Module| {
        let stage = module.interface.stage;
        matches!(stage, Stage::Amplification | Stage::Mesh) && !options.nvidia_meshes
            || stage.is_ray_tracing() && !options.has_nvidia_rays()
            || module.interface.properties.ray_queries > 0
    };
    let version = options.minor_version(shaders.iter().any(|shader| needs_1_4(shader.1)));
    let insts = shaders.first().map_or(0, |(_, module)| module.function(module.entry).insts().len());
    let follows_dxc = shaders.iter().any(|shader| shader.1.interface.properties.dxc_interface.is_some());
    let mut w = Writer::new(version, insts);
    let (mut bindings, mut requirements) = Default::default();
    for (name, module) in shaders {
        let written = write_shader(w, module, name, options, lists_requirements);
        (w, bindings, requirements) = written.map_err(|error| module.source.locate(error))?;
    }
    if !w.fits() {
        return Err(Diagnostic::error(Code::LIMIT, "the shader is too large for SPIR-V"));
    }
    check_extensions(&mut w.extensions, options)?;
    if follows_dxc {
        w.remove_unused_values();
    }
    Ok(Translation { code: w.finish(), bindings, requirements })
}

fn write_shader(
    w: Writer,
    module: &mut Module,
    name: &str,
    options: &SpirvOptions,
    lists_requirements: bool,
) -> Result<(Writer, Vec<Binding>, Requirements), Diagnostic> {
    let options = &*with_own_push_constants(module, options);
    let (usage, blocks) = lower::lower(module, options)?;
    let has_own_coverage = options.own_coverage || module.interface.properties.dxc_interface.is_some();
    if usage.has(Op::Builtin) && !has_own_coverage && options.sample_pass.is_none() {
        crate::sample_rate::check_coverage(module)?;
    }
    check_specialization(module, &usage, options)?;
    let options = &*with_own_combined_samplers(module, options);
    let bindings = bindings::assign(module, &usage, options)?;
    let mut emitter = Emitter::new(Body::new(w, module, options, &usage), Declared::new(&bindings, blocks));
    let model = Modes { body: &mut emitter.body }.declare_stage();
    let entry = emitter.write_entry_point();
    Modes { body: &mut emitter.body }.declare_float_controls();
    Modes { body: &mut emitter.body }.declare_stated_needs();
    if let Some(error) = emitter.body.error {
        return Err(error);
    }
    if emitter.body.dxc().is_some() {
        emitter.body.w.name(entry, name);
    }
    emitter.body.w.end_entry_point(model, entry, name);
    let is_listed = lists_requirements && options.opengl.is_none();
    let requirements = if is_listed { requirements::of(&emitter) } else { Requirements::default() };
    let w = emitter.body.w;
    Ok((w, bindings, requirements))
}

/// Refuses an extension that the options do not allow.
fn check_extensions(extensions: &mut [&'static str], options: &SpirvOptions) -> Result<(), Diagnostic> {
    let is_allowed = |name: &str| {
        let mut allowed = options.allowed_extensions.iter();
        allowed.len() == 0 || allowed.any(|it| it == name || it == "KHR" && name.starts_with("SPV_KHR"))
    };
    for name in extensions.iter_mut().filter(|name| !is_allowed(name)) {
        // Khronos took this one over unchanged.
        if *name == "SPV_KHR_compute_shader_derivatives" && is_allowed("SPV_NV_compute_shader_derivatives") {
            *name = "SPV_NV_compute_shader_derivatives";
            continue;
        }
        return Err(Diagnostic::unsupported(format!("the shader needs {name}, which the options do not allow")));
    }
    Ok(())
}

/// A texture and a sampler with `[[vk::combinedImageSampler]]` are one variable, if neither is used with another.
/// Otherwise they are two at one binding, which Vulkan also allows.
fn with_own_combined_samplers<'a>(module: &Module, options: &'a SpirvOptions) -> Cow<'a, SpirvOptions> {
    let is_combined = |it: &Resource| it.vulkan.as_ref().is_some_and(|it| it.is_combined) && it.count == 1;
    let (resources, mut options) = (&module.interface.resources, Cow::Borrowed(options));
    let place = |it: &Resource| (it.space, it.register);
    for texture in resources.iter().filter(|it| is_combined(it) && it.class == hilsa_ir::ResourceClass::Srv) {
        let is_mixed = |function: &hilsa_ir::Function| {
            let samples = function.insts().iter().filter(|it| {
                matches!(it.op, Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather | Op::LevelOfDetail)
            });
            let is_own = |handle| resources.get(function.def(handle).imm as usize).map(place) == Some(place(texture));
            samples.map(|it| function.args(it)).any(|args| is_own(args[0]) != is_own(args[1]))
        };
        if !module.functions.iter().any(is_mixed) {
            let pair = CombinedSampler::new(place(texture), Some(place(texture)), texture.space, texture.register);
            options.to_mut().combined_samplers.push(pair);
        }
    }
    options
}

/// The push constants of SPIR-V input stay push constants, unless the options place the resources themselves.
fn with_own_push_constants<'a>(module: &Module, options: &'a SpirvOptions) -> Cow<'a, SpirvOptions> {
    let pushed = |resource: &Resource| match resource.vulkan_binding {
        Some(VulkanBinding::PushConstants { size }) if resource.vulkan.is_none() => {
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
