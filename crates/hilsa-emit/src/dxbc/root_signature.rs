//! The root signature that a shader carries.

use hilsa_formats::root_signature::{RangeKind, Registers, RootSignature, Version, Visibility};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{ResourceClass, ResourceKind, Stage};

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
    let interface = &shader.module.interface;
    let stage = match interface.stage {
        Stage::Vertex => Visibility::Vertex,
        Stage::Hull => Visibility::Hull,
        Stage::Domain => Visibility::Domain,
        Stage::Geometry => Visibility::Geometry,
        Stage::Pixel => Visibility::Pixel,
        _ => Visibility::All,
    };
    for binding in &shader.bindings.list {
        let resource = interface.resource(binding.resource);
        let kind = match resource.class {
            ResourceClass::ConstantBuffer => RangeKind::Cbv,
            ResourceClass::Srv => RangeKind::Srv,
            ResourceClass::Uav => RangeKind::Uav,
            ResourceClass::Sampler => RangeKind::Sampler,
            _ => continue,
        };
        let needs_table = binding.counts || matches!(resource.kind, ResourceKind::Typed { .. });
        let used = Registers::new(kind, resource.space, resource.register, resource.count);
        parsed.check_use(stage, used, needs_table).map_err(|message| Diagnostic::error(Code(4610), message))?;
    }
    Ok(parsed.write())
}
