//! Checking the `[[vk::...]]` attributes of a program, and reading them afterwards.

use crate::ast::{Attribute, Buffer, ExprKind, List, Modifiers, Program, StorageClass, Variable, VariableId};
use crate::diagnostics::{Error, Messages, Result, Warning};
use crate::literal::Number;
use crate::nesting::Nesting;
use crate::symbol::Symbols;
use crate::types::{NumericClass, ObjectKind, Type};
use hilsa_ir::StatedNeed;

/// What follows an attribute's name.
#[derive(Clone, Copy)]
enum Arguments {
    None,
    /// From one number to this many.
    Numbers(usize),
    String,
}

const ATTRIBUTES: [(&str, Arguments); 25] = [
    ("binding", Arguments::Numbers(2)),
    ("counter_binding", Arguments::Numbers(1)),
    ("location", Arguments::Numbers(1)),
    ("index", Arguments::Numbers(1)),
    ("offset", Arguments::Numbers(1)),
    ("constant_id", Arguments::Numbers(1)),
    ("input_attachment_index", Arguments::Numbers(1)),
    ("ext_builtin_input", Arguments::Numbers(1)),
    ("ext_capability", Arguments::Numbers(1)),
    ("ext_extension", Arguments::String),
    ("builtin", Arguments::String),
    ("image_format", Arguments::String),
    ("push_constant", Arguments::None),
    ("shader_record_ext", Arguments::None),
    ("shader_record_nv", Arguments::None),
    ("combinedImageSampler", Arguments::None),
    ("post_depth_coverage", Arguments::None),
    ("depth_unchanged", Arguments::None),
    ("early_and_late_tests", Arguments::None),
    ("stencil_ref_unchanged_front", Arguments::None),
    ("stencil_ref_greater_equal_front", Arguments::None),
    ("stencil_ref_less_equal_front", Arguments::None),
    ("stencil_ref_unchanged_back", Arguments::None),
    ("stencil_ref_greater_equal_back", Arguments::None),
    ("stencil_ref_less_equal_back", Arguments::None),
];

/// The attributes of one declaration, once [`prepare`] has checked them.
#[derive(Clone, Copy)]
pub(crate) struct VulkanAttributes<'a> {
    program: &'a Program,
    symbols: &'a Symbols,
    list: &'a [Attribute],
}

impl<'a> VulkanAttributes<'a> {
    pub fn of(program: &'a Program, symbols: &'a Symbols, list: List<Attribute>) -> Self {
        Self { program, symbols, list: &program[list] }
    }

    /// `name` is without `vk::`.
    fn find(self, name: &str) -> Option<&'a Attribute> {
        self.list.iter().find(|attribute| self.symbols[attribute.name].strip_prefix("vk::") == Some(name))
    }

    pub fn has(self, name: &str) -> bool {
        self.find(name).is_some()
    }

    pub fn number(self, name: &str, argument: usize) -> Option<u32> {
        match self.program[*self.find(name)?.arguments.get(argument)?].kind {
            ExprKind::Number(number) => Some(number.as_int() as u32),
            _ => None,
        }
    }

    pub fn string(self, name: &str) -> Option<&'a str> {
        match self.program[*self.find(name)?.arguments.first()?].kind {
            ExprKind::String(text) => Some(&self.symbols[text]),
            _ => None,
        }
    }

    /// What `ext_extension` and `ext_capability` ask for. Each may be given many times.
    pub fn needs(self) -> impl Iterator<Item = StatedNeed> {
        self.list.chunks(1).filter_map(move |list| {
            let one = Self { list, ..self };
            let extension = one.string("ext_extension").map(|name| StatedNeed::Extension(name.into()));
            extension.or(one.number("ext_capability", 0).map(StatedNeed::Capability))
        })
    }

    /// Whether it is a block that has no descriptor.
    pub fn is_unbound(self) -> bool {
        self.has("push_constant") || self.has("shader_record_ext") || self.has("shader_record_nv")
    }
}

