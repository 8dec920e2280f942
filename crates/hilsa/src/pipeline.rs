//! From input to output, top to bottom.

use crate::Code;
use crate::debug::{self, Line};
use crate::{CompileFlags, Diagnostic, Error, Format, Includes, Options, Reflection, Target};
use hilsa_emit::{d3d9, dxbc};
use hilsa_formats::container::{Container, Tag};
use hilsa_ir::{Module, passes};

/// A compiled shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The bytes of the target's format.
    pub code: Vec<u8>,
    /// What that code takes and gives.
    pub reflection: Reflection,
    /// What may not be as it was meant.
    pub warnings: Vec<Diagnostic>,
    /// For DXBC from HLSL, if its options ask for debug information or for lines: where each instruction came from.
    pub lines: Vec<Line>,
}

/// What will read the IR. Each keeps different things of the source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Consumer {
    /// Keeps the members of buffers, the order of atomics, specialisation constants, addresses and `printf`.
    Vulkan,
    /// Keeps `printf`.
    Engine,
    /// Keeps the types of memory, the functions of libraries, and the operations that only DXIL has.
    Dxil,
    Other,
}

impl Consumer {
    pub fn prints(self) -> bool {
        matches!(self, Self::Vulkan | Self::Engine)
    }
}

/// A module and its warnings. It is boxed because copying it about takes a noticeable part of a small translation.
type Loaded = Result<(Box<Module>, Vec<Diagnostic>), Error>;

