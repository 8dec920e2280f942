//! The names of resources and the layouts of buffers, which DXC keeps in a second module.

use super::resources::{CLASSES, declared_type};
use super::text;
use hilsa_formats::dxil::{self, Node, TypeId};
use hilsa_ir::{BaseType, Interface, Member, ResourceFlags, ResourceKind, Variable, VariableClass, VariableType};
use rustc_hash::FxHashMap;

// The tags of a field's annotation.
const MATRIX: u32 = 2;
const OFFSET: u32 = 3;
const NAME: u32 = 6;
const COMPONENT: u32 = 7;
const USED: u32 = 9;

const ROW: u32 = 16;
const MAX_DEPTH: u32 = 32;
/// Types may share their members, so a small module can describe a vast tree.
const MAX_WORK: usize = 1 << 22;

struct Describer<'a> {
    source: &'a dxil::Module,
    has_native_16_bit: bool,
    /// For each struct, its size in a constant buffer and then its fields.
    annotations: FxHashMap<TypeId, Node<'a>>,
    /// Whether members follow one another as in a structured buffer, rather than keep to rows.
    is_packed: bool,
    work: usize,
}

/// A type, with its size and its alignment in bytes.
type Described = (VariableType, u32, u32);

pub(super) fn apply(source: &dxil::Module, has_native_16_bit: bool, interface: &mut Interface) {
    let structs = source.named("dx.typeAnnotations").find(|list| list.item(0).u32() == Some(0));
    let pairs =
        structs.into_iter().flat_map(|list| list.items().skip(1).step_by(2).zip(list.items().skip(2).step_by(2)));
    let annotations = pairs.filter_map(|(ty, fields)| Some((source.value(ty.value()?).ty, fields))).collect();
    let mut describer = Describer { source, has_native_16_bit, annotations, is_packed: false, work: 0 };
    let Some(lists) = source.named("dx.resources").next() else { return };
    for (list, class) in lists.items().zip(CLASSES) {
        for (node, resource) in list.items().zip(interface.resources.iter_mut().filter(|it| it.class == class)) {
            describer.work += node.item(2).text().len();
            if describer.work > MAX_WORK {
                return;
            }
            resource.name = text(node.item(2).text());
            describer.is_packed = matches!(resource.kind, ResourceKind::Structured { .. });
            let has_rows = matches!(resource.kind, ResourceKind::ConstantBuffer { .. })
                || resource.flags.contains(ResourceFlags::TEXTURE_BUFFER);
            let ty = node.item(1).value().and_then(|variable| declared_type(source, variable));
            if let Some(ty) = ty.filter(|_| has_rows || describer.is_packed) {
                resource.variables = describer.fields(ty, 0).map(|(variables, _)| variables).unwrap_or_default();
            }
            if let (true, [element]) = (describer.is_packed, &mut resource.variables[..]) {
                (element.name, element.used) = ("$Element".into(), true);
            }
        }
    }
}

