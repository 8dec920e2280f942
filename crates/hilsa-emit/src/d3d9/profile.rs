//! What each profile has.

use hilsa_formats::d3d9::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flow {
    None,
    /// Branches on boolean constants, and loops that integer constants count.
    Static,
    Dynamic,
}

/// A Direct3D 9 target, such as `ps_2_b` or the Direct3D 9 half of `vs_4_0_level_9_3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    pub(super) name: &'static str,
    pub(super) version: Version,
    pub(super) temps: u32,
    pub(super) constants: u32,
    pub(super) samplers: u32,
    pub(super) slots: u32,
    /// If texture instructions have slots of their own.
    pub(super) texture_slots: Option<u32>,
    pub(super) flow: Flow,
    pub(super) has_any_swizzle: bool,
    pub(super) has_gradients: bool,
    /// How long a chain of texture reads may be, beyond the first.
    pub(super) dependent_reads: Option<u32>,
}

const UNLIMITED: u32 = 1 << 20;

const VS_1_1: Profile = Profile {
    name: "vs_1_1",
    version: Version { is_pixel: false, major: 1, minor: 1 },
    temps: 12,
    // Devices have 256 or more, and FXC leaves the count to them.
    constants: 8192,
    samplers: 0,
    slots: 128,
    texture_slots: None,
    flow: Flow::None,
    has_any_swizzle: true,
    has_gradients: false,
    dependent_reads: None,
};
const VS_2_0: Profile = Profile { slots: 256, flow: Flow::Static, ..VS_1_1.with("vs_2_0", 2, 0) };
const VS_2_A: Profile = Profile { temps: 13, flow: Flow::Dynamic, ..VS_2_0.with("vs_2_a", 2, 1) };
const VS_3_0: Profile = Profile { temps: 32, samplers: 4, slots: 32768, ..VS_2_A.with("vs_3_0", 3, 0) };
const PS_2_0: Profile = Profile {
    name: "ps_2_0",
    version: Version { is_pixel: true, major: 2, minor: 0 },
    constants: 32,
    samplers: 16,
    slots: 64,
    texture_slots: Some(32),
    has_any_swizzle: false,
    dependent_reads: Some(3),
    ..VS_1_1
};
const PS_1_1: Profile = Profile { temps: 2, constants: 8, samplers: 4, slots: 8, ..PS_2_0.with("ps_1_1", 1, 1) };
const PS_2_B: Profile = Profile { temps: 32, slots: 512, texture_slots: None, ..PS_2_0.with("ps_2_b", 2, 1) };
const PS_2_A: Profile = Profile {
    temps: 22,
    has_any_swizzle: true,
    has_gradients: true,
    dependent_reads: None,
    ..PS_2_B.with("ps_2_a", 2, 1)
};
const PS_3_0: Profile =
    Profile { temps: 32, constants: 224, slots: 32768, flow: Flow::Dynamic, ..PS_2_A.with("ps_3_0", 3, 0) };

/// What an effect's runtime evaluates.
pub(super) const EXPRESSION: Profile = Profile { flow: Flow::None, ..VS_3_0.software("a state's expression") };

const PROFILES: [Profile; 22] = [
    VS_1_1,
    VS_2_0,
    VS_2_A,
    VS_3_0,
    PS_1_1,
    PS_1_1.with("ps_1_2", 1, 2),
    PS_1_1.with("ps_1_3", 1, 3),
    Profile { temps: 6, samplers: 6, ..PS_1_1.with("ps_1_4", 1, 4) },
    PS_2_0,
    PS_2_A,
    PS_2_B,
    PS_3_0,
    VS_2_A.software("vs_2_sw"),
    VS_3_0.software("vs_3_sw"),
    PS_2_A.software("ps_2_sw"),
    PS_3_0.software("ps_3_sw"),
    Profile { constants: 256, ..VS_2_0.with("vs_4_0_level_9_0", 2, 0) },
    Profile { constants: 256, ..VS_2_0.with("vs_4_0_level_9_1", 2, 0) },
    Profile { constants: 256, ..VS_2_A.with("vs_4_0_level_9_3", 2, 1) },
    PS_2_0.with("ps_4_0_level_9_0", 2, 0),
    PS_2_0.with("ps_4_0_level_9_1", 2, 0),
    Profile { has_gradients: true, ..PS_2_B.with("ps_4_0_level_9_3", 2, 1) },
];

impl Profile {
    /// `None` if the profile has no Direct3D 9 program.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.replace("_1_0", "_1_1");
        PROFILES.into_iter().find(|profile| profile.name == name)
    }

    pub fn is_level9(&self) -> bool {
        self.name.contains("level")
    }

    const fn with(self, name: &'static str, major: u8, minor: u8) -> Self {
        Self { name, version: Version { major, minor, ..self.version }, ..self }
    }

    const fn software(self, name: &'static str) -> Self {
        Self { temps: 2048, constants: 8192, slots: UNLIMITED, ..self.with(name, self.version.major, 255) }
    }

    pub(super) fn is_pixel(&self) -> bool {
        self.version.is_pixel
    }

    pub(super) fn has_phases(&self) -> bool {
        self.version.model() == (1, 4)
    }

    pub(super) fn is_model_3(&self) -> bool {
        self.version.major >= 3
    }
}
