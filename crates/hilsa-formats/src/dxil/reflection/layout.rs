//! The members of buffers, from LLVM's types and the annotations on them.

use rustc_hash::FxHashMap;

use super::{number, text};
use crate::dxil::{Module, Node, Type, TypeId};

// The tags of a field's annotation.
const MATRIX: u32 = 2;
const OFFSET: u32 = 3;
const NAME: u32 = 6;
const COMPONENT: u32 = 7;
const USED: u32 = 9;
const BIT_FIELDS: u32 = 11;
const BIT_WIDTH: u32 = 12;

const ROW: u32 = 16;
const MAX_DEPTH: u32 = 32;
/// Types may share their members, so a small module can describe a vast tree.
const MAX_WORK: usize = 1 << 24;

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// From the start of the struct that holds it.
    pub offset: u32,
    pub size: u32,
    /// An array's length; of an array of arrays, the product.
    pub elements: Option<u32>,
    /// Known only of a buffer's outermost members.
    pub is_used: bool,
    pub ty: FieldType,
}

#[derive(Clone, Debug)]
pub enum FieldType {
    /// Bit fields that share a word are one field without a name.
    Numbers { component_type: u32, shape: Shape, bit_fields: Vec<BitField> },
    /// The name is LLVM's, such as `hostlayout.struct.Light`.
    Struct { name: String, fields: Vec<Field> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar,
    Vector(u32),
    Matrix { rows: u32, columns: u32, is_row_major: bool },
}

#[derive(Clone, Debug)]
pub struct BitField {
    pub name: String,
    pub first_bit: u32,
    pub width: u32,
}

impl Shape {
    pub fn rows_and_columns(self) -> (u32, u32) {
        match self {
            Self::Scalar => (1, 1),
            Self::Vector(length) => (1, length),
            Self::Matrix { rows, columns, .. } => (rows, columns),
        }
    }

    /// As they lie in memory.
    fn vectors_and_lanes(self) -> (u32, u32) {
        match self {
            Self::Matrix { rows, columns, is_row_major: false } => (columns, rows),
            _ => self.rows_and_columns(),
        }
    }

    /// What follows the name of a scalar type in HLSL.
    pub fn suffix(self) -> String {
        match self {
            Self::Scalar => String::new(),
            Self::Vector(length) => length.to_string(),
            Self::Matrix { rows, columns, .. } => format!("{rows}x{columns}"),
        }
    }
}

impl FieldType {
    /// A struct's fields.
    pub fn fields(&self) -> &[Field] {
        if let Self::Struct { fields, .. } = self { fields } else { &[] }
    }

    /// As reflection reports them: a struct is one row of all its numbers.
    pub fn rows_and_columns(&self) -> (u32, u32) {
        let numbers = |field: &Field| {
            let (rows, columns) = field.ty.rows_and_columns();
            (rows * columns).saturating_mul(field.elements.unwrap_or(1))
        };
        match self {
            Self::Numbers { shape, .. } => shape.rows_and_columns(),
            Self::Struct { fields, .. } => (1, fields.iter().map(numbers).fold(0, u32::saturating_add)),
        }
    }

    /// Its name in HLSL, and its `D3D_SHADER_VARIABLE_TYPE`.
    pub fn name_and_code(&self, has_native_16_bit: bool) -> (String, u32) {
        let (component_type, shape) = match *self {
            Self::Numbers { component_type, shape, .. } => (component_type, shape),
            Self::Struct { ref name, .. } => {
                let prefixes = ["dx.alignment.legacy.", "hostlayout.", "struct.", "class."];
                return (prefixes.iter().fold(&**name, |name, it| name.strip_prefix(it).unwrap_or(name)).into(), 0);
            }
        };
        let (name, code) = match (component_type, has_native_16_bit) {
            (1, _) => ("bool", 1),
            (2, true) => ("int16_t", 58),
            (3, true) => ("uint16_t", 59),
            (8 | 11 | 12, true) => ("float16_t", 60),
            (2, _) => ("min16int", 56),
            (3, _) => ("min16uint", 57),
            (8 | 11 | 12, _) => ("min16float", 54),
            (4, _) => ("int", 2),
            (6, _) => ("int64_t", 61),
            (7, _) => ("uint64_t", 62),
            (9 | 13 | 14, _) => ("float", 3),
            (10 | 15 | 16, _) => ("double", 39),
            _ => ("uint", 19),
        };
        (format!("{name}{}", shape.suffix()), code)
    }
}

pub(super) struct Layouts<'a> {
    module: &'a Module,
    has_native_16_bit: bool,
    /// For each struct, its size in a constant buffer and then its fields.
    annotations: FxHashMap<TypeId, Node<'a>>,
    /// Whether members follow one another as in a structured buffer, rather than keep to rows.
    is_packed: bool,
    work: usize,
}

/// A type, with its size and its alignment in bytes.
type Measured<T> = (T, u32, u32);

impl<'a> Layouts<'a> {
    pub fn new(module: &'a Module, has_native_16_bit: bool) -> Self {
        let structs = module.named("dx.typeAnnotations").find(|list| list.item(0).u32() == Some(0));
        let pairs = structs.into_iter().flat_map(|it| it.items().skip(1).step_by(2).zip(it.items().skip(2).step_by(2)));
        let annotations = pairs.filter_map(|(ty, fields)| Some((module.value(ty.value()?).ty, fields))).collect();
        Self { module, has_native_16_bit, annotations, is_packed: false, work: 0 }
    }