/// Checks every attribute and makes a plain number of each numeric argument. Then takes the uniforms that are in no
/// buffer for Vulkan out of theirs.
pub(crate) fn prepare(
    program: &mut Program,
    symbols: &Symbols,
    messages: &mut Messages,
    nesting: &mut Nesting,
) -> Result {
    let fields = program.types.structs().flat_map(|(_, it)| &it.fields).map(|field| field.attributes);
    let lists = program.variables.iter().map(|it| it.attributes).chain(program.buffers.iter().map(|it| it.attributes));
    let attributes: Vec<Attribute> = lists.chain(fields).flat_map(|list| &program[list]).cloned().collect();
    for attribute in &attributes {
        check(attribute, program, symbols, messages, nesting)?;
    }
    let mut offsets = Vec::new();
    for (id, declared) in program.types.structs() {
        let stated =
            declared.fields.iter().map(|it| VulkanAttributes::of(program, symbols, it.attributes).number("offset", 0));
        offsets.extend(stated.enumerate().filter_map(|(field, offset)| Some(((id, field), offset?))));
    }
    program.types.vulkan.stated_offsets.extend(offsets);
    for variable in &program.variables {
        if VulkanAttributes::of(program, symbols, variable.attributes).has("ext_builtin_input")
            && !can_be_builtin(variable, program)
        {
            messages.error(variable.at, Error::BAD_BUILTIN_INPUT);
        }
        let names =
            program[variable.attributes].iter().filter_map(|it| symbols[it.name].strip_prefix("vk::stencil_ref_"));
        if ["front", "back"].iter().any(|face| names.clone().filter(|name| name.ends_with(face)).count() > 1) {
            messages.error(variable.at, Error::CONTRADICTORY_STENCIL_PROMISES);
        }
    }
    for id in program.globals.clone() {
        if let Some(fault) = super::rules::fault_of_global(&program[id], program, symbols) {
            messages.error(program[id].at, fault);
        }
        place_global(id, program, symbols, messages);
    }
    messages.check()
}

fn check(
    attribute: &Attribute,
    program: &mut Program,
    symbols: &Symbols,
    messages: &mut Messages,
    nesting: &mut Nesting,
) -> Result {
    let (full_name, at) = (&symbols[attribute.name], attribute.at);
    let Some(name) = full_name.strip_prefix("vk::") else { return Ok(()) };
    let Some(&(_, expected)) = ATTRIBUTES.iter().find(|row| row.0 == name) else {
        if name.starts_with("ext_") || name == "spvexecutionmode" {
            return Err(messages.error(at, Error::inline_spirv(format_args!("[[{full_name}]]"))));
        }
        messages.warn(at, Warning::unknown_vulkan_attribute(full_name));
        return Ok(());
    };
    let is_number = |&id: &_| {
        let crate::ast::Expr { ty, is_constant, .. } = program[id];
        is_constant && ty.numeric().is_some_and(|numeric| numeric.count() == 1 && !numeric.base.is_float())
    };
    let fits = match (expected, &attribute.arguments[..]) {
        (Arguments::None, given) => given.is_empty(),
        (Arguments::Numbers(most), given) => (1..=most).contains(&given.len()) && given.iter().all(is_number),
        (Arguments::String, given) => matches!(*given, [text] if matches!(program[text].kind, ExprKind::String(_))),
    };
    if !fits {
        return Err(messages.error(at, Error::vulkan_attribute_arguments(full_name)));
    }
    for &argument in attribute.arguments.iter().filter(|_| matches!(expected, Arguments::Numbers(_))) {
        let value = crate::constant::evaluate(program, messages, nesting, argument)?;
        let number = value.first().map_or(0, |constant| constant.bits[0] as u32);
        program[argument].kind = ExprKind::Number(Number::Int(number.into()));
    }
    Ok(())
}

fn can_be_builtin(variable: &Variable, program: &Program) -> bool {
    let element = program.types.as_array(variable.ty).map_or(variable.ty, |array| array.element);
    variable.storage == StorageClass::Static
        && variable.modifiers.contains(Modifiers::CONST)
        && variable.initializer.is_none()
        && element.numeric().is_some_and(|numeric| numeric.class != NumericClass::Matrix)
}

fn place_global(id: VariableId, program: &mut Program, symbols: &Symbols, messages: &mut Messages) {
    let (variable, types) = (&program[id], &program.types);
    let attributes = VulkanAttributes::of(program, symbols, variable.attributes);
    let (is_constant, is_unbound) = (attributes.has("constant_id"), attributes.is_unbound());
    let is_scalar = variable.ty.numeric().is_some_and(|numeric| numeric.class == NumericClass::Scalar);
    let is_struct = matches!(variable.ty, Type::Struct(_));
    let is_block = is_struct || types.object_kind(variable.ty) == Some(ObjectKind::ConstantBuffer);
    let buffer = if let StorageClass::Uniform(buffer) = variable.storage { Some(buffer) } else { None };
    let is_const = variable.modifiers.contains(Modifiers::CONST) || !variable.is_assigned;
    if is_constant && !(buffer.is_some() && is_scalar && is_const && variable.initializer.is_some()) {
        messages.error(variable.at, Error::BAD_SPECIALIZATION_CONSTANT);
    } else if is_unbound && !(buffer.is_some() && is_block && !attributes.has("binding")) {
        messages.error(variable.at, Error::BAD_PUSH_CONSTANTS);
    } else if let Some(buffer) = buffer.filter(|_| is_constant || is_unbound && is_struct) {
        let own =
            Buffer { name: variable.name, members: vec![id], attributes: variable.attributes, ..Buffer::default() };
        program[buffer].members.retain(|&member| member != id);
        program[id].storage = StorageClass::Uniform(program.add(own));
    }
}
