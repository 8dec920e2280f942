//! HLSL to IR.
//!
//! | step | module | gives |
//! | --- | --- | --- |
//! | preprocess | `preprocess` | tokens |
//! | parse and check, in one pass | `parse` has the grammar and calls `check`, which has scopes and types | `ast::Program` |
//! | lower the entry point, with its calls inlined | `entry_attributes`, `signature`, `lower` | IR |
//! | optimise, then give registers to the resources still in use | `hilsa_ir::passes`, `resources` | the module |
//!
//! `effect` runs the last two steps for each shader of an effect. Every step asks `dialect` for the rules that depend
//! on the profile, `constant` for the values of constant expressions, and `diagnostics` for the words of its messages.
#![forbid(unsafe_code)]

mod ast;
mod capacity;
mod check;
mod constant;
mod context;
mod diagnostics;
mod dialect;
mod effect;
mod endless;
mod entry_attributes;
mod intrinsic;
mod library;
mod limits;
mod literal;
mod lower;
mod mangle;
mod nesting;
mod node_attributes;
mod parse;
mod pragma;
mod preprocess;
mod profile;
mod resources;
mod signature;
mod subobjects;
mod symbol;
mod token;
mod types;
mod vulkan;

pub use diagnostics::is_in_warning_group;
pub use effect::Emitter;
pub use profile::ShaderProfile;
pub use vulkan::{BufferLayout, DescriptorSlot, RegisterBinding, RegisterShift, VulkanOptions};

use check::{Checker, CompileTarget};
use context::Context;
use diagnostics::{Error, Messages};
use hilsa_formats::effect::{Effect, Version};
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::passes::{self, Effort};
use hilsa_ir::{Library, Module};
use lower::Shader;
use nesting::Nesting;
use preprocess::{DxcTarget, Preprocessed, Purpose};

use hilsa_ir::source::{Position, Sources};

/// A source file and the macros that it starts with.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub defines: &'a [(String, String)],
}

/// Finds an included file from its name, whether that was in angle brackets, and the names of its includers, innermost
/// first. It gives the file's full name and text, or the reason why it cannot.
pub type Includer<'a> = dyn FnMut(&str, bool, &[&str]) -> Result<(String, String), String> + 'a;

/// The options that change what a source means, or how hard it is optimised.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub row_major: bool,
    pub backwards_compatible: bool,
    pub strict: bool,
    pub ieee_strict: bool,
    pub unbounded_tables: bool,
    pub skip_optimization: bool,
    pub flow: hilsa_ir::FlowPreference,
    /// Leaves the paths into constant and structured buffers in the code, for a target that declares their members.
    pub keeps_members: bool,
    /// The target can print. For any other, `printf` is left out with a warning.
    pub keeps_prints: bool,
    /// Each shader of an effect gets a copy of the source files, for its debug information.
    pub effect_keeps_sources: bool,
    /// DXC's `-HV`: the year of the language, from 2016 to 2021. `None` is 2021.
    pub language_version: Option<u16>,
    /// DXC's `-enable-16bit-types`.
    pub enable_16bit_types: bool,
    /// DXC's `-Wno-return-type`.
    pub allows_missing_return: bool,
    pub denormals: hilsa_ir::Denormals,
    pub layout: BufferLayout,
    /// Gives the shader the bindings, locations and built-ins that DXC gives it for Vulkan.
    pub vulkan: Option<VulkanOptions>,
    /// The code becomes DXIL, so it keeps what only that has.
    pub dxil: Option<DxilSettings>,
}

/// The options that only DXIL has.
#[derive(Clone, Debug, Default)]
pub struct DxilSettings {
    /// A function needs no `export`.
    pub exports_by_default: bool,
    pub exports_only_shaders: bool,
    /// If there are any, only these are exported: each a name outside, and a name or a symbol in the source.
    pub exports: Vec<(String, String)>,
    /// A resource that is not used still keeps others out of its registers.
    pub reserves_unused_registers: bool,
    /// Signatures take as few registers as they can, though each element's place then depends on all the others.
    pub packs_tightly: bool,
    /// The macro that has a shader's root signature, in place of its attribute.
    pub root_signature_macro: Option<String>,
}

