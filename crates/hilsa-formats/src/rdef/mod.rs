//! The `RDEF` chunk: what a shader binds, and the layout of its buffers.

mod read;
mod write;

use std::borrow::Cow;

use crate::sm4::Version;

coded_enum! {
    /// `D3D_SHADER_INPUT_TYPE`.
    BindingKind {
        ConstantBuffer = 0 "cbuffer",
        TextureBuffer = 1 "tbuffer",
        Texture = 2 "texture",
        Sampler = 3 "sampler",
        TypedUav = 4 "UAV",
        Structured = 5 "texture",
        StructuredUav = 6 "UAV",
        Raw = 7 "texture",
        RawUav = 8 "UAV",
        Append = 9 "UAV",
        Consume = 10 "UAV",
        StructuredUavWithCounter = 11 "UAV",
    }
}

coded_enum! {
    /// `D3D_SRV_DIMENSION`.
    ViewDimension {
        Unknown = 0 "NA",
        Buffer = 1 "buf",
        Texture1d = 2 "1d",
        Texture1dArray = 3 "1darray",
        Texture2d = 4 "2d",
        Texture2dArray = 5 "2darray",
        Texture2dMs = 6 "2dMS",
        Texture2dMsArray = 7 "2darrayMS",
        Texture3d = 8 "3d",
        TextureCube = 9 "cube",
        TextureCubeArray = 10 "cubearray",
        BufferEx = 11 "bufex",
    }
}

coded_enum! {
    /// `D3D_CBUFFER_TYPE`.
    BufferKind {
        Constant = 0 "cbuffer",
        Texture = 1 "tbuffer",
        InterfacePointers = 2 "interfaces",
        /// The element of a structured buffer.
        Element = 3 "Resource bind info for",
    }
}

coded_enum! {
    /// `D3D_SHADER_VARIABLE_CLASS`.
    TypeClass {
        Scalar = 0 "scalar",
        Vector = 1 "vector",
        RowMajorMatrix = 2 "row_major",
        ColumnMajorMatrix = 3 "column_major",
        Object = 4 "object",
        Struct = 5 "struct",
        InterfaceClass = 6 "interface class",
        InterfacePointer = 7 "interface",
    }
}

/// `D3D_SHADER_VARIABLE_TYPE`. Only the numeric types have names here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BaseType(pub u16);

impl BaseType {
    pub const VOID: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const INT: Self = Self(2);
    pub const FLOAT: Self = Self(3);
    pub const UINT: Self = Self(19);
    pub const INTERFACE_POINTER: Self = Self(37);
    pub const DOUBLE: Self = Self(39);
    pub const MIN10FLOAT: Self = Self(53);
    pub const MIN16FLOAT: Self = Self(54);
    pub const MIN12INT: Self = Self(55);
    pub const MIN16INT: Self = Self(56);
    pub const MIN16UINT: Self = Self(57);

    pub fn name(self) -> &'static str {
        match self {
            Self::VOID => "void",
            Self::BOOL => "bool",
            Self::INT => "int",
            Self::FLOAT => "float",
            Self::UINT => "uint",
            Self::DOUBLE => "double",
            Self::MIN10FLOAT => "min10float",
            Self::MIN16FLOAT => "min16float",
            Self::MIN12INT => "min12int",
            Self::MIN16INT => "min16int",
            Self::MIN16UINT => "min16uint",
            _ => "<unknown>",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding<'a> {
    pub name: Cow<'a, str>,
    pub kind: BindingKind,
    /// A [`ReturnType`](crate::sm4::ReturnType), or 0.
    pub return_type: u32,
    pub dimension: ViewDimension,
    /// Samples of a multisampled texture, the stride of a structured buffer, all ones for other typed views.
    pub samples: u32,
    pub register: u32,
    /// 0 for an unbounded array.
    pub count: u32,
    pub flags: u32,
    pub space: u32,
    /// The range's number in shader model 5.1; before that, the register.
    pub id: u32,
}

impl Binding<'_> {
    pub const USER_PACKED: u32 = 1;
    pub const COMPARISON_SAMPLER: u32 = 2;
    /// Two bits here hold the number of components, less one.
    pub const COMPONENTS_SHIFT: u32 = 2;

    pub fn components(&self) -> u32 {
        (self.flags >> Self::COMPONENTS_SHIFT & 3) + 1
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer<'a> {
    pub name: Cow<'a, str>,
    pub kind: BufferKind,
    pub size: u32,
    pub flags: u32,
    pub variables: Vec<Variable<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable<'a> {
    pub name: Cow<'a, str>,
    pub offset: u32,
    pub size: u32,
    pub flags: u32,
    pub ty: TypeId,
    pub default: Option<Cow<'a, [u8]>>,
    /// The first register and the count of the textures inside a struct.
    pub textures: [u32; 2],
    pub samplers: [u32; 2],
}

impl Variable<'_> {
    pub const USER_PACKED: u32 = 1;
    pub const USED: u32 = 2;
    pub const INTERFACE_POINTER: u32 = 4;
    pub const NO_SLOTS: [u32; 2] = [u32::MAX, 0];
}

/// An index into [`Definitions::types`]. A type refers only to types before it.
pub type TypeId = usize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type<'a> {
    /// Absent before shader model 5.
    pub name: Option<Cow<'a, str>>,
    pub class: TypeClass,
    pub base: BaseType,
    pub rows: u16,
    pub columns: u16,
    /// 0 unless this is an array.
    pub elements: u16,
    pub members: Vec<Member<'a>>,
    /// The interface that an interface pointer points to.
    pub pointee: Option<TypeId>,
    pub base_class: Option<TypeId>,
    pub interfaces: Vec<TypeId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member<'a> {
    pub name: Cow<'a, str>,
    pub ty: TypeId,
    pub offset: u32,
}

/// The content of an `RDEF` chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definitions<'a> {
    pub version: Version,
    /// The `D3DCOMPILE_*` flags of the compilation.
    pub flags: u32,
    pub creator: Cow<'a, str>,
    pub interface_slots: u32,
    pub bindings: Vec<Binding<'a>>,
    pub buffers: Vec<Buffer<'a>>,
    pub types: Vec<Type<'a>>,
}

/// The upper half of the chunk's version word, for each program type in order.
const TARGETS: [u16; 6] = [0xffff, 0xfffe, 0x4753, 0x4853, 0x4453, 0x4353];

/// The length in words of each kind of record.
struct RecordSizes {
    binding: usize,
    variable: usize,
    ty: usize,
}

impl RecordSizes {
    const BUFFER: usize = 6;
    const MEMBER: usize = 3;

    fn of(version: Version) -> Self {
        let extended = version.major >= 5;
        Self {
            binding: if version.has_ranges() { 10 } else { 8 },
            variable: if extended { 10 } else { 6 },
            ty: if extended { 9 } else { 4 },
        }
    }
}
