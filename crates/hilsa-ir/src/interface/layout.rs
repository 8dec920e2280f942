//! The variables of a buffer, as reflection reports them. Code never refers to these.
#![warn(missing_docs)]

/// How a variable's numbers are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VariableClass {
    /// One number.
    Scalar,
    /// One to four numbers.
    Vector,
    /// A matrix stored row by row.
    RowMajorMatrix,
    /// A matrix stored column by column.
    ColumnMajorMatrix,
    /// A texture, sampler or other object.
    Object,
    /// A struct, with members.
    Struct,
    /// A class that implements interfaces.
    InterfaceClass,
    /// An interface, which stands for such a class.
    InterfacePointer,
}

impl BaseType {
    /// `int16_t`
    pub const INT16: BaseType = BaseType::Other(58);
    /// `uint16_t`
    pub const UINT16: BaseType = BaseType::Other(59);
    /// `float16_t`
    pub const FLOAT16: BaseType = BaseType::Other(60);
    /// `int64_t`
    pub const INT64: BaseType = BaseType::Other(61);
    /// `uint64_t`
    pub const UINT64: BaseType = BaseType::Other(62);
}

/// The type of a variable's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BaseType {
    /// A struct or class.
    Void,
    /// `bool`, stored in 32 bits.
    Bool,
    /// `int`
    Int,
    /// `uint`
    Uint,
    /// `float`
    Float,
    /// `double`
    Double,
    /// `min16float`
    Min16Float,
    /// `min10float`
    Min10Float,
    /// `min16int`
    Min16Int,
    /// `min12int`
    Min12Int,
    /// `min16uint`
    Min16Uint,
    /// Any other `D3D_SHADER_VARIABLE_TYPE`, such as a texture inside a struct.
    Other(u16),
}

/// The type of a variable or member, as reflection shows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VariableType {
    /// As the source spells it: `float4`, `Light`.
    pub name: String,
    /// Scalar, vector, matrix or struct.
    pub class: VariableClass,
    /// The type of each number.
    pub base: BaseType,
    /// The rows of a matrix; otherwise 1.
    pub rows: u32,
    /// For a struct, the count of all its numbers.
    pub columns: u32,
    /// The product of an array's lengths; 0 if it is no array.
    pub elements: u32,
    /// The bytes from one element to the next, if that does not follow from Direct3D's packing.
    pub array_stride: Option<u32>,
    /// The bytes from one stored row or column of a matrix to the next, if that does not follow either.
    pub matrix_stride: Option<u32>,
    /// A struct's members, in order.
    pub members: Vec<Member>,
    /// The names of the interfaces that a class implements.
    pub interfaces: Vec<String>,
    /// The lengths of an array of arrays, outermost first, where they are known.
    #[doc(hidden)]
    pub nested_lengths: Vec<u32>,
}

crate::setters!(VariableType {
    with_elements => elements: u32,
    with_array_stride => array_stride: Option<u32>,
    with_matrix_stride => matrix_stride: Option<u32>,
    with_members => members: Vec<Member>,
    with_interfaces => interfaces: Vec<String>,
});

impl VariableType {
    /// One number, vector or matrix, or a struct that has no members yet.
    pub fn new(name: impl Into<String>, class: VariableClass, base: BaseType, rows: u32, columns: u32) -> Self {
        let (members, interfaces) = (Vec::new(), Vec::new());
        let (array_stride, matrix_stride) = (None, None);
        Self {
            name: name.into(),
            class,
            base,
            rows,
            columns,
            elements: 0,
            array_stride,
            matrix_stride,
            members,
            interfaces,
            nested_lengths: Vec::new(),
        }
    }

    /// The length of each level of an array, outermost first.
    #[doc(hidden)]
    pub fn lengths(&self) -> &[u32] {
        match self.elements {
            0 => &[],
            _ if self.nested_lengths.is_empty() => std::slice::from_ref(&self.elements),
            _ => &self.nested_lengths,
        }
    }
}

/// A member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Member {
    /// Its name in the source.
    pub name: String,
    /// Bytes from the start of the struct.
    pub offset: u32,
    /// Its type.
    pub ty: VariableType,
    /// In a ray's payload, the stages that read and write it: DXIL's two bits for each, four bits apart.
    #[doc(hidden)]
    pub payload_access: u16,
    /// The name, the first bit and the width of each bit field that it holds.
    #[doc(hidden)]
    pub bit_fields: Vec<(String, u8, u8)>,
}

/// A uniform as the source declares it, from which Direct3D 9 output chooses registers.
#[derive(Clone, Debug, PartialEq)]
pub struct LegacyUniform {
    /// Its name in the source.
    pub name: String,
    /// Its type.
    pub ty: VariableType,
    /// The `b`, `i`, `c` and `s` registers that the source names.
    pub registers: [Option<u32>; 4],
}

/// A variable in a buffer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name in the source.
    pub name: String,
    /// Bytes from the start of the buffer.
    pub offset: u32,
    /// Bytes, without trailing padding.
    pub size: u32,
    /// Its type.
    pub ty: VariableType,
    /// Whether the shader reads it.
    pub used: bool,
    /// The source chose the offset.
    pub explicit_offset: bool,
    /// `size` bytes, laid out as in the buffer.
    pub default: Option<Vec<u8>>,
}

crate::setters!(Variable {
    with_used => used: bool,
    with_explicit_offset => explicit_offset: bool,
    with_default => default: Option<Vec<u8>>,
});

impl Member {
    /// A member `offset` bytes into its struct.
    pub fn new(name: impl Into<String>, offset: u32, ty: VariableType) -> Self {
        Self { name: name.into(), offset, ty, payload_access: 0, bit_fields: Vec::new() }
    }
}

impl Variable {
    /// A variable that is used, and has no default.
    pub fn new(name: impl Into<String>, offset: u32, size: u32, ty: VariableType) -> Self {
        Self { name: name.into(), offset, size, ty, used: true, explicit_offset: false, default: None }
    }
}
