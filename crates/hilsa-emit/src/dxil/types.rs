//! The source's types as LLVM's, and the annotations from which reflection learns their names and layouts.

use super::memory::{unit_type, vector_form};
use hilsa_formats::dxil::assembly::{Assembly, Md, Ty, TypeKind};
use hilsa_ir::{BaseType, Member, Module, Scalar, VariableClass, VariableType};
use rustc_hash::{FxHashMap, FxHashSet};

// The tags of a field's annotation.
const MATRIX: u32 = 2;
const OFFSET: u32 = 3;
const NAME: u32 = 6;
const COMPONENT: u32 = 7;
const USED: u32 = 9;
const BIT_FIELDS: u32 = 11;
const BIT_WIDTH: u32 = 12;
const LANES: u32 = 13;

/// Marks a struct whose matrices or minimum precisions are declared as they lie in a buffer.
const HOST_LAYOUT: &str = "hostlayout.";

pub(super) fn scalar_type(scalar: Scalar) -> Ty {
    match scalar {
        Scalar::Bool => Ty::I1,
        Scalar::U16 => Ty::I16,
        Scalar::U32 | Scalar::Handle => Ty::I32,
        Scalar::U64 => Ty::I64,
        Scalar::F16 => Ty::F16,
        Scalar::F32 => Ty::F32,
        Scalar::F64 => Ty::F64,
    }
}

pub(super) fn integer_type(bits: u32) -> Ty {
    [Ty::I16, Ty::I32, Ty::I64].into_iter().find(|ty| ty.bits() == bits).unwrap_or(Ty::I32)
}

/// A number's type in memory, its `DXIL::ComponentType`, and its name in the names of types.
fn describe(base: BaseType) -> (Ty, u32, &'static str) {
    match base {
        BaseType::Bool => (Ty::I32, 1, "bool"),
        BaseType::Int => (Ty::I32, 4, "int"),
        BaseType::Float => (Ty::F32, 9, "float"),
        BaseType::Double => (Ty::F64, 10, "double"),
        BaseType::Min16Float | BaseType::Min10Float => (Ty::F16, 8, "min16float"),
        BaseType::Min16Int | BaseType::Min12Int => (Ty::I16, 2, "min16int"),
        BaseType::Min16Uint => (Ty::I16, 3, "min16uint"),
        BaseType::FLOAT16 => (Ty::F16, 8, "half"),
        BaseType::INT16 => (Ty::I16, 2, "short"),
        BaseType::UINT16 => (Ty::I16, 3, "unsigned short"),
        BaseType::INT64 => (Ty::I64, 6, "long long"),
        BaseType::UINT64 => (Ty::I64, 7, "unsigned long long"),
        _ => (Ty::I32, 5, "unsigned int"),
    }
}

pub(super) fn component_code(base: BaseType) -> u32 {
    describe(base).1
}

pub(super) fn is_signed(base: BaseType) -> bool {
    matches!(component_code(base), 2 | 4 | 6)
}

fn is_matrix(ty: &VariableType) -> bool {
    matches!(ty.class, VariableClass::RowMajorMatrix | VariableClass::ColumnMajorMatrix)
}

/// As it stands in the angle brackets of a resource's type, with the space that keeps two `>` apart.
pub(super) fn template_argument(ty: &VariableType) -> String {
    let (number, lengths) = (describe(ty.base).2, ty.lengths().iter().map(|it| format!(" [{it}]")).collect::<String>());
    match ty.class {
        VariableClass::Scalar => format!("{number}{lengths}"),
        VariableClass::Vector => format!("vector<{number}, {}>{lengths} ", ty.columns),
        _ if is_matrix(ty) => format!("matrix<{number}, {}, {}>{lengths} ", ty.rows, ty.columns),
        _ => format!("{}{lengths}", ty.name),
    }
}

/// How vectors and matrices are declared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum VectorForm {
    /// As a function passes them.
    Values,
    /// As arrays of numbers.
    Arrays,
    /// As they lie in a buffer. Such a struct gets an annotation.
    Host,
}

/// A member of a struct in a buffer.
pub(super) struct Field<'a> {
    pub name: &'a str,
    pub offset: u32,
    pub ty: &'a VariableType,
    /// Code is known to read it.
    pub is_used: bool,
    pub bit_fields: &'a [(String, u8, u8)],
}

impl<'a> Field<'a> {
    pub fn new(name: &'a str, offset: u32, ty: &'a VariableType, is_used: bool) -> Self {
        Self { name, offset, ty, is_used, bit_fields: &[] }
    }

