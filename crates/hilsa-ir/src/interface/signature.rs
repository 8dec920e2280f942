//! Inputs and outputs.
#![warn(missing_docs)]

use crate::{Scalar, Type};

/// What the pipeline does with an element besides passing it on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SystemValue {
    /// Nothing. A vertex shader's `SV_Position` input is this too.
    None,
    /// In a pixel shader, `w` is w and not its reciprocal.
    Position,
    /// `SV_ClipDistance`
    ClipDistance,
    /// `SV_CullDistance`
    CullDistance,
    /// `SV_RenderTargetArrayIndex`
    RenderTargetArrayIndex,
    /// `SV_ViewportArrayIndex`
    ViewportArrayIndex,
    /// Without the draw's base vertex.
    VertexId,
    /// Without the draw's first instance.
    InstanceId,
    /// `SV_PrimitiveID`
    PrimitiveId,
    /// A `u32`: all ones or zero.
    IsFrontFace,
    /// `SV_SampleIndex`
    SampleIndex,
    /// The semantic index is the render target.
    Target,
    /// `SV_Depth`
    Depth,
    /// `SV_DepthGreaterEqual`
    DepthGreaterEqual,
    /// `SV_DepthLessEqual`
    DepthLessEqual,
    /// As an output. The input is a [`Builtin`](crate::Builtin).
    Coverage,
    /// `SV_StencilRef`
    StencilRef,
    /// One scalar element for each edge, numbered by the semantic index. For isolines 0 is density and 1 is detail.
    TessFactor,
    /// `SV_InsideTessFactor`
    InsideTessFactor,
    /// `SV_Barycentrics`
    Barycentrics,
    /// `SV_ShadingRate`
    ShadingRate,
    /// `SV_CullPrimitive`
    CullPrimitive,
    /// Direct3D 9's `PSIZE`.
    PointSize,
    /// Where a pixel is within a point, as two lanes from 0 to 1.
    PointCoord,
}

/// The type of a signature element's or a texel's lanes, which unlike a [`Scalar`] has a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ComponentType {
    /// `float`
    Float,
    /// `int`
    Int,
    /// `uint`
    Uint,
    /// For texels only, as is `Snorm`.
    Unorm,
    /// `snorm float`
    Snorm,
    /// `float16_t`
    Float16,
    /// `int16_t`
    Int16,
    /// `uint16_t`
    Uint16,
    /// `double`
    Float64,
    /// `int64_t`
    Int64,
    /// `uint64_t`
    Uint64,
}

impl ComponentType {
    /// The type of its values in the IR.
    pub const fn scalar(self) -> Scalar {
        match self {
            Self::Float | Self::Unorm | Self::Snorm => Scalar::F32,
            Self::Int | Self::Uint => Scalar::U32,
            Self::Float16 => Scalar::F16,
            Self::Int16 | Self::Uint16 => Scalar::U16,
            Self::Float64 => Scalar::F64,
            Self::Int64 | Self::Uint64 => Scalar::U64,
        }
    }

    /// Whether it is an integer with a sign.
    pub const fn is_signed_int(self) -> bool {
        matches!(self, Self::Int | Self::Int16 | Self::Int64)
    }
}

/// How a pixel shader's input varies over a primitive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// Corrected for perspective.
    #[default]
    Perspective,
    /// Linear on the screen.
    NoPerspective,
    /// The value of one vertex.
    Flat,
}

/// Where in the pixel an input is interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InterpolationPoint {
    /// The pixel's centre.
    #[default]
    Center,
    /// A point in the covered part of the pixel.
    Centroid,
    /// Each sample, so that the shader runs for each.
    Sample,
}

/// One to four adjacent lanes of one register of a signature.
///
/// An array or matrix is one element for each register. Code that indexes registers at run time copies them through an
/// [`Array`](crate::Array). Stages link by register and lane.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Element {
    /// The semantic, without its number.
    pub semantic: String,
    /// The semantic's number.
    pub semantic_index: u32,
    /// What the pipeline takes it for, if anything.
    pub system_value: SystemValue,
    /// The type of each lane.
    pub component_type: ComponentType,
    /// Whether it was declared with a minimum precision.
    pub min_precision: bool,
    /// `None` for those that have a register of their own, such as depth.
    pub register: Option<u32>,
    /// The register's lane at which the element starts.
    pub first_lane: u8,
    /// How many lanes it has.
    pub lanes: u8,
    /// How a pixel shader's input varies across the primitive.
    pub interpolation: Interpolation,
    /// Where that input is evaluated.
    pub interpolation_point: InterpolationPoint,
    /// A geometry shader's output stream.
    pub stream: u8,
    /// Its place in an array or a matrix, whose earlier rows are the elements before it.
    #[doc(hidden)]
    pub row: u8,
    /// With DXC's interface, the variable that it is a part of.
    #[doc(hidden)]
    pub vulkan: Option<Box<crate::VulkanVarying>>,
}

crate::setters!(Element {
    with_system_value => system_value: SystemValue,
    with_min_precision => min_precision: bool,
    with_register => register: Option<u32>,
    with_first_lane => first_lane: u8,
    with_interpolation => interpolation: Interpolation,
    with_interpolation_point => interpolation_point: InterpolationPoint,
    with_stream => stream: u8,
    with_lanes => lanes: u8,
    with_semantic_index => semantic_index: u32,
    with_semantic => semantic: String,
    with_component_type => component_type: ComponentType,
});

impl Element {
    /// An element with no register yet, and the default interpolation.
    pub fn new(semantic: impl Into<String>, semantic_index: u32, component_type: ComponentType, lanes: u8) -> Self {
        Self {
            semantic: semantic.into(),
            semantic_index,
            system_value: SystemValue::None,
            component_type,
            min_precision: false,
            register: None,
            first_lane: 0,
            lanes,
            interpolation: Interpolation::default(),
            interpolation_point: InterpolationPoint::default(),
            stream: 0,
            row: 0,
            vulkan: None,
        }
    }

    /// The semantic with its index, as in `TEXCOORD0`.
    pub fn semantic_name(&self) -> String {
        format!("{}{}", self.semantic, self.semantic_index)
    }

    /// The type that loads give.
    pub const fn ty(&self) -> Type {
        self.component_type.scalar().vector(self.lanes as usize)
    }

    /// The lanes of its register that the element takes.
    pub const fn register_mask(&self) -> u8 {
        self.ty().lane_mask() << self.first_lane
    }
}
