//! What a caller can choose about SPIR-V output.
#![warn(missing_docs)]

use hilsa_ir::{Partitioning, ResourceClass, TessellatorOutput};

/// The oldest Vulkan that must accept the module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum VulkanVersion {
    /// Vulkan 1.0.
    V1_0,
    /// Vulkan 1.1.
    V1_1,
    /// Vulkan 1.2.
    V1_2,
    /// Vulkan 1.3.
    #[default]
    V1_3,
}

/// How `discard` and `clip` are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Discard {
    /// `Demote` for Vulkan 1.3, and `Emulate` before.
    #[default]
    Auto,
    /// `OpDemoteToHelperInvocation`. Before Vulkan 1.3 it needs `VK_EXT_shader_demote_to_helper_invocation`.
    Demote,
    /// Ends the pixel at once. Derivatives that follow are undefined in its quad.
    Terminate,
    /// Exact on any device: sets a flag, skips stores while it is set, and ends the pixel last.
    Emulate,
}

pub use hilsa_ir::Parameter;

/// Whether a binding is for a resource itself or for something that Direct3D hides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Role {
    /// The resource itself.
    #[default]
    Resource,
    /// The counter of a structured buffer: a storage buffer of one `uint`.
    Counter,
    /// The class instances of a shader with interfaces. It counts as the constant buffer at register 14 of space 0,
    /// one past those that Direct3D 11 offers.
    ClassInstances,
}

/// What is added to a register's number to give its binding. The descriptor set is the register's space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shifts {
    /// Added to `b` registers.
    pub constant_buffer: u32,
    /// Added to `s` registers.
    pub sampler: u32,
    /// Added to `t` registers.
    pub srv: u32,
    /// Added to `u` registers.
    pub uav: u32,
    /// Added to a `u` register for its counter.
    pub counter: u32,
}

/// Keeps all of Direct3D 11's registers apart.
impl Default for Shifts {
    fn default() -> Self {
        Self { constant_buffer: 0, sampler: 16, srv: 32, uav: 160, counter: 224 }
    }
}

/// Where one register, or the array that starts at it, is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MapEntry {
    /// The letter of the register.
    pub class: ResourceClass,
    /// The register space.
    pub space: u32,
    /// The first register.
    pub register: u32,
    /// Whether this binds the resource, or something that comes with it.
    pub role: Role,
    /// The descriptor set to give it.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// Limits the entry to views of buffers (`true`) or of textures (`false`).
    pub for_buffers: Option<bool>,
    /// Makes the binding an array of descriptors that holds a range of registers.
    pub table: Option<DescriptorTable>,
    /// For OpenGL, a counter's byte offset in its buffer of atomic counters.
    pub counter_offset: u32,
}

impl MapEntry {
    /// Binds one register's resource.
    pub fn new(class: ResourceClass, space: u32, register: u32, set: u32, binding: u32) -> Self {
        Self {
            class,
            space,
            register,
            role: Role::Resource,
            set,
            binding,
            for_buffers: None,
            table: None,
            counter_offset: 0,
        }
    }
}

/// Consecutive registers in an array of descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DescriptorTable {
    /// How many registers; `u32::MAX` for all the rest.
    pub registers: u32,
    /// The element that holds the first register.
    pub first_element: u32,
    /// The byte offset of a push constant that is added to each element's number.
    pub pushed_offset: Option<u32>,
}

impl DescriptorTable {
    /// A table that spans this many registers.
    pub fn new(registers: u32) -> Self {
        Self { registers, first_element: 0, pushed_offset: None }
    }
}

/// A constant buffer that is read from push constants, and has no descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PushConstants {
    /// The constant buffer's register space.
    pub space: u32,
    /// Its `b` register.
    pub register: u32,
    /// In bytes, as is `size`.
    pub offset: u32,
    /// How many bytes it has.
    pub size: u32,
}

impl PushConstants {
    /// Puts a constant buffer at `offset` in the push constants.
    pub fn new(space: u32, register: u32, offset: u32, size: u32) -> Self {
        Self { space, register, offset, size }
    }
}

/// A texture and a sampler that share one combined image sampler. Each is named by space and register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CombinedSampler {
    /// The texture's space and register.
    pub texture: (u32, u32),
    /// `None` serves loads and queries, which have no sampler.
    pub sampler: Option<(u32, u32)>,
    /// The descriptor set of the pair.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
}

impl CombinedSampler {
    /// Binds a texture and its sampler, each given by space and register, as one descriptor.
    pub fn new(texture: (u32, u32), sampler: Option<(u32, u32)>, set: u32, binding: u32) -> Self {
        Self { texture, sampler, set, binding }
    }
}

