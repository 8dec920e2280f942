//! The formats that a shader can declare for a storage image.
#![warn(missing_docs)]

/// GLSL's names, in the order of the Khronos enumeration, which starts at 1.
#[rustfmt::skip]
const NAMES: [&str; 41] = [
    "rgba32f", "rgba16f", "r32f", "rgba8", "rgba8_snorm", "rg32f", "rg16f", "r11f_g11f_b10f", "r16f", "rgba16",
    "rgb10_a2", "rg16", "rg8", "r16", "r8", "rgba16_snorm", "rg16_snorm", "rg8_snorm", "r16_snorm", "r8_snorm",
    "rgba32i", "rgba16i", "rgba8i", "r32i", "rg32i", "rg16i", "rg8i", "r16i", "r8i",
    "rgba32ui", "rgba16ui", "rgba8ui", "r32ui", "rgb10_a2ui", "rg32ui", "rg16ui", "rg8ui", "r16ui", "r8ui",
    "r64ui", "r64i",
];

/// How the texels of a storage image are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat(u8);

impl ImageFormat {
    /// The format with this number in SPIR-V's `ImageFormat`.
    pub fn from_number(number: u32) -> Option<Self> {
        (1..=NAMES.len() as u32).contains(&number).then_some(Self(number as u8))
    }

    /// Its number in SPIR-V's `ImageFormat`.
    pub fn number(self) -> u32 {
        self.0.into()
    }

    /// As in GLSL, such as `rgba8`.
    pub fn name(self) -> &'static str {
        NAMES[usize::from(self.0) - 1]
    }

    /// Whether OpenGL ES and every Vulkan device have it.
    pub fn is_universal(self) -> bool {
        let name = self.name();
        name.starts_with("r32") || name.starts_with("rgba") && !matches!(name, "rgba16" | "rgba16_snorm")
    }
}
