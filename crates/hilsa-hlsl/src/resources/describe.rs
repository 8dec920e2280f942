//! Types and default values, as reflection reports them.

use crate::ast::{ExprId, ExprKind, Program};
use crate::context::Context;
use crate::diagnostics::Result;
use crate::symbol::{Symbol, Symbols};
use crate::types::{Access, Base, NumericClass, ObjectKind, Packing, StructId, StructKind, Type, Types};
use hilsa_ir::{BaseType, Constant, Dimension, Member, Scalar, Stage, VariableClass, VariableType};

pub(crate) fn base_type(base: Base) -> BaseType {
    match base {
        Base::Bool => BaseType::Bool,
        Base::LiteralInt | Base::Int => BaseType::Int,
        Base::Uint => BaseType::Uint,
        Base::Min12Int => BaseType::Min12Int,
        Base::Min16Int => BaseType::Min16Int,
        Base::Min16Uint => BaseType::Min16Uint,
        Base::Min10Float => BaseType::Min10Float,
        Base::Min16Float => BaseType::Min16Float,
        Base::LiteralFloat | Base::Half | Base::Float => BaseType::Float,
        Base::Double => BaseType::Double,
        // The numbers are those of `D3D_SHADER_VARIABLE_TYPE`.
        Base::Int16 => BaseType::Other(58),
        Base::Uint16 => BaseType::Other(59),
        Base::Float16 => BaseType::Other(60),
        Base::Int64 => BaseType::Other(61),
        Base::Uint64 => BaseType::Other(62),
    }
}

/// An object's `D3DXPARAMETER_TYPE`; 0 for one that Direct3D 9 lacks.
pub(crate) fn legacy_code(kind: ObjectKind) -> u16 {
    let shapes = [Dimension::Texture1D, Dimension::Texture2D, Dimension::Texture3D, Dimension::Cube];
    let shaped = |first: u16, shape| (first..).zip(shapes).find(|entry| entry.1 == shape).map_or(0, |entry| entry.0);
    match kind {
        ObjectKind::String => 4,
        ObjectKind::UntypedTexture => 5,
        ObjectKind::Typed(shape, Access::Read) => shaped(6, shape),
        ObjectKind::Sampler(shape) => shape.map_or(10, |shape| shaped(11, shape)),
        ObjectKind::Shader(Stage::Pixel) => 15,
        ObjectKind::Shader(Stage::Vertex) => 16,
        _ => 0,
    }
}

/// `spelling` is the name of a typedef, if the type was given by one.
pub(super) fn describe(
    program: &Program,
    symbols: &Symbols,
    ty: Type,
    spelling: Symbol,
    packing: Packing,
) -> VariableType {
    let types = &program.types;
    let (element, count) = types.innermost(ty);
    let name = if spelling.is_empty() { types.name(element, symbols) } else { symbols[spelling].to_owned() };
    let footprint = types.footprint(element);
    let columns = footprint.components - if packing == Packing::Registers { footprint.objects } else { 0 };
    let mut described = VariableType::new(name, VariableClass::Object, BaseType::Void, 1, columns)
        .with_elements(count.unwrap_or(0))
        .with_array_stride(packing.rule().and(count).map(|_| types.stride(element, packing)))
        .with_matrix_stride(
            packing.rule().and(element.numeric()).filter(|it| it.is_matrix()).map(|it| packing.vector_stride(it)),
        );
    match element {
        Type::Numeric(numeric) => {
            described.class = match numeric.class {
                NumericClass::Scalar => VariableClass::Scalar,
                NumericClass::Vector => VariableClass::Vector,
                NumericClass::Matrix if numeric.is_packed_by_columns() => VariableClass::ColumnMajorMatrix,
                NumericClass::Matrix => VariableClass::RowMajorMatrix,
            };
            (described.base, described.rows, described.columns) =
                (base_type(numeric.base), numeric.rows.into(), numeric.columns.into());
        }
        Type::Struct(id) if types[id].kind == StructKind::Interface => {
            described.class = VariableClass::InterfacePointer
        }
        Type::Struct(id) => {
            (described.class, described.members) = (VariableClass::Struct, members(program, symbols, id, packing));
            let is_own = |it: &&StructId| types[id].base.is_none_or(|base| !types[base].interfaces.contains(it));
            let own = types[id].interfaces.iter().filter(is_own);
            described.interfaces = own.map(|&it| types.name(Type::Struct(it), symbols)).collect();
        }
        Type::Object(id) => (described.base, described.columns) = (BaseType::Other(legacy_code(types[id].kind)), 1),
        _ => {}
    }
    described
}

