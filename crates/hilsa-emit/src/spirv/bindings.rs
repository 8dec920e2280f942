//! Choosing a descriptor for each resource that a shader uses.
#![warn(missing_docs)]

use super::usage::{ResourceUsage, Usage};
use super::{Bindings, MapEntry, Role, Shifts, SpirvOptions};
use ::spirv::StorageClass;
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::{
    CompactSort, Dimension, Interface, Module, Op, Resource, ResourceClass, ResourceFlags, ResourceKind, VulkanBinding,
};

/// The register that stands for the buffer of class instances.
const CLASS_INSTANCES_REGISTER: u32 = 14;

/// By default, Direct3D 11's registers take the bindings below this one, and the descriptor heaps start at it.
const FIRST_HEAP_BINDING: u32 = 288;

/// By default, registers beyond Direct3D 11's repeat its pattern after this many bindings.
const BINDING_PERIOD: u32 = 300;

/// A descriptor heap has a binding for each type of descriptor, and then this one.
const HEAP_COUNTERS: u32 = 8;

/// A `VkDescriptorType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DescriptorType {
    /// `VK_DESCRIPTOR_TYPE_SAMPLER`
    Sampler,
    /// `VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE`
    SampledImage,
    /// `VK_DESCRIPTOR_TYPE_STORAGE_IMAGE`
    StorageImage,
    /// `VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER`
    UniformTexelBuffer,
    /// `VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER`
    StorageTexelBuffer,
    /// `VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER`
    UniformBuffer,
    /// Raw and structured buffers, read-only ones too, and counters.
    StorageBuffer,
    /// `VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR`
    AccelerationStructure,
    /// A `SubpassInput`.
    InputAttachment,
}

/// One descriptor binding of a SPIR-V module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// An index into the shader's resources; `None` for [`Role::ClassInstances`].
    pub resource: Option<usize>,
    /// Whether this is the resource, or something that comes with it.
    pub role: Role,
    /// The letter of the resource's register.
    pub class: ResourceClass,
    /// Its register space.
    pub space: u32,
    /// Its first register.
    pub register: u32,
    /// How many descriptors, or [`Resource::UNBOUNDED`].
    pub count: u32,
    /// What the set's layout must say.
    pub descriptor_type: DescriptorType,
    /// The descriptor set.
    pub set: u32,
    /// The binding within the set.
    pub binding: u32,
    /// Where the resource starts, if the binding is a [`DescriptorTable`](super::DescriptorTable).
    pub(super) start_in_table: Option<(u32, Option<u32>)>,
    pub(super) counter_offset: u32,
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

pub(super) fn descriptor_type(resource: &Resource, usage: ResourceUsage, options: &SpirvOptions) -> DescriptorType {
    let is_writable = resource.is_writable();
    let texels = if is_writable { DescriptorType::StorageTexelBuffer } else { DescriptorType::UniformTexelBuffer };
    let wants_texels = if is_writable { options.texel_buffers.writable } else { options.texel_buffers.read_only };
    match resource.kind {
        ResourceKind::ConstantBuffer { .. } if resource.flags.contains(ResourceFlags::TEXTURE_BUFFER) => {
            DescriptorType::StorageBuffer
        }
        ResourceKind::ConstantBuffer { .. } => DescriptorType::UniformBuffer,
        ResourceKind::Typed { .. } if resource.vulkan.as_ref().is_some_and(|it| it.is_subpass_input) => {
            DescriptorType::InputAttachment
        }
        ResourceKind::Sampler { .. } => DescriptorType::Sampler,
        ResourceKind::Typed { dimension: Dimension::Buffer, .. } => texels,
        ResourceKind::Typed { .. } if is_writable => DescriptorType::StorageImage,
        ResourceKind::Typed { .. } => DescriptorType::SampledImage,
        ResourceKind::AccelerationStructure => DescriptorType::AccelerationStructure,
        // Only image instructions report residency.
        _ if wants_texels || usage.has_status => texels,
        _ => DescriptorType::StorageBuffer,
    }
}

/// Whether a raw or structured resource can only be declared as 32-bit words.
pub(super) fn is_words(resource: &Resource, usage: ResourceUsage, options: &SpirvOptions) -> bool {
    match resource.class {
        ResourceClass::GroupShared => unbound_class(resource) != StorageClass::Workgroup,
        _ => descriptor_type(resource, usage, options) != DescriptorType::StorageBuffer,
    }
}

/// Where group-shared memory or a payload lives.
pub(super) fn unbound_class(resource: &Resource) -> StorageClass {
    let has = |flag| resource.flags.contains(flag);
    match has(ResourceFlags::INCOMING) {
        true if has(ResourceFlags::RAY_PAYLOAD) => StorageClass::IncomingRayPayloadKHR,
        true => StorageClass::IncomingCallableDataKHR,
        _ if has(ResourceFlags::RAY_PAYLOAD) => StorageClass::RayPayloadKHR,
        _ if has(ResourceFlags::CALLABLE_DATA) => StorageClass::CallableDataKHR,
        _ if has(ResourceFlags::HIT_ATTRIBUTES) => StorageClass::HitAttributeKHR,
        _ if has(ResourceFlags::MESH_PAYLOAD) => StorageClass::TaskPayloadWorkgroupEXT,
        _ => StorageClass::Workgroup,
    }
}

