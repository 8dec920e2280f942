//! A shader's stage, and the fixed-function state that it declares.
#![warn(missing_docs)]

/// The step of the pipeline that a shader serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Runs for each vertex.
    Vertex,
    /// Runs for each patch, before tessellation.
    Hull,
    /// Runs for each point that tessellation makes.
    Domain,
    /// Runs for each primitive, and emits others.
    Geometry,
    /// Runs for each pixel or sample.
    Pixel,
    /// Runs in groups of threads, outside a draw.
    Compute,
    /// Launches mesh shaders.
    Amplification,
    /// Makes vertices and primitives, in a group of threads.
    Mesh,
    /// Starts the tracing of rays.
    RayGeneration,
    /// Tests a ray against a procedural primitive.
    Intersection,
    /// Accepts or ignores a possible hit.
    AnyHit,
    /// Runs for the nearest hit.
    ClosestHit,
    /// Runs for a ray that hit nothing.
    Miss,
    /// Is called by another ray-tracing shader.
    Callable,
    /// Is a node of a work graph.
    Node,
}

impl Stage {
    /// Whether its invocations are the threads of a group.
    pub const fn has_thread_group(self) -> bool {
        matches!(self, Self::Compute | Self::Amplification | Self::Mesh | Self::Node)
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
    /// The device chooses.
    #[default]
    Any,
    /// They are kept.
    Preserve,
    /// They become zero.
    Flush,
}

/// What a geometry shader takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InputPrimitive {
    /// One vertex.
    #[default]
    Point,
    /// Two vertices.
    Line,
    /// Three vertices.
    Triangle,
    /// A line and its two neighbours.
    LineAdjacency,
    /// A triangle and its three neighbours.
    TriangleAdjacency,
    /// This many control points.
    Patch(u8),
}

impl InputPrimitive {
    /// How many vertices it has.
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
    /// Each vertex by itself.
    #[default]
    Points,
    /// Lines.
    Lines,
    /// Triangles.
    Triangles,
}

/// The shape that is tessellated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Domain {
    /// Parallel lines.
    Isoline,
    /// A triangle, with barycentric coordinates.
    #[default]
    Triangle,
    /// A square.
    Quad,
}

/// How a tessellation factor divides an edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Partitioning {
    /// Rounded up to a whole number.
    #[default]
    Integer,
    /// Rounded up to a power of two.
    Pow2,
    /// An odd number of segments, which change smoothly.
    FractionalOdd,
    /// An even number of segments, which change smoothly.
    FractionalEven,
}

/// The primitives that tessellation makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TessellatorOutput {
    /// Points.
    Point,
    /// Lines.
    Line,
    /// Triangles that wind clockwise.
    #[default]
    TriangleClockwise,
    /// Triangles that wind the other way.
    TriangleCounterClockwise,
}

bitflags::bitflags! {
    /// The parts of the tessellator's state.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TessellatorModes: u8 {
        /// The shape that is tessellated.
        const DOMAIN = 1;
        /// How its edges are divided.
        const PARTITIONING = 2;
        /// The primitives that this makes.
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
    /// Whether branches and loops are kept where there is a choice.
    pub flow: FlowPreference,
    /// Whether helper pixels take part in wave operations.
    pub waves_include_helpers: bool,
    /// The number of lanes that the shader needs in a wave.
    pub wave_size: Option<u32>,
    /// What becomes of 32-bit denormals.
    pub denormals: Denormals,
    /// How many ray queries the shader has.
    pub ray_queries: u32,
    /// The shader came from SPIR-V, so its neighbours expect each element at its own location and with its own type.
    pub links_by_location: bool,
    /// For HLSL that is compiled as DXC compiles it for Vulkan.
    pub dxc_interface: Option<crate::DxcInterface>,
    /// What such HLSL asks its SPIR-V to declare.
    pub stated_needs: Vec<crate::StatedNeed>,

    /// The size of a group of threads.
    pub thread_group: [u32; 3],

    /// Whether depth and stencil are tested before the shader runs.
    pub early_depth_stencil: bool,

    /// What a geometry shader takes.
    pub input_primitive: InputPrimitive,
    /// What a geometry or mesh shader makes.
    pub output_topology: Topology,
    /// How many vertices it may make.
    pub max_output_vertices: u32,
    /// For mesh shaders, which also have an `output_topology` and `max_output_vertices`.
    pub max_output_primitives: u32,
    /// `None` where the geometry shader does not declare it, which runs it once.
    pub instances: Option<u32>,

    /// For hull and domain shaders, as is `domain`.
    pub input_control_points: u32,
    /// The control points that a hull shader makes.
    pub output_control_points: u32,
    /// The shape that is tessellated.
    pub domain: Domain,
    /// How its edges are divided.
    pub partitioning: Partitioning,
    /// The primitives that this makes.
    pub tessellator_output: TessellatorOutput,
    /// Which of the three fields above SPIR-V input states, since it may leave any to the other stage.
    pub stated_modes: Option<TessellatorModes>,
    /// The bound on a hull shader's factors.
    pub max_tess_factor: Option<f32>,
    /// One that HLSL gives as an integer. DXC obeys it and FXC does not, so it only tells two sources apart.
    pub ignored_max_tess_factor: Option<i64>,
}
