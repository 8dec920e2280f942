//! Names and buffer layouts from the `RDEF` and `IFCE` chunks.

use hilsa_formats::interfaces::Interfaces;
use hilsa_formats::rdef::{self, Binding, BindingKind, BufferKind, Definitions, TypeClass};
use hilsa_ir::*;

pub(super) fn apply(definitions: &Definitions, interface: &mut Interface) {
    let pointers = definitions.buffers.iter().filter(|buffer| buffer.kind == BufferKind::InterfacePointers);
    interface.linkage.variables =
        pointers.flat_map(|it| &it.variables).map(|it| variable(it, &definitions.types)).collect();
    for resource in &mut interface.resources {
        let covers = |binding: &&Binding| {
            let index = resource.register.checked_sub(binding.register);
            class(binding.kind) == resource.class
                && binding.space == resource.space
                && index.is_some_and(|index| index < binding.count.max(1))
        };
        if let Some(binding) = definitions.bindings.iter().find(covers) {
            describe(resource, binding, definitions);
        }
    }
}

pub(super) fn apply_classes(stored: &Interfaces, linkage: &mut Linkage) {
    let register = |first: u16| (first != u16::MAX).then_some(first.into());
    linkage.classes.extend(stored.classes.iter().map(|class| ClassType {
        name: class.name.to_string(),
        rows: class.stride.into(),
        textures: class.textures.into(),
        samplers: class.samplers.into(),
    }));
    linkage.instances.extend(stored.instances.iter().map(|instance| ClassInstance {
        name: instance.name.to_string(),
        class: instance.class.into(),
        elements: instance.elements.into(),
        place: (instance.buffer != u16::MAX).then_some((instance.buffer.into(), instance.offset.into())),
        first_texture: register(instance.texture),
        first_sampler: register(instance.sampler),
    }));
    linkage.slots.extend(stored.slots.iter().map(|range| SlotRange {
        length: range.length.min(253),
        tables: range.classes.iter().map(|&class| class.into()).zip(range.tables.iter().copied()).collect(),
    }));
}

fn class(kind: BindingKind) -> ResourceClass {
    match kind {
        BindingKind::ConstantBuffer => ResourceClass::ConstantBuffer,
        BindingKind::Sampler => ResourceClass::Sampler,
        BindingKind::TextureBuffer | BindingKind::Texture | BindingKind::Structured | BindingKind::Raw => {
            ResourceClass::Srv
        }
        _ => ResourceClass::Uav,
    }
}

fn describe(resource: &mut Resource, binding: &Binding, definitions: &Definitions) {
    // Before shader model 5.1 each element of an array is declared by itself.
    resource.name = if binding.count > 1 && resource.count == 1 {
        format!("{}[{}]", binding.name, resource.register - binding.register)
    } else {
        binding.name.to_string()
    };
    resource.flags.set(ResourceFlags::EXPLICIT_REGISTER, binding.flags & Binding::USER_PACKED != 0);
    resource.flags.set(ResourceFlags::APPEND, binding.kind == BindingKind::Append);
    resource.flags.set(ResourceFlags::CONSUME, binding.kind == BindingKind::Consume);
    resource.flags.set(ResourceFlags::TEXTURE_BUFFER, binding.kind == BindingKind::TextureBuffer);
    let layout = match (&mut resource.kind, binding.kind) {
        (ResourceKind::ConstantBuffer { .. }, _) => BufferKind::Constant,
        (ResourceKind::Structured { .. }, _) => BufferKind::Element,
        (_, BindingKind::TextureBuffer) => BufferKind::Texture,
        (ResourceKind::Typed { lanes, .. }, _) => return *lanes = binding.components() as u8,
        _ => return,
    };
    let is_own = |buffer: &&rdef::Buffer| {
        let stem = buffer.name.strip_suffix("[0]");
        buffer.kind == layout && (buffer.name == binding.name || stem == Some(&binding.name))
    };
    let Some(buffer) = definitions.buffers.iter().find(is_own) else { return };
    if let ResourceKind::ConstantBuffer { size } = &mut resource.kind {
        *size = buffer.size.min(1 << 16).next_multiple_of(16).max(*size);
    }
    resource.variables = buffer.variables.iter().map(|stored| variable(stored, &definitions.types)).collect();
}

fn variable(stored: &rdef::Variable, types: &[rdef::Type]) -> Variable {
    Variable::new(stored.name.to_string(), stored.offset, stored.size, variable_type(&types[stored.ty], types))
        .with_used(stored.flags & rdef::Variable::USED != 0)
        .with_explicit_offset(stored.flags & rdef::Variable::USER_PACKED != 0)
        .with_default(stored.default.as_deref().map(<[u8]>::to_vec))
}

fn variable_type(stored: &rdef::Type, types: &[rdef::Type]) -> VariableType {
    let member = |member: &rdef::Member| {
        Member::new(member.name.to_string(), member.offset, variable_type(&types[member.ty], types))
    };
    VariableType::new(
        stored.name.as_deref().unwrap_or_default().to_owned(),
        variable_class(stored.class),
        base_type(stored.base),
        stored.rows.into(),
        stored.columns.into(),
    )
    .with_elements(stored.elements.into())
    .with_members(stored.members.iter().map(member).collect())
    .with_interfaces(stored.interfaces.iter().filter_map(|&id| Some(types[id].name.as_deref()?.to_owned())).collect())
}

pub(crate) fn variable_class(class: TypeClass) -> VariableClass {
    match class {
        TypeClass::Scalar => VariableClass::Scalar,
        TypeClass::Vector => VariableClass::Vector,
        TypeClass::RowMajorMatrix => VariableClass::RowMajorMatrix,
        TypeClass::ColumnMajorMatrix => VariableClass::ColumnMajorMatrix,
        TypeClass::Object => VariableClass::Object,
        TypeClass::Struct => VariableClass::Struct,
        TypeClass::InterfaceClass => VariableClass::InterfaceClass,
        TypeClass::InterfacePointer => VariableClass::InterfacePointer,
    }
}

pub(crate) fn base_type(base: rdef::BaseType) -> BaseType {
    match base {
        rdef::BaseType::VOID => BaseType::Void,
        rdef::BaseType::BOOL => BaseType::Bool,
        rdef::BaseType::INT => BaseType::Int,
        rdef::BaseType::UINT => BaseType::Uint,
        rdef::BaseType::FLOAT => BaseType::Float,
        rdef::BaseType::DOUBLE => BaseType::Double,
        rdef::BaseType::MIN16FLOAT => BaseType::Min16Float,
        rdef::BaseType::MIN10FLOAT => BaseType::Min10Float,
        rdef::BaseType::MIN16INT => BaseType::Min16Int,
        rdef::BaseType::MIN12INT => BaseType::Min12Int,
        rdef::BaseType::MIN16UINT => BaseType::Min16Uint,
        rdef::BaseType(other) => BaseType::Other(other),
    }
}
