//! The variables of resources and of other things that the application binds.

use super::blocks::{Blocks, Layer};
use super::body::{Body, Derived};
use super::writer::{Id, Words};
use super::{Binding, DescriptorType, Parameter, Role};
use ::spirv::{Capability, Decoration, Dim, ImageFormat, Op as Spv, StorageClass};
use hilsa_ir::source::Position;
use hilsa_ir::{ComponentType, Dimension, Flags, Op, Operand, Resource, ResourceClass, ResourceKind, Scalar, Type};
use rustc_hash::FxHashMap;

const MAX_CONSTANT_ROWS: u32 = 4096;
const INDEXING_EXTENSION: &str = "SPV_EXT_descriptor_indexing";

/// One way to see a resource. Each has its own variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum View {
    /// As it is declared.
    Plain,
    /// A raw or structured buffer as integers of this type.
    Memory(Scalar),
    /// A constant or structured buffer with the members of its source.
    Typed(Layer),
    /// A group-shared array with elements of this type.
    Vectors(Type),
    /// A typed view as unsigned integers, for atomics on floats.
    Bits,
    Counter,
    /// A texture with a sampler: an index into the options' combined samplers.
    Combined(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// The type of one descriptor.
    pub ty: Id,
    /// What an image holds, if this is one.
    pub image: Option<Image>,
    /// Its binding, by its place among all, if that is an array.
    array: Option<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Image {
    pub ty: Id,
    pub dimension: Dimension,
    pub scalar: Scalar,
    pub is_signed: bool,
    pub is_storage: bool,
}

/// One descriptor, chosen by a handle.
pub(super) struct Descriptor {
    pub variable: Variable,
    /// Its index, if the variable is an array. Access chains start with it.
    pub element: Option<Id>,
    pub is_non_uniform: bool,
}

/// What has been declared for the application to bind.
#[derive(Default)]
pub(super) struct Declared<'a> {
    pub bindings: &'a [Binding],
    pub blocks: Blocks,
    variables: FxHashMap<(u32, View), Variable>,
    /// For each resource, the index of its binding and of its counter's.
    positions: smallvec::SmallVec<[[u32; 2]; 8]>,
    push_constants: Option<Id>,
    pub standard_positions: Option<Id>,
    /// For OpenGL, the sampler that each texture has been sampled with.
    pub samplers_of_textures: FxHashMap<u32, (u32, Option<u32>)>,
    /// The buffers that hold parameters, by set, binding, offset and type.
    pub buffers: Vec<([u32; 4], Id)>,
}

impl<'a> Declared<'a> {
    pub fn new(bindings: &'a [Binding], blocks: Blocks) -> Self {
        Self { bindings, blocks, ..Self::default() }
    }
}

/// Declares the variables of resources on first use, and points into them.
pub(super) struct Descriptors<'e, 'a> {
    pub body: &'e mut Body<'a>,
    pub declared: &'e mut Declared<'a>,
}

impl Descriptors<'_, '_> {
    pub fn binding(&mut self, resource: u32, role: Role) -> Option<Binding> {
        if self.declared.positions.is_empty() {
            self.declared.positions = smallvec::smallvec![[u32::MAX; 2]; self.body.module.interface.resources.len()];
            for (index, binding) in self.declared.bindings.iter().enumerate() {
                if let Some(resource) = binding.resource {
                    self.declared.positions[resource][usize::from(binding.role == Role::Counter)] = index as u32;
                }
            }
        }
        self.declared
            .bindings
            .get(self.declared.positions[resource as usize][usize::from(role == Role::Counter)] as usize)
            .copied()
    }

    pub fn variable(&mut self, resource: u32, view: View) -> Option<Variable> {
        self.declared.variables.get(&(resource, view)).copied().or_else(|| self.declare(resource, view))
    }