impl Describer<'_> {
    /// A struct's fields, and its alignment.
    fn fields(&mut self, ty: TypeId, depth: u32) -> Option<(Vec<Variable>, u32)> {
        let (dxil::Type::Struct { members, .. }, &fields) =
            (self.source.types[ty as usize], self.annotations.get(&ty)?)
        else {
            return None;
        };
        let (mut variables, mut end, mut alignment) = (Vec::new(), 0u32, 1);
        for (&member, field) in self.source[members].iter().zip(fields.items().skip(1)) {
            let (ty, size, own_alignment) = self.describe(member, field, depth)?;
            let offset = if self.is_packed {
                end.checked_next_multiple_of(own_alignment)?
            } else {
                field.tagged(OFFSET).u32()?
            };
            (end, alignment) = (offset.checked_add(size)?, alignment.max(own_alignment));
            let (name, used) =
                (text(field.tagged(NAME).text()), field.tagged(USED).u32().is_some_and(|used| used != 0));
            variables.push(Variable::new(name, offset, size, ty).with_used(used));
        }
        Some((variables, alignment))
    }

    /// The size of `count` things, of which in a constant buffer each starts a row.
    fn repeated(&self, size: u32, count: u32) -> Option<u32> {
        let stride = if self.is_packed { size } else { size.checked_next_multiple_of(ROW)? };
        stride.checked_mul(count.saturating_sub(1))?.checked_add(size)
    }

    fn describe(&mut self, mut ty: TypeId, field: Node, depth: u32) -> Option<Described> {
        let mut lengths = Vec::new();
        while let dxil::Type::Array { element, length } = self.source.types[ty as usize] {
            lengths.push(u32::try_from(length).ok()?);
            ty = element;
        }
        self.work += 64 + lengths.len() + field.tagged(NAME).text().len();
        if self.work > MAX_WORK || depth > MAX_DEPTH {
            return None;
        }
        let (mut described, size, alignment) = match (field.tagged(COMPONENT).u32(), self.source.types[ty as usize]) {
            (Some(component), llvm) => {
                // A matrix is an array of vectors, unless it is still a struct.
                if field.tagged(MATRIX).get().is_some() && !matches!(llvm, dxil::Type::Struct { .. }) {
                    lengths.pop();
                }
                self.numbers(component, llvm, field.tagged(MATRIX))?
            }
            (None, dxil::Type::Struct { name, .. }) => self.structure(ty, &self.source[name], depth)?,
            _ => return None,
        };
        let count = lengths.iter().try_fold(1u32, |count, &length| count.checked_mul(length))?;
        described.elements = if lengths.is_empty() { 0 } else { count };
        Some((described, self.repeated(size, count)?, alignment))
    }

    fn structure(&mut self, ty: TypeId, name: &[u8], depth: u32) -> Option<Described> {
        self.work += name.len();
        let (variables, alignment) = self.fields(ty, depth + 1).unwrap_or((Vec::new(), 1));
        let end = variables.iter().map(|variable| variable.offset + variable.size).max().unwrap_or(0);
        let numbers = |ty: &VariableType| ty.rows.saturating_mul(ty.columns).saturating_mul(ty.elements.max(1));
        let columns = variables.iter().map(|variable| numbers(&variable.ty)).fold(0, u32::saturating_add);
        let members = variables.into_iter().map(|it| Member::new(it.name, it.offset, it.ty)).collect();
        let name = ["hostlayout.", "struct.", "class."]
            .iter()
            .fold(name, |name, prefix| name.strip_prefix(prefix.as_bytes()).unwrap_or(name));
        let ty = VariableType::new(text(name), VariableClass::Struct, BaseType::Void, 1, columns).with_members(members);
        Some((ty, if self.is_packed { end.checked_next_multiple_of(alignment)? } else { end }, alignment))
    }

    fn numbers(&self, component: u32, llvm: dxil::Type, matrix: Node) -> Option<Described> {
        // The others are numbers of `D3D_SHADER_VARIABLE_TYPE`.
        let (name, base, bytes) = match (component, self.has_native_16_bit) {
            (1, _) => ("bool", BaseType::Bool, 4),
            (2, true) => ("int16_t", BaseType::Other(58), 2),
            (3, true) => ("uint16_t", BaseType::Other(59), 2),
            (8 | 11 | 12, true) => ("float16_t", BaseType::Other(60), 2),
            (2, _) => ("min16int", BaseType::Min16Int, 4),
            (3, _) => ("min16uint", BaseType::Min16Uint, 4),
            (8 | 11 | 12, _) => ("min16float", BaseType::Min16Float, 4),
            (4, _) => ("int", BaseType::Int, 4),
            (6, _) => ("int64_t", BaseType::Other(61), 8),
            (7, _) => ("uint64_t", BaseType::Other(62), 8),
            (9 | 13 | 14, _) => ("float", BaseType::Float, 4),
            (10 | 15 | 16, _) => ("double", BaseType::Double, 8),
            _ => ("uint", BaseType::Uint, 4),
        };
        let (class, name, rows, columns) = match ([0, 1, 2].map(|index| matrix.item(index).u32()), llvm) {
            ([Some(rows @ 1..=4), Some(columns @ 1..=4), order], _) => {
                let class =
                    if order == Some(1) { VariableClass::RowMajorMatrix } else { VariableClass::ColumnMajorMatrix };
                (class, format!("{name}{rows}x{columns}"), rows, columns)
            }
            (_, dxil::Type::Vector { length: length @ 1..=4, .. }) => {
                (VariableClass::Vector, format!("{name}{length}"), 1, length)
            }
            _ => (VariableClass::Scalar, name.into(), 1, 1),
        };
        let (vectors, lanes) =
            if class == VariableClass::ColumnMajorMatrix { (columns, rows) } else { (rows, columns) };
        let ty = VariableType::new(name, class, base, rows, columns);
        Some((ty, self.repeated(lanes * bytes, vectors)?, bytes))
    }
}
