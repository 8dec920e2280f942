//! What HLSL that is compiled for Vulkan declares beyond Direct3D's terms. Only SPIR-V output reads this.

use crate::MemoryTypeId;

/// Says that SPIR-V must have the interface that DXC gives the shader. Then each element with a register has that as its
/// location, and the others are built in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DxcInterface {
    /// A pixel's position has w, where Vulkan gives its reciprocal.
    pub direct3d_position_w: bool,
    /// The vertex's id leaves out the draw's base vertex.
    pub subtracts_base_vertex: bool,
    /// The instance's id leaves out the draw's first instance.
    pub subtracts_base_instance: bool,
    /// Every resource is declared, used or not.
    pub keeps_unused_resources: bool,
    /// Every input is declared, read or not.
    pub keeps_unused_inputs: bool,
    /// The input coverage shows what the early tests have left.
    pub post_depth_coverage: bool,
    /// The depth that is written is the pixel's own.
    pub depth_unchanged: bool,
    /// Depth and stencil are tested both before and after the shader.
    pub early_and_late_tests: bool,
    /// For front and back faces: how the stencil reference that is written compares with the pipeline's, or equals it.
    pub stencil_promises: [Option<std::cmp::Ordering>; 2],
}

/// Something that a module declares because its source says so.
#[derive(Clone, Debug, PartialEq)]
pub enum StatedNeed {
    /// The name of an extension of SPIR-V.
    Extension(String),
    /// The number of a capability.
    Capability(u32),
}

/// How a resource is declared.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct VulkanResource {
    /// The set and binding of its counter.
    pub counter: Option<(u32, u32)>,
    /// It is read from an attachment of the render pass.
    pub is_subpass_input: bool,
    /// Which attachment that is. `None` is the one for depth and stencil.
    pub input_attachment: Option<u32>,
    /// A texture and a sampler that have this, and the same binding, are one descriptor.
    pub is_combined: bool,
    /// The name of a buffer's struct, such as `type.StructuredBuffer.Light`.
    pub block_name: String,
    /// Its type as `SPV_GOOGLE_user_type` spells it, such as `texture2d:<float4>`.
    pub user_type: String,
    /// What a constant or structured buffer holds.
    pub contents: Option<MemoryTypeId>,
}

/// The variable that an element is a part of. An array or a matrix is one variable for several elements.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct VulkanVarying {
    /// As the source spells it.
    pub semantic: String,
    /// How many of the variable's elements come before this one.
    pub position: u32,
    /// The length of the array, if it is one.
    pub length: Option<u32>,
    /// The rows of the matrix, if it is one or an array of them.
    pub rows: Option<u32>,
    /// Which source of a render target it is, for dual-source blending.
    pub blend_index: Option<u32>,
}
