//! What a semantic means in each place.

use super::{Inherited, SignatureKind, Signatures, StageRole, StageVector, VectorLocation};
use crate::ast::Modifiers;
use crate::diagnostics::{Error, Result};
use crate::types::{Base, Numeric};
use hilsa_ir::{Builtin, ComponentType, Element, Interpolation, InterpolationPoint, Stage, SystemValue};

pub(super) enum Meaning {
    Element(SystemValue),
    Builtin(Builtin),
}

/// `name` is in lower case. `None` where it cannot be used.
fn system_meaning(name: &str, stage: Stage, inherited: &Inherited, is_dxc: bool) -> Option<Meaning> {
    use {Meaning::Element as E, Stage::*, SystemValue as V};
    let builtin = |builtin| Some(Meaning::Builtin(builtin));
    let is_lone_input = inherited.role == StageRole::Input;
    let is_pixel_output = stage == Pixel && !is_lone_input;
    let is_geometry_output = stage == Geometry && inherited.side == SignatureKind::Output;
    let varying = match name {
        "sv_position" => Some(V::Position),
        "sv_clipdistance" => Some(V::ClipDistance),
        "sv_culldistance" => Some(V::CullDistance),
        "sv_rendertargetarrayindex" => Some(V::RenderTargetArrayIndex),
        "sv_viewportarrayindex" => Some(V::ViewportArrayIndex),
        _ => None,
    };
    if let Some(value) = varying {
        let is_plain = stage == Vertex && is_lone_input || inherited.side == SignatureKind::Patch;
        return (!is_pixel_output).then_some(E(if is_plain { V::None } else { value }));
    }
    Some(E(match (name, stage, is_lone_input) {
        ("sv_vertexid", Vertex, true) => V::VertexId,
        ("sv_instanceid", Vertex, true) => V::InstanceId,
        ("sv_instanceid", ..) if !is_pixel_output => V::None,
        ("sv_primitiveid", Pixel | Geometry, true) => V::PrimitiveId,
        ("sv_primitiveid", Hull | Domain, true) => return builtin(Builtin::PrimitiveId),
        ("sv_primitiveid", ..) if is_geometry_output => V::PrimitiveId,
        ("sv_isfrontface", ..) if is_geometry_output || stage == Pixel && is_lone_input => V::IsFrontFace,
        ("sv_sampleindex", Pixel, true) => V::SampleIndex,
        ("sv_coverage", Pixel, true) => return builtin(Builtin::InputCoverage),
        ("sv_innercoverage", Pixel, true) => return builtin(Builtin::InnerCoverage),
        ("sv_coverage", Pixel, false) => V::Coverage,
        ("sv_target", Pixel, false) => V::Target,
        ("sv_depth", Pixel, false) => V::Depth,
        ("sv_depthgreaterequal", Pixel, false) => V::DepthGreaterEqual,
        ("sv_depthlessequal", Pixel, false) => V::DepthLessEqual,
        ("sv_stencilref", Pixel, false) => V::StencilRef,
        ("sv_tessfactor", ..) if inherited.side == SignatureKind::Patch => V::TessFactor,
        ("sv_insidetessfactor", ..) if inherited.side == SignatureKind::Patch => V::InsideTessFactor,
        ("sv_gsinstanceid", Geometry, true) => return builtin(Builtin::GsInstanceId),
        ("sv_outputcontrolpointid", Hull, true) => return builtin(Builtin::OutputControlPointId),
        ("sv_domainlocation", Domain, true) => return builtin(Builtin::DomainLocation),
        ("sv_dispatchthreadid", Compute, true) => return builtin(Builtin::DispatchThreadId),
        ("sv_groupid", Compute, true) => return builtin(Builtin::GroupId),
        ("sv_groupthreadid", Compute, true) => return builtin(Builtin::GroupThreadId),
        ("sv_groupindex", Compute, true) => return builtin(Builtin::GroupIndex),
        ("sv_shadingrate", ..) if is_dxc => return None,
        (_, Vertex, true) => V::None,
        _ => return None,
    }))
}

/// The system value that one of Direct3D 9's names stands for.
fn modern_name(name: &str, index: u32, stage: Stage, side: SignatureKind, is_legacy: bool) -> Option<&'static str> {
    Some(match (name, stage, side) {
        ("position", Stage::Vertex, SignatureKind::Input) => return None,
        ("position", Stage::Pixel, _) if is_legacy => return None,
        ("position", ..) if index == 0 => "SV_Position",
        ("vpos", Stage::Pixel, SignatureKind::Input) => "SV_Position",
        ("vface", Stage::Pixel, SignatureKind::Input) => "SV_IsFrontFace",
        ("color", Stage::Pixel, SignatureKind::Output) => "SV_Target",
        ("depth", Stage::Pixel, SignatureKind::Output) => "SV_Depth",
        _ => return None,
    })
}

