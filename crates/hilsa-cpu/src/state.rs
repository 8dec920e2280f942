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
}

/// In pixels, from the top left corner of the target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RasterState {
    /// With none, one viewport covers the targets.
    pub viewports: Vec<Viewport>,
    pub sample_mask: u32,
    /// Applies when there is a depth target. A fragment that passes writes its depth.
    pub depth_test: Comparison,
    /// The range in which the stored depth must lie.
    pub depth_bounds: Option<[f32; 2]>,
}

impl Default for RasterState {
    fn default() -> Self {
        Self { viewports: Vec::new(), sample_mask: u32::MAX, depth_test: Comparison::Less, depth_bounds: None }
    }
}