    pub fn descriptor(&mut self, handle: Operand, view: View) -> Option<Descriptor> {
        let (number, _) = self.body.resource(handle)?;
        let variable = self.variable(number, view)?;
        let mut descriptor = Descriptor { variable, element: None, is_non_uniform: false };
        let Some(binding) = variable.array.map(|place| self.declared.bindings[place as usize]) else {
            return Some(descriptor);
        };
        let def = self.body.function.def(self.body.function.resource_handle(handle));
        let index = self.body.function.args(def)[0];
        let (first, pushed) = binding.start_in_table.unwrap_or((0, None));
        let known = if index.is_none() { Some(0) } else { self.body.function.constant_u32(index) };
        let mut element = match known {
            Some(index) => self.body.w.u32(first.wrapping_add(index)),
            None => self.body.value(index),
        };
        if known.is_none() && first != 0 {
            element = self.body.w.op_int(Spv::IAdd, Type::U32, element, first.into());
        }
        if let Some(offset) = pushed {
            let word = self.body.w.u32(offset / 4);
            let base = self.push_constant(word);
            element = self.body.w.op(Spv::IAdd, Type::U32, &[element, base]);
        }
        if known.is_none() || pushed.is_some() {
            descriptor.is_non_uniform = known.is_none() && def.flags.contains(Flags::NON_UNIFORM);
            self.require_indexing(binding.descriptor_type, descriptor.is_non_uniform);
        }
        descriptor.element = Some(element);
        Some(descriptor)
    }

    fn require_indexing(&mut self, kind: DescriptorType, is_non_uniform: bool) {
        use Capability::*;
        let (dynamic, non_uniform) = match kind {
            DescriptorType::Sampler | DescriptorType::SampledImage => {
                (SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing)
            }
            DescriptorType::AccelerationStructure => (Shader, ShaderNonUniform),
            DescriptorType::InputAttachment => {
                (InputAttachmentArrayDynamicIndexing, InputAttachmentArrayNonUniformIndexing)
            }
            DescriptorType::StorageImage => (StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing),
            DescriptorType::UniformBuffer => (UniformBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing),
            DescriptorType::StorageBuffer => (StorageBufferArrayDynamicIndexing, StorageBufferArrayNonUniformIndexing),
            DescriptorType::UniformTexelBuffer => {
                (UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing)
            }
            DescriptorType::StorageTexelBuffer => {
                (StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing)
            }
        };
        self.body.w.require(dynamic);
        if matches!(
            kind,
            DescriptorType::UniformTexelBuffer | DescriptorType::StorageTexelBuffer | DescriptorType::InputAttachment
        ) || is_non_uniform
        {
            self.body.w.require_promoted(dynamic, INDEXING_EXTENSION, 5);
        }
        if is_non_uniform {
            self.body.w.require(ShaderNonUniform);
            self.body.w.require(non_uniform);
        }
    }

    /// A pointer into a descriptor.
    pub fn point_into(&mut self, descriptor: &Descriptor, pointee: Id, indices: &[Id]) -> Id {
        let Variable { class, id, .. } = descriptor.variable;
        let pointer = match descriptor.element {
            Some(element) => self.body.w.chain(class, pointee, id, &[&[element], indices].concat()),
            None => self.body.w.chain(class, pointee, id, indices),
        };
        self.body.mark_non_uniform(pointer, descriptor.is_non_uniform)
    }

    /// Loads an image, a sampler or both.
    pub fn object(&mut self, handle: Operand, view: View) -> Option<(Id, Descriptor)> {
        let descriptor = self.descriptor(handle, view)?;
        let key = Derived::Object(handle.inst());
        if let Some(id) = self.body.recall(key).filter(|_| view == View::Plain) {
            return Some((id, descriptor));
        }
        let pointer = self.point_into(&descriptor, descriptor.variable.ty, &[]);
        let id = self.body.w.typed(Spv::Load, descriptor.variable.ty, &[pointer]);
        self.body.mark_non_uniform(id, descriptor.is_non_uniform);
        if view == View::Plain {
            self.body.remember(key, id);
        }
        Some((id, descriptor))
    }

