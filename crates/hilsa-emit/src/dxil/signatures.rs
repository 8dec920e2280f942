//! Signatures, in metadata and in the container. An array or a matrix is one element of DXIL, with several rows,
//! but for render targets.

use super::types::scalar_type;
use hilsa_formats::container::Tag;
use hilsa_formats::dxil::assembly::{Assembly, Md, Ty};
use hilsa_formats::dxil::pipeline_state;
use hilsa_formats::signature::{self, MinPrecision};
use hilsa_ir::{ComponentType, Domain, Element, Interface, Interpolation, InterpolationPoint, Stage, SystemValue};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Input,
    Output,
    /// Patch constants, or a mesh's primitive outputs.
    Patch,
}

impl Side {
    pub const ALL: [Side; 3] = [Side::Input, Side::Output, Side::Patch];

    pub fn of(self, interface: &Interface) -> &[Element] {
        [&interface.inputs, &interface.outputs, &interface.patch_constants][self as usize]
    }
}

/// Each with its `DXIL::SemanticKind`, its `D3D_NAME`, and its name.
const SYSTEM_VALUES: [(SystemValue, u8, u32, &str); 21] = [
    (SystemValue::VertexId, 1, 6, "SV_VertexID"),
    (SystemValue::InstanceId, 2, 8, "SV_InstanceID"),
    (SystemValue::Position, 3, 1, "SV_Position"),
    (SystemValue::RenderTargetArrayIndex, 4, 4, "SV_RenderTargetArrayIndex"),
    (SystemValue::ViewportArrayIndex, 5, 5, "SV_ViewportArrayIndex"),
    (SystemValue::ClipDistance, 6, 2, "SV_ClipDistance"),
    (SystemValue::CullDistance, 7, 3, "SV_CullDistance"),
    (SystemValue::PrimitiveId, 10, 7, "SV_PrimitiveID"),
    (SystemValue::SampleIndex, 12, 10, "SV_SampleIndex"),
    (SystemValue::IsFrontFace, 13, 9, "SV_IsFrontFace"),
    (SystemValue::Coverage, 14, 66, "SV_Coverage"),
    (SystemValue::Target, 16, 64, "SV_Target"),
    (SystemValue::Depth, 17, 65, "SV_Depth"),
    (SystemValue::DepthLessEqual, 18, 68, "SV_DepthLessEqual"),
    (SystemValue::DepthGreaterEqual, 19, 67, "SV_DepthGreaterEqual"),
    (SystemValue::StencilRef, 20, 69, "SV_StencilRef"),
    (SystemValue::TessFactor, 25, 11, "SV_TessFactor"),
    (SystemValue::InsideTessFactor, 26, 12, "SV_InsideTessFactor"),
    (SystemValue::Barycentrics, 28, 23, "SV_Barycentrics"),
    (SystemValue::ShadingRate, 29, 24, "SV_ShadingRate"),
    (SystemValue::CullPrimitive, 30, 25, "SV_CullPrimitive"),
];

const FLAT: u8 = 1;
const LINEAR: u8 = 2;

/// Where an element of the IR is in DXIL.
#[derive(Clone, Copy)]
pub(super) struct RowOfElement {
    pub id: u32,
    pub row: u32,
    pub ty: Ty,
}

#[derive(Default)]
pub(super) struct Signature {
    pub elements: Vec<pipeline_state::Element>,
    /// For each of those, its first row in the IR, and its `DXIL::ComponentType`.
    pub sources: Vec<(usize, u8)>,
    places: Vec<RowOfElement>,
}

/// By [`Side`].
pub(super) struct Signatures(pub [Signature; 3]);

/// By side and element, the lanes that code reads or writes.
pub(super) type UsedLanes = [Vec<u8>; 3];

