//! Buffers, textures, samplers and group-shared memory.
#![warn(missing_docs)]

use crate::{ComponentType, ImageFormat, Variable};

/// An index into [`Interface::resources`](crate::Interface).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResourceId(pub u32);

/// The set of registers that a resource is bound in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ResourceClass {
    /// `b` registers.
    ConstantBuffer,
    /// `t` registers: read-only views.
    Srv,
    /// `s` registers.
    Sampler,
    /// `u` registers: writable views.
    Uav,
    /// `g` registers. These are not bound, and reflection leaves them out.
    GroupShared,
}

/// The shape of a texture or typed buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dimension {
    /// `Buffer`
    Buffer,
    /// `Texture1D`
    Texture1D,
    /// `Texture1DArray`
    Texture1DArray,
    /// `Texture2D`
    Texture2D,
    /// `Texture2DArray`
    Texture2DArray,
    /// `Texture2DMS`
    Texture2DMs,
    /// `Texture2DMSArray`
    Texture2DMsArray,
    /// `Texture3D`
    Texture3D,
    /// `TextureCube`
    Cube,
    /// `TextureCubeArray`
    CubeArray,
}

impl Dimension {
    /// Whether it has layers.
    pub const fn is_array(self) -> bool {
        matches!(self, Self::Texture1DArray | Self::Texture2DArray | Self::Texture2DMsArray | Self::CubeArray)
    }

    /// Whether a texel has several samples.
    pub const fn is_multisampled(self) -> bool {
        matches!(self, Self::Texture2DMs | Self::Texture2DMsArray)
    }

    /// Whether it is addressed by a direction.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    /// The lanes of a coordinate without its layer, and so of an offset or a gradient.
    pub const fn space_lanes(self) -> usize {
        match self {
            Self::Buffer | Self::Texture1D | Self::Texture1DArray => 1,
            Self::Texture2D | Self::Texture2DArray | Self::Texture2DMs | Self::Texture2DMsArray => 2,
            Self::Texture3D | Self::Cube | Self::CubeArray => 3,
        }
    }

    /// The lanes of a coordinate, the layer included.
    pub const fn coordinate_lanes(self) -> usize {
        self.space_lanes() + self.is_array() as usize
    }

    /// The lanes that [`Op::Size`](crate::Op) gives. A cube has a width and a height.
    pub const fn size_lanes(self) -> usize {
        self.coordinate_lanes() - self.is_cube() as usize
    }
}

/// What a resource holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResourceKind {
    /// `size` bytes, a multiple of 16.
    ConstantBuffer {
        /// In bytes.
        size: u32,
    },
    /// A sampler.
    Sampler {
        /// Whether it compares, as `SamplerComparisonState` does.
        comparison: bool,
    },
    /// A texture or typed buffer. `lanes` and `samples` (0 if unstated) are as declared, and only reflected.
    Typed {
        /// How it is addressed.
        dimension: Dimension,
        /// The type of a texel's lanes.
        component_type: ComponentType,
        /// How many lanes a texel has.
        lanes: u8,
        /// The declared number of samples, or 0.
        samples: u8,
    },
    /// A `ByteAddressBuffer`.
    Raw,
    /// A `StructuredBuffer`.
    Structured {
        /// The bytes of an element.
        stride: u32,
    },
    /// The geometry that rays are traced against.
    AccelerationStructure,
}

bitflags::bitflags! {
    /// What a declaration says of a resource, beyond its kind.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ResourceFlags: u16 {
        /// `globallycoherent`: other groups see its writes after a barrier.
        const GLOBALLY_COHERENT = 1;
        /// Overlapping pixels reach it in the order of their primitives.
        const RASTERIZER_ORDERED = 1 << 1;
        /// An `AppendStructuredBuffer`.
        const APPEND = 1 << 2;
        /// A `ConsumeStructuredBuffer`.
        const CONSUME = 1 << 3;
        /// The source chose the register.
        const EXPLICIT_REGISTER = 1 << 4;
        /// A `tbuffer`: a typed buffer of `uint4` rows that has variables.
        const TEXTURE_BUFFER = 1 << 5;
        /// One binding for a whole array, if only of one element.
        const ARRAY = 1 << 6;
        /// Its texels are declared with a minimum precision.
        const MIN_PRECISION = 1 << 7;
        /// Group-shared memory that an amplification shader passes to its mesh shaders.
        const MESH_PAYLOAD = 1 << 8;
        /// A ray's payload. It is addressed like group-shared memory, but belongs to one invocation.
        const RAY_PAYLOAD = 1 << 9;
        /// A callable shader's parameter, held as a ray's payload is.
        const CALLABLE_DATA = 1 << 10;
        /// The attributes of a hit, held as a ray's payload is.
        const HIT_ATTRIBUTES = 1 << 11;
        /// A ray payload or callable data that the shader was given, not one that it passes on.
        const INCOMING = 1 << 12;
        /// Memory of one invocation that a function is given. If it is incoming, its register is the parameter's number.
        const ARGUMENT = 1 << 13;
        /// A static variable that the functions of a library share within one invocation.
        const STATIC = 1 << 14;
        /// The type of a work graph's record, for [`Op::NodeRecord`](crate::Op).
        const NODE_RECORD = 1 << 15;
    }
}

