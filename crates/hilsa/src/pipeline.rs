//! From input to output, top to bottom.

use crate::{Diagnostic, Error, Format, Includes, Options, Reflection, Target};
use hilsa_emit::{d3d9, dxbc};
use hilsa_formats::container::{Container, Tag};
use hilsa_ir::{Module, passes};

/// A compiled shader.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    pub code: Vec<u8>,
    pub reflection: Reflection,
    pub warnings: Vec<Diagnostic>,
}

/// A module and its warnings. It is boxed because copying it about takes a noticeable part of a small translation.
type Loaded = Result<(Box<Module>, Vec<Diagnostic>), Error>;

/// Compiles HLSL, or translates a compiled shader, to `options.target`.
pub fn compile(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Output, Error> {
    if options.target == Target::Effect {
        return crate::hlsl::compile_effect(input, options, includes);
    }
    let (mut module, mut warnings) = load_any(input, options, includes)?;
    let mut uniforms = Vec::new();
    let emitted = match options.target {
        Target::Glsl => hilsa_emit::glsl::emit(&mut module, &options.glsl).map(|(text, declared)| {
            uniforms = declared;
            (text.into_bytes(), Vec::new())
        }),
        Target::Spirv => hilsa_emit::spirv::emit(&mut module, &options.spirv),
        Target::Ir => Ok((hilsa_ir::text::print(&module).into_bytes(), Vec::new())),
        Target::Dxbc | Target::D3dbc | Target::Effect => {
            emit_bytecode(&mut module, Format::of(input), options).map(|code| (code, Vec::new()))
        }
    };
    match emitted {
        Ok((code, bindings)) => {
            Ok(Output { code, reflection: Reflection { interface: module.interface, bindings, uniforms }, warnings })
        }
        Err(error) => {
            warnings.push(error);
            Err(warnings.into())
        }
    }
}

pub(crate) fn emit_bytecode(module: &mut Module, input: Format, options: &Options) -> Result<Vec<u8>, Diagnostic> {
    let name = crate::hlsl::profile_name(options).filter(|_| input == Format::Hlsl);
    match (options.target, name.and_then(d3d9::Profile::named)) {
        (Target::Dxbc, Some(profile)) if profile.is_level9() => d3d9::emit_level9(module, &profile, &options.dxbc),
        (Target::Dxbc, _) => dxbc::emit(module, &options.dxbc),
        (_, Some(profile)) if !profile.is_level9() => d3d9::emit(module, &profile, d3d9_flags(options)),
        _ => Err(Diagnostic::unsupported("Direct3D 9 bytecode is made from HLSL, with a profile from 1.1 to 3.0")),
    }
}

/// The `D3DCOMPILE_*` flags of a Direct3D 9 shader.
pub(crate) fn d3d9_flags(options: &Options) -> u32 {
    options.dxbc.flags | if options.hlsl.skip_optimization { d3d9::SKIP_OPTIMIZATION } else { 0 }
}

/// What [`compile`] would report with the same arguments.
pub fn reflect(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Reflection, Error> {
    compile(input, options, includes).map(|output| output.reflection)
}

/// Any input as optimised IR, without calls or locals, and its warnings.
pub fn load(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<(Module, Vec<Diagnostic>), Error> {
    load_any(input, options, includes).map(|(module, warnings)| (*module, warnings))
}

fn load_any(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Loaded {
    let (mut module, warnings) = match Format::of(input) {
        Format::Hlsl => load_hlsl(input, options, includes),
        Format::Container => load_container(input, options),
        Format::D3dbc => load_d3dbc(input, options),
        Format::Spirv => load_spirv(input, options),
        Format::Effect => Err(not_one_shader()),
    }?;
    if !matches!(options.target, Target::Dxbc | Target::D3dbc) {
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
fn load_hlsl(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Loaded {
    let (mut module, warnings) = crate::hlsl::load(input, options, includes)?;
    if module.interface.shader_model.0 >= 4 || matches!(options.target, Target::Dxbc | Target::D3dbc | Target::Ir) {
        return Ok((Box::new(module), warnings));
    }
    let code = emit_bytecode(&mut module, Format::Hlsl, options)?;
    Ok((load_d3dbc(&code, options)?.0, warnings))
}

fn load_spirv(input: &[u8], options: &Options) -> Loaded {
    let mut module = hilsa_lift::spirv::lift(input, options.hlsl.entry.as_deref())?;
    passes::optimize(&mut module, passes::Effort::Translate)?;
    hilsa_lift::spirv::check_optimized(&module)?;
    Ok((Box::new(module), Vec::new()))
}

fn load_d3dbc(input: &[u8], options: &Options) -> Loaded {
    let (mut module, warnings) = hilsa_lift::d3d9::lift(input, &options.d3d9, !options.skip_reflection)?;
    passes::optimize(&mut module, passes::Effort::Translate)?;
    Ok((module, warnings))
}

fn load_container(input: &[u8], options: &Options) -> Loaded {
    let container = Container::parse(input).map_err(hilsa_lift::malformed)?;
    if container.chunk(Tag::FX10).is_some() {
        return Err(not_one_shader());
    }
    let reflect = !options.skip_reflection || options.target == Target::Dxbc;
    let (mut module, warnings) = match container.chunk(Tag::DXIL) {
        Some(_) => hilsa_lift::dxil::lift(&container, options.hlsl.entry.as_deref(), reflect)
            .map(|(module, warnings)| (Box::new(module), warnings))?,
        None => hilsa_lift::dxbc::lift(&container, reflect)?,
    };
    passes::optimize(&mut module, passes::Effort::Translate)?;
    Ok((module, warnings))
}
