//! What a finished shader may not exceed under its profile, whichever target it is for.

use crate::diagnostics::Error;
use crate::dialect::BindingRules;
use hilsa_ir::source::Span;
use hilsa_ir::{Builtin, Module, Op, Resource, ResourceClass, ResourceKind, Stage};

const MOST_EMITTED_VALUES: u32 = 1024;

pub(crate) fn check(module: &Module, rules: BindingRules) -> Result<(), (Span, Error)> {
    let (interface, model) = (&module.interface, module.interface.shader_model);
    let is_past = |it: &Resource| it.class == ResourceClass::ConstantBuffer && it.register >= rules.constant_buffers;
    if rules.has_constant_buffers && !rules.has_ranges && interface.resources.iter().any(is_past) {
        return Err((Span::NONE, Error::too_many_constant_buffers(rules.constant_buffers)));
    }
    match interface.stage {
        Stage::Geometry => emitted_values(module),
        Stage::Compute if model < (5, 0) => shared_memory(module),
        _ => Ok(()),
    }
}

/// Streams share their registers.
fn emitted_values(module: &Module) -> Result<(), (Span, Error)> {
    let mut lanes = [0; 32];
    for output in &module.interface.outputs {
        if let Some(used) = output.register.and_then(|register| lanes.get_mut(register as usize)) {
            *used = u32::from(output.first_lane + output.lanes).max(*used);
        }
    }
    match lanes.iter().sum::<u32>() * module.interface.properties.max_output_vertices {
        0..=MOST_EMITTED_VALUES => Ok(()),
        count => Err((Span::NONE, Error::too_many_emitted_values(count, MOST_EMITTED_VALUES))),
    }
}

/// In shader model 4, each thread has one element of an array, and writes no other.
fn shared_memory(module: &Module) -> Result<(), (Span, Error)> {
    let resources = &module.interface.resources;
    let threads: u32 = module.interface.properties.thread_group.iter().product();
    let fits = |it: &Resource| matches!(it.kind, ResourceKind::Structured { stride } if stride.checked_mul(threads) == Some(it.shared_size));
    if let Some(misfit) = resources.iter().find(|it| it.class == ResourceClass::GroupShared && !fits(it)) {
        return Err((module.source.declaration(&misfit.name), Error::SHARED_MEMORY_NOT_PER_THREAD));
    }
    for function in &module.functions {
        for (id, store) in function.iter().filter(|(_, inst)| inst.op == Op::BufferStore) {
            let &[buffer, element, ..] = function.args(store) else { continue };
            let buffer = function.def(buffer);
            if buffer.op != Op::Handle || resources[buffer.imm as usize].class != ResourceClass::GroupShared {
                continue;
            }
            let element = function.def(function.lane_source(element));
            if (element.op, element.imm) != (Op::Builtin, Builtin::GroupIndex as u32) {
                return Err((function.span(id), Error::SHARED_WRITE_NOT_AT_GROUP_INDEX));
            }
        }
    }
    Ok(())
}
