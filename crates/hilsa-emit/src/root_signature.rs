//! The root signature that a shader carries.

use hilsa_formats::root_signature::{RangeKind, Registers, RootSignature, Version, Visibility};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Module, Op, Resource, ResourceClass, ResourceKind, Stage};

use crate::Result;

pub(crate) fn parse(text: &str, version: Version) -> Result<RootSignature> {
    RootSignature::parse(text, version)
        .map_err(|error| Diagnostic::error(Code(4612), format!("root signature: {}", error.message)))
}

/// Checks a root signature against all that a compiled shader declares.
pub fn verify_root_signature(root_signature: &RootSignature, module: &Module) -> Result {
    let mut counts = vec![false; module.interface.resources.len()];
    for function in &module.functions {
        let steps =
            function.insts().iter().filter(|inst| matches!(inst.op, Op::CounterIncrement | Op::CounterDecrement));
        let handles = steps.map(|inst| function.def(function.args(inst)[0])).filter(|handle| handle.op == Op::Handle);
        handles.for_each(|handle| counts[handle.imm as usize] = true);
    }
    check(root_signature, module.interface.stage, module.interface.resources.iter().zip(counts))
}

/// `used` has each resource, and whether its counter is used.
pub(crate) fn check<'a>(
    parsed: &RootSignature,
    stage: Stage,
    used: impl Iterator<Item = (&'a Resource, bool)>,
) -> Result {
    let stage = match stage {
        Stage::Vertex => Visibility::Vertex,
        Stage::Hull => Visibility::Hull,
        Stage::Domain => Visibility::Domain,
        Stage::Geometry => Visibility::Geometry,
        Stage::Pixel => Visibility::Pixel,
        Stage::Amplification => Visibility::Amplification,
        Stage::Mesh => Visibility::Mesh,
        _ => Visibility::All,
    };
    for (resource, counts) in used {
        if resource.space == Resource::HEAP_SPACE {
            if parsed.flags & RootSignature::INDEXES_HEAPS[usize::from(resource.class == ResourceClass::Sampler)] == 0 {
                let message = format!("the root signature lacks the flag that lets shaders index {}", resource.name);
                return Err(Diagnostic::error(Code(4610), message));
            }
            continue;
        }
        let kind = match resource.class {
            ResourceClass::ConstantBuffer => RangeKind::Cbv,
            ResourceClass::Srv => RangeKind::Srv,
            ResourceClass::Uav => RangeKind::Uav,
            ResourceClass::Sampler => RangeKind::Sampler,
            _ => continue,
        };
        let needs_table = counts || matches!(resource.kind, ResourceKind::Typed { .. });
        let used = Registers::new(kind, resource.space, resource.register, resource.count);
        parsed
            .check_use(stage, used, needs_table)
            .map_err(|message| Diagnostic::error(Code(4610), message))
            .map_err(crate::positions::blame_declaration(&resource.name))?;
    }
    Ok(())
}
