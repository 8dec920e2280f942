//! The flags of an entry point's metadata.

use crate::features::Features;

bitflags::bitflags! {
    /// What a shader was compiled with, and what it uses. The validator works out the second half for itself, and
    /// refuses a shader that says otherwise.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ShaderFlags: u64 {
        const SKIP_OPTIMIZATION = 1;
        const DOUBLES = 1 << 2;
        const EARLY_DEPTH_STENCIL = 1 << 3;
        const RAW_AND_STRUCTURED_BUFFERS = 1 << 4;
        const LOW_PRECISION = 1 << 5;
        const DOUBLE_EXTENSIONS = 1 << 6;
        const MSAD = 1 << 7;
        const ALL_RESOURCES_BOUND = 1 << 8;
        const ARRAY_INDEX_FROM_ANY_STAGE = 1 << 9;
        const INNER_COVERAGE = 1 << 10;
        const STENCIL_REF = 1 << 11;
        const TILED_RESOURCES = 1 << 12;
        const TYPED_UAV_LOAD_FORMATS = 1 << 13;
        const UAV_SLOTS_64 = 1 << 15;
        const UAVS_AT_EVERY_STAGE = 1 << 16;
        const RASTERIZER_ORDERED_VIEWS = 1 << 18;
        const WAVES = 1 << 19;
        const INT64 = 1 << 20;
        const VIEW_ID = 1 << 21;
        const BARYCENTRICS = 1 << 22;
        /// The 16-bit types are exact, not minimum precisions.
        const NATIVE_16_BIT = 1 << 23;
        const SHADING_RATE = 1 << 24;
        const RAY_TRACING_1_1 = 1 << 25;
        const SAMPLER_FEEDBACK = 1 << 26;
        const ATOMIC_64_ON_TYPED = 1 << 27;
        const ATOMIC_64_ON_GROUP_SHARED = 1 << 28;
        const DERIVATIVES_IN_MESHES = 1 << 29;
        const RESOURCE_HEAP = 1 << 30;
        const SAMPLER_HEAP = 1 << 31;
        const ATOMIC_64_ON_HEAP = 1 << 32;
        const RESOURCES_DO_NOT_ALIAS = 1 << 33;
        const ADVANCED_TEXTURES = 1 << 34;
        const WRITABLE_MULTISAMPLING = 1 << 35;
        const COMPARISON_WITH_GRADIENT_OR_BIAS = 1 << 37;
        const COMMAND_INFO = 1 << 38;
        /// Said only of a library's function, as is `NEEDS_GROUP`.
        const DERIVATIVES = 1 << 39;
        const NEEDS_GROUP = 1 << 40;
    }
}

impl ShaderFlags {
    /// Each flag that a device must support, with the number of its bit in `SFI0`.
    const FEATURES: [(Self, u32); 29] = [
        (Self::DOUBLES, 0),
        (Self::UAVS_AT_EVERY_STAGE, 2),
        (Self::UAV_SLOTS_64, 3),
        (Self::DOUBLE_EXTENSIONS, 5),
        (Self::MSAD, 6),
        (Self::TILED_RESOURCES, 8),
        (Self::STENCIL_REF, 9),
        (Self::INNER_COVERAGE, 10),
        (Self::TYPED_UAV_LOAD_FORMATS, 11),
        (Self::RASTERIZER_ORDERED_VIEWS, 12),
        (Self::ARRAY_INDEX_FROM_ANY_STAGE, 13),
        (Self::WAVES, 14),
        (Self::INT64, 15),
        (Self::VIEW_ID, 16),
        (Self::BARYCENTRICS, 17),
        (Self::SHADING_RATE, 19),
        (Self::RAY_TRACING_1_1, 20),
        (Self::SAMPLER_FEEDBACK, 21),
        (Self::ATOMIC_64_ON_TYPED, 22),
        (Self::ATOMIC_64_ON_GROUP_SHARED, 23),
        (Self::DERIVATIVES_IN_MESHES, 24),
        (Self::RESOURCE_HEAP, 25),
        (Self::SAMPLER_HEAP, 26),
        (Self::ATOMIC_64_ON_HEAP, 28),
        (Self::ADVANCED_TEXTURES, 29),
        (Self::WRITABLE_MULTISAMPLING, 30),
        (Self::COMPARISON_WITH_GRADIENT_OR_BIAS, 31),
        (Self::COMMAND_INFO, 32),
        (Self::DERIVATIVES, 40),
    ];

    /// The reverse of [`features`](Self::features).
    pub fn of(features: Features) -> Self {
        let all = Self::FEATURES.into_iter().chain([4, 18].map(|bit| (Self::LOW_PRECISION, bit)));
        all.filter(|it| features.bits() >> it.1 & 1 != 0).map(|it| it.0).collect()
    }

    pub fn features(self) -> Features {
        let low_precision = if self.contains(Self::NATIVE_16_BIT) { 18 } else { 4 };
        let all = Self::FEATURES.into_iter().chain([(Self::LOW_PRECISION, low_precision), (Self::NEEDS_GROUP, 41)]);
        Features::from_bits_retain(all.filter(|it| self.contains(it.0)).fold(0, |bits, it| bits | 1 << it.1))
    }
}
