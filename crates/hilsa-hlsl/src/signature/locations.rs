//! Giving inputs and outputs the locations that DXC gives them for Vulkan.

use super::{ElementGroup, Inherited, SignatureKind, Signatures, StageRole, StageVector, VectorLocation};
use crate::ast::{Attribute, List, Variable};
use crate::diagnostics::{Error, Result};
use crate::types::{Numeric, Order, Type};
use crate::vulkan::{VulkanAttributes, VulkanOptions};
use hilsa_ir::{Builtin, CompactSort, ComponentType, Element, Stage, SystemValue, VulkanVarying};

/// The declaration that a group of elements stands for. It becomes one variable.
#[derive(Clone, Default)]
pub(super) struct Declaration {
    pub semantic: String,
    pub attributes: List<Attribute>,
    pub length: Option<u32>,
    pub matrix_rows: Option<u32>,
}

/// A matrix passes as its rows, however it is packed in buffers. One column passes as a vector.
pub(super) fn as_passed(numeric: Numeric) -> Numeric {
    let order = if numeric.columns == 1 { Order::Columns } else { Order::Rows };
    if numeric.is_matrix() { Numeric { order, ..numeric } } else { numeric }
}

/// The 32-bit components that an element takes.
fn components(element: &Element) -> u32 {
    u32::from(element.lanes) * element.component_type.scalar().bits().div_ceil(32)
}

/// What tells the rows of one variable from another variable that has the next semantic index.
pub(super) fn at_position(position: u32) -> Box<VulkanVarying> {
    let mut varying = Box::<VulkanVarying>::default();
    varying.position = position;
    varying
}

/// The first free component at each location.
#[derive(Default)]
struct TakenLocations(Vec<u32>);

impl TakenLocations {
    /// The first location and component where `rows` of an element fit. `may_share` lets it join other elements.
    fn take(&mut self, element: &Element, rows: usize, may_share: bool) -> (u32, u8) {
        let width = if may_share { components(element).min(4) } else { 4 };
        let count = rows * components(element).div_ceil(4) as usize;
        let alignment = components(element) / u32::from(element.lanes);
        let start = |first| self.0.iter().skip(first).take(count).max().map_or(0, |it| it.next_multiple_of(alignment));
        // As in DXC, it joins others only if all of its rows do.
        let first = (0..(self.0.len() + 1).saturating_sub(count))
            .find(|&first| start(first) + width <= 4)
            .unwrap_or(self.0.len());
        let component = start(first);
        self.0.resize(self.0.len().max(first + count), 0);
        self.0[first..][..count].fill(component + width);
        (first as u32, component as u8)
    }
}