    #[inline(never)]
    fn declare(&mut self, number: u32, view: View) -> Option<Variable> {
        let resource = &self.body.module.interface.resources[number as usize];
        let binding = self.binding(number, if view == View::Counter { Role::Counter } else { Role::Resource });
        let (mut image, is_opengl) = (None, self.body.options.opengl.is_some());
        let (class, ty) = match (binding.map(|binding| binding.descriptor_type), view) {
            (_, View::Combined(_)) if resource.count != 1 => {
                self.body.refuse("an array of textures cannot be one combined sampler");
                return None;
            }
            (_, View::Combined(_)) => {
                let ty = image.insert(self.image_type(number, view)).ty;
                (StorageClass::UniformConstant, self.body.w.plain_type(Spv::TypeSampledImage, &[ty]))
            }
            (Some(_), View::Counter) if is_opengl => {
                self.body.w.require(Capability::AtomicStorage);
                (StorageClass::AtomicCounter, self.body.w.ty(Type::U32))
            }
            (Some(DescriptorType::SampledImage | DescriptorType::UniformTexelBuffer), _) if is_opengl => {
                let ty = image.insert(self.image_type(number, view)).ty;
                (StorageClass::UniformConstant, self.body.w.plain_type(Spv::TypeSampledImage, &[ty]))
            }
            (None, View::Vectors(ty)) => {
                let element = self.body.w.ty(ty);
                (StorageClass::Workgroup, self.body.w.array(element, Some(resource.shared_size / (ty.bits() / 8)), 0))
            }
            (None, View::Memory(unit)) if resource.class == ResourceClass::GroupShared => {
                let (element, length) =
                    (self.body.w.ty(unit.vector(1)), resource.shared_size.div_ceil(unit.bits() / 8));
                let class = match super::bindings::unbound_class(resource) {
                    StorageClass::TaskPayloadWorkgroupEXT => super::mesh::payload_class(self.body),
                    class => class,
                };
                (class, self.body.w.array(element, Some(length), 0))
            }
            (None, View::Typed(layer)) => self.declared.blocks.declare(self.body, number, layer)?,
            (None, _) => {
                self.body
                    .refuse(format!("the options give no descriptor for this use of register {}", resource.register));
                return None;
            }
            (_, View::Typed(layer)) => self.declared.blocks.declare(self.body, number, layer)?,
            (Some(DescriptorType::Sampler), _) => {
                (StorageClass::UniformConstant, self.body.w.plain_type(Spv::TypeSampler, &[]))
            }
            (Some(DescriptorType::AccelerationStructure), _) => {
                // The type needs a capability even where no ray uses it.
                if !self.body.module.interface.stage.is_ray_tracing() {
                    self.body.w.require_extension(Capability::RayQueryKHR, "SPV_KHR_ray_query");
                }
                (StorageClass::UniformConstant, self.body.w.plain_type(Spv::TypeAccelerationStructureKHR, &[]))
            }
            (Some(DescriptorType::UniformBuffer), _) => (StorageClass::Uniform, self.constant_buffer_type(number)),
            (Some(DescriptorType::StorageBuffer), _) => self.storage_buffer_type(resource, view),
            _ => (StorageClass::UniformConstant, image.insert(self.image_type(number, view)).ty),
        };
        let whole = match binding.filter(is_array) {
            Some(binding) => self.descriptor_array(ty, &binding),
            None => ty,
        };
        let declare = |w: &mut super::writer::Writer| w.variable(class, whole, None);
        // The shaders of a library share the variables that have the same description.
        let description = if self.has_location(class) {
            let earlier = &self.body.module.interface.resources[..number as usize];
            let is_alike = |it: &&Resource| (it.flags, it.shared_size) == (resource.flags, resource.shared_size);
            Some(format!("{class:?} {whole} {}", earlier.iter().filter(is_alike).count()))
        } else {
            let place = binding.map(|it| (it.set, it.binding));
            (resource.vulkan.is_some() && resource.shared_size == 0)
                .then(|| format!("{} {whole} {place:?}", resource.name))
        };
        let (id, is_new) = match description {
            Some(description) => self.body.w.described(description, declare),
            None => (declare(&mut self.body.w), true),
        };
        if is_new {
            self.decorate(id, number, view, binding, class);
        } else {
            self.body.w.use_variable(id);
        }
        let array = binding
            .filter(is_array)
            .map(|_| self.declared.positions[number as usize][usize::from(view == View::Counter)]);
        let variable = Variable { id, class, ty, image, array };
        if self.declared.variables.is_empty() {
            self.declared.variables.reserve(self.declared.bindings.len());
        }
        self.declared.variables.insert((number, view), variable);
        Some(variable)
    }

