//! The variables of a buffer, as reflection reports them. Code never refers to these.

/// How a variable's numbers are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VariableClass {
    Scalar,
    Vector,
    RowMajorMatrix,
    ColumnMajorMatrix,
    Object,
    Struct,
    InterfaceClass,
    InterfacePointer,
}

/// The type of a variable's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BaseType {
    /// A struct or class.
    Void,
    Bool,
    Int,
    Uint,
    Float,
    Double,
    Min16Float,
    Min10Float,
    Min16Int,
    Min12Int,
    Min16Uint,
    /// Any other `D3D_SHADER_VARIABLE_TYPE`, such as a texture inside a struct.
    Other(u16),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VariableType {
    /// As the source spells it: `float4`, `Light`.
    pub name: String,
    pub class: VariableClass,
    pub base: BaseType,
    pub rows: u32,
    /// For a struct, the count of all its numbers.
    pub columns: u32,
    /// The product of an array's lengths; 0 if it is no array.
    pub elements: u32,
    /// The bytes from one element to the next, if that does not follow from Direct3D's packing.
    pub array_stride: Option<u32>,
    /// Likewise from one stored row or column of a matrix to the next.
    pub matrix_stride: Option<u32>,
    pub members: Vec<Member>,
    /// The names of the interfaces that a class implements.
    pub interfaces: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: String,
    /// Bytes from the start of the struct.
    pub offset: u32,
    pub ty: VariableType,
}

/// A uniform as the source declares it, from which Direct3D 9 output chooses registers.
#[derive(Clone, Debug, PartialEq)]
pub struct LegacyUniform {
    pub name: String,
    pub ty: VariableType,
    /// The `b`, `i`, `c` and `s` registers that the source names.
    pub registers: [Option<u32>; 4],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    /// Bytes from the start of the buffer.
    pub offset: u32,
    /// Bytes, without trailing padding.
    pub size: u32,
    pub ty: VariableType,
    pub used: bool,
    /// The source chose the offset.
    pub explicit_offset: bool,
    /// `size` bytes, laid out as in the buffer.
    pub default: Option<Vec<u8>>,
}
