//! Taking a shader of model 6 down to model 5.0 or 5.1. Operations that DXBC lacks are refused where they are met.

use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::passes::{self, Rewriter};
use hilsa_ir::{
    Builtin, ComponentType, Denormals, Element, Inst, Interface, Interpolation, Module, Op, Operand, Resource,
    ResourceClass, ResourceKind, Stage, SystemValue,
};

use crate::Result;

pub(super) fn lower_to_model_5(module: &mut Module) -> Result {
    let interface = &module.interface;
    let handles = module.functions.iter().flat_map(|function| function.insts()).filter(|inst| inst.op == Op::Handle);
    let used: Vec<&Resource> = handles.map(|handle| &interface.resources[handle.imm as usize]).collect();
    if let Some(what) = missing_feature(module).or_else(|| used.iter().find_map(|it| missing_resource(it))) {
        return Err(Diagnostic::unsupported(format!("DXBC has no {what}")));
    }
    // In model 5.0 render targets and writable views share their registers.
    let targets = interface.outputs.iter().filter(|output| output.system_value == SystemValue::Target);
    let first_view = targets.map(|target| target.semantic_index.saturating_add(1)).max().unwrap_or(0);
    let needs_ranges =
        |it: &&Resource| it.needs_model_5_1() || it.class == ResourceClass::Uav && it.register < first_view;
    module.interface.shader_model = (5, used.iter().any(needs_ranges).into());
    if module.interface.stage == Stage::Pixel {
        read_from_signature(module, Builtin::SampleIndex, SystemValue::SampleIndex, "SV_SampleIndex")?;
        read_from_signature(module, Builtin::PrimitiveId, SystemValue::PrimitiveId, "SV_PrimitiveID")?;
    }
    Ok(())
}

fn missing_feature(module: &Module) -> Option<String> {
    let Interface { stage, properties, inputs, outputs, patch_constants, .. } = &module.interface;
    let mut elements = inputs.iter().chain(outputs).chain(patch_constants);
    let is_new = |element: &&Element| {
        element.ty().scalar().bits() != 32
            || matches!(element.system_value, SystemValue::Barycentrics | SystemValue::ShadingRate)
    };
    let entry = module.function(module.entry);
    let names_vertex = |inst: &Inst| inst.op == Op::LoadInput && entry.args(inst)[0].is_some();
    let is_new_builtin = |builtin: &Builtin| {
        use Builtin::*;
        matches!(builtin, ViewId | WaveLaneIndex | WaveLaneCount | BaseVertex | BaseInstance)
    };
    let insts = module.functions.iter().flat_map(|function| function.insts());
    let mut builtins = insts.filter(|inst| inst.op == Op::Builtin).map(|inst| Builtin::from_imm(inst.imm));
    match (elements.find(is_new), builtins.find(is_new_builtin)) {
        _ if *stage as u8 > Stage::Compute as u8 => Some(format!("{stage:?} stage")),
        (Some(element), _) => Some(format!("input or output like `{}` of type {}", element.semantic, element.ty())),
        (_, Some(builtin)) => Some(format!("system value {builtin:?}")),
        _ if *stage == Stage::Pixel && entry.insts().iter().any(names_vertex) => Some("`GetAttributeAtVertex`".into()),
        _ if properties.denormals == Denormals::Preserve => Some("way to keep denormals".into()),
        _ => None,
    }
}

fn missing_resource(resource: &Resource) -> Option<String> {
    let what = match resource.kind {
        _ if resource.space == Resource::HEAP_SPACE => "descriptor heaps",
        ResourceKind::AccelerationStructure => "acceleration structures",
        ResourceKind::Structured { stride } if !stride.is_multiple_of(4) => "strides that are not whole words",
        ResourceKind::Typed { dimension, .. } if dimension.is_multisampled() && resource.is_writable() => {
            "writable multisampled textures"
        }
        _ => return None,
    };
    Some(format!("{what}, which `{}` needs", resource.label()))
}

/// DXIL reads some of a pixel's system values by an operation, and DXBC from an input register.
fn read_from_signature(module: &mut Module, builtin: Builtin, value: SystemValue, semantic: &str) -> Result {
    let is_read = |inst: &Inst| (inst.op, inst.imm) == (Op::Builtin, builtin as u32);
    let is_needed = module.function(module.entry).insts().iter().any(is_read);
    let inputs = &mut module.interface.inputs;
    if is_needed && inputs.iter().all(|input| input.system_value != value) {
        let element = Element::new(semantic, 0, ComponentType::Uint, 1);
        inputs.push(element.with_system_value(value).with_interpolation(Interpolation::Flat));
    }
    let Some(index) = inputs.iter().position(|input| input.system_value == value) else { return Ok(()) };
    let free = inputs.iter().filter_map(|input| Some(input.register? + 1)).max().unwrap_or(0);
    inputs[index].register.get_or_insert(free);
    passes::rewrite_functions(module, "reading a system value as an input", |_, function| {
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            if is_read(inst) {
                let load = Inst::new(Op::LoadInput, inst.ty).with_imm(index as u32);
                let input = rewriter.builder.emit(load, &[Operand::NONE]);
                rewriter.define(id, input);
            } else {
                rewriter.copy(id);
            }
        }
        rewriter.finish()
    })
}