/// An element's type in code, its `DXIL::ComponentType`, and its `D3D_REGISTER_COMPONENT_TYPE`.
fn number_type(element: &Element) -> (Ty, u8, u8) {
    match (element.component_type, element.min_precision) {
        _ if element.system_value == SystemValue::CullPrimitive => (Ty::I32, 1, 1),
        (ComponentType::Float16, _) | (ComponentType::Float, true) => (Ty::F16, 8, 6),
        (ComponentType::Int16, _) | (ComponentType::Int, true) => (Ty::I16, 2, 5),
        (ComponentType::Uint16, _) | (ComponentType::Uint, true) => (Ty::I16, 3, 4),
        (ComponentType::Int, _) => (Ty::I32, 4, 2),
        (ComponentType::Uint, _) => (Ty::I32, 5, 1),
        (other, _) => (scalar_type(other.scalar()), 9, 3),
    }
}

fn own_interpolation(element: &Element) -> u8 {
    let is_linear_on_screen =
        element.interpolation == Interpolation::NoPerspective || element.system_value == SystemValue::Position;
    match element.interpolation_point {
        _ if element.interpolation == Interpolation::Flat || !element.ty().scalar().is_float() => FLAT,
        InterpolationPoint::Centroid => 3 + 2 * u8::from(is_linear_on_screen),
        InterpolationPoint::Sample => 6 + u8::from(is_linear_on_screen),
        _ => LINEAR + 2 * u8::from(is_linear_on_screen),
    }
}

/// An element's `DXIL::InterpolationMode`.
fn interpolation(element: &Element, side: Side, interface: &Interface) -> u8 {
    match (interface.stage, side) {
        (Stage::Mesh, Side::Patch) => FLAT,
        (Stage::Vertex, Side::Input) | (Stage::Pixel, Side::Output) | (_, Side::Patch) => 0,
        // A register has one mode, and DXBC states it only for the elements that a pixel shader reads.
        _ => {
            let place = |it: &Element| (it.register, it.stream);
            let neighbours =
                side.of(interface).iter().filter(|it| it.register.is_some() && place(it) == place(element));
            let stated = neighbours.map(own_interpolation).filter(|&mode| mode != LINEAR).min();
            stated.unwrap_or_else(|| own_interpolation(element))
        }
    }
}

impl Signature {
    fn new(side: Side, interface: &Interface) -> Self {
        let mut signature = Self::default();
        for (index, element) in side.of(interface).iter().enumerate() {
            let known = SYSTEM_VALUES.iter().find(|it| it.0 == element.system_value);
            let (kind, (ty, code, component_type)) = (known.map_or(0, |it| it.1), number_type(element));
            // Factors come in any order, and their semantics' numbers are their rows.
            let is_factor = super::repacking::is_factor(element);
            let first_row = element.register.map(|row| if is_factor { row - element.semantic_index } else { row });
            let whole = match is_factor {
                true => signature.elements.iter().position(|it| it.kind == kind),
                false if element.system_value == SystemValue::Target => None,
                false => signature.elements.len().checked_sub(1).filter(|_| element.row > 0),
            };
            let id = whole.unwrap_or_else(|| {
                let is_shadow = element.system_value == SystemValue::SampleIndex;
                signature.sources.push((index, code));
                signature.elements.push(pipeline_state::Element {
                    name: known.map_or(element.semantic.as_str(), |it| it.3).into(),
                    indices: Vec::new(),
                    start: first_row.filter(|_| !is_shadow).map(|row| (row, element.first_lane)),
                    lanes: element.lanes,
                    kind,
                    component_type,
                    interpolation: interpolation(element, side, interface),
                    stream: element.stream,
                });
                signature.elements.len() - 1
            });
            let indices = &mut signature.elements[id].indices;
            let count = indices.len() as u32;
            let (row, index) =
                if is_factor { (element.semantic_index, count) } else { (count, element.semantic_index) };
            signature.places.push(RowOfElement { id: id as u32, row, ty });
            indices.push(index);
        }
        signature
    }

