//! Runs tests on a Vulkan 1.3 device.
#![allow(unsafe_code)]

mod buffer;
mod convert;
#[cfg(test)]
mod convert_tests;
mod descriptors;
mod device;
mod glsl;
mod image;
mod module;
mod offload;
mod pipeline;
mod render;
mod scene;

use crate::backend::{Draw, Engine, Program, Result, Timing};
use crate::script::{Contents, Feature, Region, Slot, Stage, Tag};
use crate::shader::{Refusal, Shader};
use ash::vk;
use buffer::Buffer;
use descriptors::Descriptors;
use device::Device;
pub(crate) use glsl::find_glslang;
use hilsa_cpu::{Format, Resource};
use image::Image;
use module::{Module, PipelineNeeds};
use scene::Scene;
use std::collections::BTreeMap;
use std::rc::Rc;

const COUNTER_FORMAT: vk::Format = vk::Format::R32_UINT;

pub(crate) struct Vulkan {
    device: Rc<Device>,
    resources: BTreeMap<Slot, Bound>,
}

enum Bound {
    Image(Image),
    /// With no `counter`, the first word of `data` serves as one.
    Buffer {
        data: Buffer,
        counter: Option<Buffer>,
        format: vk::Format,
    },
    Scene(Scene),
}

impl Vulkan {
    /// The first device whose name holds this text.
    pub fn open(name: &str) -> Result<Vulkan> {
        Ok(Vulkan { device: Device::open(name)?, resources: BTreeMap::new() })
    }

    fn image(&self, slot: Slot) -> Result<&Image> {
        match self.resources.get(&slot) {
            Some(Bound::Image(image)) => Ok(image),
            _ => Err(format!("`{slot}` is not a texture")),
        }
    }

    fn buffer(&self, slot: Slot) -> Result<&Buffer> {
        match self.resources.get(&slot) {
            Some(Bound::Buffer { data, .. }) => Ok(data),
            _ => Err(format!("`{slot}` is not a buffer")),
        }
    }
}

/// `may_be_points` is whether the rasteriser might be given points.
fn translate(
    device: &Device,
    program: &Program,
    samples: u32,
    sample_pass: Option<u32>,
    may_be_points: bool,
) -> Result<Vec<Module>> {
    let last_before_pixels =
        program.shaders.iter().map(|shader| shader.stage).filter(|&stage| stage < Stage::Pixel).max();
    let mut modules: Vec<Module> = Vec::new();
    for (shader, set) in program.shaders.iter().zip(0..) {
        let place = PipelineNeeds {
            set,
            samples,
            sample_pass,
            feeds_points: may_be_points && Some(shader.stage) == last_before_pixels,
            lacks_reconvergence: device.features.reconvergence.shader_maximal_reconvergence == vk::FALSE,
            tessellator: modules.last().and_then(|module| module.tessellator).unwrap_or_default(),
            first_primitive_input: modules.last().and_then(|module| module.first_primitive_output),
        };
        modules.push(Module::translate(shader, place).map_err(|refusal| refusal.message)?);
    }
    Ok(modules)
}

impl Engine for Vulkan {
    fn offload_features(&self) -> Vec<String> {
        let has = &self.device.features;
        let own = [
            ("Lavapipe", (self.device.driver == vk::DriverId::MESA_LLVMPIPE).into()),
            ("MoltenVK", (self.device.driver == vk::DriverId::MOLTENVK).into()),
            ("VulkanInt64BufferAtomics", has.v12.shader_buffer_int64_atomics),
            ("Int64GroupSharedAtomics", has.v12.shader_shared_int64_atomics),
            ("Int64TypedResourceAtomics", has.image_atomics.shader_image_int64_atomics),
            ("VK_KHR_shader_maximal_reconvergence", has.reconvergence.shader_maximal_reconvergence),
        ];
        let own = own.into_iter().filter(|row| row.1 != vk::FALSE).map(|row| row.0.to_owned());
        crate::backend::common_offload_features(self).into_iter().chain(own).collect()
    }

    fn takes_spirv(&self) -> bool {
        true
    }

    fn dispatch_offload(&mut self, dispatch: &mut crate::offload::Dispatch) -> Result<()> {
        self.run_offload(dispatch)
    }

    fn tags(&self) -> Vec<Tag> {
        use vk::DriverId as Id;
        let number = self.device.properties.driver_version;
        let version = [vk::api_version_major(number), vk::api_version_minor(number), vk::api_version_patch(number)];
        let mesa = Tag { name: "mesa", version };
        let mut tags = vec![Tag::new("vulkan")];
        match self.device.driver {
            Id::MESA_LLVMPIPE => tags.extend([Tag::new("llvmpipe"), mesa]),
            Id::MESA_RADV | Id::INTEL_OPEN_SOURCE_MESA | Id::MESA_NVK | Id::MESA_TURNIP => tags.push(mesa),
            Id::MOLTENVK => tags.push(Tag { name: "mvk", version: [number / 10000, number / 100 % 100, number % 100] }),
            _ => {}
        }
        tags
    }

