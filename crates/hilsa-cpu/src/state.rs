//! The fixed-function state of a draw.

use crate::Format;

/// A test of a new value, on the left, against a stored one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// Always fails.
    Never,
    /// `<`
    Less,
    /// `==`
    Equal,
    /// `<=`
    LessEqual,
    /// `>`
    Greater,
    /// `!=`
    NotEqual,
    /// `>=`
    GreaterEqual,
    /// Always passes.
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

/// How vertices make primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    /// Each vertex is a point.
    PointList,
    /// Each two make a line.
    LineList,
    /// Each continues a line from the one before.
    LineStrip,
    /// Each three make a triangle.
    TriangleList,
    /// Each makes a triangle with the two before.
    TriangleStrip,
    /// Each four are a line and its two neighbours.
    LineListAdjacency,
    /// A line strip with a neighbour at each end.
    LineStripAdjacency,
    /// Each six are a triangle and its three neighbours.
    TriangleListAdjacency,
    /// A triangle strip in which every other vertex is a neighbour.
    TriangleStripAdjacency,
    /// With this many control points in each patch.
    PatchList(u32),
}

/// Which vertices and instances a draw takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DrawRange {
    /// How the vertices make primitives.
    pub topology: Topology,
    /// How many vertices, or indices, an instance has.
    pub vertices: u32,
    /// How many times they are drawn.
    pub instances: u32,
    /// The first entry read from a buffer of vertices.
    pub first_vertex: u32,
    /// The first entry read from a buffer of instances.
    pub first_instance: u32,
}

hilsa_ir::setters!(DrawRange {
    with_instances => instances: u32,
    with_first_vertex => first_vertex: u32,
    with_first_instance => first_instance: u32,
});

impl DrawRange {
    /// One instance, from the first vertex.
    pub fn new(topology: Topology, vertices: u32) -> Self {
        Self { topology, vertices, instances: 1, first_vertex: 0, first_instance: 0 }
    }
}

/// Where a vertex shader's input comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VertexElement {
    /// The input's semantic, without its number.
    pub semantic: String,
    /// The semantic's number.
    pub semantic_index: u32,
    /// How the value is stored.
    pub format: Format,
    /// The slot of its vertex buffer.
    pub buffer: u32,
    /// In bytes, within a vertex.
    pub offset: u32,
    /// The bytes from one vertex to the next.
    pub stride: u32,
    /// How many instances share one entry; 0 for an entry for each vertex.
    pub instance_step: u32,
}

hilsa_ir::setters!(VertexElement {
    with_offset => offset: u32,
    with_stride => stride: u32,
    with_instance_step => instance_step: u32,
});

impl VertexElement {
    /// The only element of a buffer, with an entry for each vertex.
    pub fn new(semantic: &str, semantic_index: u32, format: Format, buffer: u32) -> Self {
        let stride = format.size() as u32;
        Self { semantic: semantic.into(), semantic_index, format, buffer, offset: 0, stride, instance_step: 0 }
    }
}

/// In pixels, from the top left corner of the target.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Viewport {
    /// The left edge.
    pub x: f32,
    /// The top edge.
    pub y: f32,
    /// The extent to the right.
    pub width: f32,
    /// The extent downwards.
    pub height: f32,
}

impl Viewport {
    /// A rectangle with this top left corner and size.
    pub const fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { x, y, width, height }
    }
}

/// A side of a triangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Face {
    /// The side chosen by [`RasterState::front_is_clockwise`].
    Front,
    /// The other side.
    Back,
}

/// What becomes of a stencil value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StencilOp {
    /// It stays.
    Keep,
    /// It becomes 0.
    Zero,
    /// It becomes the reference.
    Replace,
    /// It grows by one, up to 255.
    IncrementSaturate,
    /// It shrinks by one, down to 0.
    DecrementSaturate,
    /// Its bits flip.
    Invert,
    /// It grows by one, and wraps.
    Increment,
    /// It shrinks by one, and wraps.
    Decrement,
}

/// The stencil test of one face.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stencil {
    /// Has the reference on its left, and the stored value on its right.
    pub test: Comparison,
    /// What the stored value is compared with.
    pub reference: u8,
    /// The bits that the test sees.
    pub read_mask: u8,
    /// The bits that may change.
    pub write_mask: u8,
    /// When the stencil test fails.
    pub on_fail: StencilOp,
    /// When it passes, and the depth test fails.
    pub on_depth_fail: StencilOp,
    /// When both pass.
    pub on_pass: StencilOp,
}

