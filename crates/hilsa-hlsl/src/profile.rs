//! The targets that a source can be compiled for.

use hilsa_ir::Stage;

/// A stage and a shader model, such as `ps_5_0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShaderProfile {
    pub stage: Stage,
    /// `2_a` and `2_b` are 2.1, as in their bytecode.
    pub model: (u8, u8),
    /// What follows the model: `a`, `b`, `sw`, `level_9_1`, or nothing. `lib` marks a library, whose `stage` means nothing.
    pub variant: &'static str,
}

const STAGES: [(&str, Stage); 6] = [
    ("vs", Stage::Vertex),
    ("ps", Stage::Pixel),
    ("gs", Stage::Geometry),
    ("hs", Stage::Hull),
    ("ds", Stage::Domain),
    ("cs", Stage::Compute),
];

impl ShaderProfile {
    /// `None` for what neither FXC nor DXC has.
    pub fn named(name: &str) -> Option<Self> {
        let (prefix, rest) = name.split_once('_')?;
        if let Some(minor) = rest.strip_prefix("6_") {
            return Self::of_model_6(prefix, minor);
        }
        let stage = Self::stage_named(prefix)?;
        let is_classic = matches!(stage, Stage::Vertex | Stage::Pixel);
        let (is_pixel, is_tessellation) = (stage == Stage::Pixel, matches!(stage, Stage::Hull | Stage::Domain));
        let (model, variant, exists) = match rest {
            "1_0" | "1_1" => ((1, 1), "", is_classic),
            "1_2" => ((1, 2), "", is_pixel),
            "1_3" => ((1, 3), "", is_pixel),
            "1_4" => ((1, 4), "", is_pixel),
            "2_0" => ((2, 0), "", is_classic),
            "2_a" => ((2, 1), "a", is_classic),
            "2_b" => ((2, 1), "b", is_pixel),
            "2_sw" => ((2, 255), "sw", is_classic),
            "3_0" => ((3, 0), "", is_classic),
            "3_sw" => ((3, 255), "sw", is_classic),
            "4_0_level_9_0" => ((4, 0), "level_9_0", is_classic),
            "4_0_level_9_1" => ((4, 0), "level_9_1", is_classic),
            "4_0_level_9_3" => ((4, 0), "level_9_3", is_classic),
            "4_0" => ((4, 0), "", !is_tessellation),
            "4_1" => ((4, 1), "", !is_tessellation),
            "5_0" => ((5, 0), "", true),
            "5_1" => ((5, 1), "", true),
            _ => return None,
        };
        exists.then_some(Self { stage, model, variant })
    }

    fn of_model_6(prefix: &str, minor: &str) -> Option<Self> {
        const LATEST: u8 = 8;
        let minor = match *minor.as_bytes() {
            [b'x'] if prefix == "lib" => LATEST,
            [digit @ b'0'..=b'9'] => digit - b'0',
            _ => return None,
        };
        let (stage, variant, earliest) = match prefix {
            "lib" => (Stage::Compute, "lib", 1),
            "ms" => (Stage::Mesh, "", 5),
            "as" => (Stage::Amplification, "", 5),
            _ => (Self::stage_named(prefix)?, "", 0),
        };
        (earliest..=LATEST).contains(&minor).then_some(Self { stage, model: (6, minor), variant })
    }

    /// Whether it is one of DXC's libraries, such as `lib_6_3`, in which each entry point names its own stage.
    pub fn is_library(self) -> bool {
        self.variant == "lib"
    }

    /// Whether its language is DXC's: shader model 6.0 or later.
    pub fn is_dxc(self) -> bool {
        self.model.0 >= 6
    }

    /// Whether this is one of FXC's profiles for a library of functions.
    pub fn names_library(name: &str) -> bool {
        let stem = name.strip_suffix("_vs_only").or(name.strip_suffix("_ps_only"));
        matches!(stem.unwrap_or(name), "lib_4_0_level_9_1" | "lib_4_0_level_9_3")
            || matches!(name, "lib_4_0" | "lib_4_1" | "lib_5_0")
    }

    /// The profile whose language an effect of this version has.
    pub(crate) fn like_effect(version: hilsa_formats::effect::Version) -> Self {
        let is_legacy = version == hilsa_formats::effect::Version::V2_0;
        Self { stage: Stage::Vertex, model: (if is_legacy { 3 } else { 5 }, 0), variant: "" }
    }

    /// The profile that takes the place of this one, if any: with backwards compatibility, FXC has no `ps_1_x`.
    pub fn upgraded(name: &str, is_backwards_compatible: bool) -> Option<&'static str> {
        let is_old = |profile: Self| profile.stage == Stage::Pixel && profile.model.0 == 1;
        (is_backwards_compatible && Self::named(name).is_some_and(is_old)).then_some("ps_2_0")
    }

    pub(crate) fn stage_named(prefix: &str) -> Option<Stage> {
        STAGES.iter().find(|entry| entry.0 == prefix).map(|entry| entry.1)
    }

    /// Whether it is one of Direct3D 9's.
    pub fn is_legacy(self) -> bool {
        self.model.0 < 4
    }
}

/// Each stage as `[shader("...")]` spells it.
pub(crate) const STAGE_NAMES: [(&str, Stage); 15] = [
    ("vertex", Stage::Vertex),
    ("hull", Stage::Hull),
    ("domain", Stage::Domain),
    ("geometry", Stage::Geometry),
    ("pixel", Stage::Pixel),
    ("compute", Stage::Compute),
    ("amplification", Stage::Amplification),
    ("mesh", Stage::Mesh),
    ("raygeneration", Stage::RayGeneration),
    ("intersection", Stage::Intersection),
    ("anyhit", Stage::AnyHit),
    ("closesthit", Stage::ClosestHit),
    ("miss", Stage::Miss),
    ("callable", Stage::Callable),
    ("node", Stage::Node),
];

pub(crate) fn stage_name(stage: Stage) -> &'static str {
    STAGE_NAMES.iter().find(|entry| entry.1 == stage).map_or("", |entry| entry.0)
}
