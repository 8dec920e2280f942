//! Descriptor sets for one draw or dispatch.

use super::buffer::Buffer;
use super::device::{Device, Owned, failed};
use super::module::{Binding, Module, Source};
use super::{Bound, Vulkan, convert, image};
use crate::backend::{Program, Result};
use crate::script::Slot;
use ash::vk;
use std::rc::Rc;

/// The size of the largest constant buffer.
const UNIFORM_BYTES: usize = 65536;

/// Filled descriptor sets, with everything that must outlive their use.
pub(super) struct Descriptors {
    pub layout: Owned<vk::PipelineLayout>,
    sets: Vec<vk::DescriptorSet>,
    uniforms: Buffer,
    zeros: Option<Buffer>,
    image_views: Vec<Owned<vk::ImageView>>,
    buffer_views: Vec<Owned<vk::BufferView>>,
    samplers: Vec<Owned<vk::Sampler>>,
    _pool: Owned<vk::DescriptorPool>,
    _set_layouts: Vec<Owned<vk::DescriptorSetLayout>>,
}

/// What one descriptor points at. A null handle reads as zero.
pub(super) enum Descriptor {
    Image(vk::DescriptorImageInfo),
    Buffer(vk::DescriptorBufferInfo),
    TypedBuffer(vk::BufferView),
    Scene(vk::AccelerationStructureKHR),
}

impl Descriptors {
    pub fn new(vulkan: &Vulkan, program: &Program, modules: &[Module]) -> Result<Descriptors> {
        let describe = |descriptors: &mut Descriptors, binding: &Binding, element| {
            descriptors.describe(vulkan, program, binding, element)
        };
        Descriptors::filled(&vulkan.device, modules, program.uniforms, describe)
    }

    /// `describe` says what one element of a binding points at.
    pub fn filled(
        device: &Rc<Device>,
        modules: &[Module],
        uniforms: &[u8],
        describe: impl Fn(&mut Descriptors, &Binding, u32) -> Result<Descriptor>,
    ) -> Result<Descriptors> {
        let bindings = merged_bindings(modules)?;
        let mut descriptors = Descriptors::allocate(device, &bindings, uniforms)?;
        for binding in bindings {
            for element in 0..binding.count {
                let descriptor = describe(&mut descriptors, binding, element)?;
                descriptors.write(device, binding, element, descriptor);
            }
        }
        Ok(descriptors)
    }