    /// DXC numbers the payloads that a shader passes on, and NVIDIA's extension names them by those numbers.
    fn has_location(&self, class: StorageClass) -> bool {
        matches!(class, StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR)
            && (self.body.dxc().is_some() || self.body.options.has_nvidia_rays())
    }

    fn decorate(&mut self, id: Id, number: u32, view: View, binding: Option<Binding>, class: StorageClass) {
        let resource = &self.body.module.interface.resources[number as usize];
        match (view, binding) {
            (View::Combined(index), _) => {
                let pair = &self.body.options.combined_samplers[index];
                self.bind(id, pair.set, pair.binding);
            }
            (_, Some(binding)) => {
                self.bind(id, binding.set, binding.binding);
                self.decorate_access(id, number, &binding);
                if class == StorageClass::AtomicCounter {
                    self.body.w.decorate(id, Decoration::Offset, &[binding.counter_offset]);
                }
            }
            _ if class == StorageClass::Input => super::mesh::decorate_per_task(&mut self.body.w, id),
            _ => {}
        }
        if self.body.options.debug_names
            || self.body.module.source.entry != Position::NOWHERE && !self.body.options.flat_buffers
        {
            // As DXC names a counter.
            let prefix = if view == View::Counter { "counter.var." } else { "" };
            let label = resource.label();
            let own = label.rsplit("::").next().filter(|_| resource.vulkan.is_some());
            self.body.w.name(id, &format!("{prefix}{}", own.unwrap_or(&label)));
        }
        if self.has_location(class) {
            let location = self.body.w.payload_location(class, id);
            self.body.w.decorate(id, Decoration::Location, &[location]);
        }
        let Some(declared) = resource.vulkan.as_ref().filter(|_| view != View::Counter) else { return };
        if let Some(index) = declared.input_attachment.filter(|_| declared.is_subpass_input) {
            self.body.w.decorate(id, Decoration::InputAttachmentIndex, &[index]);
        }
        if self.body.options.reflection_decorations && !declared.user_type.is_empty() && binding.is_some() {
            self.body.w.require_hlsl_functionality();
            self.body.w.extension("SPV_GOOGLE_user_type");
            self.body.w.decorate_string(id, Decoration::UserTypeGOOGLE, &declared.user_type);
        }
    }

    /// With `declares_all`, declares every resource. Ties counters to their buffers for reflection.
    pub fn complete_for_dxc(&mut self, declares_all: bool) {
        for (number, resource) in (0..).zip(&self.body.module.interface.resources) {
            let usage = self.body.usage.resources[number as usize];
            let is_linked = usage.has_counter && self.body.options.reflection_decorations;
            let is_bound =
                self.binding(number, Role::Resource).is_some() || super::bindings::block_class(resource).is_some();
            if !is_bound || !declares_all && !is_linked {
                continue;
            }
            let mut views = self.declared.variables.iter().filter(|it| it.0.0 == number && it.0.1 != View::Counter);
            let variable = views.next().map(|it| *it.1).or_else(|| match resource.kind {
                _ if !declares_all => None,
                _ if self.declared.blocks.form(number).is_some() => self.variable(number, View::Typed(Layer::Main)),
                ResourceKind::Raw | ResourceKind::Structured { .. } => self.variable(number, View::Memory(Scalar::U32)),
                _ => self.variable(number, View::Plain),
            });
            let counter = usage.has_counter.then(|| self.variable(number, View::Counter)).flatten();
            if let Some((variable, counter)) = variable.zip(counter).filter(|_| is_linked) {
                self.body.w.require_hlsl_functionality();
                self.body.w.described(format!("counter of {}", variable.id), |w| {
                    w.decorate_id(variable.id, Decoration::CounterBuffer, counter.id);
                    counter.id
                });
            }
        }
    }

    fn descriptor_array(&mut self, ty: Id, binding: &Binding) -> Id {
        let length = match binding.start_in_table {
            _ if binding.count == Resource::UNBOUNDED => None,
            Some((_, Some(_))) => None,
            Some((first, None)) => first.checked_add(binding.count),
            None => Some(binding.count),
        };
        if length.is_none() {
            self.body.w.require_promoted(Capability::RuntimeDescriptorArray, INDEXING_EXTENSION, 5);
        }
        self.body.w.array(ty, length, 0)
    }

