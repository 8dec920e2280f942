//! HLSL input.

use crate::pipeline::Consumer;
use crate::{Code, Diagnostic, Error, Format, IncludeRequest, Includes, Options, Output, Reflection, Target};
use hilsa_formats::effect::Version;
use hilsa_hlsl::{BufferLayout, Includer, Outcome, Settings, ShaderProfile, Source};
use hilsa_ir::{Interface, Library, Module, Stage};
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

/// Obeys a source's directives and expands its macros. A profile of shader model 6 chooses DXC's preprocessor and
/// its predefined macros; any other, or none, chooses FXC's.
pub fn preprocess(input: &[u8], options: &Options, includes: &mut dyn Includes) -> Result<Preprocessed, Error> {
    let options = &*with_spirv_macros(options, has_dxc_interface(options));
    let profile = shader_profile(options);
    let (text, warnings) = with_source(input, options, includes, |source, includer| match profile {
        Some(profile) => hilsa_hlsl::preprocess_for(source, includer, &settings(options), profile),
        None => hilsa_hlsl::preprocess(source, includer),
    })?;
    Ok(Preprocessed { text, warnings })
}

/// The profile as the options spell it, if that is a shader's.
fn shader_profile(options: &Options) -> Option<ShaderProfile> {
    options.hlsl.profile.as_deref().and_then(ShaderProfile::named)
}

/// Whether the options ask for SPIR-V as DXC writes it.
fn has_dxc_interface(options: &Options) -> bool {
    let (hlsl, spirv) = (&options.hlsl, &options.spirv);
    let is_dxc = shader_profile(options).is_some_and(ShaderProfile::is_dxc);
    let is_plain = spirv.bindings == crate::spirv::Bindings::ByRegister && spirv.keeps_members();
    is_dxc && is_plain && options.target == Target::Spirv && !hlsl.direct3d_interface
}

/// The options, with the macros that DXC defines for SPIR-V.
fn with_spirv_macros(options: &Options, is_wanted: bool) -> Cow<'_, Options> {
    let mut options = Cow::Borrowed(options);
    if is_wanted {
        let minor = options.spirv.minor_version(false);
        let macros = [("__spirv__", 1), ("__SPIRV_MAJOR_VERSION__", 1), ("__SPIRV_MINOR_VERSION__", minor)];
        options.to_mut().hlsl.defines.splice(0..0, macros.map(|(name, value)| (name.into(), value.to_string())));
    }
    options
}

pub(crate) fn profile_name(options: &Options) -> Option<&str> {
    let name = options.hlsl.profile.as_deref()?;
    Some(ShaderProfile::upgraded(name, options.hlsl.backwards_compatible).unwrap_or(name))
}

/// Whether the options name all the shaders of a library.
pub(crate) fn is_whole_library(options: &Options) -> bool {
    shader_profile(options).is_some_and(ShaderProfile::is_library) && options.hlsl.entry.is_none()
}

/// One shader. Of a library, that is the one which the options name, or else its only one.
pub(crate) fn load(
    input: &[u8],
    options: &Options,
    includes: &mut dyn Includes,
    consumer: Consumer,
) -> Result<(Module, Vec<Diagnostic>), Error> {
    let (Library { mut shaders, .. }, warnings) = load_all(input, options, includes, consumer)?;
    shaders.retain(|shader| options.hlsl.entry.as_ref().is_none_or(|entry| *entry == shader.0));
    let count = shaders.len();
    let wrong = || {
        Diagnostic::error(Code::BAD_OPTION, format!("the entry point must name one shader of the library, not {count}"))
    };
    Ok((shaders.pop().filter(|_| count == 1).ok_or_else(wrong)?.1, warnings))
}

/// The shaders of a library, or the one that any other profile has.
pub(crate) fn load_all(
    input: &[u8],
    options: &Options,
    includes: &mut dyn Includes,
    consumer: Consumer,
) -> Result<(Library, Vec<Diagnostic>), Error> {
    let name = profile_name(options)
        .ok_or_else(|| Diagnostic::error(Code::BAD_OPTION, "HLSL needs a profile, such as ps_5_0"))?;
    let profile = ShaderProfile::named(name).ok_or_else(|| match ShaderProfile::names_library(name) {
        true => Diagnostic::unsupported(format!("Hilsa does not compile FXC's libraries, such as '{name}'")),
        false => Diagnostic::error(Code(3506), format!("'{name}' is not the profile of a shader that Hilsa compiles")),
    })?;
    let entry = options.hlsl.entry.as_deref().unwrap_or("main");
    // A Direct3D 9 shader goes through its bytecode, which has none of these.
    let consumer = if profile.is_legacy() { Consumer::Other } else { consumer };
    let keeps_members = consumer == Consumer::Vulkan && options.spirv.keeps_members();
    let vulkan = (consumer == Consumer::Vulkan && has_dxc_interface(options)).then(|| options.hlsl.vulkan.clone());
    let options = &*with_spirv_macros(options, vulkan.is_some());
    let own_layout = if vulkan.is_some() { BufferLayout::Relaxed } else { BufferLayout::Direct3d };
    let layout = options.hlsl.layout.unwrap_or(own_layout);
    if layout != BufferLayout::Direct3d
        && (profile.is_legacy() || matches!(options.target, Target::Dxbc | Target::Dxil))
    {
        return Err(Diagnostic::error(Code::BAD_OPTION, "Direct3D's bytecode has only its own buffer layout").into());
    }
    let (keeps_prints, denormals) = (consumer.prints(), options.hlsl.denormals);
    let dxil = (consumer == Consumer::Dxil && profile.is_dxc()).then(|| hilsa_hlsl::DxilSettings {
        exports_by_default: options
            .hlsl
            .exports_by_default
            .unwrap_or(matches!(name, "lib_6_1" | "lib_6_2" | "lib_6_x")),
        exports_only_shaders: options.hlsl.exports_only_shaders,
        exports: options.hlsl.exports.clone(),
        reserves_unused_registers: options.hlsl.reserves_unused_registers,
        root_signature_macro: options.hlsl.root_signature_macro.clone().filter(|_| !profile.is_library()),
        packs_tightly: options.hlsl.vulkan.packs_locations,
    });
    let settings = Settings { keeps_members, keeps_prints, denormals, layout, vulkan, dxil, ..settings(options) };
    with_source(input, options, includes, |source, includer| {
        if profile.is_library() {
            return hilsa_hlsl::compile_library(source, includer, &settings, profile);
        }
        hilsa_hlsl::compile(source, includer, &settings, profile, entry).map(|(module, warnings)| {
            (Library { shaders: vec![(entry.into(), module)], ..Library::default() }, warnings)
        })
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
        crate::pipeline::emit_bytecode(module, Format::Hlsl, &options).map(|(code, _)| code)
    };
    let (effect, warnings) = with_source(input, options, includes, |source, includer| {
        let effect_keeps_sources = options.dxbc.flags.contains(crate::CompileFlags::DEBUG);
        let settings = Settings { effect_keeps_sources, ..settings(options) };
        hilsa_hlsl::compile_effect(source, includer, &settings, version, options.hlsl.child_effect, &emit)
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
        language_version,
        enable_16bit_types,
        allows_missing_return,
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
        language_version,
        enable_16bit_types,
        allows_missing_return,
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
