//! DXIL output, from any input.

use crate::pipeline::{Consumer, load_any};
use crate::{Code, Diagnostic, DxilOptions, Error, Format, Includes, Options, Output, Reflection};
use hilsa_hlsl::ShaderProfile;
use hilsa_ir::{Interface, Library, Stage};

/// The minor number of the shader model that the options ask for, if they name one of DXIL's.
pub(crate) fn asked_model(options: &Options) -> Option<u8> {
    options.hlsl.profile.as_deref().and_then(ShaderProfile::named).filter(|it| it.is_dxc()).map(|it| it.model.1)
}

/// The options for DXIL, with what the others imply.
fn writer_options(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<DxilOptions, Error> {
    let (mut own, hlsl) = (options.dxil.clone(), &options.hlsl);
    own.skip_optimization |= hlsl.skip_optimization;
    own.has_16_bit_types |= hlsl.enable_16bit_types;
    own.defines
        .extend(hlsl.defines.iter().filter(|_| own.debug_information).map(|(name, value)| format!("{name}={value}")));
    if let Some(name) = hlsl.root_signature_macro.as_ref().filter(|_| Format::of(input) == Format::Hlsl) {
        let read = crate::hlsl::with_source(input, options, includes, |source, includer| {
            hilsa_hlsl::macro_string(source, includer, name)
        });
        own.root_signature = Some(read?.0);
    }
    Ok(own)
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
    let (own, minor, is_source) =
        (writer_options(input, options, includes)?, asked_model(options), Format::of(input) == Format::Hlsl);
    if is_source && crate::hlsl::is_whole_library(options) {
        let (library, warnings) = crate::hlsl::load_all(input, options, includes, Consumer::Dxil)?;
        return library_output(library, warnings, minor, &own);
    }
    let (mut module, warnings) = load_any(input, options, includes, Consumer::Dxil)?;
    let profile = options.hlsl.profile.as_deref().and_then(ShaderProfile::named).filter(|it| !it.is_library());
    if profile.is_some_and(|it| it.stage != module.interface.stage) {
        return Err(Diagnostic::error(Code::BAD_OPTION, "the profile is of another stage than the shader").into());
    }
    let code = hilsa_emit::dxil::emit(&mut module, options.hlsl.entry.as_deref().unwrap_or("main"), minor, &own);
    output(code, module.interface, warnings)
}
