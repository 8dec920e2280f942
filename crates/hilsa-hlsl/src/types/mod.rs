//! HLSL's types.

mod layout;
mod model6;
mod names;
mod numeric;
mod vulkan_layout;

pub(crate) use layout::Packing;
pub(crate) use model6::{BuiltinStruct, Heap, NodeObject};
pub(crate) use names::BuiltinType;
pub(crate) use numeric::{Base, Norm, Numeric, NumericClass, Order, Synonym};

use crate::ast::{Attribute, FunctionId, List, Modifiers};
use crate::symbol::Symbol;
use hilsa_ir::source::Position;
use hilsa_ir::{Dimension, Topology};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    /// Of an expression whose error has been reported. It fits everywhere, so that one fault gives one message.
    Error,
    Void,
    Null,
    Numeric(Numeric),
    Array(ArrayId),
    Struct(StructId),
    Object(ObjectId),
}

impl Type {
    pub const BOOL: Type = Type::Numeric(Numeric::scalar(Base::Bool));
    pub const INT: Type = Type::Numeric(Numeric::scalar(Base::Int));
    pub const UINT: Type = Type::Numeric(Numeric::scalar(Base::Uint));
    pub const FLOAT: Type = Type::Numeric(Numeric::scalar(Base::Float));
    pub const FLOAT4: Type = Type::Numeric(Numeric::vector(Base::Float, 4));

    pub fn numeric(self) -> Option<Numeric> {
        if let Type::Numeric(numeric) = self { Some(numeric) } else { None }
    }
}

/// What stands between the angle brackets of a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TemplateArgument {
    Type(Type),
    /// `const T`, which to a template is another type than `T`.
    Const(Type),
    Value(i64),
    Template(crate::check::TemplateId),
}

impl From<Numeric> for Type {
    fn from(numeric: Numeric) -> Self {
        Type::Numeric(numeric)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ArrayId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StructId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EnumId(std::num::NonZeroU16);

/// Its values are integers whose [`Numeric`] names it, so that only the checker tells them apart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Enum {
    pub name: Symbol,
    /// An `enum class`, which becomes a number only by a cast.
    pub is_scoped: bool,
    /// It states no type and has no negative value, so DXC's reflection calls it unsigned.
    pub is_reflected_as_unsigned: bool,
}

/// Which bits of an integer a bit field takes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BitRange {
    pub offset: u8,
    pub width: u8,
}

/// A run of bit fields is stored in one [`Field`], an integer with the name of the first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BitField {
    pub name: Symbol,
    pub ty: Numeric,
    /// The number of the field that holds it.
    pub field: u32,
    pub bits: BitRange,
}