/// Where a block lives that has no descriptor and keeps its members.
pub(super) fn block_class(resource: &Resource) -> Option<StorageClass> {
    match resource.vulkan_binding.filter(|_| resource.vulkan.is_some())? {
        VulkanBinding::PushConstants { .. } => Some(StorageClass::PushConstant),
        VulkanBinding::ShaderRecord => Some(StorageClass::ShaderRecordBufferKHR),
        _ => None,
    }
}

/// Whether the options give a resource a place other than a descriptor of its own.
pub(super) fn is_placed_elsewhere(resource: &Resource, options: &SpirvOptions) -> bool {
    let place = (resource.space, resource.register);
    match resource.class {
        ResourceClass::ConstantBuffer => {
            block_class(resource).is_some()
                || options.push_constants.iter().any(|push| (push.space, push.register) == place)
        }
        ResourceClass::Srv => options.combined_samplers.iter().any(|pair| pair.texture == place),
        ResourceClass::Sampler if options.opengl.is_some() => true,
        ResourceClass::Sampler => options.combined_samplers.iter().any(|pair| pair.sampler == Some(place)),
        class => class == ResourceClass::GroupShared,
    }
}

/// Everything that the code needs bound, by class, space and register, not yet numbered.
fn needed(module: &Module, usage: &Usage, options: &SpirvOptions) -> Vec<Binding> {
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
        start_in_table: None,
        counter_offset: 0,
    };
    let mut bindings = Vec::with_capacity(usage.resources.len());
    bindings.extend((usage.has(Op::InterfaceTable) || usage.has(Op::InterfaceThis)).then_some(instances));
    for (index, (resource, &usage)) in module.interface.resources.iter().zip(&usage.resources).enumerate() {
        let &Resource { class, space, register, count, .. } = resource;
        if usage.is_used && !is_placed_elsewhere(resource, options) {
            // DXC declares an array of one descriptor as an array.
            let is_short_array =
                count == 1 && resource.vulkan.is_some() && resource.flags.contains(ResourceFlags::ARRAY);
            let start_in_table = is_short_array.then_some((0, None));
            let (descriptor_type, resource) = (descriptor_type(resource, usage, options), Some(index));
            let role = Role::Resource;
            let binding =
                Binding { resource, role, class, space, register, count, descriptor_type, start_in_table, ..instances };
            let descriptor_type = match options.texel_buffers.counters {
                true => DescriptorType::StorageTexelBuffer,
                false => DescriptorType::StorageBuffer,
            };
            bindings.push(binding);
            bindings.extend(usage.has_counter.then_some(Binding { role: Role::Counter, descriptor_type, ..binding }));
        }
    }
    bindings.compact_sort_by_key(|binding| {
        (binding.role, binding.class, binding.space, binding.register, binding.descriptor_type as u8)
    });
    bindings
}

pub(super) fn assign(module: &Module, usage: &Usage, options: &SpirvOptions) -> Result<Vec<Binding>, Diagnostic> {
    let mut bindings = needed(module, usage, options);
    if options.bindings == Bindings::Sequential {
        number_in_sequence(&mut bindings, &module.interface, options);
        return Ok(bindings);
    }
    let spaces = bindings.iter().map(|binding| binding.space).filter(|&space| space != Resource::HEAP_SPACE);
    let heap_set = spaces.max().map_or(0, |last| last.saturating_add(1));
    for binding in &mut bindings {
        place(binding, &module.interface, heap_set, options).ok_or_else(|| {
            Diagnostic::error(Code::BAD_OPTION, format!("there is no binding for {}", binding.describe()))
        })?;
    }
    // OpenGL numbers each kind of binding by itself.
    if options.bindings != Bindings::ByRegister && options.opengl.is_none() {
        check_distinct(bindings.clone(), matches!(options.bindings, Bindings::Map(_)))?;
    }
    Ok(bindings)
}

/// A resource that is declared takes a number even if nothing uses it, and a counter follows its buffer.
fn number_in_sequence(bindings: &mut [Binding], interface: &Interface, options: &SpirvOptions) {
    use ResourceClass::{ConstantBuffer, Sampler, Srv, Uav};
    let classes = match interface.shader_model.0 {
        ..4 => [Sampler, Srv, ConstantBuffer, Uav],
        4 | 5 => [ConstantBuffer, Sampler, Srv, Uav],
        _ => [Srv, Uav, ConstantBuffer, Sampler],
    };
    let key = |class, space, register, role, descriptor_type: DescriptorType| {
        // A heap is one array for each type of descriptor.
        let view = if space == Resource::HEAP_SPACE { descriptor_type as u8 } else { 0 };
        let rank = classes.iter().position(|&it| it == class);
        // Direct3D 9 declares a sampler and its texture at once.
        let pair = if interface.shader_model.0 < 4 && class != ConstantBuffer { register } else { u32::MAX };
        (role == Role::ClassInstances, pair, rank, space, register, role, view)
    };
    let of_binding = |it: &Binding| key(it.class, it.space, it.register, it.role, it.descriptor_type);
    let declared = interface.resources.iter().filter(|it| it.space != Resource::HEAP_SPACE);
    let declared = declared.filter(|it| !is_placed_elsewhere(it, options));
    let declared = declared.map(|it| key(it.class, it.space, it.register, Role::Resource, DescriptorType::Sampler));
    let mut sequence: Vec<_> = declared.chain(bindings.iter().map(of_binding)).collect();
    sequence.compact_sort();
    sequence.dedup();
    for binding in bindings {
        let own = of_binding(binding);
        (binding.set, binding.binding) = (options.first_set, sequence.partition_point(|&key| key < own) as u32);
    }
}

