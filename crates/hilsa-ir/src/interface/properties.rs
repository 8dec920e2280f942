//! A shader's stage, and the fixed-function state that it declares.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    Vertex,
    Hull,
    Domain,
    Geometry,
    Pixel,
    Compute,
    Amplification,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

impl Stage {
    /// Whether its invocations are the threads of a group.
    pub const fn has_thread_group(self) -> bool {
        matches!(self, Self::Compute | Self::Amplification | Self::Mesh)
    }

    /// Whether it belongs to a ray-tracing pipeline.
    pub const fn is_ray_tracing(self) -> bool {
        use Stage::*;
        matches!(self, RayGeneration | Intersection | AnyHit | ClosestHit | Miss | Callable)
    }
}

/// What happens to the denormals of 32-bit floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Denormals {
    #[default]
    Any,
    Preserve,
    Flush,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InputPrimitive {
    #[default]
    Point,
    Line,
    Triangle,
    LineAdjacency,
    TriangleAdjacency,
    /// This many control points.
    Patch(u8),
}

impl InputPrimitive {
    pub const fn vertices(self) -> u32 {
        match self {
            Self::Point => 1,
            Self::Line => 2,
            Self::Triangle => 3,
            Self::LineAdjacency => 4,
            Self::TriangleAdjacency => 6,
            Self::Patch(points) => points as u32,
        }
    }
}

impl Topology {
    /// The vertices of one primitive.
    pub const fn corners(self) -> usize {
        self as usize + 1
    }
}

/// What a geometry shader emits, in strips, or a mesh shader, in lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    #[default]
    Points,
    Lines,
    Triangles,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Domain {
    Isoline,
    #[default]
    Triangle,
    Quad,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Partitioning {
    #[default]
    Integer,
    Pow2,
    FractionalOdd,
    FractionalEven,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TessellatorOutput {
    Point,
    Line,
    #[default]
    TriangleClockwise,
    TriangleCounterClockwise,
}

bitflags::bitflags! {
    /// The parts of the tessellator's state.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TessellatorModes: u8 {
        const DOMAIN = 1;
        const PARTITIONING = 2;
        const OUTPUT = 4;
    }
}

/// What becomes of the branches and loops that have no attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FlowPreference {
    /// Small ones are flattened or unrolled.
    #[default]
    BySize,
    /// All that can be are flattened or unrolled: `/Gfa`.
    Avoid,
    /// All that can stay do: `/Gfp`.
    Prefer,
}

/// What a shader declares about its stage. Fields of other stages keep their defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Properties {
    /// Every float operation is precise: `/Gis`, or DXBC without `refactoringAllowed`.
    pub ieee_strict: bool,
    /// Minimum precision is asked for, even if no operation that is left has it.
    pub min_precision: bool,
    pub flow: FlowPreference,
    pub waves_include_helpers: bool,
    /// The number of lanes that the shader needs in a wave.
    pub wave_size: Option<u32>,
    pub denormals: Denormals,
    pub ray_queries: u32,
    /// The shader came from SPIR-V, so its neighbours expect each element at its own location and with its own type.
    pub links_by_location: bool,
    /// For HLSL that is compiled as DXC compiles it for Vulkan.
    pub dxc_interface: Option<crate::DxcInterface>,

    pub thread_group: [u32; 3],

    pub early_depth_stencil: bool,

    pub input_primitive: InputPrimitive,
    pub output_topology: Topology,
    pub max_output_vertices: u32,
    /// For mesh shaders, which also have an `output_topology` and `max_output_vertices`.
    pub max_output_primitives: u32,
    /// `None` where the geometry shader does not declare it, which runs it once.
    pub instances: Option<u32>,

    /// For hull and domain shaders, as is `domain`.
    pub input_control_points: u32,
    pub output_control_points: u32,
    pub domain: Domain,
    pub partitioning: Partitioning,
    pub tessellator_output: TessellatorOutput,
    /// Which of the three fields above SPIR-V input states, since it may leave any to the other stage.
    pub stated_modes: Option<TessellatorModes>,
    pub max_tess_factor: Option<f32>,
    /// One that HLSL gives as an integer. DXC obeys it and FXC does not, so it only tells two sources apart.
    pub ignored_max_tess_factor: Option<i64>,
}
