//! The parts of a ray-tracing pipeline that a library describes, such as its hit groups.

use crate::ast::{ExprId, ExprKind};
use crate::context::Context;
use crate::diagnostics::{Error, Result};
use crate::symbol::Symbol;
use hilsa_ir::{Subobject, SubobjectValue};

/// A subobject as the source gives it, with the right number of values.
#[derive(Clone, Debug)]
pub(crate) struct DeclaredSubobject {
    pub kind: &'static str,
    pub name: Symbol,
    pub values: Vec<ExprId>,
}

fn text(context: &mut Context, mut value: ExprId) -> Result<String> {
    let (program, at) = (context.program, context.program[value].at);
    loop {
        value = match program[value].kind {
            ExprKind::String(text) => return Ok(context.symbols[text].into()),
            ExprKind::Convert(inner) => inner,
            ExprKind::Variable(id) if let Some(first) = program[id].initializer.filter(|it| it.0 < value.0) => first,
            _ => return Err(context.messages.error(at, Error::SUBOBJECT_TAKES_STRING)),
        };
    }
}

fn number(context: &mut Context, value: ExprId) -> Result<u32> {
    match context.program[value].ty.numeric() {
        Some(numeric) if numeric.count() == 1 && !numeric.base.is_float() => {
            Ok(context.evaluate(value)?[0].bits[0] as u32)
        }
        _ => Err(context.messages.error(context.program[value].at, Error::SUBOBJECT_TAKES_NUMBER)),
    }
}

fn value(
    context: &mut Context,
    &DeclaredSubobject { kind, ref values, .. }: &DeclaredSubobject,
) -> Result<SubobjectValue> {
    Ok(match kind {
        "StateObjectConfig" => SubobjectValue::StateObjectConfig { flags: number(context, values[0])? },
        "GlobalRootSignature" | "LocalRootSignature" => {
            SubobjectValue::RootSignature { is_local: kind.starts_with("Local"), text: text(context, values[0])? }
        }
        "SubobjectToExportsAssociation" => {
            let (subobject, exports) = (text(context, values[0])?, text(context, values[1])?);
            SubobjectValue::Association {
                subobject,
                exports: exports.split(';').filter(|it| !it.is_empty()).map(String::from).collect(),
            }
        }
        "RaytracingShaderConfig" => SubobjectValue::ShaderConfig {
            payload_size: number(context, values[0])?,
            attribute_size: number(context, values[1])?,
        },
        "RaytracingPipelineConfig" | "RaytracingPipelineConfig1" => SubobjectValue::PipelineConfig {
            recursion_depth: number(context, values[0])?,
            flags: values.get(1).map(|&flags| number(context, flags)).transpose()?,
        },
        _ => SubobjectValue::HitGroup {
            any_hit: text(context, values[0])?,
            closest_hit: text(context, values[1])?,
            intersection: values.get(2).map(|&name| text(context, name)).transpose()?,
        },
    })
}

pub(crate) fn evaluate(context: &mut Context) -> Result<Vec<Subobject>> {
    let all = &context.program.subobjects;
    let subobject = |declared: &DeclaredSubobject| {
        Ok(Subobject { name: context.symbols[declared.name].into(), value: value(context, declared)? })
    };
    all.iter().map(subobject).collect()
}
