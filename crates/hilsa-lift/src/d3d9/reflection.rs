//! Names and layouts from the constant table.

use hilsa_formats::d3d9::ctab::{self, ConstantTable, RegisterSet};
use hilsa_formats::rdef::TypeClass;
use hilsa_ir::CompactSort;
use hilsa_ir::*;

use super::constants::{BOOLEANS, FLOATS, INTEGERS};
use crate::dxbc::{base_type, variable_class};

pub(super) fn apply(table: &ConstantTable, preshader_inputs: &[ctab::Constant], interface: &mut Interface) {
    let declared = |constant: &ctab::Constant| LegacyUniform {
        name: constant.name.to_string(),
        ty: variable_type(&constant.ty, RegisterSet::Integer),
        registers: std::array::from_fn(|set| (set == constant.set as usize).then_some(constant.register.into())),
    };
    interface.legacy_uniforms = table.constants.iter().map(declared).collect();
    let only_in_preshader =
        preshader_inputs.iter().filter(|input| table.constants.iter().all(|it| it.name != input.name));
    interface
        .legacy_uniforms
        .extend(only_in_preshader.map(|it| LegacyUniform { registers: [None; 4], ..declared(it) }));
    for resource in &mut interface.resources {
        let (constants, set) = match (resource.class, resource.register as usize) {
            (ResourceClass::ConstantBuffer, FLOATS) => (&table.constants[..], RegisterSet::Float),
            (ResourceClass::ConstantBuffer, INTEGERS) => (&table.constants[..], RegisterSet::Integer),
            (ResourceClass::ConstantBuffer, BOOLEANS) => (&table.constants[..], RegisterSet::Boolean),
            (ResourceClass::ConstantBuffer, _) => (preshader_inputs, RegisterSet::Float),
            _ => (&table.constants[..], RegisterSet::Sampler),
        };
        let mut constants = constants.iter().filter(|constant| constant.set == set);
        if let ResourceKind::ConstantBuffer { size } = &mut resource.kind {
            resource.variables = constants.map(variable).collect();
            resource.variables.compact_sort_by_key(|variable| variable.offset);
            *size = resource.variables.iter().map(|it| (it.offset + it.size).min(1 << 17)).fold(*size, u32::max);
            continue;
        }
        let element = |constant: &ctab::Constant| resource.register.checked_sub(constant.register.into());
        if let Some((constant, element)) =
            constants.find_map(|it| Some((it, element(it).filter(|&at| at < it.count.into())?)))
        {
            resource.name = if constant.ty.elements > 1 {
                format!("{}[{element}]", constant.name)
            } else {
                constant.name.to_string()
            };
        }
    }
}

fn variable(constant: &ctab::Constant) -> Variable {
    let size = 16 * usize::from(constant.count);
    let default = constant.default.as_deref().map(|bytes| {
        let rows = bytes.chunks(if constant.set == RegisterSet::Boolean { 4 } else { 16 });
        let padded = rows.flat_map(|row| row.iter().copied().chain([0; 16]).take(16));
        padded.chain(std::iter::repeat(0)).take(size).collect()
    });
    Variable::new(
        constant.name.to_string(),
        16 * u32::from(constant.register),
        size as u32,
        variable_type(&constant.ty, constant.set),
    )
    .with_explicit_offset(constant.is_explicit)
    .with_default(default)
}

/// The type is that of the register set, which is how the values are stored, whatever the source declared.
fn variable_type(stored: &ctab::Type, set: RegisterSet) -> VariableType {
    let mut offset = 0u32;
    let member = |(name, ty): &(std::borrow::Cow<str>, ctab::Type)| {
        let next = offset.saturating_add(ty.registers(set).saturating_mul(16));
        Member::new(name.to_string(), std::mem::replace(&mut offset, next), variable_type(ty, set))
    };
    let base = match (base_type(stored.base), set) {
        (BaseType::Bool | BaseType::Int, RegisterSet::Float) => BaseType::Float,
        (base, _) => base,
    };
    let shape = match stored.class {
        TypeClass::Vector => stored.columns.to_string(),
        TypeClass::RowMajorMatrix | TypeClass::ColumnMajorMatrix => format!("{}x{}", stored.rows, stored.columns),
        _ => String::new(),
    };
    VariableType::new(
        if stored.class == TypeClass::Struct { String::new() } else { format!("{}{shape}", stored.base.name()) },
        variable_class(stored.class),
        base,
        stored.rows.into(),
        stored.columns.into(),
    )
    .with_elements(if stored.elements > 1 { stored.elements.into() } else { 0 })
    .with_members(stored.members.iter().map(member).collect())
}