    fn metadata(&self, asm: &mut Assembly, used: &[u8]) -> Md {
        let node = |id: usize| {
            let (element, code, used) = (&self.elements[id], self.sources[id].1, used[id]);
            let (row, lane) = element.start.unwrap_or((u32::MAX, u8::MAX));
            let details = [(0, element.stream), (3, used)]
                .map(|(tag, it)| (tag, if it == 0 { Md::NULL } else { asm.word(it.into()) }));
            let [code, kind, interpolation, lanes, lane] =
                [code, element.kind, element.interpolation, element.lanes, lane]
                    .map(|it| asm.number_node(Ty::I8, it.into()));
            let (indices, rows) = (asm.words(&element.indices), asm.word(element.indices.len() as u32));
            let items = [
                asm.word(id as u32),
                asm.text(&element.name),
                code,
                kind,
                indices,
                interpolation,
                rows,
                lanes,
                asm.word(row),
                lane,
                asm.tagged(&details),
            ];
            asm.tuple(items)
        };
        let nodes = (0..self.elements.len()).map(node).collect();
        asm.list(nodes)
    }

    fn chunk(&self, side: Side, interface: &Interface, used: &[u8]) -> (Tag, Vec<u8>) {
        let is_read = side == Side::Input || side == Side::Patch && interface.stage == Stage::Domain;
        let mut rows = Vec::new();
        for ((element, &(first, _)), &used) in self.elements.iter().zip(&self.sources).zip(used) {
            let (source, lane) = (&side.of(interface)[first], element.start.map_or(0, |it| it.1));
            let name = SYSTEM_VALUES.iter().find(|it| it.1 == element.kind).map_or(0, |it| it.2);
            for (&index, row) in element.indices.iter().zip(0..) {
                let name = match (name, interface.properties.domain) {
                    (11 | 12, Domain::Triangle) => name + 2,
                    (11, Domain::Isoline) => 16 - row,
                    _ => name,
                };
                rows.push(signature::Element {
                    name: &element.name,
                    index,
                    system_value: signature::SystemValue::from_code(name).unwrap_or(signature::SystemValue::None),
                    component_type: signature::ComponentType::from_code(element.component_type.into())
                        .unwrap_or(signature::ComponentType::F32),
                    register: element.start.map_or(signature::Element::NO_REGISTER, |it| it.0 + row),
                    mask: ((1 << element.lanes) - 1) << lane,
                    usage_mask: if is_read { used << lane } else { !(used << lane) & 15 },
                    padding: 0,
                    stream: element.stream.into(),
                    precision: match source.component_type {
                        _ if !source.min_precision => MinPrecision::Full,
                        ComponentType::Int => MinPrecision::Int16,
                        ComponentType::Uint => MinPrecision::Uint16,
                        _ => MinPrecision::Float16,
                    },
                });
            }
        }
        ([Tag::ISG1, Tag::OSG1, Tag::PSG1][side as usize], signature::write_for_dxil(&rows))
    }
}

impl Signatures {
    pub fn new(interface: &Interface) -> Self {
        Self(Side::ALL.map(|side| Signature::new(side, interface)))
    }

    pub fn elements(&self) -> [&[pipeline_state::Element]; 3] {
        self.0.each_ref().map(|it| &it.elements[..])
    }

    pub fn place(&self, side: Side, element: u32) -> RowOfElement {
        self.0[side as usize].places[element as usize]
    }

    pub fn is_flat(&self, side: Side, element: u32) -> bool {
        self.0[side as usize].elements[self.place(side, element).id as usize].interpolation == FLAT
    }

    /// Whether a pixel shader runs for each sample.
    pub fn runs_per_sample(&self) -> bool {
        self.0[0].elements.iter().any(|it| it.interpolation >= 6 || it.kind == 12)
    }

    pub fn metadata(&self, asm: &mut Assembly, used: &UsedLanes) -> Md {
        let lists = [0, 1, 2].map(|side| self.0[side].metadata(asm, &used[side]));
        if lists == [Md::NULL; 3] { Md::NULL } else { asm.tuple(lists) }
    }

    pub fn chunks(&self, interface: &Interface, used: &UsedLanes) -> impl Iterator<Item = (Tag, Vec<u8>)> {
        let sides = Side::ALL.into_iter().filter(|&side| side != Side::Patch || !interface.patch_constants.is_empty());
        sides.map(|side| self.0[side as usize].chunk(side, interface, &used[side as usize]))
    }
}