/// What is inherited is one member, `$super`. Direct3D 9 has no such thing.
fn members(program: &Program, symbols: &Symbols, id: StructId, packing: Packing) -> Vec<Member> {
    let types = &program.types;
    let base = types[id].base.filter(|_| packing != Packing::Registers);
    let inherited = base.map(|base| ("$super", 0, Type::Struct(base), Symbol::EMPTY));
    let own = types[id].fields.iter().enumerate().skip(base.map_or(0, |base| types[base].fields.len()));
    let own = own
        .map(|(index, field)| (&symbols[field.name], types.offset_of(id, index, packing), field.ty, field.type_name));
    let member = |(name, offset, ty, spelling): (&str, u32, Type, Symbol)| {
        Member::new(name.to_owned(), offset, describe(program, symbols, ty, spelling, packing))
    };
    inherited.into_iter().chain(own).filter(|entry| types.size(entry.2, packing) > 0).map(member).collect()
}

/// A uniform's initial value, laid out as in its buffer.
pub(super) fn default_bytes(mut context: Context, value: ExprId, ty: Type, packing: Packing) -> Result<Vec<u8>> {
    let types = &context.program.types;
    let is_listed = matches!(context.program[value].kind, ExprKind::Construct(_));
    let mut leaves = context.evaluate(value)?;
    if is_listed && packing == Packing::Rows {
        fill_by_columns(types, ty, &mut &mut leaves[..]);
    }
    let mut bytes = vec![0; types.size(ty, packing) as usize];
    write_value(types, ty, packing, &mut &leaves[..], &mut bytes);
    Ok(bytes)
}

/// From shader model 4 on, FXC deals the numbers of a default out to a matrix's columns, not its rows.
fn fill_by_columns(types: &Types, ty: Type, leaves: &mut &mut [Constant]) {
    match ty {
        Type::Array(id) => (0..types[id].length).for_each(|_| fill_by_columns(types, types[id].element, leaves)),
        Type::Struct(id) if !types.is_interface(ty) => {
            types[id].fields.iter().for_each(|field| fill_by_columns(types, field.ty, leaves))
        }
        _ => {
            let rows = leaves.split_off_mut(..types.footprint(ty).leaves as usize).unwrap_or_default();
            let (count, numbers): (usize, Vec<u64>) =
                (rows.len(), rows.iter().flat_map(Constant::lanes).copied().collect());
            for (number, row) in rows.iter_mut().enumerate() {
                *row = Constant::from_fn(row.ty, |column| numbers[column * count + number]);
            }
        }
    }
}

fn write_value(types: &Types, ty: Type, packing: Packing, leaves: &mut &[Constant], bytes: &mut [u8]) {
    let mut write_part =
        |ty, offset: u32| write_value(types, ty, packing, leaves, bytes.get_mut(offset as usize..).unwrap_or_default());
    match ty {
        Type::Array(id) => (0..types[id].length)
            .for_each(|index| write_part(types[id].element, index * types.stride(types[id].element, packing))),
        Type::Struct(id) if !types.is_interface(ty) => types[id]
            .fields
            .iter()
            .enumerate()
            .for_each(|(index, field)| write_part(field.ty, types.offset_of(id, index, packing))),
        Type::Numeric(numeric) => {
            let (size, stride) = (numeric.base.bytes() as usize, packing.vector_stride(numeric) as usize);
            for (row, leaf) in leaves.split_off(..usize::from(numeric.rows)).unwrap_or_default().iter().enumerate() {
                for (column, &bits) in leaf.lanes().iter().enumerate() {
                    let offset = if numeric.is_packed_by_columns() {
                        column * stride + row * size
                    } else {
                        row * stride + column * size
                    };
                    let bits = if leaf.ty.scalar() == Scalar::Bool { bits.wrapping_neg() } else { bits };
                    bytes[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
                }
            }
        }
        _ => _ = leaves.split_off_first(),
    }
}
