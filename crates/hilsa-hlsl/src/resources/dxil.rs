//! What DXIL says of types and resources beyond DXBC.

use super::describe::{base_type, describe};
use crate::ast::{Function, Program, Variable};
use crate::symbol::{Symbol, Symbols};
use crate::types::{Object, ObjectKind, Packing, Type, Types};
use hilsa_ir::{BaseType, Direction, DxilResource, FunctionParameter, Member, Prototype, VariableClass, VariableType};

/// As [`describe`], but as DXC has it: without the names of typedefs or objects, and with each level of an array and
/// each empty struct.
pub(crate) fn describe_for_dxil(program: &Program, symbols: &Symbols, ty: Type, packing: Packing) -> VariableType {
    let (types, (element, count)) = (&program.types, program.types.innermost(ty));
    let mut described = match element {
        Type::Struct(id) => {
            let member =
                |name: &str, offset, ty| Member::new(name, offset, describe_for_dxil(program, symbols, ty, packing));
            let inherited = types[id].base.filter(|&base| !types[base].fields.is_empty());
            let own = types[id].fields.iter().enumerate().skip(inherited.map_or(0, |base| types[base].fields.len()));
            let own = own.filter(|(_, field)| types.as_object(types.innermost(field.ty).0).is_none()).map(
                |(index, field)| {
                    let mut member = member(&symbols[field.name], types.offset_of(id, index, packing), field.ty);
                    member.payload_access = field.payload_access;
                    let held = types[id].bit_fields.iter().filter(|it| it.field as usize == index);
                    member.bit_fields =
                        held.map(|it| (symbols[it.name].into(), it.bits.offset, it.bits.width)).collect();
                    member
                },
            );
            let members =
                inherited.map(|base| member("$super", 0, Type::Struct(base))).into_iter().chain(own).collect();
            let (name, numbers) = (types.name(element, symbols), types.components(element));
            VariableType::new(name, VariableClass::Struct, BaseType::Void, 1, numbers).with_members(members)
        }
        _ => describe(program, symbols, element, Symbol::EMPTY, packing),
    };
    if types.as_enum(element).is_some_and(|it| it.is_reflected_as_unsigned) && described.base == BaseType::Int {
        described.base = BaseType::Uint;
    }
    let levels = std::iter::successors(types.as_array(ty), |array| types.as_array(array.element));
    (described.elements, described.nested_lengths) = (count.unwrap_or(0), levels.map(|array| array.length).collect());
    described
}

/// All but its symbol and its place among the others.
pub(super) fn details(object: Object, types: &Types) -> Box<DxilResource> {
    let mut details = DxilResource::default();
    match object.kind {
        ObjectKind::Typed(..) => {
            details.texel =
                Some((base_type(types.texel_base(object.element).base), types.components(object.element) as u8))
        }
        ObjectKind::Feedback(_) => details.feedback = Some(object.samples),
        _ => {}
    }
    Box::new(details)
}

pub(crate) fn parameter(program: &Program, symbols: &Symbols, variable: &Variable) -> FunctionParameter {
    let direction = match (variable.is_input(), variable.is_output()) {
        (_, false) => Direction::In,
        (false, true) => Direction::Out,
        (true, true) => Direction::InOut,
    };
    FunctionParameter { ty: describe_for_dxil(program, symbols, variable.ty, Packing::Tight), direction }
}

/// Of a function that is called from another library, or that is in one.
pub(crate) fn prototype(program: &Program, symbols: &Symbols, function: &Function) -> Prototype {
    let result = program[function.result].ty;
    let described = (result != Type::Void).then(|| describe_for_dxil(program, symbols, result, Packing::Tight));
    let (by_value, in_memory) = if result.numeric().is_some() { (described, None) } else { (None, described) };
    let first = in_memory.map(|ty| FunctionParameter { ty, direction: Direction::Result });
    Prototype {
        name: symbols[function.name].into(),
        symbol: crate::mangle::function_symbol(program, symbols, function),
        parameters: first
            .into_iter()
            .chain(function.parameters.iter().map(|&id| parameter(program, symbols, &program[id])))
            .collect(),
        result: by_value,
    }
}
