//! The macros that each compiler starts with.

use crate::{Settings, ShaderProfile};
use hilsa_ir::Stage;

/// What DXC's predefined macros tell a source.
#[derive(Clone, Copy)]
pub(crate) struct DxcTarget {
    profile: ShaderProfile,
    version: u16,
    has_16bit_types: bool,
}

/// What FXC 10.1 defines, each with its number if it has one.
const OF_FXC: [(&str, &str); 4] = [("D3DX", ""), ("D3DX_VERSION", "0xa2f"), ("DIRECT3D", ""), ("HLSL_VERSION", "2")];

/// What DXC 1.9 defines for every target.
const OF_DXC: [(&str, &str); 11] = [
    // One source always gives one output, so the time stands still.
    ("__DATE__", "\"Jan  1 1970\""),
    ("__TIME__", "\"00:00:00\""),
    ("__TIMESTAMP__", "\"Thu Jan  1 00:00:00 1970\""),
    ("__hlsl_dx_compiler", "1"),
    ("__DXC_VERSION_MAJOR", "1"),
    ("__DXC_VERSION_MINOR", "9"),
    ("__DXC_VERSION_RELEASE", "2602"),
    ("__DXC_VERSION_COMMITS", "17"),
    ("__clang__", "1"),
    ("__clang_major__", "3"),
    ("__clang_minor__", "7"),
];

/// A library has no stage.
const STAGES: [(&str, &str, Option<Stage>); 9] = [
    ("__SHADER_STAGE_PIXEL", "0", Some(Stage::Pixel)),
    ("__SHADER_STAGE_VERTEX", "1", Some(Stage::Vertex)),
    ("__SHADER_STAGE_GEOMETRY", "2", Some(Stage::Geometry)),
    ("__SHADER_STAGE_HULL", "3", Some(Stage::Hull)),
    ("__SHADER_STAGE_DOMAIN", "4", Some(Stage::Domain)),
    ("__SHADER_STAGE_COMPUTE", "5", Some(Stage::Compute)),
    ("__SHADER_STAGE_LIBRARY", "6", None),
    ("__SHADER_STAGE_MESH", "13", Some(Stage::Mesh)),
    ("__SHADER_STAGE_AMPLIFICATION", "14", Some(Stage::Amplification)),
];

impl DxcTarget {
    /// `None` for FXC's profiles.
    pub fn of(profile: ShaderProfile, settings: &Settings) -> Option<Self> {
        profile.is_dxc().then(|| Self {
            profile,
            version: settings.language_year(),
            has_16bit_types: settings.enable_16bit_types,
        })
    }
}

/// Calls `define` with the name of each macro, and its number or string.
pub(super) fn for_each(target: Option<DxcTarget>, mut define: impl FnMut(&str, &str)) {
    let Some(DxcTarget { profile, version, has_16bit_types }) = target else {
        return OF_FXC.into_iter().for_each(|(name, number)| define(name, number));
    };
    OF_DXC.into_iter().for_each(|(name, number)| define(name, number));
    for (name, number, stage) in STAGES {
        define(name, number);
        if stage == Some(profile.stage).filter(|_| !profile.is_library()) {
            define("__SHADER_TARGET_STAGE", number);
        }
    }
    define("__SHADER_TARGET_MAJOR", &profile.model.0.to_string());
    define("__SHADER_TARGET_MINOR", &profile.model.1.to_string());
    define("__HLSL_VERSION", &version.to_string());
    if has_16bit_types {
        define("__HLSL_ENABLE_16_BIT", "1");
    }
}
