//! The names of resources and the layouts of buffers, which DXC keeps in a second module.

use super::resources::CLASSES;
use crate::dxbc::reflection::base_type;
use hilsa_formats::dxil::reflection::{self, Field, FieldType, Shape};
use hilsa_formats::{dxil, rdef};
use hilsa_ir::{Interface, Member, ResourceKind, Variable, VariableClass, VariableType};

pub(super) fn apply(source: &dxil::Module, has_native_16_bit: bool, interface: &mut Interface) {
    let described = reflection::resources(source, has_native_16_bit);
    let variable = |field: &Field| {
        let ty = variable_type(field, has_native_16_bit);
        Variable::new(field.name.clone(), field.offset, field.size, ty).with_used(field.is_used)
    };
    for (number, class) in CLASSES.into_iter().enumerate() {
        let described = described.iter().filter(|it| it.class as usize == number);
        for (described, resource) in described.zip(interface.resources.iter_mut().filter(|it| it.class == class)) {
            resource.name.clone_from(&described.name);
            resource.variables = match (&described.contents, &resource.kind) {
                (Some(element), ResourceKind::Structured { .. }) => vec![variable(element)],
                (Some(buffer), _) => buffer.ty.fields().iter().map(variable).collect(),
                (None, _) => continue,
            };
        }
    }
}

fn variable_type(field: &Field, has_native_16_bit: bool) -> VariableType {
    let class = match field.ty {
        FieldType::Struct { .. } => VariableClass::Struct,
        FieldType::Numbers { shape: Shape::Scalar, .. } => VariableClass::Scalar,
        FieldType::Numbers { shape: Shape::Vector(_), .. } => VariableClass::Vector,
        FieldType::Numbers { shape: Shape::Matrix { is_row_major: true, .. }, .. } => VariableClass::RowMajorMatrix,
        FieldType::Numbers { .. } => VariableClass::ColumnMajorMatrix,
    };
    let ((name, code), (rows, columns)) = (field.ty.name_and_code(has_native_16_bit), field.ty.rows_and_columns());
    let member = |it: &Field| Member::new(it.name.clone(), it.offset, variable_type(it, has_native_16_bit));
    VariableType::new(name, class, base_type(rdef::BaseType(code as u16)), rows, columns)
        .with_elements(field.elements.unwrap_or(0))
        .with_members(field.ty.fields().iter().map(member).collect())
}