/// Where a source that was written for Vulkan binds a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VulkanBinding {
    /// A descriptor, or an array of them.
    Descriptor {
        /// The descriptor set.
        set: u32,
        /// The binding within it.
        binding: u32,
    },
    /// The push constants.
    PushConstants {
        /// Their bytes, without padding.
        size: u32,
    },
    /// The data of a ray-tracing shader's record in the binding table.
    ShaderRecord,
}

/// One resource, or an array of them.
///
/// Its identity is its place in the list of resources. A Direct3D register and a Vulkan binding are two things that it
/// may have.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resource {
    /// Empty if the input does not say.
    pub name: String,
    /// The letter of its register.
    pub class: ResourceClass,
    /// What it holds.
    pub kind: ResourceKind,
    /// What else its declaration says.
    pub flags: ResourceFlags,
    /// Its register space.
    pub space: u32,
    /// The first register. HLSL assigns those that the source leaves open after optimisation, as FXC does.
    pub register: u32,
    /// Its own binding in Vulkan, which SPIR-V output keeps. Without one, that follows from the register.
    pub vulkan_binding: Option<VulkanBinding>,
    /// With DXC's interface, the rest of its declaration.
    #[doc(hidden)]
    pub vulkan: Option<Box<crate::VulkanResource>>,
    /// For DXIL from HLSL, the rest of its declaration.
    #[doc(hidden)]
    pub dxil: Option<Box<crate::DxilResource>>,
    /// 1 for a single resource, the length of an array, or [`Resource::UNBOUNDED`].
    pub count: u32,
    /// Before shader model 5.1, each element of an array in HLSL is a resource by itself: how many come before it.
    pub element: Option<u32>,
    /// The bytes of group-shared memory; otherwise 0.
    pub shared_size: u32,
    /// The format that SPIR-V input declares for a storage image. Direct3D leaves it to the view.
    pub format: Option<ImageFormat>,
    /// The members of a constant or texture buffer, or the one element of a structured buffer, where known.
    pub variables: Vec<Variable>,
}

crate::setters!(Resource {
    with_flags => flags: ResourceFlags,
    with_space => space: u32,
    with_register => register: u32,
    with_vulkan_binding => vulkan_binding: Option<VulkanBinding>,
    with_count => count: u32,
    with_element => element: Option<u32>,
    with_shared_size => shared_size: u32,
    with_format => format: Option<ImageFormat>,
    with_variables => variables: Vec<Variable>,
});

impl Resource {
    /// The count of an array that has no length.
    pub const UNBOUNDED: u32 = u32::MAX;
    /// The space of `ResourceDescriptorHeap` and `SamplerDescriptorHeap`, which are one unbounded array for each way in
    /// which a shader uses them. Direct3D keeps this space for itself.
    pub const HEAP_SPACE: u32 = 0xffff_fff0;

    /// The register, and perhaps the space, of a library's resource until it is linked.
    pub const UNBOUND: u32 = u32::MAX;

    /// A single resource at register 0 of space 0.
    pub fn new(name: impl Into<String>, class: ResourceClass, kind: ResourceKind) -> Self {
        Self {
            name: name.into(),
            class,
            kind,
            flags: ResourceFlags::empty(),
            space: 0,
            register: 0,
            vulkan_binding: None,
            vulkan: None,
            dxil: None,
            count: 1,
            element: None,
            shared_size: 0,
            format: None,
            variables: Vec::new(),
        }
    }

    /// Whether shaders may write it.
    pub const fn is_writable(&self) -> bool {
        matches!(self.class, ResourceClass::Uav | ResourceClass::GroupShared)
    }

    /// Shader model 5.0 has one space, no arrays, and few registers.
    #[doc(hidden)]
    pub fn needs_model_5_1(&self) -> bool {
        let registers = match self.class {
            ResourceClass::ConstantBuffer => 14,
            ResourceClass::Sampler => 16,
            ResourceClass::Srv => 128,
            ResourceClass::Uav => 64,
            _ => u32::MAX,
        };
        self.space != 0 || self.count != 1 || self.register >= registers
    }

    /// Its name, or else its register.
    #[doc(hidden)]
    pub fn label(&self) -> String {
        match self.name.as_str() {
            "" => format!("{}{}_space{}", ["b", "t", "s", "u", "g"][self.class as usize], self.register, self.space),
            name => name.into(),
        }
    }

    /// The shape of a texture or typed buffer.
    pub const fn dimension(&self) -> Option<Dimension> {
        match self.kind {
            ResourceKind::Typed { dimension, .. } => Some(dimension),
            _ => None,
        }
    }
}