/// Which of the things that are storage buffers by default are `R32_UINT` texel buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TexelBuffers {
    /// Raw and structured buffers that are only read.
    pub read_only: bool,
    /// For `u` registers.
    pub writable: bool,
    /// For the counters of append and consume buffers.
    pub counters: bool,
}

/// Lanes of an output that transform feedback captures.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capture {
    /// The geometry shader's stream; 0 for other stages.
    pub stream: u8,
    /// The output's semantic, without its number.
    pub semantic: String,
    /// The semantic's number.
    pub semantic_index: u32,
    /// Which of its lanes are captured.
    pub lanes: std::ops::Range<u8>,
    /// The transform feedback buffer.
    pub buffer: u32,
    /// In bytes, as is `stride`.
    pub offset: u32,
    /// The bytes from one vertex to the next there.
    pub stride: u32,
}

impl Capture {
    /// From stream 0, at the start of buffer 0, with nothing else in it.
    pub fn new(semantic: impl Into<String>, semantic_index: u32, lanes: std::ops::Range<u8>) -> Self {
        let stride = 4 * lanes.len() as u32;
        Self { stream: 0, semantic: semantic.into(), semantic_index, lanes, buffer: 0, offset: 0, stride }
    }
}

/// How registers become descriptor bindings. An array takes one binding.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bindings {
    /// The set is the register's space, and the binding depends on its class and number alone, so stages that are
    /// compiled apart fit together. Direct3D 11's registers are where the default [`Shifts`] put them. A resource
    /// of SPIR-V input keeps its own set and binding.
    #[default]
    ByRegister,
    /// As vkd3d does: the shader's resources are numbered from 0 in set 0, in the order of their declarations.
    Sequential,
    /// The set is the space, and the binding is the register plus its class's shift.
    Shifted(Shifts),
    /// It is an error if the shader uses a resource that is not listed.
    Map(Vec<MapEntry>),
}

/// What sets SPIR-V for OpenGL 4.5 apart. A texture's binding is a texture unit, which holds its sampler too, and a
/// counter is an atomic counter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpenGl {
    /// A pixel's position counts from the lower left corner.
    pub lower_left_origin: bool,
}

/// Options for SPIR-V output.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpirvOptions {
    /// The oldest version that must accept the module.
    pub vulkan: VulkanVersion,
    /// With Vulkan 1.1, the device has `VK_KHR_spirv_1_4`.
    pub has_spirv_1_4: bool,
    /// Mesh and amplification shaders use the older `SPV_NV_mesh_shader`, and not `SPV_EXT_mesh_shader`.
    pub nvidia_meshes: bool,
    /// If there are any, it is an error if the module needs another extension. `KHR` stands for all of Khronos's.
    pub allowed_extensions: Vec<String>,
    /// With DXC's interface, adds semantics, types and counters as `-fspv-reflect` does.
    pub reflection_decorations: bool,
    /// Writes SPIR-V 1.0 for OpenGL, whatever `vulkan` says.
    pub opengl: Option<OpenGl>,
    /// How `discard` is written.
    pub discard: Discard,
    /// How registers become sets and bindings.
    pub bindings: Bindings,
    /// Added to each descriptor set that is not given by `Map`, to keep a pipeline's stages apart.
    pub first_set: u32,
    /// The constant buffers that become push constants.
    pub push_constants: Vec<PushConstants>,
    /// A texture that is listed here has no descriptor of its own, nor has a sampler.
    pub combined_samplers: Vec<CombinedSampler>,
    /// Which raw and structured buffers become texel buffers.
    pub texel_buffers: TexelBuffers,
    /// Declares the writable typed views that are read as one 32-bit channel, for devices that lack
    /// `shaderStorageImageReadWithoutFormat`.
    pub single_channel_uav_reads: bool,
    /// The entry point's name in the module; `main` if `None`.
    pub entry_point: Option<String>,
    /// Names resources, inputs and outputs, for debuggers.
    pub debug_names: bool,
    /// Adds the text of HLSL input, and the line of each instruction.
    pub debug_lines: bool,
    /// With `debug_lines`, names the files but leaves their text out.
    pub omits_source_text: bool,
    /// Declares HLSL's constant and structured buffers as plain rows and words, and names nothing. This is how
    /// compiled input is always declared.
    pub flat_buffers: bool,
    /// The device has `scalarBlockLayout`, so every buffer of HLSL input can be declared just as its source is.
    pub scalar_block_layout: bool,
    /// Makes a pixel shader that runs for each sample run once for the pixel, and shade only this sample. The
    /// application draws once for each sample. Only so can it read the whole pixel's `SV_Coverage`.
    pub sample_pass: Option<Parameter<u32>>,
    /// The rasteriser's sample count. By default, specialisation constant 0, which is 1 unless set.
    pub sample_count: Parameter<u32>,
    /// The rasteriser's sample positions from the pixel's centre, if they are not the standard ones. In a buffer they
    /// are sixteen tightly packed `float2`, at an offset that is a multiple of 16.
    pub sample_positions: Option<Parameter<Vec<[f32; 2]>>>,
    /// Writes a point size of 1 beside each position, as Vulkan needs of the last stage before points are drawn.
    pub write_point_size: bool,
    /// Negates the y of each position that is written, in place of a flipped viewport.
    pub invert_y: bool,
    /// Makes render target 1 the second source of target 0.
    pub dual_source_blending: bool,
    /// For each render target, which lane of the shader's output each channel gets.
    pub output_swizzles: Vec<[u8; 4]>,
    /// The outputs for transform feedback.
    pub captures: Vec<Capture>,
    /// Whether a vertex or domain shader's array and viewport indices reach the rasteriser, which needs
    /// `shaderOutputLayer` and `shaderOutputViewportIndex`. A geometry shader can read them either way.
    pub layer_without_geometry: bool,
    /// Repeats in a domain shader what its hull shader asks of the tessellator. Vulkan takes it from either.
    pub tessellator: Option<(Partitioning, TessellatorOutput)>,
    /// For a pixel shader that follows a mesh shader: the first input register that holds outputs of primitives.
    pub first_primitive_input: Option<u32>,
    /// Asks for `VK_KHR_shader_maximal_reconvergence` in every shader that has wave operations. By default only those
    /// that also branch ask for it.
    pub maximal_reconvergence: bool,
    /// For a device without that extension: leaves it to the driver which lanes a wave operation sees after a branch.
    pub assume_reconvergence: bool,
    /// For a device without `VK_KHR_shader_float_controls`: lets the driver assume that there is no NaN or infinity.
    pub assume_finite: bool,
    /// In a shader that runs for each sample, lets `SV_Coverage` hold only that sample's bit. Vulkan has no more.
    pub own_coverage: bool,
    /// Passes each element between stages as a variable of its own type, as other compilers do. Then the two stages
    /// must declare equal widths. By default each register is one vector of four lanes.
    pub exact_varyings: bool,
}