/// Compiles HLSL, or translates a compiled shader, to `options.target`.
pub fn compile(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Output, Error> {
    if options.target == Target::Effect {
        return crate::hlsl::compile_effect(input, options, includes);
    }
    if options.target == Target::Dxil {
        return crate::dxil::compile(input, options, includes);
    }
    let consumer = if options.target == Target::Spirv { Consumer::Vulkan } else { Consumer::Other };
    if Format::of(input) == Format::Hlsl
        && crate::hlsl::is_whole_library(options)
        && matches!(options.target, Target::Spirv | Target::Ir)
    {
        return compile_library(input, options, includes, consumer);
    }
    let (mut module, mut warnings) = load_any(input, options, includes, consumer)?;
    let (mut bindings, mut uniforms, mut requirements, mut lines) = Default::default();
    let emitted = check_links(&module, options).and_then(|()| match options.target {
        Target::Glsl => hilsa_emit::glsl::emit(&mut module, &options.glsl).map(|glsl| {
            (uniforms, requirements) = (glsl.uniforms, glsl.requirements);
            glsl.text.into_bytes()
        }),
        Target::Spirv => hilsa_emit::spirv::emit(&mut module, &options.spirv, !options.skip_reflection).map(|spirv| {
            (bindings, requirements) = (spirv.bindings, spirv.requirements);
            spirv.code
        }),
        Target::Ir => Ok(hilsa_ir::text::print(&module).into_bytes()),
        Target::Dxbc | Target::D3dbc | Target::Effect | Target::Dxil => {
            emit_bytecode(&mut module, Format::of(input), options).map(|(code, own)| {
                lines = own;
                code
            })
        }
    });
    match emitted {
        Ok(code) => {
            let reflection = Reflection { interface: module.interface, bindings, uniforms, requirements };
            Ok(Output { code, reflection, warnings, lines })
        }
        Err(error) => {
            warnings.push(module.source.locate(error));
            Err(warnings.into())
        }
    }
}

/// One output with all the shaders of a library. Its reflection is that of the last.
fn compile_library(
    input: &[u8],
    options: &Options,
    includes: &mut dyn Includes,
    consumer: Consumer,
) -> Result<Output, Error> {
    let (hilsa_ir::Library { mut shaders, .. }, mut warnings) =
        crate::hlsl::load_all(input, options, includes, consumer)?;
    let mut named: Vec<(&str, &mut Module)> = shaders.iter_mut().map(|(name, module)| (&**name, module)).collect();
    let emitted = match options.target {
        Target::Ir => {
            let text: String = named.iter().map(|shader| hilsa_ir::text::print(shader.1)).collect();
            Ok((text.into_bytes(), Vec::new(), Default::default()))
        }
        _ if named.is_empty() => {
            Err(Diagnostic::unsupported("the library has no shader, and Hilsa's SPIR-V has no exported functions"))
        }
        _ => hilsa_emit::spirv::emit_together(&mut named, &options.spirv, !options.skip_reflection)
            .map(|it| (it.code, it.bindings, it.requirements)),
    };
    let (code, bindings, requirements) = match emitted {
        Ok(emitted) => emitted,
        Err(error) => {
            warnings.push(error);
            return Err(warnings.into());
        }
    };
    let interface =
        shaders.pop().map_or_else(|| hilsa_ir::Interface::new(hilsa_ir::Stage::Compute), |it| it.1.interface);
    Ok(Output {
        code,
        reflection: Reflection { bindings, requirements, ..Reflection::of(interface) },
        warnings,
        lines: Vec::new(),
    })
}

/// A translated Direct3D 9 vertex shader must fit any pixel shader, unless the options say how it is linked.
fn check_links(module: &Module, options: &Options) -> Result<(), Diagnostic> {
    let is_legacy = module.interface.stage == hilsa_ir::Stage::Vertex && module.interface.shader_model.0 < 4;
    let is_linked = options.varyings.is_some() || options.d3d9.declared_registers;
    if is_legacy && !is_linked && matches!(options.target, Target::Spirv | Target::Glsl) {
        return hilsa_lift::d3d9::check_outputs_link(&module.interface);
    }
    Ok(())
}

/// Whether to read a compiled input's names and layouts. DXBC and GLSL have them in their code.
fn needs_names(options: &Options) -> bool {
    !options.skip_reflection || matches!(options.target, Target::Dxbc | Target::Dxil | Target::Glsl)
}

pub(crate) fn emit_bytecode(
    module: &mut Module,
    input: Format,
    options: &Options,
) -> Result<(Vec<u8>, Vec<Line>), Diagnostic> {
    let name = crate::hlsl::profile_name(options).filter(|_| input == Format::Hlsl);
    let profile = name.and_then(d3d9::Profile::named);
    if options.target != Target::Dxbc {
        let profile = profile.filter(|it| !it.is_level9()).ok_or_else(|| {
            Diagnostic::unsupported("Direct3D 9 bytecode is made from HLSL, with a profile from 1.1 to 3.0")
        })?;
        return d3d9::emit(module, &profile, d3d9_flags(options)).map(|code| (code, Vec::new()));
    }
    let (code, lines) = match profile.filter(|it| it.is_level9()) {
        Some(profile) => d3d9::emit_level9(module, &profile, &options.dxbc),
        None => dxbc::emit(module, &options.dxbc),
    }?;
    Ok((debug::embed(code, &lines, module, options), lines))
}

/// The `D3DCOMPILE_*` flags of a Direct3D 9 shader.
pub(crate) fn d3d9_flags(options: &Options) -> CompileFlags {
    options.dxbc.flags
        | if options.hlsl.skip_optimization { CompileFlags::SKIP_OPTIMIZATION } else { CompileFlags::empty() }
}

/// What [`compile`] would report with the same arguments.
pub fn reflect(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Reflection, Error> {
    compile(input, options, includes).map(|output| output.reflection)
}

/// Any input as optimised IR, without calls, locals or paths into buffers, and its warnings.
pub fn load(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<(Module, Vec<Diagnostic>), Error> {
    load_any(input, options, includes, Consumer::Other).map(|(module, warnings)| (*module, warnings))
}

/// As [`load`], but with what `printf` prints.
pub fn load_to_run(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Module, Error> {
    load_any(input, options, includes, Consumer::Engine).map(|(module, _)| *module)
}

pub(crate) fn load_any(input: &[u8], options: &Options, includes: &mut dyn Includes, consumer: Consumer) -> Loaded {
    if !options.specialization.is_empty() && Format::of(input) != Format::Spirv {
        return Err(Diagnostic::error(Code::BAD_OPTION, "only SPIR-V input has specialisation constants").into());
    }
    let (mut module, warnings) = match Format::of(input) {
        Format::Hlsl => load_hlsl(input, options, includes, consumer),
        Format::Container => load_container(input, options),
        Format::D3dbc => load_d3dbc(input, options),
        Format::Spirv => load_spirv(input, options, consumer),
        Format::Effect => Err(not_one_shader()),
    }?;
    if !matches!(options.target, Target::Dxbc | Target::Dxil | Target::D3dbc) {
        passes::apply_fixed_function(&mut module, &options.fixed_function)?;
        options.varyings.iter().try_for_each(|varyings| passes::link_outputs(&mut module, varyings))?;
    }
    Ok((module, warnings))
}

fn not_one_shader() -> Error {
    Diagnostic::unsupported(
        "a compiled effect is not one shader: it can be listed and reflected, and its shaders extracted",
    )
    .into()
}

/// A Direct3D 9 shader goes through its bytecode, which settles its registers and its arithmetic.
fn load_hlsl(input: &[u8], options: &Options, includes: &mut dyn Includes, consumer: Consumer) -> Loaded {
    let (mut module, mut warnings) = crate::hlsl::load(input, options, includes, consumer)?;
    if module.interface.shader_model.0 >= 4 || matches!(options.target, Target::Dxbc | Target::D3dbc | Target::Ir) {
        return Ok((Box::new(module), warnings));
    }
    match emit_bytecode(&mut module, Format::Hlsl, options) {
        Ok((code, _)) => {
            let mut lifted = load_d3dbc(&code, options)?.0;
            // Later errors then point at a declaration, or at the entry point.
            lifted.source = module.source;
            Ok((lifted, warnings))
        }
        Err(error) => {
            warnings.push(module.source.locate(error));
            Err(warnings.into())
        }
    }
}

fn load_spirv(input: &[u8], options: &Options, consumer: Consumer) -> Loaded {
    let is_compared = options.keep_unset;
    let request = hilsa_lift::spirv::Request {
        entry: options.hlsl.entry.as_deref(),
        tessellation: &options.tessellation,
        is_for_direct3d: matches!(options.target, Target::Dxbc | Target::Dxil),
        is_for_vulkan: consumer == Consumer::Vulkan,
        blends_with_second_target: matches!(options.target, Target::Dxbc | Target::Dxil)
            || consumer == Consumer::Engine
            || is_compared,
        keeps_prints: consumer.prints(),
        keeps_unset: is_compared,
        reflects: needs_names(options),
        specialization: &options.specialization,
    };
    let (mut module, warnings) = hilsa_lift::spirv::lift(input, &request)?;
    optimize_lifted(&mut module, options)?;
    hilsa_lift::spirv::check_optimized(&module, &request)?;
    if consumer != Consumer::Vulkan {
        passes::lower_orderings(&mut module)?;
    }
    Ok((Box::new(module), warnings))
}

fn load_d3dbc(input: &[u8], options: &Options) -> Loaded {
    let (mut module, warnings) = hilsa_lift::d3d9::lift(input, &options.d3d9, needs_names(options))?;
    optimize_lifted(&mut module, options)?;
    Ok((module, warnings))
}

fn load_container(input: &[u8], options: &Options) -> Loaded {
    let container = Container::parse(input).map_err(hilsa_lift::malformed)?;
    if container.chunk(Tag::FX10).is_some() {
        return Err(not_one_shader());
    }
    let reflect = needs_names(options);
    let (mut module, warnings) = match container.chunk(Tag::DXIL) {
        Some(_) => hilsa_lift::dxil::lift(&container, options.hlsl.entry.as_deref(), reflect)
            .map(|(module, warnings)| (Box::new(module), warnings))?,
        None => hilsa_lift::dxbc::lift(&container, reflect)?,
    };
    optimize_lifted(&mut module, options)?;
    Ok((module, warnings))
}

pub(crate) fn optimize_lifted(module: &mut Module, options: &Options) -> Result<(), Diagnostic> {
    if options.keep_unset {
        passes::inline_calls(module)?;
        passes::promote_locals_keeping_unset(module)?;
    }
    passes::optimize(module, passes::Effort::Translate)
}