    fn allocate(device: &Rc<Device>, bindings: &[&Binding], uniforms: &[u8]) -> Result<Descriptors> {
        let set_count = bindings.iter().map(|binding| binding.set + 1).max().unwrap_or(1);
        if set_count > device.properties.limits.max_bound_descriptor_sets {
            return Err(format!("the shaders use {set_count} descriptor sets, more than the device has"));
        }
        let set_layouts = (0..set_count).map(|set| set_layout(device, bindings, set)).collect::<Result<Vec<_>>>()?;
        let handles: Vec<_> = set_layouts.iter().map(|layout| **layout).collect();
        let size = |binding: &&Binding| vk::DescriptorPoolSize { ty: binding.kind, descriptor_count: binding.count };
        let sizes: Vec<_> = bindings.iter().map(size).collect();
        let mut uniforms = uniforms.to_vec();
        uniforms.resize(UNIFORM_BYTES.min(device.properties.limits.max_uniform_buffer_range as usize), 0);
        // SAFETY: the pool is sized for exactly these layouts, and all structures outlive the calls.
        let (pool, sets, layout) = unsafe {
            let pool = vk::DescriptorPoolCreateInfo::default().max_sets(set_count).pool_sizes(&sizes);
            let pool = device.own(device.create_descriptor_pool(&pool, None), ash::Device::destroy_descriptor_pool)?;
            let sets = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&handles);
            let sets = device.allocate_descriptor_sets(&sets).map_err(failed("allocating descriptors"))?;
            let layout =
                device.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&handles), None);
            (pool, sets, device.own(layout, ash::Device::destroy_pipeline_layout)?)
        };
        Ok(Descriptors {
            layout,
            sets,
            uniforms: Buffer::new(device, &uniforms)?,
            zeros: None,
            image_views: Vec::new(),
            buffer_views: Vec::new(),
            samplers: Vec::new(),
            _pool: pool,
            _set_layouts: set_layouts,
        })
    }

    fn describe(&mut self, vulkan: &Vulkan, program: &Program, binding: &Binding, element: u32) -> Result<Descriptor> {
        let device = &vulkan.device;
        let register = binding.register.saturating_add(element);
        let slot = match binding.source {
            Source::Constants if register == 0 => return Ok(Descriptor::Buffer(self.uniforms.descriptor())),
            Source::Constants => return self.zeros(device),
            Source::Sampler => return self.with_sampler(device, program, Some(register), Default::default()),
            Source::ReadOnly => Slot::ReadOnly(register),
            Source::ReadWrite | Source::Counter => Slot::ReadWrite(register),
        };
        let descriptor = match vulkan.resources.get(&slot) {
            Some(bound) => self.view_of(device, bound, binding),
            None => unbound(device, binding.kind),
        };
        match descriptor.map_err(|message| format!("`{slot}`: {message}"))? {
            Descriptor::Image(info) if binding.kind == vk::DescriptorType::COMBINED_IMAGE_SAMPLER => {
                self.with_sampler(device, program, binding.sampler, info)
            }
            other => Ok(other),
        }
    }

    fn with_sampler(
        &mut self,
        device: &Rc<Device>,
        program: &Program,
        register: Option<u32>,
        image: vk::DescriptorImageInfo,
    ) -> Result<Descriptor> {
        self.sampler(
            device,
            &register.and_then(|register| program.samplers.get(&register)).copied().unwrap_or_default(),
            image,
        )
    }

    pub fn sampler(
        &mut self,
        device: &Rc<Device>,
        sampler: &hilsa_cpu::Sampler,
        image: vk::DescriptorImageInfo,
    ) -> Result<Descriptor> {
        let state = convert::sampler(sampler);
        // SAFETY: every state that `convert::sampler` makes is valid.
        let sampler = device.own(unsafe { device.create_sampler(&state, None) }, ash::Device::destroy_sampler)?;
        let info = image.sampler(*sampler);
        self.samplers.push(sampler);
        Ok(Descriptor::Image(info))
    }

    fn zeros(&mut self, device: &Rc<Device>) -> Result<Descriptor> {
        let zeros = match self.zeros.take() {
            Some(zeros) => zeros,
            None => Buffer::new(device, &vec![0; self.uniforms.contents().len()])?,
        };
        Ok(Descriptor::Buffer(self.zeros.insert(zeros).descriptor()))
    }

    pub fn view_of(&mut self, device: &Rc<Device>, bound: &Bound, binding: &Binding) -> Result<Descriptor> {
        use vk::DescriptorType as Kind;
        match (bound, binding.kind) {
            (Bound::Image(image), Kind::SAMPLED_IMAGE | Kind::COMBINED_IMAGE_SAMPLER | Kind::STORAGE_IMAGE) => {
                let view = image.view(binding.view)?;
                let info = vk::DescriptorImageInfo::default().image_view(*view).image_layout(image::LAYOUT);
                self.image_views.push(view);
                Ok(Descriptor::Image(info))
            }
            (Bound::Buffer { data, counter, format }, kind) => {
                let (buffer, format) = match binding.source {
                    Source::Counter => (counter.as_ref().unwrap_or(data), super::COUNTER_FORMAT),
                    _ => (data, *format),
                };
                match kind {
                    Kind::STORAGE_BUFFER | Kind::UNIFORM_BUFFER => Ok(Descriptor::Buffer(buffer.descriptor())),
                    Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
                        let view = buffer.view(device, format, kind == Kind::STORAGE_TEXEL_BUFFER)?;
                        let descriptor = Descriptor::TypedBuffer(*view);
                        self.buffer_views.push(view);
                        Ok(descriptor)
                    }
                    _ => Err("it is a buffer, but the shader declares something else".into()),
                }
            }
            (Bound::Scene(scene), Kind::ACCELERATION_STRUCTURE_KHR) => Ok(Descriptor::Scene(scene.handle())),
            _ => Err("the shader declares another kind of resource".into()),
        }
    }

    fn write(&self, device: &Device, binding: &Binding, element: u32, descriptor: Descriptor) {
        use std::slice::from_ref;
        let mut scenes = vk::WriteDescriptorSetAccelerationStructureKHR::default();
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.sets[binding.set as usize])
            .dst_binding(binding.binding)
            .dst_array_element(element)
            .descriptor_type(binding.kind)
            .descriptor_count(1);
        let write = match &descriptor {
            Descriptor::Image(info) => write.image_info(from_ref(info)),
            Descriptor::Buffer(info) => write.buffer_info(from_ref(info)),
            Descriptor::TypedBuffer(view) => write.texel_buffer_view(from_ref(view)),
            Descriptor::Scene(scene) => {
                scenes = scenes.acceleration_structures(from_ref(scene));
                write.push_next(&mut scenes)
            }
        };
        // SAFETY: the set's layout has this binding, and the descriptor was made for its type.
        unsafe { device.update_descriptor_sets(&[write], &[]) }
    }

    /// # Safety
    /// `commands` must be recording, and must finish before `self` is dropped.
    pub unsafe fn bind(&self, device: &Device, commands: vk::CommandBuffer, point: vk::PipelineBindPoint) {
        // SAFETY: the sets were allocated for this layout.
        unsafe { device.cmd_bind_descriptor_sets(commands, point, *self.layout, 0, &self.sets, &[]) }
    }
}