/// Patches are arrays of control points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ArrayKind {
    Plain,
    InputPatch,
    OutputPatch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Array {
    pub element: Type,
    /// 0 where the source leaves it open.
    pub length: u32,
    pub kind: ArrayKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    Read,
    Write,
    RasterizerOrdered,
    Append,
    Consume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ObjectKind {
    Typed(Dimension, Access),
    Structured(Access),
    Raw(Access),
    ConstantBuffer,
    TextureBuffer,
    /// With a shape, `sampler2D` and its like.
    Sampler(Option<Dimension>),
    ComparisonSampler,
    /// Direct3D 9's `texture`, which only effects use.
    UntypedTexture,
    Stream(Topology),
    String,
    Shader(hilsa_ir::Stage),
    /// `stateblock`, in `fx_2_0`.
    StateBlock,
    BlendState,
    DepthStencilState,
    RasterizerState,
    RenderTargetView,
    DepthStencilView,
    AccelerationStructure,
    /// With the flags that all its rays have.
    RayQuery(u32),
    Heap(Heap),
    /// An element of a heap, which takes the type of whatever it is converted to.
    Descriptor(Heap),
    Feedback(Dimension),
    SubpassInput {
        is_multisampled: bool,
    },
    Node(NodeObject),
}

impl ObjectKind {
    pub fn access(self) -> Option<Access> {
        match self {
            Self::Typed(_, access) | Self::Structured(access) | Self::Raw(access) => Some(access),
            _ => None,
        }
    }

    /// Whether its name takes a type in angle brackets.
    pub fn has_element(self) -> bool {
        matches!(
            self,
            Self::Typed(..)
                | Self::Structured(_)
                | Self::ConstantBuffer
                | Self::TextureBuffer
                | Self::Stream(_)
                | Self::SubpassInput { .. }
        ) || matches!(self, Self::Node(node) if node.has_record())
    }

    pub fn is_writable(self) -> bool {
        self.access().is_some_and(|access| access != Access::Read)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub kind: ObjectKind,
    /// What stands in the angle brackets, or `Void`.
    pub element: Type,
    /// The element's name, if it is a typedef's.
    pub element_name: Symbol,
    /// For a feedback texture, its kind of feedback.
    pub samples: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StructKind {
    Struct,
    Class,
    Interface,
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: Symbol,
    pub ty: Type,
    pub type_name: Symbol,
    pub modifiers: Modifiers,
    pub semantic: Option<Symbol>,
    pub attributes: List<Attribute>,
    pub at: Position,
    /// As [`hilsa_ir::Member`] has it.
    pub payload_access: u16,
    /// The footprint of the fields before it, with the padding up to it. [`Types::complete`] sets it.
    pub start: Footprint,
}

#[derive(Clone, Debug)]
pub(crate) struct Struct {
    pub name: Symbol,
    pub kind: StructKind,
    /// Inherited ones first.
    pub fields: Vec<Field>,
    pub bit_fields: Vec<BitField>,
    pub base: Option<StructId>,
    /// Inherited ones included.
    pub interfaces: Vec<StructId>,
    /// Inherited ones first.
    pub methods: Vec<FunctionId>,
    pub is_complete: bool,
    pub is_unnamed: bool,
    pub is_ray_payload: bool,
    /// It has `[NodeTrackRWInputSharing]`.
    pub tracks_sharing: bool,
    /// Its base depends on a template's parameter, so the base's members hide no global name.
    pub has_dependent_base: bool,
    footprint: Footprint,
}

/// How much a type takes, in each of the ways that it is stored. The counts saturate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Footprint {
    /// Numbers and objects.
    pub components: u32,
    pub objects: u32,
    /// Scalars, vectors, rows of matrices and objects: the IR values that make one value of the type.
    pub leaves: u32,
    /// Leaves, counting all elements of an array and rows of a matrix as one. Private memory has a column for each.
    pub columns: u32,
    /// By [`Packing`], without trailing padding.
    pub bytes: [u32; 3],
    /// The bytes of its widest number.
    pub widest: u8,
    /// Of its last number, if that is of a minimum-precision type; otherwise 0.
    pub least_bits: u8,
    pub depth: u32,
}

/// The fields of a larger struct are found through a hash table, and those of a smaller one by a search.
const FEW_FIELDS: usize = 32;

#[derive(Default)]
pub(crate) struct Types {
    arrays: Vec<(Array, Footprint)>,
    array_ids: FxHashMap<Array, ArrayId>,
    structs: Vec<Struct>,
    enums: Vec<Enum>,
    /// The arrays whose struct was not complete when they were made.
    early_arrays: Vec<ArrayId>,
    /// As from HLSL 2021 on, a struct becomes an unrelated one only by a cast.
    pub has_strict_structs: bool,
    /// As in DXC, a matrix can be cut from a longer vector, array or struct, and cut down to one of the last two.
    pub truncates_freely: bool,
    /// As in DXC, a variable of nothing but objects starts no new row of a constant buffer.
    pub objects_take_no_row: bool,
    /// As in DXC, no field lies in the padding at the end of its struct's base, where that is packed tightly.
    pub bases_keep_padding: bool,
    objects: Vec<Object>,
    object_ids: FxHashMap<Object, ObjectId>,
    field_numbers: FxHashMap<(StructId, Symbol), u32>,
    /// By [`BuiltinStruct`], those that the source has used.
    builtin_structs: [Option<StructId>; 2],
    /// How many components the checker has compared one by one.
    pub compared: std::cell::Cell<usize>,
    pub vulkan: vulkan_layout::VulkanTypes,
}

impl Types {
    pub fn array(&mut self, element: Type, length: u32, kind: ArrayKind) -> Type {
        if element == Type::Error {
            return element;
        }
        let array = Array { element, length, kind };
        let footprint = self.array_footprint(array);
        let is_early = self.is_incomplete(element);
        Type::Array(*self.array_ids.entry(array).or_insert_with(|| {
            if is_early {
                self.early_arrays.push(ArrayId(self.arrays.len() as u32));
            }
            self.arrays.push((array, footprint));
            ArrayId(self.arrays.len() as u32 - 1)
        }))
    }

    pub fn object(&mut self, object: Object) -> Type {
        Type::Object(*self.object_ids.entry(object).or_insert_with(|| {
            self.objects.push(object);
            ObjectId(self.objects.len() as u32 - 1)
        }))
    }

    pub fn plain_object(&mut self, kind: ObjectKind) -> Type {
        self.object(Object { kind, element: Type::Void, element_name: Symbol::EMPTY, samples: 0 })
    }

    pub fn declare_struct(&mut self, name: Symbol, kind: StructKind) -> StructId {
        let (fields, interfaces, methods, footprint) = Default::default();
        self.structs.push(Struct {
            name,
            kind,
            fields,
            bit_fields: Vec::new(),
            base: None,
            interfaces,
            methods,
            is_complete: false,
            is_unnamed: false,
            is_ray_payload: false,
            tracks_sharing: false,
            has_dependent_base: false,
            footprint,
        });
        StructId(self.structs.len() as u32 - 1)
    }

    /// `None` if there are too many.
    pub fn declare_enum(&mut self, enumeration: Enum) -> Option<EnumId> {
        self.enums.push(enumeration);
        u16::try_from(self.enums.len()).ok().and_then(std::num::NonZeroU16::new).map(EnumId)
    }

    pub fn enum_mut(&mut self, id: EnumId) -> &mut Enum {
        &mut self.enums[usize::from(id.0.get()) - 1]
    }

    pub fn as_enum(&self, ty: Type) -> Option<Enum> {
        Some(self.enums[usize::from(ty.numeric()?.enumeration?.0.get()) - 1])
    }

    /// Whether it is a struct, or an array of one, whose fields are not all known yet.
    pub fn is_incomplete(&self, ty: Type) -> bool {
        matches!(self.innermost(ty).0, Type::Struct(id) if !self[id].is_complete)
    }

    pub fn structs(&self) -> impl Iterator<Item = (StructId, &Struct)> {
        (0..).map(StructId).zip(&self.structs)
    }

    /// A derived struct's field hides an inherited one.
    pub fn field_named(&self, id: StructId, name: Symbol) -> Option<u32> {
        if self[id].fields.len() > FEW_FIELDS && self[id].is_complete {
            return self.field_numbers.get(&(id, name)).copied();
        }
        self[id].fields.iter().rposition(|field| field.name == name).map(|index| index as u32)
    }

    pub fn as_array(&self, ty: Type) -> Option<Array> {
        if let Type::Array(id) = ty { Some(self[id]) } else { None }
    }

    pub fn as_object(&self, ty: Type) -> Option<Object> {
        if let Type::Object(id) = ty { Some(self[id]) } else { None }
    }

    pub fn object_kind(&self, ty: Type) -> Option<ObjectKind> {
        self.as_object(ty).map(|object| object.kind)
    }

    pub fn is_interface(&self, ty: Type) -> bool {
        matches!(ty, Type::Struct(id) if self[id].kind == StructKind::Interface)
    }

    /// Whether any object in a value is of a `wanted` kind.
    pub fn holds(&self, ty: Type, wanted: &impl Fn(ObjectKind) -> bool) -> bool {
        match self.innermost(ty).0 {
            Type::Object(id) => wanted(self[id].kind),
            Type::Struct(id) if self[id].footprint.objects > 0 => {
                self[id].fields.iter().any(|field| self.holds(field.ty, wanted))
            }
            _ => false,
        }
    }

    pub fn is_struct_with_objects(&self, ty: Type) -> bool {
        matches!(self.innermost(ty).0, Type::Struct(_)) && self.holds(ty, &|_| true)
    }

    /// The stream that a parameter is, perhaps inside arrays and structs of one element.
    pub fn as_stream(&self, ty: Type) -> Option<Object> {
        let mut leaves = smallvec::SmallVec::<[Type; 1]>::new();
        if self.components(ty) == 1 {
            self.leaves(ty, &mut leaves);
        }
        self.as_object(*leaves.first()?).filter(|object| matches!(object.kind, ObjectKind::Stream(_)))
    }

    pub fn holds_array(&self, ty: Type) -> bool {
        let is_array = matches!(ty, Type::Array(_));
        is_array
            || matches!(ty, Type::Struct(id) if self.footprint(ty).leaves > self.footprint(ty).columns && self[id].fields.iter().any(|field| self.holds_array(field.ty)))
    }

    /// The type inside all arrays, and how many of it they hold; no count if there is no array.
    pub fn innermost(&self, mut ty: Type) -> (Type, Option<u32>) {
        let mut count = None;
        while let Some(array) = self.as_array(ty) {
            count = Some(count.unwrap_or(1u32).saturating_mul(array.length));
            ty = array.element;
        }
        (ty, count)
    }

    /// The same arrays around another element.
    pub fn with_innermost(&mut self, ty: Type, element: Type) -> Type {
        let Some(array) = self.as_array(ty) else { return element };
        let element = self.with_innermost(array.element, element);
        self.array(element, array.length, array.kind)
    }

    /// Whether two types differ at most in how their matrices are packed.
    pub fn same(&self, a: Type, b: Type) -> bool {
        match (a, b) {
            (Type::Numeric(a), Type::Numeric(b)) => a.plain() == b.plain(),
            (Type::Array(a), Type::Array(b)) => {
                self[a].length == self[b].length && self.same(self[a].element, self[b].element)
            }
            (Type::Object(a), Type::Object(b)) => {
                let (a, b) = (self[a], self[b]);
                a.kind == b.kind && self.same(a.element, b.element)
            }
            _ => a == b,
        }
    }

    pub fn derives_from(&self, derived: StructId, base: StructId) -> bool {
        self[derived].interfaces.contains(&base)
            || std::iter::successors(Some(derived), |&id| self[id].base).any(|id| id == base)
    }

    /// The first numeric type in a texel, whose numbers are all of one kind.
    pub fn texel_base(&self, ty: Type) -> Numeric {
        match self.innermost(ty).0 {
            Type::Struct(id) if !self[id].fields.is_empty() => self.texel_base(self[id].fields[0].ty),
            inner => inner.numeric().unwrap_or(Numeric::scalar(Base::Float)),
        }
    }

    /// Appends the type of each leaf.
    pub fn leaves(&self, ty: Type, leaves: &mut impl Extend<Type>) {
        match ty {
            Type::Numeric(numeric) => leaves.extend((0..numeric.rows).map(|_| numeric.row().into())),
            Type::Array(id) if self.footprint(ty).leaves > 0 => {
                (0..self[id].length).for_each(|_| self.leaves(self[id].element, leaves));
            }
            Type::Struct(_) if self.is_interface(ty) => leaves.extend([ty]),
            Type::Struct(id) if self.footprint(ty).leaves > 0 => {
                self[id].fields.iter().for_each(|field| self.leaves(field.ty, leaves));
            }
            Type::Object(_) | Type::Null => leaves.extend([ty]),
            _ => {}
        }
    }
}

impl std::ops::Index<ArrayId> for Types {
    type Output = Array;

    fn index(&self, id: ArrayId) -> &Array {
        &self.arrays[id.0 as usize].0
    }
}

impl std::ops::Index<ObjectId> for Types {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }
}

impl std::ops::Index<StructId> for Types {
    type Output = Struct;

    fn index(&self, id: StructId) -> &Struct {
        &self.structs[id.0 as usize]
    }
}

impl std::ops::IndexMut<StructId> for Types {
    fn index_mut(&mut self, id: StructId) -> &mut Struct {
        &mut self.structs[id.0 as usize]
    }
}
