//! Effects, `fx_2_0` to `fx_5_0`: variables, state objects and shaders, grouped into techniques.

mod expression;
mod heap;
mod listing;
mod read10;
mod read9;
pub mod states;
mod write10;
mod write9;

pub use expression::{Expression, ExpressionOp, Lane, Memory, PRESHADER, Step, Table};
pub use listing::disassemble;

use crate::bytes::Reader;
use crate::container::{Container, Tag};
use crate::{Error, Result};

/// XNA's compiler puts this, an offset and data of its own before an `fx_2_0` effect.
const XNA_MAGIC: u32 = 0xbcf0_0bcf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V2_0,
    V4_0,
    V4_1,
    V5_0,
}

impl Version {
    const ALL: [Version; 4] = [Self::V2_0, Self::V4_0, Self::V4_1, Self::V5_0];

    pub fn profile(self) -> &'static str {
        ["fx_2_0", "fx_4_0", "fx_4_1", "fx_5_0"][self as usize]
    }

    pub fn named(profile: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|version| version.profile() == profile)
    }

    fn magic(self) -> u32 {
        [0xfeff_0901, 0xfeff_1001, 0xfeff_1011, 0xfeff_2001][self as usize]
    }
}

/// The type of a number. The values are those of `fx_4_0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    Float = 1,
    Int,
    Uint,
    Bool,
}

pub fn as_float((base, bits): (NumberType, u32)) -> f32 {
    match base {
        NumberType::Float => f32::from_bits(bits),
        NumberType::Int => bits as i32 as f32,
        _ => bits as f32,
    }
}

pub fn converted(number: (NumberType, u32), to: NumberType) -> (NumberType, u32) {
    let bits = match (number.0, to) {
        (_, NumberType::Float) => as_float(number).to_bits(),
        (_, NumberType::Bool) => (as_float(number) != 0.0).into(),
        (NumberType::Float, _) => as_float(number) as i64 as u32,
        _ => number.1,
    };
    (to, bits)
}

