//! Choosing a descriptor for each resource that a shader uses.

use super::{Bindings, Role, SpirvOptions};
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{Dimension, Module, Op, Resource, ResourceClass, ResourceKind};

/// The register that stands for the buffer of class instances.
const CLASS_INSTANCES_REGISTER: u32 = 14;

/// A `VkDescriptorType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DescriptorType {
    Sampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    /// Raw and structured buffers, read-only ones too, and counters.
    StorageBuffer,
}

/// One descriptor binding of a SPIR-V module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// An index into the shader's resources; `None` for [`Role::ClassInstances`].
    pub resource: Option<usize>,
    pub role: Role,
    pub class: ResourceClass,
    pub space: u32,
    pub register: u32,
    /// How many descriptors, or [`Resource::UNBOUNDED`].
    pub count: u32,
    pub descriptor_type: DescriptorType,
    pub set: u32,
    pub binding: u32,
}

impl Binding {
    fn describe(&self) -> String {
        let letter = match self.class {
            ResourceClass::ConstantBuffer => 'b',
            ResourceClass::Srv => 't',
            ResourceClass::Sampler => 's',
            _ => 'u',
        };
        let what = match self.role {
            Role::Resource => "",
            Role::Counter => "the counter of ",
            Role::ClassInstances => "the class instances at ",
        };
        format!("{what}{letter}{} in space {}", self.register, self.space)
    }
}

fn descriptor_type(resource: &Resource) -> DescriptorType {
    match (resource.kind, resource.is_writable()) {
        (ResourceKind::ConstantBuffer { .. }, _) => DescriptorType::UniformBuffer,
        (ResourceKind::Sampler { .. }, _) => DescriptorType::Sampler,
        (ResourceKind::Typed { dimension: Dimension::Buffer, .. }, false) => DescriptorType::UniformTexelBuffer,
        (ResourceKind::Typed { dimension: Dimension::Buffer, .. }, true) => DescriptorType::StorageTexelBuffer,
        (ResourceKind::Typed { .. }, false) => DescriptorType::SampledImage,
        (ResourceKind::Typed { .. }, true) => DescriptorType::StorageImage,
        _ => DescriptorType::StorageBuffer,
    }
}

/// Everything that the code needs bound, in the order of [`Bindings::Sequential`], not yet numbered.
fn needed(module: &Module) -> Vec<Binding> {
    let resources = &module.interface.resources;
    let mut uses = smallvec::SmallVec::<[[bool; 2]; 32]>::from_elem([false; 2], resources.len());
    let mut has_instances = false;
    for function in &module.functions {
        for inst in function.insts() {
            match inst.op {
                Op::Handle => uses[inst.imm as usize][0] = true,
                Op::CounterIncrement | Op::CounterDecrement => {
                    let handle = function.def(function.args(inst)[0]);
                    if handle.op == Op::Handle {
                        uses[handle.imm as usize][1] = true;
                    }
                }
                Op::InterfaceTable | Op::InterfaceThis => has_instances = true,
                _ => {}
            }
        }
    }
    let instances = Binding {
        resource: None,
        role: Role::ClassInstances,
        class: ResourceClass::ConstantBuffer,
        space: 0,
        register: CLASS_INSTANCES_REGISTER,
        count: 1,
        descriptor_type: DescriptorType::UniformBuffer,
        set: 0,
        binding: 0,
    };
    let mut bindings = Vec::from_iter(has_instances.then_some(instances));
    for (index, (resource, [is_used, counts])) in resources.iter().zip(uses).enumerate() {
        let &Resource { class, space, register, count, .. } = resource;
        if is_used && class != ResourceClass::GroupShared {
            let (descriptor_type, resource) = (descriptor_type(resource), Some(index));
            let role = Role::Resource;
            let binding = Binding { resource, role, class, space, register, count, descriptor_type, ..instances };
            bindings.push(binding);
            bindings.extend(counts.then_some(Binding { role: Role::Counter, ..binding }));
        }
    }
    bindings.sort_by_key(|binding| (binding.role, binding.class, binding.space, binding.register));
    bindings
}

pub(super) fn assign(module: &Module, options: &SpirvOptions) -> Result<Vec<Binding>, Diagnostic> {
    let mut bindings = needed(module);
    let mut sequence = (0, None);
    for binding in &mut bindings {
        // Views of one register in several shapes share its descriptor.
        let identity = Some((binding.role, binding.class, binding.space, binding.register, binding.descriptor_type));
        sequence = (sequence.0 + u32::from(sequence.1.is_some() && sequence.1 != identity), identity);
        (binding.set, binding.binding) = place(binding, sequence.0, options).ok_or_else(|| {
            Diagnostic::error(Code::BAD_OPTION, format!("there is no binding for {}", binding.describe()))
        })?;
    }
    if matches!(options.bindings, Bindings::Shifted(_)) {
        check_distinct(bindings.clone())?;
    }
    Ok(bindings)
}

fn place(binding: &Binding, sequence: u32, options: &SpirvOptions) -> Option<(u32, u32)> {
    match &options.bindings {
        Bindings::Sequential => Some((options.first_set, sequence)),
        Bindings::Shifted(shifts) => {
            let shift = match binding.class {
                _ if binding.role == Role::Counter => shifts.counter,
                ResourceClass::ConstantBuffer => shifts.constant_buffer,
                ResourceClass::Srv => shifts.srv,
                ResourceClass::Sampler => shifts.sampler,
                _ => shifts.uav,
            };
            options.first_set.checked_add(binding.space).zip(shift.checked_add(binding.register))
        }
        Bindings::Map(entries) => {
            let wanted = (binding.class, binding.space, binding.register, binding.role == Role::Counter);
            let mut entries = entries.iter();
            let entry = entries.find(|e| (e.class, e.space, e.register, e.role == Role::Counter) == wanted)?;
            Some((entry.set, entry.binding))
        }
    }
}

fn check_distinct(mut bindings: Vec<Binding>) -> Result<(), Diagnostic> {
    bindings.sort_by_key(|binding| (binding.set, binding.binding));
    for pair in bindings.windows(2) {
        let (a, b) = (&pair[0], &pair[1]);
        if (a.set, a.binding) == (b.set, b.binding) && (a.class, a.role) != (b.class, b.role) {
            let (first, second, set, binding) = (a.describe(), b.describe(), a.set, a.binding);
            let message = format!("the shifts put both {first} and {second} at binding {binding} of set {set}");
            return Err(Diagnostic::error(Code::BAD_OPTION, message));
        }
    }
    Ok(())
}