    fn bind(&mut self, id: Id, set: u32, binding: u32) {
        if self.body.options.opengl.is_none() {
            self.body.w.decorate(id, Decoration::DescriptorSet, &[set]);
        }
        self.body.w.decorate(id, Decoration::Binding, &[binding]);
    }

    fn decorate_access(&mut self, id: Id, number: u32, binding: &Binding) {
        let (resource, usage) =
            (&self.body.module.interface.resources[number as usize], self.body.usage.resources[number as usize]);
        if !resource.is_writable() {
            if binding.descriptor_type == DescriptorType::StorageBuffer && resource.vulkan.is_none() {
                self.body.w.decorate(id, Decoration::NonWritable, &[]);
            }
        } else if binding.role == Role::Resource {
            if self.body.usage.is_coherent(resource) {
                self.body.w.decorate(id, Decoration::Coherent, &[]);
            } else if !usage.is_written
                && !usage.has_atomics
                && resource.vulkan.is_none()
                && self.is_in_graphics_stage()
            {
                // Otherwise the device would need the feature for stores in this stage.
                self.body.w.decorate(id, Decoration::NonWritable, &[]);
            }
            // A load from a buffer says itself that it is volatile, but one from an image cannot.
            let has_volatile_texels = usage.is_volatile && binding.descriptor_type != DescriptorType::StorageBuffer;
            if has_volatile_texels || crate::may_be_waited_on(resource, usage.is_read && self.body.usage.has(Op::Loop))
            {
                self.body.w.decorate(id, Decoration::Volatile, &[]);
            }
            if usage.access_sizes.count_ones() > 1 && usage.root_type.is_none() || self.shares_register(resource) {
                self.body.w.decorate(id, Decoration::Aliased, &[]);
            }
            if !usage.is_read
                && !usage.has_atomics
                && resource.vulkan.is_none()
                && binding.descriptor_type != DescriptorType::StorageBuffer
            {
                self.body.w.decorate(id, Decoration::NonReadable, &[]);
            }
        }
    }

    fn is_in_graphics_stage(&self) -> bool {
        self.body.module.interface.stage as u8 <= hilsa_ir::Stage::Pixel as u8
    }

    /// Whether another variable is a view of the same descriptor.
    fn shares_register(&self, resource: &Resource) -> bool {
        let place = (resource.class, resource.space, resource.register, Role::Resource);
        // The bindings are in this order.
        let first = self.declared.bindings.partition_point(|it| {
            it.role == Role::Resource && (it.class, it.space, it.register) < (place.0, place.1, place.2)
        });
        self.declared.bindings.get(first + 1).is_some_and(|it| (it.class, it.space, it.register, it.role) == place)
    }

    /// Direct3D reads real data past the declared size, so a buffer that may be read there is as long as any can be.
    fn constant_buffer_type(&mut self, number: u32) -> Id {
        let rows = match self.body.module.interface.resources[number as usize].kind {
            ResourceKind::ConstantBuffer { size } if !self.body.usage.resources[number as usize].is_overrun => {
                size / 16
            }
            _ => MAX_CONSTANT_ROWS,
        };
        let row = self.body.w.ty(Type::F32X4);
        let rows = self.body.w.array(row, Some(rows), 16);
        self.body.w.block(rows, 0, Decoration::Block)
    }

    fn storage_buffer_type(&mut self, resource: &Resource, view: View) -> (StorageClass, Id) {
        let member = match view {
            View::Memory(unit) => {
                let (mut element, mut size) = (self.body.w.ty(unit.vector(1)), unit.bits() / 8);
                if let Some(units) = units_in_element(resource, unit) {
                    (element, size) = (self.body.w.array(element, Some(units), size), size * units);
                }
                if unit == Scalar::U16 {
                    self.body.w.require_promoted(Capability::StorageBuffer16BitAccess, "SPV_KHR_16bit_storage", 3);
                }
                self.body.w.array(element, None, size)
            }
            _ => self.body.w.ty(Type::U32),
        };
        let ((class, kind), w) = (super::blocks::storage_block(&self.body.w, resource), &mut self.body.w);
        let Some(declared) = &resource.vulkan else { return (class, w.block(member, 0, kind)) };
        let name = if view == View::Counter { "type.ACSBuffer.counter" } else { &declared.block_name };
        let (block, is_new) = w.described(format!("{name} {member}"), |w| w.unique_struct(&[member]));
        if is_new {
            w.name(block, name);
            w.decorate(block, kind, &[]);
            w.decorate_member(block, 0, Decoration::Offset, &[0]);
            if !resource.is_writable() {
                w.decorate_member(block, 0, Decoration::NonWritable, &[]);
            }
        }
        (class, block)
    }