    fn annotation(&self, asm: &mut Assembly) -> Md {
        let [matrix, component] = field_annotation(asm, self.ty);
        let bit_field = |(name, first, width): &(String, u8, u8)| {
            let (first, width) = (asm.word((*first).into()), asm.word((*width).into()));
            let items = [(NAME, asm.text(name)), (OFFSET, first), component, (BIT_WIDTH, width)];
            asm.tagged(&items)
        };
        let bit_fields = self.bit_fields.iter().map(bit_field).collect();
        let name = match self.name {
            _ if !self.bit_fields.is_empty() => Md::NULL,
            "$super" => asm.text(&self.ty.name),
            name => asm.text(name),
        };
        let used = if self.is_used { asm.number_node(Ty::I1, 1) } else { Md::NULL };
        let lanes = if self.ty.class == VariableClass::Vector { asm.word(self.ty.columns) } else { Md::NULL };
        let (offset, bit_fields) = ((OFFSET, asm.word(self.offset)), (BIT_FIELDS, asm.list(bit_fields)));
        asm.tagged(&[(NAME, name), matrix, offset, component, (USED, used), bit_fields, (LANES, lanes)])
    }
}

#[derive(Default)]
pub(super) struct Types {
    structs: FxHashMap<(String, Vec<Ty>), Ty>,
    /// How many structs have asked for each name.
    names: FxHashMap<String, u32>,
    matrices: FxHashSet<Ty>,
    /// The structs that differ from the source's because of their [`VectorForm::Host`].
    host_layouts: FxHashSet<Ty>,
    annotated: FxHashSet<Ty>,
    /// Types and their annotations, by turns.
    pub annotations: Vec<Md>,
    /// Likewise, for the payloads that say which stages reach each field.
    pub payload_annotations: Vec<Md>,
}

impl Types {
    /// A struct of this name, or with a number after it if another struct has that name.
    pub fn named_struct(&mut self, asm: &mut Assembly, name: &str, members: Vec<Ty>) -> Ty {
        *self.structs.entry((name.into(), members)).or_insert_with_key(|(name, members)| {
            let count = self.names.entry(name.clone()).or_default();
            *count += 1;
            if *count == 1 {
                asm.structure(name, members)
            } else {
                asm.structure(&format!("{name}.{}", *count - 2), members)
            }
        })
    }

    pub fn has_host_layout(&self, ty: Ty) -> bool {
        self.host_layouts.contains(&ty)
    }

    pub fn is_matrix(&self, ty: Ty) -> bool {
        self.matrices.contains(&ty)
    }

    /// The type of a parameter or a result that is passed by value, where a boolean has one bit.
    pub fn by_value(&mut self, asm: &mut Assembly, ty: &VariableType) -> Ty {
        match (ty.base, ty.class) {
            (BaseType::Bool, VariableClass::Scalar) => Ty::I1,
            (BaseType::Bool, VariableClass::Vector) => asm.ty(TypeKind::Vector { element: Ty::I1, length: ty.columns }),
            _ => self.of(asm, ty, VectorForm::Values),
        }
    }

    pub fn of(&mut self, asm: &mut Assembly, ty: &VariableType, form: VectorForm) -> Ty {
        let element = if ty.class == VariableClass::Struct {
            self.of_struct(asm, ty, form)
        } else {
            self.of_numbers(asm, ty, form)
        };
        ty.lengths().iter().rfold(element, |inner, &length| asm.array(inner, length))
    }

    fn of_numbers(&mut self, asm: &mut Assembly, ty: &VariableType, form: VectorForm) -> Ty {
        let (mut element, _, name) = describe(ty.base);
        if form == VectorForm::Host && element.bits() == 16 && !asm.has_native_16_bit() {
            element = if element.is_float() { Ty::F32 } else { Ty::I32 };
        }
        let (count, length) = if form == VectorForm::Host && ty.class == VariableClass::ColumnMajorMatrix {
            (ty.columns, ty.rows)
        } else {
            (ty.rows, ty.columns)
        };
        match form {
            _ if ty.class != VariableClass::Vector && !is_matrix(ty) => element,
            VectorForm::Arrays => asm.array(element, count * length),
            _ if !is_matrix(ty) => asm.ty(TypeKind::Vector { element, length }),
            _ => {
                let vector = asm.ty(TypeKind::Vector { element, length });
                let vectors = asm.array(vector, count);
                if form == VectorForm::Host {
                    return if count == 1 { vector } else { vectors };
                }
                let name = format!("class.matrix.{}.{count}.{length}", name.replace("unsigned ", "u"));
                let matrix = self.named_struct(asm, &name, vec![vectors]);
                self.matrices.insert(matrix);
                matrix
            }
        }
    }

