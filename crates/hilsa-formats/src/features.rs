//! The `SFI0` chunk: optional hardware features that a shader needs.

use crate::Result;
use crate::container::Chunk;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Features: u64 {
        const DOUBLES = 1;
        const RAW_AND_STRUCTURED_BUFFERS = 1 << 1;
        const UAVS_AT_EVERY_STAGE = 1 << 2;
        const UAV_SLOTS_64 = 1 << 3;
        const MIN_PRECISION = 1 << 4;
        const DOUBLE_EXTENSIONS = 1 << 5;
        const SHADER_EXTENSIONS = 1 << 6;
        const LEVEL_9_COMPARISON_FILTERING = 1 << 7;
        const TILED_RESOURCES = 1 << 8;
        const STENCIL_REF = 1 << 9;
        const INNER_COVERAGE = 1 << 10;
        const TYPED_UAV_LOAD_FORMATS = 1 << 11;
        const RASTERIZER_ORDERED_VIEWS = 1 << 12;
        const ARRAY_INDEX_FROM_ANY_STAGE = 1 << 13;
    }
}

impl Features {
    pub fn read(chunk: Chunk) -> Result<Self> {
        chunk.reader().array().map(|bytes| Self::from_bits_retain(u64::from_le_bytes(bytes)))
    }

    pub fn write(self) -> Vec<u8> {
        self.bits().to_le_bytes().to_vec()
    }
}
