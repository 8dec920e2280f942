//! The root signature that a shader carries.

use hilsa_formats::root_signature::{RangeKind, Registers, RootSignature, Version, Visibility};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Interface, Module, Op, ResourceClass, ResourceId, ResourceKind, Stage};

use super::{DxbcOptions, Shader};
use crate::Result;

/// The `RTS0` chunk, once the signature is seen to bind all that the shader uses.
pub(super) fn compile(text: &str, shader: &Shader, options: &DxbcOptions) -> Result<Vec<u8>> {
    if shader.version.major < 5 {
        return Err(Diagnostic::error(Code(4615), "a root signature needs shader model 5.0"));
    }
    let version = if options.root_signature_1_0 { Version::V1_0 } else { Version::V1_1 };
    let parsed = RootSignature::parse(text, version);
    let parsed = parsed.map_err(|error| Diagnostic::error(Code(4612), format!("root signature: {}", error.message)))?;
    let used = shader.bindings.list.iter().map(|binding| (binding.resource, binding.counts));
    check(&parsed, &shader.module.interface, used).map(|()| parsed.write())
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
    check(root_signature, &module.interface, (0..).map(ResourceId).zip(counts))
}

/// `used` has each resource, and whether its counter is used.
fn check(parsed: &RootSignature, interface: &Interface, used: impl Iterator<Item = (ResourceId, bool)>) -> Result {
    let stage = match interface.stage {
        Stage::Vertex => Visibility::Vertex,
        Stage::Hull => Visibility::Hull,
        Stage::Domain => Visibility::Domain,
        Stage::Geometry => Visibility::Geometry,
        Stage::Pixel => Visibility::Pixel,
        _ => Visibility::All,
    };
    for (resource, counts) in used {
        let resource = interface.resource(resource);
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
