//! What a library holds: the functions that `[shader("...")]` gives a stage, and those that it exports.

use crate::ast::{ExprKind, Function, FunctionId, Modifiers, Program};
use crate::context::Context;
use crate::diagnostics::{Error, Result, Warning};
use crate::lower::{self, Shader, Statics};
use crate::profile::STAGE_NAMES;
use crate::{DxilSettings, ShaderProfile, optimize};
use hilsa_ir::source::Position;
use hilsa_ir::{Library, Module, Stage};

/// In the order of the source.
fn shaders(context: &mut Context, profile: ShaderProfile) -> Result<Vec<Shader<'static>>> {
    let (program, symbols, mut shaders) = (context.program, context.symbols, Vec::new());
    for (function, id) in program.functions.iter().zip(0..).filter(|(it, _)| it.body.is_some() && it.owner.is_none()) {
        let Some(attribute) = function.attributes.iter().find(|it| symbols[it.name].eq_ignore_ascii_case("shader"))
        else {
            continue;
        };
        let name = match attribute.arguments[..] {
            [only] if let ExprKind::String(name) = program[only].kind => &symbols[name],
            _ => return Err(context.messages.error(attribute.at, Error::ATTRIBUTE_TAKES_STRING)),
        };
        let Some(&(_, stage)) = STAGE_NAMES.iter().find(|entry| entry.0 == name) else {
            let choices = STAGE_NAMES.map(|entry| entry.0).join(", ");
            return Err(context.messages.error(attribute.at, Error::unknown_attribute_value("shader", choices)));
        };
        if stage == Stage::Node && context.settings.dxil.is_none() {
            return Err(context.messages.error(attribute.at, Error::WORK_GRAPH));
        }
        shaders.push(Shader::new(ShaderProfile { stage, ..profile }, FunctionId(id)));
    }
    Ok(shaders)
}

/// The shader of this name. If the name is the default one and no shader has it, the first.
pub(crate) fn shader_named(context: &mut Context, profile: ShaderProfile, name: &str) -> Result<Shader<'static>> {
    let shaders = shaders(context, profile)?;
    let named = shaders.iter().find(|shader| context.symbols[context.program[shader.entry].name] == *name);
    let shader = named.or(shaders.first().filter(|_| name == "main")).copied();
    shader.ok_or_else(|| context.messages.error(Position::NOWHERE, Error::no_entry_point(name)))
}

/// Whether a function takes and gives nothing but numbers.
pub(crate) fn can_be_linked(program: &Program, function: &Function) -> bool {
    let is_plain = |ty| {
        let is_patch = program.types.as_array(ty).is_some_and(|it| it.kind != crate::types::ArrayKind::Plain);
        program.types.footprint(ty).objects == 0 && !is_patch
    };
    function.parameters.iter().chain([&function.result]).all(|&id| is_plain(program[id].ty))
}

/// The functions that are no shaders, and that other libraries may call.
fn exported(context: &mut Context, settings: &DxilSettings, shaders: &[Shader]) -> Vec<FunctionId> {
    let (program, mut exported) = (context.program, Vec::new());
    for (function, id) in program.functions.iter().zip((0..).map(FunctionId)).filter(|it| it.0.body.is_some()) {
        let modifiers = program[function.result].modifiers;
        let is_own = modifiers.intersects(Modifiers::STATIC | Modifiers::INLINE)
            || function.owner.is_some()
            || function.is_instance;
        let is_wanted = modifiers.contains(Modifiers::EXPORT) && function.this.is_none()
            || (settings.exports_by_default || !settings.exports.is_empty()) && !is_own;
        if !is_wanted || settings.exports_only_shaders || shaders.iter().any(|it| it.entry == id) {
            continue;
        }
        match can_be_linked(program, function) {
            true => exported.push(id),
            false => context.messages.warn(function.at, Warning::not_exported(&context.symbols[function.name])),
        }
    }
    exported
}

/// The names under which `-exports` wants a function. Without that option each keeps its own.
fn export_names(context: &Context, id: FunctionId) -> Vec<String> {
    let (function, asked) = (&context.program[id], context.settings.dxil.as_ref().map_or(&[][..], |it| &it.exports));
    let (name, symbol) =
        (&context.symbols[function.name], crate::mangle::function_symbol(context.program, context.symbols, function));
    let own =
        asked.iter().filter(|it| it.1 == name || it.1 == symbol[1..]).map(|it| if it.0 == it.1 { name } else { &it.0 });
    if asked.is_empty() { vec![name.into()] } else { own.map(String::from).collect() }
}

fn renamed(mut module: Module, name: &str) -> Module {
    module.interface.model6.prototype.rename(name);
    module
}

/// Exported functions are compiled only for DXIL. For other targets they are only checked.
pub(crate) fn compile(mut context: Context, profile: ShaderProfile) -> Result<Library> {
    let (program, shaders, mut library) = (context.program, shaders(&mut context, profile)?, Library::default());
    let mut functions =
        context.settings.dxil.as_ref().map(|it| exported(&mut context, it, &shaders)).unwrap_or_default();
    functions.retain(|&id| !export_names(&context, id).is_empty());
    let shares_statics =
        !functions.is_empty() && program.globals.iter().any(|&id| lower::is_shared_static(program, &program[id]));
    // An exported function can run during a shader only if the shader calls out of the library.
    let calls_out = program.functions.iter().any(|it| it.body.is_none());
    for shader in shaders {
        let (names, statics) = (
            export_names(&context, shader.entry),
            if shares_statics && calls_out { Statics::Initialized } else { Statics::Private },
        );
        if !names.is_empty() {
            let module = crate::compile_shader(context.reborrow(), Shader { statics, ..shader })?;
            library.shaders.extend(names.into_iter().map(|name| (name.clone(), renamed(module.clone(), &name))));
        }
    }
    let compile = |context: &mut Context, id: Option<FunctionId>| {
        let lowered = lower::function(context.reborrow(), profile, id)?;
        optimize(context.reborrow(), lowered, id.map_or(Position::NOWHERE, |id| program[id].at))
    };
    for id in functions {
        let module = compile(&mut context, Some(id))?;
        library.functions.extend(export_names(&context, id).iter().map(|name| renamed(module.clone(), name)));
    }
    library.initializers.extend(shares_statics.then(|| compile(&mut context, None)).transpose()?);
    let is_there = |name: &str| {
        library.modules().any(|it| {
            [&it.interface.model6.prototype.name[..], it.interface.model6.prototype.symbol.trim_start_matches('\u{1}')]
                .contains(&name)
        })
    };
    if let Some((_, missing)) = context.settings.dxil.iter().flat_map(|it| &it.exports).find(|it| !is_there(&it.0)) {
        return Err(context.messages.error(Position::NOWHERE, Error::nothing_to_export(missing)));
    }
    library.subobjects = crate::subobjects::evaluate(&mut context)?;
    Ok(library)
}