impl Settings {
    fn language_year(&self) -> u16 {
        self.language_version.unwrap_or(if self.backwards_compatible { 2016 } else { 2021 })
    }
}

/// A result with its warnings, or the errors and warnings.
pub type Outcome<T> = Result<(T, Vec<Diagnostic>), Vec<Diagnostic>>;

/// Compiles one shader to optimised IR. Of a library, that is the one named `entry`; for `main`, any first one will do.
pub fn compile(
    source: &Source,
    includer: &mut Includer,
    settings: &Settings,
    profile: ShaderProfile,
    entry: &str,
) -> Outcome<Module> {
    let ((mut module, sources, root_signature), warnings) =
        with_program(source, includer, settings, CompileTarget::Shader(profile), |mut context, _| {
            if profile.is_library() {
                return library::shader_named(&mut context, profile, entry).and_then(|it| compile_shader(context, it));
            }
            let Some(entry) = context.program.entry_named(context.symbols.find(entry)) else {
                return Err(context.messages.error(Position::NOWHERE, Error::no_entry_point(entry)));
            };
            compile_shader(context, Shader::new(profile, entry))
        })?;
    module.source.sources = sources.into_owned();
    module.interface.root_signature = root_signature.or(module.interface.root_signature.take());
    Ok((module, warnings))
}

/// Compiles each function of a library that has a `[shader]` attribute, and for DXIL each that it exports.
pub fn compile_library(
    source: &Source,
    includer: &mut Includer,
    settings: &Settings,
    profile: ShaderProfile,
) -> Outcome<Library> {
    let compile = |context: Context, _: &Sources| library::compile(context, profile);
    let ((mut library, sources, _), warnings) =
        with_program(source, includer, settings, CompileTarget::Shader(profile), compile)?;
    let (sources, shaders) = (sources.into_owned(), library.shaders.iter_mut().map(|it| &mut it.1));
    shaders
        .chain(&mut library.functions)
        .chain(&mut library.initializers)
        .for_each(|it| it.source.sources = sources.clone());
    Ok((library, warnings))
}

/// Compiles an effect and all of its shaders. A child leaves its shared variables to a pool.
pub fn compile_effect(
    source: &Source,
    includer: &mut Includer,
    settings: &Settings,
    version: Version,
    is_child: bool,
    emit: &Emitter,
) -> Outcome<Effect> {
    let assemble = |mut context: Context, sources: &Sources| {
        let emit_with_sources = |module: &mut Module, profile: &str| {
            if settings.effect_keeps_sources {
                module.source.sources = sources.clone().into_owned();
            }
            emit(module, profile)
        };
        effect::assemble(context.reborrow(), version, is_child, &emit_with_sources)
    };
    let ((effect, ..), warnings) = with_program(source, includer, settings, CompileTarget::Effect(version), assemble)?;
    Ok((effect, warnings))
}

/// The source with its directives obeyed and its macros expanded.
pub fn preprocess(source: &Source, includer: &mut Includer) -> Outcome<String> {
    preprocess_to_text(source, includer, None)
}

/// As [`preprocess`], but by the rules of the compiler that has `profile`, and with its predefined macros.
pub fn preprocess_for(
    source: &Source,
    includer: &mut Includer,
    settings: &Settings,
    profile: ShaderProfile,
) -> Outcome<String> {
    preprocess_to_text(source, includer, DxcTarget::of(profile, settings))
}

fn preprocess_to_text(source: &Source, includer: &mut Includer, target: Option<DxcTarget>) -> Outcome<String> {
    let preprocessed = preprocess::run(source, includer, Purpose::Text, target, None);
    let text = preprocessed.messages.check().map(|()| preprocess::print(&preprocessed));
    conclude(text, preprocessed.messages, &preprocessed.sources)
}

/// The string that a macro stands for at the end of the source, such as a root signature.
pub fn macro_string(source: &Source, includer: &mut Includer, name: &str) -> Outcome<String> {
    let Preprocessed { sources, mut messages, macro_string, .. } =
        preprocess::run(source, includer, Purpose::Compile, None, Some(name));
    let missing = |messages: &mut Messages| messages.error(Position::NOWHERE, Error::no_string_macro(name));
    let text = messages.check().and_then(|()| macro_string.ok_or_else(|| missing(&mut messages)));
    conclude(text, messages, &sources)
}

