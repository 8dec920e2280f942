//! What a finished shader may not exceed under its profile, whichever target it is for.

use crate::limits;
use hilsa_ir::{Builtin, Module, Op, Resource, ResourceClass, ResourceKind, Stage};

/// A message and its code.
type Verdict = Result<(), (u16, String)>;

const MOST_EMITTED_VALUES: u32 = 1024;

pub(crate) fn check(module: &Module) -> Verdict {
    let (interface, model) = (&module.interface, module.interface.shader_model);
    let is_past = |it: &Resource| it.class == ResourceClass::ConstantBuffer && it.register >= limits::CONSTANT_BUFFERS;
    if ((4, 0)..(5, 1)).contains(&model) && interface.resources.iter().any(is_past) {
        return Err((4567, format!("before shader model 5.1 there are {} constant buffers", limits::CONSTANT_BUFFERS)));
    }
    match interface.stage {
        Stage::Geometry => emitted_values(module),
        Stage::Compute if model < (5, 0) => shared_memory(module),
        _ => Ok(()),
    }
}

/// Streams share their registers.
fn emitted_values(module: &Module) -> Verdict {
    let mut lanes = [0; 32];
    for output in &module.interface.outputs {
        if let Some(used) = output.register.and_then(|register| lanes.get_mut(register as usize)) {
            *used = u32::from(output.first_lane + output.lanes).max(*used);
        }
    }
    match lanes.iter().sum::<u32>() * module.interface.properties.max_output_vertices {
        0..=MOST_EMITTED_VALUES => Ok(()),
        count => Err((8000, format!("the shader may emit {count} values; the most is {MOST_EMITTED_VALUES}"))),
    }
}

/// In shader model 4, each thread has one element of an array, and writes no other.
fn shared_memory(module: &Module) -> Verdict {
    let resources = &module.interface.resources;
    let threads: u32 = module.interface.properties.thread_group.iter().product();
    let fits = |it: &Resource| matches!(it.kind, ResourceKind::Structured { stride } if stride.checked_mul(threads) == Some(it.shared_size));
    if !resources.iter().filter(|it| it.class == ResourceClass::GroupShared).all(fits) {
        return Err((4588, "before shader model 5.0, groupshared memory has an element for each thread".into()));
    }
    for function in &module.functions {
        for store in function.insts().iter().filter(|inst| inst.op == Op::BufferStore) {
            let &[buffer, element, ..] = function.args(store) else { continue };
            let buffer = function.def(buffer);
            if buffer.op != Op::Handle || resources[buffer.imm as usize].class != ResourceClass::GroupShared {
                continue;
            }
            let element = function.def(function.lane_source(element));
            if (element.op, element.imm) != (Op::Builtin, Builtin::GroupIndex as u32) {
                return Err((
                    3668,
                    "before shader model 5.0, groupshared memory is written only at SV_GroupIndex".into(),
                ));
            }
        }
    }
    Ok(())
}
