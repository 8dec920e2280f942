//! Signature chunks to the IR's elements.

use hilsa_formats::signature::{self as format, MinPrecision};
use hilsa_formats::sm4::{self, SystemName};
use hilsa_ir::{ComponentType, Element, Interpolation, InterpolationPoint, SystemValue};

/// `None` if the element is outside what shader models 4 and 5 allow.
pub(super) fn element(stored: &format::Element, is_pixel_output: bool) -> Option<Element> {
    let component_type = match stored.component_type {
        format::ComponentType::U32 => ComponentType::Uint,
        format::ComponentType::I32 => ComponentType::Int,
        format::ComponentType::F32 | format::ComponentType::Unknown => ComponentType::Float,
        _ => return None,
    };
    let register = Some(stored.register).filter(|&register| register != format::Element::NO_REGISTER);
    if register.is_some_and(|register| register >= 32) || !(1..16).contains(&stored.mask) || stored.stream > 3 {
        return None;
    }
    let first_lane = stored.mask.trailing_zeros() as u8;
    let lanes = 8 - stored.mask.leading_zeros() as u8 - first_lane;
    Some(
        Element::new(stored.name, stored.index, component_type, lanes)
            .with_system_value(system_value(if is_pixel_output { stored.pixel_output() } else { stored.system_value }))
            .with_min_precision(stored.precision != MinPrecision::Full)
            .with_register(register)
            .with_first_lane(first_lane)
            .with_stream(stored.stream as u8),
    )
}

fn system_value(stored: format::SystemValue) -> SystemValue {
    use format::SystemValue::*;
    match stored {
        None | InnerCoverage => SystemValue::None,
        Position => SystemValue::Position,
        ClipDistance => SystemValue::ClipDistance,
        CullDistance => SystemValue::CullDistance,
        RenderTargetArrayIndex => SystemValue::RenderTargetArrayIndex,
        ViewportArrayIndex => SystemValue::ViewportArrayIndex,
        VertexId => SystemValue::VertexId,
        PrimitiveId => SystemValue::PrimitiveId,
        InstanceId => SystemValue::InstanceId,
        IsFrontFace => SystemValue::IsFrontFace,
        SampleIndex => SystemValue::SampleIndex,
        QuadEdgeTessFactor | TriEdgeTessFactor | LineDetailTessFactor | LineDensityTessFactor => {
            SystemValue::TessFactor
        }
        QuadInsideTessFactor | TriInsideTessFactor => SystemValue::InsideTessFactor,
        Barycentrics => SystemValue::Barycentrics,
        ShadingRate => SystemValue::ShadingRate,
        CullPrimitive => SystemValue::CullPrimitive,
        Target => SystemValue::Target,
        Depth => SystemValue::Depth,
        Coverage => SystemValue::Coverage,
        DepthGreaterEqual => SystemValue::DepthGreaterEqual,
        DepthLessEqual => SystemValue::DepthLessEqual,
        StencilRef => SystemValue::StencilRef,
    }
}

/// What a declaration's system value means, its semantic index, and its type.
pub(super) fn declared_value(name: SystemName) -> (SystemValue, u32, ComponentType) {
    use {ComponentType::*, SystemName::*};
    let after = |first: SystemName| name as u32 - first as u32;
    match name {
        Undefined => (SystemValue::None, 0, Float),
        Position => (SystemValue::Position, 0, Float),
        ClipDistance => (SystemValue::ClipDistance, 0, Float),
        CullDistance => (SystemValue::CullDistance, 0, Float),
        RenderTargetArrayIndex => (SystemValue::RenderTargetArrayIndex, 0, Uint),
        ViewportArrayIndex => (SystemValue::ViewportArrayIndex, 0, Uint),
        VertexId => (SystemValue::VertexId, 0, Uint),
        PrimitiveId => (SystemValue::PrimitiveId, 0, Uint),
        InstanceId => (SystemValue::InstanceId, 0, Uint),
        IsFrontFace => (SystemValue::IsFrontFace, 0, Uint),
        SampleIndex => (SystemValue::SampleIndex, 0, Uint),
        QuadEdge0 | QuadEdge1 | QuadEdge2 | QuadEdge3 => (SystemValue::TessFactor, after(QuadEdge0), Float),
        TriEdge0 | TriEdge1 | TriEdge2 => (SystemValue::TessFactor, after(TriEdge0), Float),
        QuadInside0 | QuadInside1 => (SystemValue::InsideTessFactor, after(QuadInside0), Float),
        TriInside => (SystemValue::InsideTessFactor, 0, Float),
        LineDensity => (SystemValue::TessFactor, 0, Float),
        LineDetail => (SystemValue::TessFactor, 1, Float),
    }
}

pub(super) fn interpolation(mode: sm4::Interpolation) -> (Interpolation, InterpolationPoint) {
    use {InterpolationPoint as Point, sm4::Interpolation::*};
    match mode {
        Undefined | Constant => (Interpolation::Flat, Point::Center),
        Linear => (Interpolation::Perspective, Point::Center),
        Centroid => (Interpolation::Perspective, Point::Centroid),
        Sample => (Interpolation::Perspective, Point::Sample),
        NoPerspective => (Interpolation::NoPerspective, Point::Center),
        NoPerspectiveCentroid => (Interpolation::NoPerspective, Point::Centroid),
        NoPerspectiveSample => (Interpolation::NoPerspective, Point::Sample),
    }
}