    fn image_type(&mut self, number: u32, view: View) -> Image {
        let (resource, usage) =
            (&self.body.module.interface.resources[number as usize], self.body.usage.resources[number as usize]);
        let (dimension, component, is_typed) = match (resource.kind, view) {
            // Vulkan does not count an image of one sample as multisampled. The sample's number serves as the level.
            (ResourceKind::Typed { dimension, component_type, samples: 1, .. }, _)
                if dimension.is_multisampled() && resource.vulkan.is_none() =>
            {
                (
                    if dimension.is_array() { Dimension::Texture2DArray } else { Dimension::Texture2D },
                    component_type,
                    true,
                )
            }
            (ResourceKind::Typed { dimension, .. }, View::Bits) => (dimension, ComponentType::Uint, false),
            (ResourceKind::Typed { dimension, component_type, .. }, _) => (dimension, component_type, true),
            _ => (Dimension::Buffer, ComponentType::Uint, false),
        };
        let has_wide_sign =
            is_typed && resource.vulkan.is_some() && resource.format.is_some_and(|format| format.name() == "r64i");
        let (is_storage, is_signed) = (resource.is_writable(), component.is_signed_int() || has_wide_sign);
        let scalar = match component.scalar() {
            _ if is_typed && usage.has_wide_atomics => Scalar::U64,
            Scalar::F16 | Scalar::F32 => Scalar::F32,
            _ => Scalar::U32,
        };
        let has_format = !is_typed || usage.has_atomics || usage.is_read && self.body.options.single_channel_uav_reads;
        let format = match (scalar, is_signed) {
            _ if !is_storage || !has_format => ImageFormat::Unknown,
            (Scalar::F32, _) => ImageFormat::R32f,
            (Scalar::U64, false) => ImageFormat::R64ui,
            (Scalar::U64, true) => ImageFormat::R64i,
            (_, false) => ImageFormat::R32ui,
            (_, true) => ImageFormat::R32i,
        };
        let stated = resource.format.filter(|it| {
            let is_wide = scalar == Scalar::U64;
            is_typed
                && if resource.vulkan.is_none() {
                    is_storage
                } else {
                    (is_storage || is_wide) && it.name().contains("64") == is_wide
                }
        });
        if stated.is_some_and(|format| !format.is_universal()) && scalar != Scalar::U64 {
            self.body.w.require(Capability::StorageImageExtendedFormats);
        }
        let (format, has_format) = stated.map_or((format as u32, has_format), |format| (format.number(), true));
        if scalar == Scalar::U64 {
            self.body.w.require(Capability::Int64);
            self.body.w.require_extension(Capability::Int64ImageEXT, "SPV_EXT_shader_image_int64");
        }
        if is_storage && !has_format {
            self.body.w.require(Capability::StorageImageWriteWithoutFormat);
            if usage.is_read {
                self.body.w.require(Capability::StorageImageReadWithoutFormat);
            }
        }
        let is_subpass_input = resource.vulkan.as_ref().is_some_and(|it| it.is_subpass_input);
        if is_subpass_input {
            self.body.w.require(Capability::InputAttachment);
        }
        let dim = if is_subpass_input { Dim::DimSubpassData } else { self.image_shape(dimension, is_storage) } as u32;
        // An attachment is read as a storage image is.
        let is_storage = is_storage || is_subpass_input;
        let [is_array, is_multisampled] = [dimension.is_array(), dimension.is_multisampled()].map(u32::from);
        let texel = self.body.w.signed_type(scalar.vector(1), is_signed);
        let operands = [texel, dim, 0, is_array, is_multisampled, 1 + u32::from(is_storage), format];
        Image { ty: self.body.w.plain_type(Spv::TypeImage, &operands), dimension, scalar, is_signed, is_storage }
    }