/// Why a system value cannot have this type or index.
fn type_fault(value: SystemValue, numeric: Numeric, index: u32) -> Option<&'static str> {
    use SystemValue::*;
    let (is_float, is_scalar) = (numeric.base.is_float(), numeric.count() == 1);
    match value {
        _ if numeric.base == Base::Double => Some("cannot be a double"),
        _ if numeric.base.bytes() == 8 => Some("cannot have 64 bits"),
        Barycentrics => {
            (!is_float || numeric.count() != 3 || index > 1).then_some("must be a float3, with index 0 or 1")
        }
        None | Target if index == u32::MAX => Some("has too high an index"),
        None => Option::None,
        Target => (index > 7).then_some("has too high an index"),
        Position => (!is_float || numeric.count() != 4 || index > 0).then_some("must be a float4, with index 0"),
        ClipDistance | CullDistance => (!is_float).then_some("must be made of floats"),
        TessFactor | InsideTessFactor => (!is_float || !is_scalar).then_some("must be an array of floats"),
        Depth | DepthGreaterEqual | DepthLessEqual => {
            (!is_float || !is_scalar || index > 0).then_some("must be one float")
        }
        _ => (is_float || !is_scalar || index > 0).then_some("must be one uint"),
    }
}

impl Signatures<'_> {
    /// Finds or adds the element for one vector, of a declaration whose semantic has `first_index`.
    pub(super) fn slot(
        &mut self,
        mut numeric: Numeric,
        inherited: Inherited,
        first_index: u32,
        index: u32,
    ) -> Result<StageVector> {
        let Inherited { side, role, modifiers, at, .. } = inherited;
        let Some(mut name) = inherited.semantic else {
            return Err(self.messages.error(
                at,
                if side == SignatureKind::Input {
                    Error::INPUT_WITHOUT_SEMANTIC
                } else {
                    Error::OUTPUT_WITHOUT_SEMANTIC
                },
            ));
        };
        let (stage, is_legacy) = (
            if self.profile.stage == Stage::Node { Stage::Compute } else { self.profile.stage },
            self.dialect.signatures.follows_direct3d9,
        );
        let mut lower = name.to_ascii_lowercase();
        let is_signed_face = lower == "vface" && self.dialect.signatures.has_legacy_semantics && stage == Stage::Pixel;
        if let Some(modern) =
            modern_name(&lower, index, stage, side, is_legacy).filter(|_| self.dialect.signatures.has_legacy_semantics)
        {
            if lower == "vpos" || is_signed_face {
                numeric = if is_signed_face { Numeric::scalar(Base::Uint) } else { Numeric::vector(Base::Float, 4) };
            }
            lower = modern.to_ascii_lowercase();
            name = if is_legacy { name } else { modern };
        }
        let is_lone_input = role == StageRole::Input && side == SignatureKind::Input;
        let takes_own = !(stage == Stage::Pixel && side == SignatureKind::Output)
            && (!is_lone_input || matches!(stage, Stage::Vertex | Stage::Pixel));
        let newer = super::model6::system_meaning(&lower, stage, &inherited).filter(|_| self.dialect.is_dxc);
        let meaning = if let Some((meaning, minor)) = newer {
            if self.profile.model < (6, minor) {
                return Err(self.messages.error(at, Error::needs_model(name, 6, minor)));
            }
            Some(meaning)
        } else if lower.starts_with("sv_") {
            system_meaning(&lower, stage, &inherited, self.dialect.is_dxc)
        } else {
            takes_own.then_some(Meaning::Element(SystemValue::None))
        };
        let slot = |source| StageVector { source, is_precise: modifiers.contains(Modifiers::PRECISE), is_signed_face };
        let value = match meaning {
            Some(Meaning::Element(value)) => value,
            Some(Meaning::Builtin(builtin))
                if numeric.count() <= builtin.ty().lanes()
                    && numeric.base.is_float() == (builtin == Builtin::DomainLocation) =>
            {
                return Ok(slot(VectorLocation::Builtin(builtin)));
            }
            Some(Meaning::Builtin(_)) => {
                return Err(self.messages.error(at, Error::builtin_type(name)));
            }
            None => return Err(self.messages.error(at, Error::misplaced_semantic(name))),
        };
        // Only Vulkan passes numbers of 64 bits.
        let is_wide_varying = self.vulkan.is_some() && value == SystemValue::None && numeric.base.bytes() == 8;
        if let Some(fault) = type_fault(value, numeric, index).filter(|_| !is_wide_varying) {
            return Err(self.messages.error(at, Error::system_value_type(name, fault)));
        }
        let is_one_number = lower == "psize" || lower == "fog" && self.dialect.signatures.fog_is_scalar;
        if is_legacy && side == SignatureKind::Output && is_one_number && numeric.count() > 1 {
            return Err(self.messages.error(at, Error::semantic_not_scalar(name)));
        }
        let is_id = !numeric.base.is_float() && !matches!(value, SystemValue::None | SystemValue::Target);
        let component_type = match numeric.base.component_type() {
            declared @ ComponentType::Int if self.dialect.is_dxc => declared,
            _ if is_id => ComponentType::Uint,
            _ if is_legacy => ComponentType::Float,
            declared => declared,
        };
        let mut element = Element::new(name, index, component_type, numeric.columns);
        element.system_value = value;
        element.min_precision = numeric.base.is_min_precision() || is_legacy && numeric.base == Base::Half;
        element.stream = if let StageRole::Stream(stream) = role { stream } else { 0 };
        element.vulkan = self.vulkan.map(|_| super::locations::at_position(index - first_index));
        self.interpolate(&mut element, inherited)?;
        let index = self.add(element, inherited)?;
        Ok(slot(match side {
            SignatureKind::Input if stage == Stage::Geometry && value == SystemValue::PrimitiveId => {
                VectorLocation::Builtin(Builtin::PrimitiveId)
            }
            SignatureKind::Input => VectorLocation::Input(index),
            SignatureKind::Output => VectorLocation::Output(index),
            SignatureKind::Patch => VectorLocation::Patch(index),
        }))
    }

    fn interpolate(&mut self, element: &mut Element, Inherited { side, modifiers, at, .. }: Inherited) -> Result {
        let has = |modifier| modifiers.contains(modifier);
        let varies = modifiers.intersects(Modifiers::INTERPOLATION - Modifiers::NO_INTERPOLATION);
        let is_integer = !element.ty().scalar().is_float();
        if varies
            && (is_integer || has(Modifiers::NO_INTERPOLATION))
            && self.profile.stage == Stage::Pixel
            && side == SignatureKind::Input
        {
            return Err(self.messages.error(at, Error::INTERPOLATED_FLAT_INPUT));
        }
        if varies && (self.profile.stage, side) == (Stage::Mesh, SignatureKind::Patch) && self.vulkan.is_none() {
            return Err(self.messages.error(at, Error::INTERPOLATED_PRIMITIVE));
        }
        if element.system_value == SystemValue::Position
            && has(Modifiers::NO_INTERPOLATION)
            && self.profile.stage == Stage::Pixel
        {
            return Err(self.messages.error(at, Error::FLAT_POSITION));
        }
        if is_integer || has(Modifiers::NO_INTERPOLATION) {
            element.interpolation = Interpolation::Flat;
            return Ok(());
        }
        if has(Modifiers::NO_PERSPECTIVE) || element.system_value == SystemValue::Position {
            element.interpolation = Interpolation::NoPerspective;
        }
        if has(Modifiers::SAMPLE) {
            element.interpolation_point = InterpolationPoint::Sample;
        } else if has(Modifiers::CENTROID) {
            element.interpolation_point = InterpolationPoint::Centroid;
        }
        Ok(())
    }

    /// Inputs may name one element twice, and in Direct3D 9 as vectors of different lengths.
    fn add(&mut self, element: Element, Inherited { side, role, at, .. }: Inherited) -> Result<u32> {
        let is_legacy = self.dialect.signatures.follows_direct3d9;
        let elements = self.elements(side);
        let key =
            |element: &Element| (element.semantic_index, element.stream, element.vulkan.as_ref().map(|it| it.position));
        let Some(index) = elements
            .iter()
            .position(|old| key(old) == key(&element) && old.semantic.eq_ignore_ascii_case(&element.semantic))
        else {
            elements.push(element);
            let count = elements.len();
            if count > super::MOST_ELEMENTS {
                return Err(self.messages.error(at, Error::TOO_MANY_SIGNATURE_ELEMENTS));
            }
            return Ok(count as u32 - 1);
        };
        if matches!(role, StageRole::Input | StageRole::Vertices) && (is_legacy || elements[index].ty() == element.ty())
        {
            elements[index].lanes = elements[index].lanes.max(element.lanes);
            return Ok(index as u32);
        }
        Err(self.messages.error(at, Error::repeated_semantic(element.semantic, element.semantic_index)))
    }
}
