//! The choices that DXC's `-fvk-*` options make.

use hilsa_ir::ResourceClass;

/// The rules that place members in constant and structured buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BufferLayout {
    /// Rows of 16 bytes in constant buffers, and no padding in structured ones: `-fvk-use-dx-layout`.
    #[default]
    Direct3d,
    /// GLSL's std140 in constant buffers, and std430 in structured ones: `-fvk-use-gl-layout`.
    Glsl,
    /// As `Glsl`, but a vector may be anywhere that it does not straddle 16 bytes. This is DXC's own choice.
    Relaxed,
    /// GLSL's std430 in both kinds of buffer.
    Std430,
    /// Everything is aligned as its numbers are: `-fvk-use-scalar-layout`.
    Scalar,
}

/// A binding in a descriptor set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DescriptorSlot {
    /// The descriptor set.
    pub set: u32,
    /// The binding within it.
    pub binding: u32,
}

impl DescriptorSlot {
    /// The slot at `binding` of `set`.
    pub fn new(set: u32, binding: u32) -> Self {
        Self { set, binding }
    }
}

/// What is added to the registers of one class to give their bindings: `-fvk-t-shift` and its like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterShift {
    /// The registers' letter.
    pub class: ResourceClass,
    /// `None` is every space.
    pub space: Option<u32>,
    /// What is added.
    pub amount: u32,
}

impl RegisterShift {
    /// A shift by `amount` of a class in one space, or in all.
    pub fn new(class: ResourceClass, space: Option<u32>, amount: u32) -> Self {
        Self { class, space, amount }
    }
}

/// Where one register is bound: `-fvk-bind-register`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterBinding {
    /// The register's letter.
    pub class: ResourceClass,
    /// Its number.
    pub register: u32,
    /// Its space.
    pub space: u32,
    /// Where it is bound.
    pub slot: DescriptorSlot,
}

impl RegisterBinding {
    /// Binds a register of a class and a space at `slot`.
    pub fn new(class: ResourceClass, register: u32, space: u32, slot: DescriptorSlot) -> Self {
        Self { class, register, space, slot }
    }
}

/// How a shader of model 6 meets Vulkan. The defaults are DXC's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct VulkanOptions {
    /// Of those that apply to a register, the last counts.
    pub shifts: Vec<RegisterShift>,
    /// The shifts also apply to resources without a `register`: `-fvk-auto-shift-bindings`.
    pub shifts_open_registers: bool,
    /// If there are any, each resource must have a `register` that is listed.
    pub register_bindings: Vec<RegisterBinding>,
    /// The set of resources that name none: `-auto-binding-space`.
    pub default_set: u32,
    /// Where `$Globals` is: `-fvk-bind-globals`.
    pub globals: Option<DescriptorSlot>,
    /// Where `ResourceDescriptorHeap` is: `-fvk-bind-resource-heap`.
    pub resource_heap: Option<DescriptorSlot>,
    /// Where `SamplerDescriptorHeap` is: `-fvk-bind-sampler-heap`.
    pub sampler_heap: Option<DescriptorSlot>,
    /// Where the counters of the resource heap's buffers are: `-fvk-bind-counter-heap`.
    pub counter_heap: Option<DescriptorSlot>,
    /// Each element of an array of resources has a binding of its own: `-fspv-flatten-resource-arrays`.
    pub flattens_resource_arrays: bool,
    /// Locations go by the alphabetical order of the semantics: `-fvk-stage-io-order=alpha`.
    pub sorts_locations: bool,
    /// Inputs and outputs share locations where they fit: `-pack-optimized`.
    pub packs_locations: bool,
    /// A pixel shader's `SV_Position.w` is w, and not its reciprocal: `-fvk-use-dx-position-w`.
    pub direct3d_position_w: bool,
    /// `SV_VertexID` leaves out the draw's base vertex: `-fvk-support-nonzero-base-vertex`.
    pub subtracts_base_vertex: bool,
    /// `SV_InstanceID` leaves out the draw's first instance: `-fvk-support-nonzero-base-instance`.
    pub subtracts_base_instance: bool,
    /// Resources are declared even if no code uses them: `-fspv-preserve-bindings`.
    pub keeps_unused_resources: bool,
    /// Inputs are declared even if no code reads them: `-fspv-preserve-interface`.
    pub keeps_unused_inputs: bool,
    /// A storage image has no format unless it states one: `-fspv-use-unknown-image-format`.
    pub unknown_image_formats: bool,
    /// Matrices in raw buffers are stored by rows: `-fspv-use-legacy-buffer-matrix-order`.
    pub raw_matrices_by_rows: bool,
}