    /// A constant or texture buffer of this type.
    pub fn in_rows(&mut self, ty: TypeId) -> Option<Field> {
        self.is_packed = false;
        let stated_size = number(*self.annotations.get(&ty)?, 0);
        let (ty, ..) = self.structure(ty, 0)?;
        Some(Field { name: String::new(), offset: 0, size: stated_size, elements: None, is_used: true, ty })
    }

    /// The element of a structured buffer of this type.
    pub fn element(&mut self, ty: TypeId) -> Option<Field> {
        self.is_packed = true;
        let FieldType::Struct { fields, .. } = self.structure(ty, 0)?.0 else { return None };
        Some(Field { name: "$Element".into(), is_used: true, ..fields.into_iter().next()? })
    }

    fn structure(&mut self, ty: TypeId, depth: u32) -> Option<Measured<FieldType>> {
        let Type::Struct { name, members } = self.module.types[ty as usize] else { return None };
        self.work += self.module[name].len();
        let annotations = self.annotations.get(&ty).copied().into_iter().flat_map(|list| list.items().skip(1));
        let (mut fields, mut end, mut alignment) = (Vec::new(), 0u32, 1);
        for (&member, annotation) in self.module[members].iter().zip(annotations) {
            let (mut field, size, own_alignment) = self.field(member, annotation, depth + 1)?;
            if self.is_packed {
                field.offset = end.checked_next_multiple_of(own_alignment)?;
            }
            (end, alignment) = (end.max(field.offset.checked_add(size)?), alignment.max(own_alignment));
            fields.push(field);
        }
        let size = if self.is_packed { end.checked_next_multiple_of(alignment)? } else { end };
        Some((FieldType::Struct { name: String::from_utf8_lossy(&self.module[name]).into(), fields }, size, alignment))
    }

    /// The size of `count` things, of which in a constant buffer each starts a row.
    fn repeated(&self, size: u32, count: u32) -> Option<u32> {
        let stride = if self.is_packed { size } else { size.checked_next_multiple_of(ROW)? };
        stride.checked_mul(count.saturating_sub(1))?.checked_add(size)
    }

    fn field(&mut self, mut ty: TypeId, annotation: Node, depth: u32) -> Option<Measured<Field>> {
        let mut lengths = Vec::new();
        while let Type::Array { element, length } = self.module.types[ty as usize] {
            lengths.push(u32::try_from(length).ok()?);
            ty = element;
        }
        let name = text(annotation.tagged(NAME));
        self.work += 64 + lengths.len() + name.len();
        if self.work > MAX_WORK || depth > MAX_DEPTH {
            return None;
        }
        let (described, size, alignment) = match (annotation.tagged(COMPONENT).u32(), self.module.types[ty as usize]) {
            (Some(component_type), llvm) => {
                let numbers = self.numbers(component_type, llvm, annotation)?;
                // A matrix of several vectors is an array of them, unless it is still a struct.
                if matches!(numbers.0, FieldType::Numbers { shape, .. } if shape.vectors_and_lanes().0 > 1)
                    && !matches!(llvm, Type::Struct { .. })
                {
                    lengths.pop();
                }
                numbers
            }
            (None, _) => self.structure(ty, depth)?,
        };
        let count = lengths.iter().try_fold(1u32, |count, &length| count.checked_mul(length))?;
        let field = Field {
            name,
            offset: annotation.tagged(OFFSET).u32().unwrap_or(0),
            size: self.repeated(size, count)?,
            elements: (!lengths.is_empty()).then_some(count),
            is_used: annotation.tagged(USED).u32().is_some_and(|used| used != 0),
            ty: described,
        };
        let size = field.size;
        Some((field, size, alignment))
    }

    fn numbers(&mut self, component_type: u32, llvm: Type, annotation: Node) -> Option<Measured<FieldType>> {
        let bytes = match component_type {
            2 | 3 | 8 | 11 | 12 if self.has_native_16_bit => 2,
            6 | 7 | 10 | 15 | 16 => 8,
            _ => 4,
        };
        let shape = match ([0, 1, 2].map(|index| annotation.tagged(MATRIX).item(index).u32()), llvm) {
            ([Some(rows @ 1..=4), Some(columns @ 1..=4), order], _) => {
                Shape::Matrix { rows, columns, is_row_major: order == Some(1) }
            }
            (_, Type::Vector { length: length @ 1..=1024, .. }) => Shape::Vector(length),
            _ => Shape::Scalar,
        };
        let (vectors, lanes) = shape.vectors_and_lanes();
        let bit_field = |node: Node| BitField {
            name: text(node.tagged(NAME)),
            first_bit: node.tagged(OFFSET).u32().unwrap_or(0),
            width: node.tagged(BIT_WIDTH).u32().unwrap_or(0),
        };
        let bit_fields: Vec<_> = annotation.tagged(BIT_FIELDS).items().take(64).map(bit_field).collect();
        self.work += bit_fields.iter().map(|it| 64 + it.name.len()).sum::<usize>();
        Some((FieldType::Numbers { component_type, shape, bit_fields }, self.repeated(lanes * bytes, vectors)?, bytes))
    }
}