    fn of_struct(&mut self, asm: &mut Assembly, ty: &VariableType, form: VectorForm) -> Ty {
        let name = ["struct.", &ty.name].concat();
        if form == VectorForm::Host {
            let members: Vec<_> = ty
                .members
                .iter()
                .map(|it| Field { bit_fields: &it.bit_fields, ..Field::new(&it.name, it.offset, &it.ty, false) })
                .collect();
            return self.annotated_struct(asm, &name, &members);
        }
        let members = ty.members.iter().map(|member| self.of(asm, &member.ty, form)).collect();
        let own = self.named_struct(asm, &name, members);
        if form == VectorForm::Values && ty.members.iter().any(|it| it.payload_access != 0) {
            let node = asm.type_node(own);
            if !self.payload_annotations.contains(&node) {
                let fields: Vec<_> = ty.members.iter().map(|it| asm.words(&[0, it.payload_access.into()])).collect();
                self.payload_annotations.extend([node, asm.tuple(fields)]);
            }
        }
        own
    }

    /// A struct in a buffer.
    pub fn annotated_struct(&mut self, asm: &mut Assembly, name: &str, members: &[Field]) -> Ty {
        let types: Vec<Ty> = members.iter().map(|member| self.of(asm, member.ty, VectorForm::Host)).collect();
        let differs = members.iter().zip(&types).any(|(&Field { ty: declared, .. }, &ty)| {
            let innermost = declared.lengths().iter().fold(ty, |ty, _| asm.part(ty, 0));
            let is_widened = describe(declared.base).0.bits() == 16 && !asm.has_native_16_bit();
            is_matrix(declared) || is_widened || self.host_layouts.contains(&innermost)
        });
        let ty = self.named_struct(asm, &[if differs { HOST_LAYOUT } else { "" }, name].concat(), types);
        self.host_layouts.extend(differs.then_some(ty));
        if self.annotated.insert(ty) {
            let ends = members.iter().map(|it| it.offset.saturating_add(size_in_rows(it.ty, asm.has_native_16_bit())));
            let mut items = vec![asm.word(ends.max().unwrap_or(0))];
            items.extend(members.iter().map(|it| it.annotation(asm)));
            self.annotations.extend([asm.type_node(ty), asm.tuple(items)]);
        }
        ty
    }

    /// The type of all of some memory. Without one of its own it is a struct of one array.
    pub fn of_memory(&mut self, asm: &mut Assembly, module: &Module, number: u32) -> Ty {
        let resource = &module.interface.resources[number as usize];
        if let Some(contents) = resource.variables.first() {
            return self.of(asm, &contents.ty, vector_form(resource));
        }
        let unit = unit_type(module, number);
        let units = asm.array(unit, resource.shared_size.div_ceil(unit.bits() / 8).max(1));
        self.named_struct(asm, "struct.Payload", vec![units])
    }
}

/// What LLVM's type does not say of a field or a parameter: a matrix's shape and order, and the kind of its numbers.
pub(super) fn field_annotation(asm: &mut Assembly, ty: &VariableType) -> [(u32, Md); 2] {
    let order = if ty.class == VariableClass::RowMajorMatrix { 1 } else { 2 };
    let matrix = if is_matrix(ty) { asm.words(&[ty.rows, ty.columns, order]) } else { Md::NULL };
    let component = if ty.class == VariableClass::Struct { Md::NULL } else { asm.word(component_code(ty.base)) };
    [(MATRIX, matrix), (COMPONENT, component)]
}

/// The bytes that a variable takes in a constant buffer, without the padding after it.
fn size_in_rows(ty: &VariableType, has_native_16_bit: bool) -> u32 {
    let repeated =
        |size: u32, count: u32| size.next_multiple_of(16).saturating_mul(count.max(1) - 1).saturating_add(size);
    let bytes = (describe(ty.base).0.bits() / 8).max(if has_native_16_bit { 2 } else { 4 });
    let end = |member: &Member| member.offset.saturating_add(size_in_rows(&member.ty, has_native_16_bit));
    let element = match ty.class {
        VariableClass::Struct => ty.members.iter().map(end).max().unwrap_or(0).min(1 << 30),
        VariableClass::ColumnMajorMatrix => repeated(bytes * ty.rows, ty.columns),
        _ => repeated(bytes * ty.columns, ty.rows),
    };
    repeated(element, ty.elements)
}