/// A `D3DCOLOR`.
pub fn packed_color(numbers: &[(NumberType, u32)]) -> u32 {
    numbers
        .iter()
        .zip([16, 8, 0, 24])
        .map(|(&number, shift)| ((as_float(number).clamp(0.0, 1.0) * 255.0 + 0.5) as u32) << shift)
        .sum()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberClass {
    Scalar = 1,
    Vector,
    Matrix,
}

/// The codes of the objects that have initial values, or that a header counts, from `fx_4_0` on.
pub mod object {
    pub const STRING: u32 = 1;
    pub const BLEND_STATE: u32 = 2;
    pub const DEPTH_STENCIL_STATE: u32 = 3;
    pub const RASTERIZER_STATE: u32 = 4;
    pub const PIXEL_SHADER: u32 = 5;
    pub const VERTEX_SHADER: u32 = 6;
    pub const GEOMETRY_SHADER: u32 = 7;
    pub const GEOMETRY_SHADER_WITH_OUTPUT: u32 = 8;
    pub const RENDER_TARGET_VIEW: u32 = 19;
    pub const DEPTH_STENCIL_VIEW: u32 = 20;
    pub const SAMPLER: u32 = 21;
    /// `fx_5_0`'s pixel, vertex, geometry, compute, hull and domain shaders, which can have streams and interfaces.
    pub const FULL_SHADERS: std::ops::RangeInclusive<u32> = 25..=30;
}

/// The `D3DXPARAMETER_TYPE`s of the objects that have initial values in `fx_2_0`.
mod legacy {
    pub const STRING: u32 = 4;
    pub const SAMPLERS: std::ops::RangeInclusive<u32> = 10..=14;
    pub const SHADERS: std::ops::RangeInclusive<u32> = 15..=16;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Numeric {
        base: NumberType,
        shape: NumberClass,
        rows: u8,
        columns: u8,
        is_column_major: bool,
    },
    /// In `fx_2_0` a `D3DXPARAMETER_TYPE`; later one of [`object`].
    Object(u32),
    /// Members have only a name, a semantic, a type and an offset.
    Struct {
        members: Vec<Variable>,
        base: Option<Box<Type>>,
        interfaces: Vec<Type>,
    },
    Interface,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub name: String,
    pub kind: Kind,
    /// An array's length, or 0.
    pub elements: u32,
    /// The bytes that it takes in a constant buffer.
    pub size: u32,
    pub stride: u32,
    /// The bytes of its numbers, without any padding.
    pub packed_size: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shader {
    /// Empty for `NULL`.
    pub code: Vec<u8>,
    /// One stream-output declaration, four of which some may be empty, or none.
    pub streams: Vec<String>,
    pub rasterized_stream: u32,
    /// The variable, and its element, at each interface slot.
    pub bindings: Vec<(String, Option<u32>)>,
}

impl Shader {
    /// Whether only `fx_5_0` can hold it.
    pub fn is_full(&self) -> bool {
        self.streams.len() > 1 || !self.bindings.is_empty()
    }
}

/// A variable's initial value: all of its numbers, or one of these for each element.
#[derive(Clone, Debug, PartialEq)]
pub enum InitialValue {
    Numbers(Vec<u32>),
    String(String),
    States(Vec<Assignment>),
    Shader(Shader),
    Instance(String, Option<u32>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub semantic: String,
    pub ty: Type,
    pub offset: u32,
    pub has_explicit_offset: bool,
    pub is_shared: bool,
    pub annotations: Vec<Variable>,
    pub initial: Vec<InitialValue>,
}

impl Variable {
    pub fn new(name: String, semantic: String, ty: Type) -> Self {
        let (annotations, initial) = (Vec::new(), Vec::new());
        Self { name, semantic, ty, offset: 0, has_explicit_offset: false, is_shared: false, annotations, initial }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub name: String,
    pub size: u32,
    pub is_texture: bool,
    pub is_single: bool,
    pub is_shared: bool,
    pub register: Option<u32>,
    pub annotations: Vec<Variable>,
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Constant(Vec<(NumberType, u32)>),
    /// A variable or one of its elements. An object's code is as in [`Kind::Object`].
    Variable {
        name: String,
        code: u32,
        element: Option<u32>,
    },
    /// The element of an array of objects that a variable chooses, from `fx_4_0` on.
    Indexed {
        name: String,
        index: String,
    },
    /// The element of an array of objects that the bytes of an [`Expression`] choose.
    Chosen {
        name: String,
        code: u32,
        index: Vec<u8>,
    },
    /// The bytes of an [`Expression`].
    Expression(Vec<u8>),
    Shader(Shader),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// Its place in [`states::table`].
    pub state: u32,
    pub index: u32,
    pub value: Value,
    /// Only `fx_2_0` records this, for a constant or an expression.
    pub layout: Option<StateLayout>,
}

/// The type of a state's numbers. A vector is a matrix of one column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StateLayout {
    pub base: NumberType,
    pub rows: u32,
    pub columns: u32,
    /// An array's length, or 0.
    pub elements: u32,
}

impl StateLayout {
    pub const fn vector(base: NumberType, length: u32) -> Self {
        Self { base, rows: length, columns: 1, elements: 0 }
    }

    pub fn count(self) -> u32 {
        self.rows.saturating_mul(self.columns).saturating_mul(self.elements.max(1))
    }

    /// Where an expression puts the number that is at `position`, counted row by row. Each column starts a register.
    pub fn output_place(self, position: u32) -> u32 {
        let (row, column) = (position / self.columns, position % self.columns);
        4 * (row / self.rows * self.columns + column) + row % self.rows
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub name: String,
    pub annotations: Vec<Variable>,
    pub assignments: Vec<Assignment>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Technique {
    pub name: String,
    pub annotations: Vec<Variable>,
    pub passes: Vec<Pass>,
}

/// Before `fx_5_0` there is at most one, without a name.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub name: String,
    pub annotations: Vec<Variable>,
    pub techniques: Vec<Technique>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    pub version: Version,
    /// Whether it is a child effect, which leaves its `shared` variables to an effect pool.
    pub is_child: bool,
    pub buffers: Vec<Buffer>,
    /// The variables that are in no buffer: objects and interfaces, or in `fx_2_0` every variable.
    pub variables: Vec<Variable>,
    pub groups: Vec<Group>,
}

impl Effect {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes, 0);
        if bytes.starts_with(b"DXBC") {
            let chunk = Container::parse(bytes)?.chunk(Tag::FX10);
            reader = chunk.ok_or_else(|| Error::new(0, "the container holds no effect"))?.reader();
        }
        let mut magic = reader.u32()?;
        if magic == XNA_MAGIC {
            reader = reader.u32().and_then(|start| reader.at(start))?;
            magic = reader.u32()?;
        }
        match Version::ALL.into_iter().find(|version| version.magic() == magic) {
            Some(Version::V2_0) => read9::read(reader),
            Some(version) => read10::read(reader, version),
            None => Err(reader.error("this is not an effect of a known version")),
        }
    }

    pub fn write(&self) -> Vec<u8> {
        if self.version == Version::V2_0 { write9::write(self) } else { write10::write(self) }
    }

    fn techniques(&self) -> impl Iterator<Item = &Technique> {
        self.groups.iter().flat_map(|group| &group.techniques)
    }
}