/// The shift of a binding's class, and how many registers of that class Direct3D 11 has room for.
fn shift_and_registers(shifts: &Shifts, binding: &Binding) -> (u32, u32) {
    match binding.class {
        _ if binding.role == Role::Counter => (shifts.counter, 64),
        ResourceClass::ConstantBuffer => (shifts.constant_buffer, 16),
        ResourceClass::Srv => (shifts.srv, 128),
        ResourceClass::Sampler => (shifts.sampler, 16),
        _ => (shifts.uav, 64),
    }
}

fn place(binding: &mut Binding, interface: &Interface, heap_set: u32, options: &SpirvOptions) -> Option<()> {
    let resource = binding.resource.map(|index| &interface.resources[index]);
    let counter = resource.and_then(|it| it.vulkan.as_ref()?.counter).filter(|_| binding.role == Role::Counter);
    let own = counter
        .map(|(set, binding)| VulkanBinding::Descriptor { set, binding })
        .or(resource.and_then(|it| it.vulkan_binding));
    if let (Some(VulkanBinding::Descriptor { set, binding: own }), Bindings::ByRegister) = (own, &options.bindings) {
        (binding.set, binding.binding) = (options.first_set.checked_add(set)?, own);
        return Some(());
    }
    let in_heap = if binding.role == Role::Counter { HEAP_COUNTERS } else { binding.descriptor_type as u32 };
    (binding.set, binding.binding) = match &options.bindings {
        Bindings::Shifted(_) if binding.space == Resource::HEAP_SPACE => {
            (options.first_set.checked_add(heap_set)?, in_heap)
        }
        Bindings::Shifted(shifts) => {
            let (shift, _) = shift_and_registers(shifts, binding);
            (options.first_set.checked_add(binding.space)?, shift.checked_add(binding.register)?)
        }
        Bindings::Map(entries) => {
            let entry = entries.iter().find(|entry| covers(entry, binding))?;
            binding.start_in_table = entry.table.map(|table| {
                (table.first_element.wrapping_add(binding.register - entry.register), table.pushed_offset)
            });
            binding.counter_offset = entry.counter_offset;
            (entry.set, entry.binding)
        }
        _ if binding.space == Resource::HEAP_SPACE => (options.first_set, FIRST_HEAP_BINDING + in_heap),
        _ => {
            let (shift, registers) = shift_and_registers(&Shifts::default(), binding);
            let register = crate::linking::pipeline_register(interface, binding.class, binding.register);
            let start = (register / registers).checked_mul(BINDING_PERIOD)?;
            (options.first_set.checked_add(binding.space)?, start.checked_add(shift + register % registers)?)
        }
    };
    Some(())
}

fn covers(entry: &MapEntry, binding: &Binding) -> bool {
    let is_buffer = !matches!(binding.descriptor_type, DescriptorType::SampledImage | DescriptorType::StorageImage);
    let registers = entry.table.map_or(1, |table| table.registers);
    (entry.class, entry.space, entry.role == Role::Counter)
        == (binding.class, binding.space, binding.role == Role::Counter)
        && binding.register.checked_sub(entry.register).is_some_and(|distance| distance < registers)
        && entry.for_buffers.is_none_or(|for_buffers| for_buffers == is_buffer)
}

/// With `may_combine`, a texture and a sampler may share a binding, which is then a combined image sampler.
fn check_distinct(mut bindings: Vec<Binding>, may_combine: bool) -> Result<(), Diagnostic> {
    bindings.retain(|binding| binding.space != Resource::HEAP_SPACE && binding.start_in_table.is_none());
    bindings.compact_sort_by_key(|binding| (binding.set, binding.binding));
    for pair in bindings.windows(2) {
        let (a, b) = (&pair[0], &pair[1]);
        let types = [a.descriptor_type, b.descriptor_type];
        let is_combined = types.contains(&DescriptorType::Sampler) && types.contains(&DescriptorType::SampledImage);
        if (a.set, a.binding) == (b.set, b.binding)
            && (a.class, a.role) != (b.class, b.role)
            && !(is_combined && may_combine)
        {
            let (first, second, set, binding) = (a.describe(), b.describe(), a.set, a.binding);
            let message = format!("the options put both {first} and {second} at binding {binding} of set {set}");
            return Err(Diagnostic::error(Code::BAD_OPTION, message));
        }
    }
    Ok(())
}