fn merged_bindings(modules: &[Module]) -> Result<Vec<&Binding>> {
    let mut merged: Vec<&Binding> = Vec::new();
    for binding in modules.iter().flat_map(|module| &module.bindings) {
        match merged.iter().find(|other| (other.set, other.binding) == (binding.set, binding.binding)) {
            Some(&other) if other == binding => {}
            Some(_) => return Err(format!("two resources share binding {} of set {}", binding.binding, binding.set)),
            None => merged.push(binding),
        }
    }
    Ok(merged)
}

fn set_layout(device: &Rc<Device>, bindings: &[&Binding], set: u32) -> Result<Owned<vk::DescriptorSetLayout>> {
    let entry = |binding: &&Binding| {
        let entry = vk::DescriptorSetLayoutBinding::default().binding(binding.binding).descriptor_type(binding.kind);
        entry.descriptor_count(binding.count).stage_flags(vk::ShaderStageFlags::ALL)
    };
    let entries: Vec<_> = bindings.iter().filter(|binding| binding.set == set).map(entry).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
    // SAFETY: the binding numbers are distinct, and the structures outlive the call.
    device.own(unsafe { device.create_descriptor_set_layout(&info, None) }, ash::Device::destroy_descriptor_set_layout)
}

/// In Direct3D an empty slot reads as zero.
pub(super) fn unbound(device: &Device, kind: vk::DescriptorType) -> Result<Descriptor> {
    use vk::DescriptorType as Kind;
    if device.features.robustness.null_descriptor == 0 {
        return Err("the shader uses it, but nothing is there, and the device has no null descriptors".into());
    }
    Ok(match kind {
        Kind::SAMPLED_IMAGE | Kind::COMBINED_IMAGE_SAMPLER | Kind::STORAGE_IMAGE => {
            Descriptor::Image(Default::default())
        }
        Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => Descriptor::TypedBuffer(Default::default()),
        Kind::ACCELERATION_STRUCTURE_KHR => Descriptor::Scene(Default::default()),
        _ => Descriptor::Buffer(vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE)),
    })
}
