//! Graphics and compute pipelines.

use super::convert;
use super::device::{Device, Owned};
use super::module::Module;
use crate::backend::{Draw, Geometry, Result};
use ash::vk;
use hilsa_cpu::{Face, Topology, VertexElement};
use std::rc::Rc;

/// The formats of the targets, by slot. An empty slot's is undefined.
pub(super) struct TargetFormats {
    pub colours: Vec<vk::Format>,
    pub depth: vk::Format,
}

/// Shader modules, and the stages that name them.
struct Stages {
    infos: Vec<vk::PipelineShaderStageCreateInfo<'static>>,
    _modules: Vec<Owned<vk::ShaderModule>>,
}

impl Stages {
    fn new(device: &Rc<Device>, modules: &[Module]) -> Result<Stages> {
        let mut stages = Stages { infos: Vec::new(), _modules: Vec::new() };
        for module in modules {
            let info = vk::ShaderModuleCreateInfo::default().code(&module.words);
            // SAFETY: the words come from Hilsa's SPIR-V back end, which is trusted to write valid modules.
            let handle = unsafe { device.create_shader_module(&info, None) };
            let handle = device.own(handle, ash::Device::destroy_shader_module)?;
            let info = vk::PipelineShaderStageCreateInfo::default().stage(convert::stage(module.stage));
            stages.infos.push(info.module(*handle).name(c"main"));
            stages._modules.push(handle);
        }
        Ok(stages)
    }
}

pub(super) fn compute(
    device: &Rc<Device>,
    modules: &[Module],
    layout: vk::PipelineLayout,
) -> Result<Owned<vk::Pipeline>> {
    let stages = Stages::new(device, modules)?;
    let infos = [vk::ComputePipelineCreateInfo::default().stage(stages.infos[0]).layout(layout)];
    // SAFETY: the layout was made from the module's bindings.
    let made = unsafe { device.create_compute_pipelines(vk::PipelineCache::null(), &infos, None) };
    device.own(made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error), ash::Device::destroy_pipeline)
}

pub(super) fn graphics(
    device: &Rc<Device>,
    modules: &[Module],
    layout: vk::PipelineLayout,
    draw: &Draw,
    formats: &TargetFormats,
) -> Result<Owned<vk::Pipeline>> {
    let stages = Stages::new(device, modules)?;
    let (topology, elements) = match draw.geometry {
        Geometry::Vertices { range, layout } => (range.topology, layout),
        Geometry::Meshes(_) => (Topology::TriangleList, &[][..]),
    };
    let (attributes, buffers) = vertex_input(&modules[0], elements)?;
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_attribute_descriptions(&attributes)
        .vertex_binding_descriptions(&buffers);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(convert::topology(topology));
    let control_points = if let Topology::PatchList(points) = topology { points } else { 1 };
    let tessellation = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(control_points);

    let viewports: Vec<_> = draw.state.viewports.iter().map(convert::viewport).collect();
    let scissors = vec![render_area(draw); viewports.len()];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let cull = match draw.state.cull {
        Some(Face::Front) => vk::CullModeFlags::FRONT,
        Some(Face::Back) => vk::CullModeFlags::BACK,
        None => vk::CullModeFlags::NONE,
    };
    let raster = vk::PipelineRasterizationStateCreateInfo::default()
        .cull_mode(cull)
        .front_face(vk::FrontFace::CLOCKWISE)
        .line_width(1.0);
    let sample_mask = [draw.state.sample_mask];
    let multisample = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::from_raw(draw.frame.samples))
        .sample_mask(&sample_mask);
    let depth = depth_state(draw, formats.depth != vk::Format::UNDEFINED);

    let written = modules.iter().fold(0, |mask, module| mask | module.written_targets);
    let blend = |slot: usize| {
        let mask = if written >> slot & 1 != 0 { vk::ColorComponentFlags::RGBA } else { Default::default() };
        convert::blend(draw.state.targets[slot].blend).color_write_mask(mask)
    };
    let blends: Vec<_> = (0..formats.colours.len()).map(blend).collect();
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let mut rendering = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&formats.colours)
        .depth_attachment_format(formats.depth);

    let infos = [vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages.infos)
        .vertex_input_state(&vertex_input)
        .input_assembly_state(&assembly)
        .tessellation_state(&tessellation)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .push_next(&mut rendering)];
    // SAFETY: the layout was made from the modules' bindings, and all the state outlives the call.
    let made = unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &infos, None) };
    device.own(made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error), ash::Device::destroy_pipeline)
}

pub(super) fn render_area(draw: &Draw) -> vk::Rect2D {
    vk::Extent2D { width: draw.frame.width, height: draw.frame.height }.into()
}

fn depth_state(draw: &Draw, has_target: bool) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let [least, most] = draw.state.depth_bounds.unwrap_or([0.0, 1.0]);
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(has_target)
        .depth_write_enable(has_target && draw.state.depth_write)
        .depth_compare_op(convert::comparison(draw.state.depth_test))
        .depth_bounds_test_enable(has_target && draw.state.depth_bounds.is_some())
        .min_depth_bounds(least)
        .max_depth_bounds(most)
}

type VertexInput = (Vec<vk::VertexInputAttributeDescription>, Vec<vk::VertexInputBindingDescription>);

fn vertex_input(module: &Module, elements: &[VertexElement]) -> Result<VertexInput> {
    let (mut attributes, mut buffers): VertexInput = Default::default();
    for input in &module.attributes {
        let element = crate::backend::find_element(elements, &input.semantic, input.semantic_index)?;
        let (binding, format) = (element.buffer, convert::format(element.format));
        attributes.push(vk::VertexInputAttributeDescription {
            location: input.location,
            binding,
            format,
            offset: element.offset,
        });
        if !buffers.iter().any(|buffer| buffer.binding == binding) {
            buffers.push(vk::VertexInputBindingDescription::default().binding(binding).stride(element.stride));
        }
    }
    Ok((attributes, buffers))
}