hilsa_ir::setters!(Stencil {
    with_test => test: Comparison,
    with_reference => reference: u8,
    with_read_mask => read_mask: u8,
    with_write_mask => write_mask: u8,
    with_on_fail => on_fail: StencilOp,
    with_on_depth_fail => on_depth_fail: StencilOp,
    with_on_pass => on_pass: StencilOp,
});

impl Default for Stencil {
    fn default() -> Self {
        let (test, keep) = (Comparison::Always, StencilOp::Keep);
        Self { test, reference: 0, read_mask: 255, write_mask: 255, on_fail: keep, on_depth_fail: keep, on_pass: keep }
    }
}

/// What a colour is multiplied by before blending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlendFactor {
    /// 0.
    Zero,
    /// 1.
    One,
    /// The new colour.
    Source,
    /// One minus the new colour.
    OneMinusSource,
    /// The new alpha.
    SourceAlpha,
    /// One minus the new alpha.
    OneMinusSourceAlpha,
    /// The lesser of the new alpha and one minus the stored alpha; 1 for alpha itself.
    SourceAlphaSaturate,
    /// The stored colour.
    Target,
    /// One minus the stored colour.
    OneMinusTarget,
    /// The stored alpha.
    TargetAlpha,
    /// One minus the stored alpha.
    OneMinusTargetAlpha,
    /// [`RasterState::blend_constant`].
    Constant,
    /// One minus that.
    OneMinusConstant,
}

/// How the new and the stored colour are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlendOp {
    /// Their sum.
    Add,
    /// New minus stored.
    Subtract,
    /// Stored minus new.
    ReverseSubtract,
    /// The lesser.
    Min,
    /// The greater.
    Max,
}

/// `source * new op target * stored`. `Min` and `Max` ignore the factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Blend {
    /// The factor of the new colour.
    pub source: BlendFactor,
    /// How the two products are combined.
    pub op: BlendOp,
    /// The factor of the stored colour.
    pub target: BlendFactor,
}

impl Blend {
    /// `source * new op target * stored`.
    pub const fn new(source: BlendFactor, op: BlendOp, target: BlendFactor) -> Self {
        Self { source, op, target }
    }

    /// Lays the new colour over the stored one, as far as its alpha says.
    pub const OVER: Blend =
        Blend { source: BlendFactor::SourceAlpha, op: BlendOp::Add, target: BlendFactor::OneMinusSourceAlpha };
}

/// How one render target takes a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetState {
    /// For colour, then for alpha. Integer targets never blend.
    pub blend: Option<[Blend; 2]>,
    /// A bit for each channel, red lowest.
    pub write_mask: u8,
}

impl TargetState {
    /// A target that blends like this, into the channels of `write_mask`.
    pub const fn new(blend: Option<[Blend; 2]>, write_mask: u8) -> Self {
        Self { blend, write_mask }
    }
}

/// All that happens to a primitive outside the shaders.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RasterState {
    /// With none, one viewport covers the targets.
    pub viewports: Vec<Viewport>,
    /// What depths 0 and 1 become, in every viewport.
    pub depth_range: [f32; 2],
    /// Left, top, right and bottom.
    pub scissor: Option<[u32; 4]>,
    /// The side whose triangles are dropped.
    pub cull: Option<Face>,
    /// Which winding, as seen on the target, is the front.
    pub front_is_clockwise: bool,
    /// Without it, depths outside the range are clamped.
    pub depth_clip: bool,
    /// A bit for each sample that may be written.
    pub sample_mask: u32,
    /// Whether the first target's alpha decides how many samples are covered.
    pub alpha_to_coverage: bool,
    /// Applies when there is a depth target.
    pub depth_test: Comparison,
    /// Whether a pixel that passes stores its depth.
    pub depth_write: bool,
    /// The range in which the stored depth must lie.
    pub depth_bounds: Option<[f32; 2]>,
    /// For front and back faces. Applies when there is a stencil target.
    pub stencil: [Stencil; 2],
    /// Blending and the write mask, by render target.
    pub targets: [TargetState; 8],
    /// The colour of [`BlendFactor::Constant`].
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
