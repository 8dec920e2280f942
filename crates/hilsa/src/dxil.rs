//! DXIL output, from any input.

use crate::pipeline::{Consumer, load_any};
use crate::{Code, Diagnostic, DxilOptions, Error, Format, Includes, NoIncludes, Options, Output, Reflection};
use hilsa_formats::container::{Container, Tag};
use hilsa_hlsl::ShaderProfile;
use hilsa_ir::{Interface, Library, Stage};

/// The minor number of the shader model that the options ask for, if they name one of DXIL's.
fn asked_model(options: &Options) -> Option<u8> {
    options.hlsl.profile.as_deref().and_then(ShaderProfile::named).filter(|it| it.is_dxc()).map(|it| it.model.1)
}

/// The options for DXIL, with what the others imply.
fn writer_options(options: &Options) -> DxilOptions {
    let (mut own, hlsl) = (options.dxil.clone(), &options.hlsl);
    own.skip_optimization |= hlsl.skip_optimization;
    own.has_16_bit_types |= hlsl.enable_16bit_types;
    own.defines
        .extend(hlsl.defines.iter().filter(|_| own.debug_information).map(|(name, value)| format!("{name}={value}")));
    own
}

pub(crate) fn output(
    code: Result<Vec<u8>, Diagnostic>,
    interface: Interface,
    mut warnings: Vec<Diagnostic>,
) -> Result<Output, Error> {
    match code {
        Ok(code) => Ok(Output { code, reflection: Reflection::of(interface), warnings, lines: Vec::new() }),
        Err(error) => {
            warnings.push(error);
            Err(warnings.into())
        }
    }
}

/// A library's reflection is that of its last shader.
pub(crate) fn library_output(
    mut library: Library,
    warnings: Vec<Diagnostic>,
    minor: Option<u8>,
    options: &DxilOptions,
) -> Result<Output, Error> {
    let code = hilsa_emit::dxil::emit_library(&mut library, minor, options);
    output(code, library.shaders.pop().map_or_else(|| Interface::new(Stage::Compute), |it| it.1.interface), warnings)
}

pub(crate) fn compile(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Output, Error> {
    let own = writer_options(options);
    if Format::of(input) != Format::Hlsl {
        return translate(input, options, own);
    }
    if crate::hlsl::is_whole_library(options) {
        let (library, warnings) = crate::hlsl::load_all(input, options, includes, Consumer::Dxil)?;
        return library_output(library, warnings, asked_model(options), &own);
    }
    one_shader(input, options, includes, options.hlsl.entry.as_deref().unwrap_or("main"), &own)
}

fn one_shader(
    input: &[u8],
    options: &Options,
    includes: &mut dyn Includes,
    name: &str,
    own: &DxilOptions,
) -> Result<Output, Error> {
    let (mut module, warnings) = load_any(input, options, includes, Consumer::Dxil)?;
    let profile = options.hlsl.profile.as_deref().and_then(ShaderProfile::named).filter(|it| !it.is_library());
    if profile.is_some_and(|it| it.stage != module.interface.stage) {
        return Err(Diagnostic::error(Code::BAD_OPTION, "the profile is of another stage than the shader").into());
    }
    let code = hilsa_emit::dxil::emit(&mut module, name, asked_model(options), own);
    output(code, module.interface, warnings)
}

/// From a compiled shader. A library of DXIL stays whole, unless the options name one of its shaders.
fn translate(input: &[u8], options: &Options, mut own: DxilOptions) -> Result<Output, Error> {
    let (container, members) = (Container::parse(input).ok(), crate::library::library_members(input)?);
    let part = |tag| container.as_ref().and_then(|container| container.chunk(tag));
    if let Some(program) = part(Tag::DXIL).filter(|_| members.is_some() && options.hlsl.entry.is_none()) {
        let mut options = options.clone();
        options.hlsl.profile.get_or_insert_with(|| library_profile(program.data));
        return crate::link(&[(&options.name, input)], &options);
    }
    // A state object finds its ray-tracing shaders by name.
    let only = members.as_deref().filter(|members| members.len() == 1).map(|members| members[0].name.as_str());
    let name = options.hlsl.entry.as_deref().or(only).unwrap_or("main");
    // The input may count on views that overlap.
    own.resources_may_alias = true;
    let mut output = one_shader(input, options, &mut NoIncludes, name, &own)?;
    if let Some(root_signature) = part(Tag::RTS0).filter(|_| own.root_signature.is_none()) {
        let code = std::mem::take(&mut output.code);
        let mut whole = Container::parse(&code).map_err(hilsa_lift::malformed)?;
        whole.set(root_signature, Some(Tag::STAT));
        output.code = whole.write();
    }
    Ok(output)
}

/// The profile that a library was compiled with. Its program starts with the minor number, in four bits.
fn library_profile(program: &[u8]) -> String {
    match program.first().map_or(0, |version| version & 15) {
        15 => "lib_6_x".into(),
        minor => format!("lib_6_{minor}"),
    }
}
