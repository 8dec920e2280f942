//! The entry points of a library: the functions that `[shader("...")]` gives a stage.

use crate::ShaderProfile;
use crate::ast::{ExprKind, FunctionId};
use crate::context::Context;
use crate::diagnostics::{Error, Result};
use crate::lower::Shader;
use crate::profile::STAGE_NAMES;
use hilsa_ir::source::Position;

/// In the order of the source.
pub(crate) fn shaders(context: &mut Context, profile: ShaderProfile) -> Result<Vec<Shader<'static>>> {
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
            let error =
                if name == "node" { Error::WORK_GRAPH } else { Error::unknown_attribute_value("shader", choices) };
            return Err(context.messages.error(attribute.at, error));
        };
        shaders.push(Shader { profile: ShaderProfile { stage, ..profile }, entry: FunctionId(id), arguments: None });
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