    fn image_shape(&mut self, dimension: Dimension, is_storage: bool) -> Dim {
        use Capability::*;
        let (dim, sampled, storage): (_, &[_], &[_]) = match dimension {
            Dimension::Buffer => (Dim::DimBuffer, &[SampledBuffer], &[ImageBuffer]),
            Dimension::Texture1D | Dimension::Texture1DArray => (Dim::Dim1D, &[Sampled1D], &[Image1D]),
            Dimension::Texture2DMs => (Dim::Dim2D, &[], &[StorageImageMultisample]),
            Dimension::Texture2DMsArray => (Dim::Dim2D, &[], &[StorageImageMultisample, ImageMSArray]),
            Dimension::Texture3D => (Dim::Dim3D, &[], &[]),
            Dimension::Cube => (Dim::DimCube, &[], &[]),
            Dimension::CubeArray => (Dim::DimCube, &[SampledCubeArray], &[ImageCubeArray]),
            _ => (Dim::Dim2D, &[], &[]),
        };
        (if is_storage { storage } else { sampled }).iter().for_each(|&capability| self.body.w.require(capability));
        dim
    }

    /// One `u32` of the push constants.
    pub fn push_constant(&mut self, word: Id) -> Id {
        if self.body.options.opengl.is_some() {
            return self.body.refuse("OpenGL has no push constants");
        }
        let variable = self.declared.push_constants.unwrap_or_else(|| {
            let buffers = self.body.options.push_constants.iter().map(|push| push.offset.saturating_add(push.size));
            let offsets =
                self.declared.bindings.iter().filter_map(|binding| Some(binding.start_in_table?.1?.saturating_add(4)));
            let (size, word) = (buffers.chain(offsets).max().unwrap_or(4), self.body.w.ty(Type::U32));
            let words = self.body.w.array(word, Some(size.div_ceil(4)), 4);
            let block = self.body.w.block(words, 0, Decoration::Block);
            self.body.w.variable(StorageClass::PushConstant, block, None)
        });
        self.declared.push_constants = Some(variable);
        let member = self.body.w.u32(0);
        self.body.w.load(StorageClass::PushConstant, Type::U32, variable, &[member, word])
    }

    /// A uniform buffer that is seen as one value of type `member`, `offset` bytes in.
    pub fn uniform_buffer(&mut self, set: u32, binding: u32, offset: u32, member: Id) -> Id {
        let key = [set, binding, offset, member];
        if let Some(&(_, id)) = self.declared.buffers.iter().find(|(other, _)| *other == key) {
            return id;
        }
        let block = self.body.w.block(member, offset, Decoration::Block);
        let id = self.body.w.variable(StorageClass::Uniform, block, None);
        self.bind(id, set, binding);
        self.declared.buffers.push((key, id));
        id
    }

    /// The value of a parameter. `bits` gives those of one lane of a `T`.
    pub fn parameter<T>(&mut self, parameter: &Parameter<T>, ty: Type, bits: impl Fn(&T, usize) -> u64) -> Id {
        match *parameter {
            Parameter::Constant(ref value) => {
                self.body.w.constant(&hilsa_ir::Constant::from_fn(ty, |lane| bits(value, lane)))
            }
            Parameter::Specialization { id, ref default } => {
                let constant = |lane| {
                    self.body.w.specialization_constant(
                        ty.with_lanes(1),
                        id.wrapping_add(lane as u32),
                        bits(default, lane),
                    )
                };
                let lanes: Words = (0..ty.lanes()).map(constant).collect();
                self.body.w.compose(ty, &lanes)
            }
            Parameter::Buffer { set, binding, offset } => {
                let (member, first) = (self.body.w.ty(ty), self.body.w.u32(0));
                let buffer = self.uniform_buffer(set, binding, offset, member);
                self.body.w.load(StorageClass::Uniform, ty, buffer, &[first])
            }
        }
    }
}

fn is_array(binding: &Binding) -> bool {
    binding.count != 1 || binding.start_in_table.is_some()
}

/// The length of the inner array, if a storage buffer is declared as an array of elements.
pub(super) fn units_in_element(resource: &Resource, unit: Scalar) -> Option<u32> {
    let size = unit.bits() / 8;
    match resource.kind {
        ResourceKind::Structured { stride } if stride > size && stride.is_multiple_of(size) => Some(stride / size),
        _ => None,
    }
}
