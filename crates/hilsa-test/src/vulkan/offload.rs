//! Runs the dispatch of an offload test.

use super::buffer::Buffer;
use super::descriptors::Descriptors;
use super::image::Image;
use super::module::{Binding, Module, Source};
use super::scene::Scene;
use super::{Bound, Vulkan, pipeline};
use crate::backend::Result;
use crate::offload::{Content, Descriptor, Dispatch};
use crate::script::Region;
use ash::vk;
use hilsa_cpu::Resource;
use hilsa_ir::ResourceClass;

impl Vulkan {
    pub(super) fn run_offload(&self, dispatch: &mut Dispatch) -> Result<()> {
        let (device, descriptors) = (&self.device, &dispatch.descriptors);
        let mut options = dispatch.options.clone();
        options.spirv.assume_reconvergence |= device.features.reconvergence.shader_maximal_reconvergence == vk::FALSE;
        let output = hilsa::compile(&dispatch.input, &options, &mut hilsa::FileIncludes::default());
        let modules = [Module::of_compute(&output.map_err(|error| error.to_string())?)];
        let upload_all =
            |it: &Descriptor| it.elements.iter().map(|content| self.upload(content, it)).collect::<Result<Vec<_>>>();
        let uploaded = descriptors.iter().map(upload_all).collect::<Result<Vec<_>>>()?;
        let sets = Descriptors::filled(device, &modules, &[], |sets, binding, element| {
            let found = find(descriptors, binding, element, options.hlsl.direct3d_interface);
            let sampler = found.map(|(index, element)| &descriptors[index].elements[element]);
            match (found.and_then(|(index, element)| uploaded[index][element].as_ref()), sampler) {
                (Some(bound), _) => sets.view_of(device, bound, binding),
                (_, Some(Content::Sampler(state))) if binding.source == Source::Sampler => {
                    sets.sampler(device, state, Default::default())
                }
                _ if binding.source == Source::Sampler => sets.sampler(device, &Default::default(), Default::default()),
                _ => super::descriptors::unbound(device, binding.kind),
            }
        })?;
        let (pipeline, [x, y, z]) = (pipeline::compute(device, &modules, *sets.layout)?, dispatch.groups);
        // SAFETY: the pipeline and the descriptors belong together, and outlive the run.
        device.run(|commands| unsafe {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, *pipeline);
            sets.bind(device, commands, vk::PipelineBindPoint::COMPUTE);
            device.cmd_dispatch(commands, x, y, z);
        })?;
        let written =
            dispatch.descriptors.iter_mut().zip(&uploaded).filter(|it| it.0.register.class == ResourceClass::Uav);
        written.flat_map(|(descriptor, bound)| descriptor.elements.iter_mut().zip(bound)).try_for_each(download)
    }

    /// `None` for a sampler.
    fn upload(&self, content: &Content, descriptor: &Descriptor) -> Result<Option<Bound>> {
        let (device, is_written) = (&self.device, descriptor.register.class == ResourceClass::Uav);
        let wide =
            descriptor.wide_sign.map(|is_signed| if is_signed { vk::Format::R64_SINT } else { vk::Format::R64_UINT });
        let stored_as = |format| wide.unwrap_or_else(|| super::convert::format(format));
        Ok(Some(match content {
            Content::Resource(Resource::Buffer(buffer)) => {
                let (data, counter) = (Buffer::new(device, &buffer.bytes)?, Some(Buffer::new(device, &[0; 4])?));
                Bound::Buffer { data, counter, format: stored_as(buffer.format) }
            }
            Content::Resource(Resource::Texture(texture)) => {
                let usage = if is_written { vk::ImageUsageFlags::STORAGE } else { vk::ImageUsageFlags::SAMPLED };
                Bound::Image(Image::stored_as(device, texture, stored_as(texture.format), usage)?)
            }
            Content::Scene(scene) => Bound::Scene(Scene::new(device, scene)?),
            Content::Sampler(_) => return Ok(None),
        }))
    }
}

/// Which element of which descriptor an element of a binding stands for.
fn find(descriptors: &[Descriptor], binding: &Binding, element: u32, is_by_register: bool) -> Option<(usize, usize)> {
    let class = match binding.source {
        Source::Constants => ResourceClass::ConstantBuffer,
        Source::Sampler => ResourceClass::Sampler,
        Source::ReadOnly => ResourceClass::Srv,
        Source::ReadWrite | Source::Counter => ResourceClass::Uav,
    };
    let element_of = |it: &Descriptor| match is_by_register || binding.space == hilsa_ir::Resource::HEAP_SPACE {
        true => binding
            .register
            .checked_add(element)?
            .checked_sub(it.register.index)
            .filter(|_| (it.register.class, it.register.space) == (class, binding.space)),
        // With DXC's interface, a resource's space and register are its set and binding.
        false => (it.binding == Some((binding.space, binding.register))).then_some(element),
    };
    let place = |(index, it): (usize, &Descriptor)| {
        Some((index, element_of(it).map(|it| it as usize).filter(|&element| element < it.elements.len())?))
    };
    descriptors.iter().enumerate().find_map(place)
}

fn download((content, bound): (&mut Content, &Option<Bound>)) -> Result<()> {
    match (content, bound) {
        (Content::Resource(Resource::Buffer(buffer)), Some(Bound::Buffer { data, .. })) => {
            buffer.bytes = data.contents()
        }
        (Content::Resource(Resource::Texture(texture)), Some(Bound::Image(image))) => {
            let [width, height, depth] = texture.shape.size;
            let slices = (0..depth).map(|layer| image.read(&Region { x: 0..width, y: 0..height, layer }));
            let first_level = slices.collect::<Result<Vec<_>>>()?.concat();
            texture.bytes[..first_level.len()].copy_from_slice(&first_level);
        }
        _ => {}
    }
    Ok(())
}