impl SpirvOptions {
    /// The choices that vkd3d makes when its caller makes none.
    pub fn like_vkd3d() -> Self {
        Self {
            vulkan: VulkanVersion::V1_0,
            bindings: Bindings::Sequential,
            texel_buffers: TexelBuffers { read_only: true, writable: true, counters: true },
            single_channel_uav_reads: true,
            // Its callers have no way to say that the device has these extensions.
            assume_reconvergence: true,
            assume_finite: true,
            own_coverage: true,
            flat_buffers: true,
            ..Self::default()
        }
    }

    /// Whether buffers can be declared with their members, so that the IR should keep its paths.
    #[doc(hidden)]
    pub fn keeps_members(&self) -> bool {
        !self.flat_buffers && self.opengl.is_none()
    }

    /// The minor version of the newest SPIR-V that is accepted. The extensions for meshes and rays bring 1.4 with them.
    #[doc(hidden)]
    pub fn minor_version(&self, has_meshes_or_rays: bool) -> u32 {
        [0, 3 + u32::from(has_meshes_or_rays || self.has_spirv_1_4), 5, 6][self.version() as usize]
    }

    /// Whether ray-tracing stages use NVIDIA's older extension. As in DXC, naming it chooses it.
    pub(super) fn has_nvidia_rays(&self) -> bool {
        self.allowed_extensions.iter().any(|name| name == "SPV_NV_ray_tracing")
    }

    pub(super) fn version(&self) -> VulkanVersion {
        if self.opengl.is_some() { VulkanVersion::V1_0 } else { self.vulkan }
    }
}

impl Default for SpirvOptions {
    fn default() -> Self {
        Self {
            vulkan: VulkanVersion::default(),
            has_spirv_1_4: false,
            nvidia_meshes: false,
            allowed_extensions: Vec::new(),
            reflection_decorations: false,
            opengl: None,
            discard: Discard::default(),
            bindings: Bindings::default(),
            first_set: 0,
            push_constants: Vec::new(),
            combined_samplers: Vec::new(),
            texel_buffers: TexelBuffers::default(),
            single_channel_uav_reads: false,
            entry_point: None,
            debug_names: false,
            debug_lines: false,
            omits_source_text: false,
            flat_buffers: false,
            scalar_block_layout: false,
            sample_pass: None,
            sample_count: Parameter::Specialization { id: 0, default: 1 },
            sample_positions: None,
            write_point_size: false,
            invert_y: false,
            dual_source_blending: false,
            output_swizzles: Vec::new(),
            captures: Vec::new(),
            layer_without_geometry: true,
            tessellator: None,
            first_primitive_input: None,
            maximal_reconvergence: false,
            assume_reconvergence: false,
            assume_finite: false,
            own_coverage: false,
            exact_varyings: false,
        }
    }
}
