//! One draw.

use super::buffer::Buffer;
use super::descriptors::Descriptors;
use super::device::Owned;
use super::pipeline::{self, TargetFormats};
use super::{Bound, Vulkan, convert, image};
use crate::backend::{Draw, Geometry, Program, Result, Timing};
use crate::script::{Feature, Slot, Stage};
use ash::vk;
use hilsa_cpu::Topology;

/// Views of the bound targets.
struct Targets {
    colours: Vec<vk::RenderingAttachmentInfo<'static>>,
    depth: vk::RenderingAttachmentInfo<'static>,
    formats: TargetFormats,
    views: Vec<Owned<vk::ImageView>>,
}

impl Targets {
    fn new(vulkan: &Vulkan) -> Result<Targets> {
        let formats = TargetFormats { colours: Vec::new(), depth: vk::Format::UNDEFINED };
        let mut targets = Targets { colours: Vec::new(), depth: Default::default(), formats, views: Vec::new() };
        for (&slot, bound) in vulkan.resources.range(..=Slot::Depth) {
            let Bound::Image(image) = bound else { continue };
            let (view, format) = (image.attachment_view()?, convert::format(image.format));
            let attachment = vk::RenderingAttachmentInfo::default().image_view(*view).image_layout(image::LAYOUT);
            targets.views.push(view);
            if let Slot::Target(index) = slot {
                targets.colours.resize(index as usize, Default::default());
                targets.colours.push(attachment);
                targets.formats.colours.resize(index as usize, vk::Format::UNDEFINED);
                targets.formats.colours.push(format);
            } else {
                (targets.depth, targets.formats.depth) = (attachment, format);
            }
        }
        Ok(targets)
    }
}

pub(super) fn draw(vulkan: &Vulkan, program: &Program, draw: &Draw) -> Result<Timing> {
    check_features(vulkan, program, draw)?;
    if !program.shaders.iter().any(|shader| shader.needs_sample_passes()) {
        return draw_pass(vulkan, program, draw, None);
    }
    (0..draw.frame.samples).try_fold(Timing::default(), |_, sample| draw_pass(vulkan, program, draw, Some(sample)))
}

fn draw_pass(vulkan: &Vulkan, program: &Program, draw: &Draw, sample: Option<u32>) -> Result<Timing> {
    let device = &vulkan.device;
    let has_geometry_shader = program.shaders.iter().any(|shader| shader.stage == Stage::Geometry);
    let may_be_points = matches!(draw.geometry, Geometry::Vertices { range, .. }
        if has_geometry_shader || matches!(range.topology, Topology::PointList | Topology::PatchList(_)));
    let modules = super::translate(device, program, draw.frame.samples, sample, may_be_points)?;
    let descriptors = Descriptors::new(vulkan, program, &modules)?;
    let targets = Targets::new(vulkan)?;
    let mut timing = Timing::default();
    let pipeline =
        timing.prepare(|| pipeline::graphics(device, &modules, *descriptors.layout, draw, &targets.formats))?;
    let indices = draw.indices.map(|indices| indices.iter().flat_map(|index| index.to_le_bytes()).collect::<Vec<_>>());
    let indices = indices.map(|bytes| Buffer::new(device, &bytes)).transpose()?;
    let mut vertex_buffers = Vec::new();
    if let Geometry::Vertices { layout, .. } = draw.geometry {
        for element in layout {
            vertex_buffers.push((element.buffer, *vulkan.buffer(Slot::Vertices(element.buffer))?.handle));
        }
    }
    let rendering = vk::RenderingInfo::default()
        .render_area(pipeline::render_area(draw))
        .layer_count(draw.frame.layers)
        .color_attachments(&targets.colours)
        .depth_attachment(&targets.depth);
    // SAFETY: the pipeline was made for these targets, descriptors and vertex buffers, and all outlive the run.
    let record = |commands| unsafe {
        device.cmd_begin_rendering(commands, &rendering);
        device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, *pipeline);
        descriptors.bind(device, commands, vk::PipelineBindPoint::GRAPHICS);
        for &(slot, buffer) in &vertex_buffers {
            device.cmd_bind_vertex_buffers(commands, slot, &[buffer], &[0]);
        }
        match (&draw.geometry, &indices) {
            (Geometry::Vertices { range, .. }, Some(indices)) => {
                device.cmd_bind_index_buffer(commands, *indices.handle, 0, vk::IndexType::UINT32);
                device.cmd_draw_indexed(
                    commands,
                    range.vertices,
                    range.instances,
                    0,
                    range.first_vertex as i32,
                    range.first_instance,
                )
            }
            (Geometry::Vertices { range, .. }, None) => {
                device.cmd_draw(commands, range.vertices, range.instances, range.first_vertex, range.first_instance)
            }
            (&Geometry::Meshes([x, y, z]), _) => device.mesh.cmd_draw_mesh_tasks(commands, x, y, z),
        }
        device.cmd_end_rendering(commands);
    };
    for _ in 0..program.runs {
        draw.clears
            .iter()
            .filter(|_| sample.unwrap_or(0) == 0)
            .try_for_each(|&(slot, value)| vulkan.image(slot)?.clear(value))?;
        timing.run(|| device.run(record))?;
    }
    Ok(timing)
}

/// Using a feature that the device lacks is undefined in Vulkan, so a missing `[require]` must stop here.
fn check_features(vulkan: &Vulkan, program: &Program, draw: &Draw) -> Result<()> {
    use crate::backend::Engine;
    let of_stages = program.shaders.iter().filter_map(|shader| match shader.stage {
        Stage::Hull => Some(Feature::TessellationShader),
        Stage::Geometry => Some(Feature::GeometryShader),
        Stage::Mesh => Some(Feature::MeshShader),
        _ => None,
    });
    let mut needed = of_stages.chain(draw.state.depth_bounds.map(|_| Feature::DepthBounds));
    match needed.find(|&feature| !vulkan.has(feature)) {
        Some(feature) => Err(format!("the device lacks `{}`; name it in `[require]`", feature.name())),
        None => Ok(()),
    }
}