impl Signatures<'_> {
    /// For Vulkan a `uniform` parameter is an input like any other, if it or its fields have semantics.
    pub(super) fn is_vulkan_input(&self, parameter: &Variable) -> bool {
        let fields = if let Type::Struct(id) = parameter.ty { &self.program.types[id].fields[..] } else { &[] };
        self.vulkan.is_some() && (parameter.semantic.is_some() || fields.iter().any(|field| field.semantic.is_some()))
    }

    /// The slot of a declaration that has `[[vk::builtin]]`.
    pub(super) fn vulkan_builtin(&mut self, inherited: Inherited) -> Result<Option<StageVector>> {
        let attributes = VulkanAttributes::of(self.program, self.symbols, inherited.attributes);
        let Some(name) = self.vulkan.and(attributes.string("builtin")) else { return Ok(None) };
        let (stage, is_input) = (self.profile.stage, inherited.role == StageRole::Input);
        let source = match (name, stage, is_input) {
            ("BaseVertex", Stage::Vertex, true) => VectorLocation::Builtin(Builtin::BaseVertex),
            ("BaseInstance", Stage::Vertex, true) => VectorLocation::Builtin(Builtin::BaseInstance),
            ("DrawIndex", Stage::Vertex | Stage::Amplification | Stage::Mesh, true) => {
                VectorLocation::Builtin(Builtin::DrawIndex)
            }
            ("DeviceIndex", _, true) => VectorLocation::Builtin(Builtin::DeviceIndex),
            ("HelperInvocation", Stage::Pixel, true) => VectorLocation::IsHelper,
            ("PointSize", ..)
                if inherited.side != SignatureKind::Patch && (stage, is_input) != (Stage::Vertex, true) =>
            {
                let elements = self.elements(inherited.side);
                let known = elements.iter().position(|element| element.system_value == SystemValue::PointSize);
                let index = known.unwrap_or_else(|| {
                    let element = Element::new(inherited.semantic.unwrap_or("PSIZE"), 0, ComponentType::Float, 1);
                    elements.push(element.with_system_value(SystemValue::PointSize));
                    elements.len() - 1
                }) as u32;
                if inherited.side == SignatureKind::Input {
                    VectorLocation::Input(index)
                } else {
                    VectorLocation::Output(index)
                }
            }
            ("ViewportMaskNV", Stage::Mesh, false) => {
                return Err(self.messages.error(inherited.at, Error::VIEWPORT_MASK));
            }
            _ => return Err(self.messages.error(inherited.at, Error::misplaced_vulkan_builtin(name))),
        };
        Ok(Some(StageVector { source, is_precise: false, is_signed_face: false }))
    }

    fn has_location(&mut self, group: &ElementGroup) -> bool {
        let (stage, is_input) = (self.profile.stage, group.side == SignatureKind::Input);
        let element = &self.elements(group.side)[group.first];
        match element.system_value {
            SystemValue::None | SystemValue::Target => true,
            _ if element.stream != 0 => true,
            SystemValue::IsFrontFace => !is_input,
            SystemValue::RenderTargetArrayIndex | SystemValue::ViewportArrayIndex | SystemValue::ShadingRate => {
                stage == Stage::Hull || is_input && stage != Stage::Pixel
            }
            _ => false,
        }
    }

    /// Patch constants are numbered together with the control points, and a mesh's primitives with its vertices.
    pub(super) fn assign_locations(&mut self, options: &VulkanOptions, groups: &[ElementGroup]) -> Result {
        let stage = self.profile.stage;
        for is_input in [true, false] {
            let is_read = |side| side == SignatureKind::Input || side == SignatureKind::Patch && stage == Stage::Domain;
            let mut own: Vec<&ElementGroup> = groups.iter().filter(|group| is_read(group.side) == is_input).collect();
            own.iter().try_for_each(|group| self.check_blend_index(group))?;
            own.iter().for_each(|group| self.describe_variable(group, options.packs_locations));
            own.retain(|group| self.has_location(group));
            // The two tessellation stages may declare their parameters in any order, and must still agree.
            if options.sorts_locations || stage == if is_input { Stage::Domain } else { Stage::Hull } {
                own.compact_sort_by_key(|group| &group.declaration.semantic);
            }
            let meets_fixed_function = stage == if is_input { Stage::Vertex } else { Stage::Pixel };
            self.number(&own, options.packs_locations && !meets_fixed_function)?;
        }
        Ok(())
    }

    fn check_blend_index(&mut self, group: &ElementGroup) -> Result {
        let attributes = VulkanAttributes::of(self.program, self.symbols, group.declaration.attributes);
        let is_first_target = (self.profile.stage, group.side) == (Stage::Pixel, SignatureKind::Output)
            && attributes.number("location", 0).is_none_or(|location| location == 0);
        match attributes.number("index", 0) {
            Some(index) if index > 1 || !is_first_target => Err(self.messages.error(group.at, Error::BAD_BLEND_INDEX)),
            _ => Ok(()),
        }
    }

    /// A matrix cannot start at a component, so where locations are packed each row is a variable.
    fn describe_variable(&mut self, group: &ElementGroup, is_packed: bool) {
        let is_split = is_packed && self.has_location(group);
        let Declaration { semantic, attributes, length, matrix_rows } = &group.declaration;
        let mut varying = VulkanVarying::default();
        (varying.semantic, varying.length, varying.rows) = (semantic.clone(), *length, *matrix_rows);
        if is_split {
            (varying.length, varying.rows) = (None, None);
        }
        varying.blend_index = VulkanAttributes::of(self.program, self.symbols, *attributes).number("index", 0);
        for (position, element) in (0..).zip(&mut self.elements(group.side)[group.first..][..group.rows]) {
            varying.position = if is_split { 0 } else { position };
            element.vulkan = Some(Box::new(varying.clone()));
        }
    }

    fn number(&mut self, groups: &[&ElementGroup], may_share: bool) -> Result {
        let (program, symbols) = (self.program, self.symbols);
        let stated = |group: &ElementGroup| {
            VulkanAttributes::of(program, symbols, group.declaration.attributes).number("location", 0)
        };
        if let Some(open) =
            groups.iter().find(|it| stated(it).is_none()).filter(|_| groups.iter().any(|it| stated(it).is_some()))
        {
            return Err(self.messages.error(open.at, Error::SOME_LOCATIONS_STATED));
        }
        let (mut taken, mut starts) = (TakenLocations::default(), rustc_hash::FxHashSet::default());
        // The fields of a struct that has a location follow each other.
        let mut last: Option<(&[Attribute], u32)> = None;
        for group in groups {
            let (attributes, rows) = (&program[group.declaration.attributes], group.rows);
            let elements = &mut self.elements(group.side)[group.first..][..rows];
            let (first, first_lane) = match (stated(group), last) {
                (Some(_), Some((earlier, end))) if std::ptr::eq(earlier, attributes) => (end, 0),
                (Some(location), _) => (location, 0),
                _ if elements[0].system_value == SystemValue::Target => (elements[0].semantic_index, 0),
                _ => taken.take(&elements[0], rows, may_share),
            };
            let (mut location, mut is_free) = (first, true);
            for element in elements {
                (element.register, element.first_lane) = (Some(location), first_lane);
                is_free &= starts.insert((
                    location,
                    first_lane,
                    element.vulkan.as_ref().and_then(|it| it.blend_index).unwrap_or(0),
                ));
                location = location.saturating_add(components(element).div_ceil(4));
            }
            if !is_free {
                return Err(self.messages.error(group.at, Error::location_taken(first)));
            }
            last = Some((attributes, location));
        }
        Ok(())
    }
}