    fn has(&self, feature: Feature) -> bool {
        use vk::SubgroupFeatureFlags as Waves;
        let has = &self.device.features;
        let flag = match feature {
            Feature::Barycentrics => has.barycentrics.fragment_shader_barycentric,
            Feature::ClipPlanes => has.core.shader_clip_distance,
            Feature::Fog => vk::TRUE,
            Feature::PointSize => has.core.large_points,
            Feature::CullDistance => has.core.shader_cull_distance,
            Feature::DepthBounds => has.core.depth_bounds,
            Feature::Float64 => has.core.shader_float64,
            Feature::GeometryShader => has.core.geometry_shader,
            Feature::Int64 => has.core.shader_int64,
            Feature::LayerFromVertexShader => has.v12.shader_output_layer & has.v12.shader_output_viewport_index,
            Feature::MeshShader => has.mesh.mesh_shader & has.mesh.task_shader,
            Feature::Native16Bit => {
                has.core.shader_int16 & has.v12.shader_float16 & has.v11.storage_buffer16_bit_access
            }
            Feature::RasteriserOrderedViews => has.interlock.fragment_shader_pixel_interlock,
            Feature::RayQuery => has.ray_query.ray_query,
            Feature::TessellationShader => has.core.tessellation_shader,
            Feature::WaveOps => {
                let needed =
                    Waves::BASIC | Waves::VOTE | Waves::ARITHMETIC | Waves::BALLOT | Waves::SHUFFLE | Waves::QUAD;
                self.device.subgroup_operations.contains(needed).into()
            }
        };
        flag != vk::FALSE
    }

    fn loads_from_unordered_views(&self, format: Format) -> bool {
        let features = self.device.format_properties(convert::format(format)).optimal_tiling_features;
        features.contains(vk::FormatFeatureFlags::STORAGE_IMAGE)
    }

    fn check(&self, shader: &Shader) -> std::result::Result<(), Refusal> {
        // Vulkan has no place for a geometry shader that takes patches. It compiles; a draw with it fails.
        if shader.stage == Stage::Geometry
            && matches!(shader.load()?.interface.properties.input_primitive, hilsa_ir::InputPrimitive::Patch(_))
        {
            return Ok(());
        }
        // What GLSL cannot express fails when it is drawn with.
        if shader.route() == crate::Route::Glsl {
            return Ok(());
        }
        Module::translate(
            shader,
            PipelineNeeds {
                samples: 1,
                sample_pass: shader.needs_sample_passes().then_some(0),
                ..PipelineNeeds::default()
            },
        )
        .map(drop)
    }

    fn reset(&mut self) {
        self.resources.clear();
    }

    fn create(&mut self, slot: Slot, contents: &Contents) -> Result<()> {
        self.resources.remove(&slot);
        let device = &self.device;
        let buffer = |buffer: &hilsa_cpu::Buffer, counter| -> Result<Bound> {
            Ok(Bound::Buffer {
                data: Buffer::new(device, &buffer.bytes)?,
                counter,
                format: convert::format(buffer.format),
            })
        };
        let bound = match contents {
            Contents::Data(Resource::Buffer(data)) => {
                buffer(data, Some(Buffer::new(device, &data.counter.to_le_bytes())?))?
            }
            Contents::Counter(data) => buffer(data, None)?,
            Contents::Triangles(vertices) => Bound::Scene(Scene::new(device, &crate::cpu::scene_of(vertices))?),
            Contents::Data(Resource::Texture(texture)) => {
                let usage = match slot {
                    Slot::Target(_) => vk::ImageUsageFlags::COLOR_ATTACHMENT,
                    Slot::Depth => vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
                    Slot::ReadWrite(_) => vk::ImageUsageFlags::STORAGE,
                    Slot::ReadOnly(_) | Slot::Vertices(_) => vk::ImageUsageFlags::SAMPLED,
                };
                Bound::Image(Image::new(device, texture, usage)?)
            }
        };
        self.resources.insert(slot, bound);
        Ok(())
    }

    fn clear(&mut self, slot: Slot, value: [f32; 4]) -> Result<()> {
        self.image(slot)?.clear(value)
    }

    fn copy(&mut self, from: Slot, to: Slot) -> Result<()> {
        self.image(to)?.copy_from(self.image(from)?)
    }

    fn read_buffer(&mut self, slot: Slot) -> Result<Vec<u8>> {
        Ok(self.buffer(slot)?.contents())
    }

    fn read_texture(&mut self, slot: Slot, region: &Region) -> Result<Vec<u8>> {
        self.image(slot)?.read(region)
    }

    fn draw(&mut self, program: &Program, draw: &Draw) -> Result<Timing> {
        render::draw(self, program, draw)
    }

    fn dispatch(&mut self, program: &Program, [x, y, z]: [u32; 3]) -> Result<Timing> {
        let device = &self.device;
        let modules = translate(device, program, 1, None, false)?;
        let descriptors = Descriptors::new(self, program, &modules)?;
        let mut timing = Timing::default();
        let pipeline = timing.prepare(|| pipeline::compute(device, &modules, *descriptors.layout))?;
        // SAFETY: the pipeline and the descriptors belong together, and outlive the run.
        let record = |commands| unsafe {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, *pipeline);
            descriptors.bind(device, commands, vk::PipelineBindPoint::COMPUTE);
            device.cmd_dispatch(commands, x, y, z);
        };
        (0..program.runs).try_for_each(|_| timing.run(|| device.run(record))).map(|()| timing)
    }
}
