//! The fixed-function state of a draw.

use crate::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessEqual,
    Greater,
    NotEqual,
    GreaterEqual,
    Always,
}

impl Comparison {
    /// Whether a new value, such as a fragment's depth, passes against the stored one.
    pub fn passes<T: PartialOrd>(self, new: T, stored: T) -> bool {
        match self {
            Comparison::Never => false,
            Comparison::Less => new < stored,
            Comparison::Equal => new == stored,
            Comparison::LessEqual => new <= stored,
            Comparison::Greater => new > stored,
            Comparison::NotEqual => new != stored,
            Comparison::GreaterEqual => new >= stored,
            Comparison::Always => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    TriangleList,
    TriangleStrip,
    LineListAdjacency,
    LineStripAdjacency,
    TriangleListAdjacency,
    TriangleStripAdjacency,
    /// With this many control points in each patch.
    PatchList(u32),
}

/// Which vertices and instances a draw takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawRange {
    pub topology: Topology,
    pub vertices: u32,
    pub instances: u32,
    pub first_vertex: u32,
    pub first_instance: u32,
}

impl DrawRange {
    /// One instance, from the first vertex.
    pub fn new(topology: Topology, vertices: u32) -> Self {
        Self { topology, vertices, instances: 1, first_vertex: 0, first_instance: 0 }
    }
}

/// Where a vertex shader's input comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VertexElement {
    pub semantic: String,
    pub semantic_index: u32,
    pub format: Format,
    pub buffer: u32,
    /// In bytes, within a vertex.
    pub offset: u32,
    /// The bytes from one vertex to the next.
    pub stride: u32,
    /// How many instances share one entry; 0 for an entry for each vertex.
    pub instance_step: u32,
}

impl VertexElement {
    /// The only element of a buffer, with an entry for each vertex.
    pub fn new(semantic: &str, semantic_index: u32, format: Format, buffer: u32) -> Self {
        let stride = format.size() as u32;
        Self { semantic: semantic.into(), semantic_index, format, buffer, offset: 0, stride, instance_step: 0 }
    }
}

/// In pixels, from the top left corner of the target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Face {
    Front,
    Back,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StencilOp {
    Keep,
    Zero,
    Replace,
    IncrementSaturate,
    DecrementSaturate,
    Invert,
    Increment,
    Decrement,
}

/// The stencil test of one face.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stencil {
    /// Has the reference on its left, and the stored value on its right.
    pub test: Comparison,
    pub reference: u8,
    pub read_mask: u8,
    pub write_mask: u8,
    pub on_fail: StencilOp,
    pub on_depth_fail: StencilOp,
    pub on_pass: StencilOp,
}

impl Default for Stencil {
    fn default() -> Self {
        let (test, keep) = (Comparison::Always, StencilOp::Keep);
        Self { test, reference: 0, read_mask: 255, write_mask: 255, on_fail: keep, on_depth_fail: keep, on_pass: keep }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlendFactor {
    Zero,
    One,
    Source,
    OneMinusSource,
    SourceAlpha,
    OneMinusSourceAlpha,
    SourceAlphaSaturate,
    Target,
    OneMinusTarget,
    TargetAlpha,
    OneMinusTargetAlpha,
    Constant,
    OneMinusConstant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlendOp {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
}

/// `source * new op target * stored`. `Min` and `Max` ignore the factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blend {
    pub source: BlendFactor,
    pub op: BlendOp,
    pub target: BlendFactor,
}

impl Blend {
    /// Lays the new colour over the stored one, as far as its alpha says.
    pub const OVER: Blend =
        Blend { source: BlendFactor::SourceAlpha, op: BlendOp::Add, target: BlendFactor::OneMinusSourceAlpha };
}

/// How one render target takes a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetState {
    /// For colour, then for alpha. Integer targets never blend.
    pub blend: Option<[Blend; 2]>,
    /// A bit for each channel, red lowest.
    pub write_mask: u8,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RasterState {
    /// With none, one viewport covers the targets.
    pub viewports: Vec<Viewport>,
    /// What depths 0 and 1 become, in every viewport.
    pub depth_range: [f32; 2],
    /// Left, top, right and bottom.
    pub scissor: Option<[u32; 4]>,
    pub cull: Option<Face>,
    pub front_is_clockwise: bool,
    /// Without it, depths outside the range are clamped.
    pub depth_clip: bool,
    pub sample_mask: u32,
    pub alpha_to_coverage: bool,
    /// Applies when there is a depth target.
    pub depth_test: Comparison,
    pub depth_write: bool,
    /// The range in which the stored depth must lie.
    pub depth_bounds: Option<[f32; 2]>,
    /// For front and back faces. Applies when there is a stencil target.
    pub stencil: [Stencil; 2],
    pub targets: [TargetState; 8],
    pub blend_constant: [f32; 4],
}

impl Default for RasterState {
    fn default() -> Self {
        Self {
            viewports: Vec::new(),
            depth_range: [0.0, 1.0],
            scissor: None,
            cull: None,
            front_is_clockwise: true,
            depth_clip: true,
            sample_mask: u32::MAX,
            alpha_to_coverage: false,
            depth_test: Comparison::Less,
            depth_write: true,
            depth_bounds: None,
            stencil: Default::default(),
            targets: [TargetState { blend: None, write_mask: 15 }; 8],
            blend_constant: [1.0; 4],
        }
    }
}
