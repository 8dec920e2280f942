//! HLSL input.

use crate::pipeline::Consumer;
use crate::{Code, Diagnostic, Error, Format, IncludeRequest, Includes, Options, Output, Reflection, Target};
use hilsa_formats::effect::Version;
use hilsa_hlsl::{Includer, Outcome, Settings, ShaderProfile, Source};
use hilsa_ir::{Interface, Module, Stage};
use std::borrow::Cow;

/// A source after preprocessing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preprocessed {
    /// It has `#line` directives, so that messages about it point into the original files.
    pub text: String,
    /// The preprocessor's warnings.
    pub warnings: Vec<Diagnostic>,
}

/// Obeys a source's directives and expands its macros. Of the options, only the name and the defines matter.
pub fn preprocess(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Preprocessed, Error> {
    let (text, warnings) = with_source(input, options, includes, hilsa_hlsl::preprocess)?;
    Ok(Preprocessed { text, warnings })
}

pub(crate) fn profile_name(options: &Options) -> Option<&str> {
    let name = options.hlsl.profile.as_deref()?;
    Some(ShaderProfile::upgraded(name, options.hlsl.backwards_compatible).unwrap_or(name))
}

pub(crate) fn load(
    input: &[u8],
    options: &Options,
    includes: &mut dyn Includes,
    consumer: Consumer,
) -> Result<(Module, Vec<Diagnostic>), Error> {
    let name = profile_name(options)
        .ok_or_else(|| Diagnostic::error(Code::BAD_OPTION, "HLSL needs a profile, such as ps_5_0"))?;
    let profile = ShaderProfile::named(name).ok_or_else(|| match ShaderProfile::names_library(name) {
        true => Diagnostic::unsupported(format!("Hilsa does not compile FXC's libraries, such as '{name}'")),
        false => Diagnostic::error(Code(3506), format!("'{name}' is not the profile of a shader that FXC compiles")),
    })?;
    let entry = options.hlsl.entry.as_deref().unwrap_or("main");
    // A Direct3D 9 shader goes through its bytecode, which has none of these.
    let consumer = if profile.is_legacy() { Consumer::Other } else { consumer };
    let keeps_members = consumer == Consumer::Vulkan && options.spirv.keeps_members();
    let settings = Settings { keeps_members, keeps_prints: consumer != Consumer::Other, ..settings(options) };
    with_source(input, options, includes, |source, includer| {
        hilsa_hlsl::compile(source, includer, &settings, profile, entry)
    })
}

/// Its reflection is empty: each of its shaders has its own.
pub(crate) fn compile_effect(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Output, Error> {
    let version =
        options.hlsl.profile.as_deref().and_then(Version::named).filter(|_| Format::of(input) == Format::Hlsl);
    let version = version.ok_or_else(|| {
        Diagnostic::error(Code::BAD_OPTION, "an effect is made from HLSL, with a profile from fx_2_0 to fx_5_0")
    })?;
    let emit = |module: &mut Module, profile: &str| {
        if profile == version.profile() {
            return hilsa_emit::d3d9::emit_expression(module, version);
        }
        if let Some(profile) = hilsa_emit::d3d9::Profile::named(profile).filter(|_| version == Version::V2_0) {
            return hilsa_emit::d3d9::emit_with_preshader(module, &profile, crate::pipeline::d3d9_flags(options));
        }
        let mut options = Options { target: Target::of_profile(profile), ..options.clone() };
        options.hlsl.profile = Some(profile.to_owned());
        let (code, lines) = crate::pipeline::emit_bytecode(module, Format::Hlsl, &options)?;
        Ok(crate::debug::embed(code, &lines, module, &options))
    };
    let (effect, warnings) = with_source(input, options, includes, |source, includer| {
        hilsa_hlsl::compile_effect(source, includer, &settings(options), version, options.hlsl.child_effect, &emit)
    })?;
    let reflection = Reflection::of(Interface::new(Stage::Vertex));
    Ok(Output { code: effect.write(), reflection, warnings, lines: Vec::new() })
}

fn settings(options: &Options) -> Settings {
    let crate::HlslOptions {
        row_major,
        backwards_compatible,
        strict,
        ieee_strict,
        unbounded_tables,
        skip_optimization,
        flow,
        ..
    } = options.hlsl;
    Settings {
        row_major,
        backwards_compatible,
        strict,
        ieee_strict,
        unbounded_tables,
        skip_optimization,
        flow,
        ..Settings::default()
    }
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub(crate) fn with_source<T>(
    input: &[u8],
    options: &Options,
    includes: &mut dyn Includes,
    work: impl FnOnce(&Source, &mut Includer) -> Outcome<T>,
) -> Result<(T, Vec<Diagnostic>), Error> {
    let source = Source { name: &options.name, text: &decode(input), defines: &options.hlsl.defines };
    let mut includer = |name: &str, is_system: bool, includers: &[&str]| {
        let include =
            includes.open(IncludeRequest { name, is_system, includers }).map_err(|error| error.to_string())?;
        Ok((include.name, decode(&include.bytes).into_owned()))
    };
    Ok(work(&source, &mut includer)?)
}
