//! The built-in types that only DXC has.

use super::{Access, Base, BuiltinType, Field, Footprint, Numeric, ObjectKind, StructKind, Synonym, Type, Types};
use crate::symbol::{Symbol, Symbols};
use hilsa_ir::Dimension;
use hilsa_ir::source::Position;

/// A struct that every source has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuiltinStruct {
    RayDesc,
    TriangleAttributes,
}

/// One of the two descriptor heaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Heap {
    Resources,
    Samplers,
}

/// What a node of a work graph reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum NodeObject {
    DispatchInput { is_writable: bool },
    GroupInput { is_writable: bool },
    ThreadInput { is_writable: bool },
    EmptyInput,
    Output,
    OutputArray,
    EmptyOutput,
    EmptyOutputArray,
    GroupRecords,
    ThreadRecords,
}

const OBJECTS: [(&str, ObjectKind); 21] = [
    ("SubpassInput", ObjectKind::SubpassInput { is_multisampled: false }),
    ("SubpassInputMS", ObjectKind::SubpassInput { is_multisampled: true }),
    ("RaytracingAccelerationStructure", ObjectKind::AccelerationStructure),
    ("RayQuery", ObjectKind::RayQuery(0)),
    ("RWTexture2DMS", ObjectKind::Typed(Dimension::Texture2DMs, Access::Write)),
    ("RWTexture2DMSArray", ObjectKind::Typed(Dimension::Texture2DMsArray, Access::Write)),
    ("FeedbackTexture2D", ObjectKind::Feedback(Dimension::Texture2D)),
    ("FeedbackTexture2DArray", ObjectKind::Feedback(Dimension::Texture2DArray)),
    ("DispatchNodeInputRecord", ObjectKind::Node(NodeObject::DispatchInput { is_writable: false })),
    ("RWDispatchNodeInputRecord", ObjectKind::Node(NodeObject::DispatchInput { is_writable: true })),
    ("GroupNodeInputRecords", ObjectKind::Node(NodeObject::GroupInput { is_writable: false })),
    ("RWGroupNodeInputRecords", ObjectKind::Node(NodeObject::GroupInput { is_writable: true })),
    ("ThreadNodeInputRecord", ObjectKind::Node(NodeObject::ThreadInput { is_writable: false })),
    ("RWThreadNodeInputRecord", ObjectKind::Node(NodeObject::ThreadInput { is_writable: true })),
    ("EmptyNodeInput", ObjectKind::Node(NodeObject::EmptyInput)),
    ("NodeOutput", ObjectKind::Node(NodeObject::Output)),
    ("NodeOutputArray", ObjectKind::Node(NodeObject::OutputArray)),
    ("EmptyNodeOutput", ObjectKind::Node(NodeObject::EmptyOutput)),
    ("EmptyNodeOutputArray", ObjectKind::Node(NodeObject::EmptyOutputArray)),
    ("GroupNodeOutputRecords", ObjectKind::Node(NodeObject::GroupRecords)),
    ("ThreadNodeOutputRecords", ObjectKind::Node(NodeObject::ThreadRecords)),
];

/// The names that stand for `uint`.
const WORDS: [(&str, Synonym); 7] = [
    ("int8_t4_packed", Synonym::SignedBytes),
    ("uint8_t4_packed", Synonym::UnsignedBytes),
    ("RAY_FLAG", Synonym::None),
    ("COMMITTED_STATUS", Synonym::None),
    ("CANDIDATE_TYPE", Synonym::None),
    ("MEMORY_TYPE_FLAG", Synonym::None),
    ("BARRIER_SEMANTIC_FLAG", Synonym::None),
];

impl BuiltinType {
    pub(super) fn of_model_6(name: &str) -> Option<Self> {
        let mut structs = [BuiltinStruct::RayDesc, BuiltinStruct::TriangleAttributes].into_iter();
        let word = |&(_, synonym): &(&str, Synonym)| Self::Numeric(Numeric { synonym, ..Numeric::scalar(Base::Uint) });
        None.or_else(|| OBJECTS.iter().find(|entry| entry.0 == name).map(|entry| Self::Object(entry.1)))
            .or_else(|| structs.find(|it| it.name() == name).map(Self::Struct))
            .or_else(|| (name == "vk::BufferPointer").then_some(Self::BufferPointer))
            .or_else(|| (name.starts_with("vk::Spirv") || name.starts_with("vk::ext_")).then_some(Self::InlineSpirv))
            .or_else(|| WORDS.iter().find(|entry| entry.0 == name).map(word))
    }
}

impl ObjectKind {
    pub(super) fn model_6_name(self) -> Option<&'static str> {
        match self {
            Self::RayQuery(_) => Some("RayQuery"),
            Self::Heap(heap) => Some(heap.name()),
            Self::Descriptor(_) => Some("descriptor"),
            _ => OBJECTS.iter().find(|entry| entry.1 == self).map(|entry| entry.0),
        }
    }
}

impl Heap {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Resources, Self::Samplers].into_iter().find(|heap| heap.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Resources => "ResourceDescriptorHeap",
            Self::Samplers => "SamplerDescriptorHeap",
        }
    }

    /// Whether one of its descriptors can be an object of this kind.
    pub fn holds(self, kind: ObjectKind) -> bool {
        use ObjectKind::*;
        match kind {
            Sampler(_) | ComparisonSampler => self == Self::Samplers,
            ConstantBuffer | TextureBuffer | AccelerationStructure | Feedback(_) => self == Self::Resources,
            _ => kind.access().is_some() && self == Self::Resources,
        }
    }
}

impl NodeObject {
    pub fn has_record(self) -> bool {
        !matches!(self, Self::EmptyInput | Self::EmptyOutput | Self::EmptyOutputArray)
    }
}

impl BuiltinStruct {
    fn name(self) -> &'static str {
        match self {
            Self::RayDesc => "RayDesc",
            Self::TriangleAttributes => "BuiltInTriangleIntersectionAttributes",
        }
    }

    /// Each is so many floats.
    fn fields(self) -> &'static [(&'static str, usize)] {
        match self {
            Self::RayDesc => &[("Origin", 3), ("TMin", 1), ("Direction", 3), ("TMax", 1)],
            Self::TriangleAttributes => &[("barycentrics", 2)],
        }
    }
}

impl Types {
    /// Declares the struct at its first use.
    pub fn builtin_struct(&mut self, which: BuiltinStruct, symbols: &mut Symbols) -> Type {
        if let Some(id) = self.builtin_structs[which as usize] {
            return Type::Struct(id);
        }
        let id = self.declare_struct(symbols.intern(which.name()), StructKind::Struct);
        let field = |&(name, lanes): &(&str, usize)| Field {
            name: symbols.intern(name),
            ty: Numeric::lanes(Base::Float, lanes).into(),
            type_name: Symbol::EMPTY,
            modifiers: Default::default(),
            attributes: Default::default(),
            semantic: None,
            payload_access: 0,
            at: Position::NOWHERE,
            start: Footprint::default(),
        };
        self[id].fields = which.fields().iter().map(field).collect();
        self.complete(id);
        self.builtin_structs[which as usize] = Some(id);
        Type::Struct(id)
    }
}