fn conclude<T>(result: diagnostics::Result<T>, messages: Messages, sources: &Sources) -> Outcome<T> {
    let result = messages.check().and(result);
    let diagnostics = messages.into_diagnostics(sources);
    match result {
        Ok(value) => Ok((value, diagnostics)),
        Err(diagnostics::Reported) => Err(diagnostics),
    }
}

/// Preprocesses, parses and checks a source, and hands it to `work`. Also gives the files that it has read, and
/// the string of [`DxilSettings::root_signature_macro`].
fn with_program<'a, T: Send>(
    source: &Source<'a>,
    includer: &mut Includer,
    settings: &Settings,
    target: CompileTarget,
    work: impl Fn(Context, &Sources) -> diagnostics::Result<T> + Sync,
) -> Outcome<(T, Sources<'a>, Option<String>)> {
    let dxc_target = if let CompileTarget::Shader(profile) = target { DxcTarget::of(profile, settings) } else { None };
    let wanted = settings.dxil.as_ref().and_then(|it| it.root_signature_macro.as_deref());
    let Preprocessed { sources, mut symbols, messages, mut tokens, macro_string } =
        preprocess::run(source, includer, Purpose::Compile, dxc_target, wanted);
    let pragmas = pragma::take_pragmas(&mut tokens);
    let (result, messages) = Nesting::run(|nesting| {
        let mut messages = messages.clone();
        let parsed = messages.check().and_then(|()| {
            parse::parse(
                &tokens,
                &pragmas,
                Checker::new(&mut symbols, &mut messages, nesting, settings, target, tokens.len()),
            )
        });
        let result = parsed.and_then(|mut program| {
            if settings.vulkan.is_some() {
                vulkan::prepare(&mut program, &symbols, &mut messages, nesting)?;
            }
            work(Context { program: &program, symbols: &symbols, messages: &mut messages, nesting, settings }, &sources)
        });
        (result, messages)
    });
    conclude(result, messages, &sources).map(|(value, warnings)| ((value, sources, macro_string), warnings))
}

fn compile_shader(mut context: Context, shader: Shader) -> diagnostics::Result<Module> {
    let at = context.program[shader.entry].at;
    let lowered = lower::shader(context.reborrow(), shader)?;
    optimize(context, lowered, at)
}

fn optimize(mut context: Context, lowered: lower::Lowered, at: Position) -> diagnostics::Result<Module> {
    let lower::Lowered { mut module, dialect, resources, sites, requirements } = lowered;
    let effort = if context.settings.skip_optimization { Effort::Required } else { Effort::Full };
    let mut findings = Vec::new();
    module.source.entry = at;
    if let Some(span) =
        module.functions.iter().filter(|_| dialect.bindings.is_for_dxil).find_map(endless::find_loop_without_exit)
    {
        return Err(context.messages.late_error(&module, span, Error::ENDLESS_LOOP));
    }
    // DXIL has pointers into all that is not a buffer.
    let has_pointers: Vec<_> = module
        .interface
        .resources
        .iter()
        .map(|it| it.class == hilsa_ir::ResourceClass::GroupShared && dialect.bindings.is_for_dxil)
        .collect();
    let laid_out = if context.settings.keeps_members {
        Ok(())
    } else {
        passes::lay_out_memory(&mut module, |id| has_pointers[id.0 as usize])
    };
    (laid_out.and_then(|()| passes::optimize_source(&mut module, effort, &mut findings)))
        .map_err(|error| context.messages.add_late(&module, at, error))?;
    sites.report(&findings, &module, &dialect, context.reborrow());
    requirements.report(&module, context.messages);
    context.messages.check()?;
    if let Some(span) = module.functions.iter().filter(|_| !dialect.is_dxc).find_map(crate::endless::find_endless_loop)
    {
        return Err(context.messages.late_error(&module, span, Error::ENDLESS_LOOP));
    }
    resources::finish(context.reborrow(), &mut module, resources, dialect.bindings, at)?;
    capacity::check(&module, dialect.bindings)
        .map_err(|(span, error)| context.messages.late_error(&module, span, error))?;
    Ok(module)
}
