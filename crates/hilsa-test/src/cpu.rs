//! Runs tests on Hilsa's own pipeline.

use crate::backend::{Draw, Engine, Geometry, Program, Result, Timing, clear_value};
use crate::offload::{Content, Dispatch};
use crate::script::{Contents, Feature, Region, Slot, Tag};
use crate::shader::{Refusal, Shader};
use hilsa_cpu::{Bindings, Buffer, Dimension, Format, Place, Register, Resource, Scene, Targets, Texture};
use hilsa_ir::{Module, ResourceClass};
use std::collections::{BTreeMap, BTreeSet};

/// The size of the largest constant buffer.
const UNIFORM_BYTES: usize = 65536;

pub(crate) struct Cpu {
    engine: hilsa_cpu::Engine,
    /// How a shader becomes IR. It adds the time of what a Vulkan driver would have to do too.
    pub load: fn(&Shader, &mut Timing) -> Result<Module>,
    bindings: Bindings,
    /// Targets and vertex buffers.
    attachments: BTreeMap<Slot, Resource>,
    /// The buffers whose first word stands for their hidden counter.
    counters: BTreeSet<Slot>,
}

fn register(slot: Slot) -> Option<Register> {
    match slot {
        Slot::ReadOnly(index) => Some(Register::new(ResourceClass::Srv, index)),
        Slot::ReadWrite(index) => Some(Register::new(ResourceClass::Uav, index)),
        _ => None,
    }
}

/// One instance of opaque triangles.
pub(crate) fn scene_of(vertices: &Buffer) -> Scene {
    let floats: Vec<f32> = vertices.bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    let primitives = hilsa_cpu::Primitives::Triangles(floats.as_chunks().0.as_chunks().0.to_vec());
    Scene { instances: vec![hilsa_cpu::Instance::new(vec![hilsa_cpu::Geometry { primitives, is_opaque: true }])] }
}

/// Each element of each descriptor, with its register.
fn by_register(dispatch: &mut Dispatch) -> impl Iterator<Item = (Register, &mut Content)> {
    dispatch.descriptors.iter_mut().flat_map(|descriptor| {
        let next = |&(mut register): &Register| {
            register.index = register.index.checked_add(1)?;
            Some(register)
        };
        std::iter::successors(Some(descriptor.register), next).zip(&mut descriptor.elements)
    })
}

impl Cpu {
    pub fn new(engine: hilsa_cpu::Engine) -> Cpu {
        let load = |shader: &Shader, _: &mut Timing| shader.load().map_err(|refusal| refusal.message);
        Cpu { engine, load, bindings: Bindings::default(), attachments: BTreeMap::new(), counters: BTreeSet::new() }
    }

    fn resource(&mut self, slot: Slot) -> Option<&mut Resource> {
        match register(slot) {
            Some(register) => self.bindings.resources.get_mut(&register),
            None => self.attachments.get_mut(&slot),
        }
    }

    fn texture(&mut self, slot: Slot) -> Result<&mut Texture> {
        match self.resource(slot) {
            Some(Resource::Texture(texture)) => Ok(texture),
            _ => Err(format!("`{slot}` is not a texture")),
        }
    }

    fn prepare(&mut self, program: &Program, timing: &mut Timing) -> Result<Vec<hilsa_cpu::Program>> {
        let mut uniforms = program.uniforms.to_vec();
        uniforms.resize(UNIFORM_BYTES, 0);
        let uniforms = Resource::Buffer(Buffer::new(Format::RGBA32_FLOAT, uniforms));
        self.bindings.resources.insert(Register::new(ResourceClass::ConstantBuffer, 0), uniforms);
        let samplers = program.samplers.iter();
        self.bindings.samplers =
            samplers.map(|(&index, &sampler)| (Register::new(ResourceClass::Sampler, index), sampler)).collect();
        let compile = |shader: &&Shader| {
            let module = (self.load)(shader, timing)?;
            timing.prepare(|| hilsa_cpu::Program::from_module(module, self.engine)).map_err(|stop| stop.to_string())
        };
        program.shaders.iter().map(compile).collect()
    }

    fn draw_once(&mut self, programs: &[hilsa_cpu::Program], draw: &Draw) -> Result<()> {
        let Geometry::Vertices { range, layout } = draw.geometry else {
            return Err("mesh shaders cannot run on the CPU".into());
        };
        let mut call = hilsa_cpu::Draw::new(&programs.iter().collect::<Vec<_>>(), range);
        (call.layout, call.indices, call.state) = (layout, draw.indices, draw.state.clone());
        let mut targets = Targets::default();
        for (&slot, resource) in &mut self.attachments {
            match (slot, resource) {
                (Slot::Target(index), Resource::Texture(texture)) => {
                    targets.colours.resize_with(index as usize, || None);
                    targets.colours.push(Some(texture));
                }
                (Slot::Depth, Resource::Texture(texture)) => targets.depth = Some(texture),
                (Slot::Vertices(index), resource) => {
                    call.vertex_buffers.resize(index as usize, &[]);
                    call.vertex_buffers.push(resource.bytes());
                }
                _ => {}
            }
        }
        call.run(&mut self.bindings, targets).map(drop).map_err(|stop| stop.to_string())
    }
}

impl Engine for Cpu {
    fn offload_features(&self) -> Vec<String> {
        let own = [
            "Int64GroupSharedAtomics",
            "Int64TypedResourceAtomics",
            "DerivativesInCompute",
            "VK_KHR_shader_maximal_reconvergence",
        ]
        .map(String::from);
        [crate::backend::common_offload_features(self), own.into(), vec![format!("WaveSize_{}", hilsa_cpu::WAVE_LANES)]]
            .concat()
    }

    fn takes_spirv(&self) -> bool {
        false
    }

    fn dispatch_offload(&mut self, dispatch: &mut Dispatch) -> Result<()> {
        let program = hilsa_cpu::Program::new(
            &dispatch.input,
            &dispatch.options,
            &mut hilsa::FileIncludes::default(),
            self.engine,
        );
        let (program, mut bindings) = (program.map_err(|error| error.to_string())?, Bindings::default());
        for (register, content) in by_register(dispatch) {
            match content {
                Content::Resource(resource) => bindings.bind(register, resource.clone()),
                Content::Sampler(sampler) => _ = bindings.samplers.insert(register, *sampler),
                Content::Scene(scene) => _ = bindings.scenes.insert(register, scene.clone()),
            }
        }
        program.dispatch(dispatch.groups, &mut bindings).map_err(|stop| stop.to_string())?;
        for (register, content) in by_register(dispatch) {
            bindings
                .resources
                .remove(&register)
                .into_iter()
                .for_each(|resource| *content = Content::Resource(resource));
        }
        Ok(())
    }

    fn tags(&self) -> Vec<Tag> {
        vec![Tag::new("cpu")]
    }

    fn has(&self, feature: Feature) -> bool {
        !matches!(feature, Feature::MeshShader)
    }

    fn loads_from_unordered_views(&self, _format: Format) -> bool {
        true
    }

    fn check(&self, shader: &Shader) -> std::result::Result<(), Refusal> {
        shader.load().map(drop)
    }

    fn reset(&mut self) {
        *self = Cpu { load: self.load, ..Cpu::new(self.engine) };
    }

    fn create(&mut self, slot: Slot, contents: &Contents) -> Result<()> {
        self.counters.remove(&slot);
        let resource = match contents {
            Contents::Data(resource) => resource.try_clone().map_err(|stop| stop.to_string())?,
            Contents::Counter(buffer) => {
                self.counters.insert(slot);
                let counter = buffer.bytes.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
                Resource::Buffer(buffer.clone().with_counter(counter))
            }
            Contents::Triangles(vertices) => {
                self.bindings.scenes.extend(register(slot).map(|register| (register, scene_of(vertices))));
                return Ok(());
            }
        };
        match register(slot) {
            Some(register) => self.bindings.resources.insert(register, resource),
            None => self.attachments.insert(slot, resource),
        };
        Ok(())
    }

    fn clear(&mut self, slot: Slot, value: [f32; 4]) -> Result<()> {
        let texture = self.texture(slot)?;
        let value = if slot == Slot::Depth { value.map(|depth| depth.clamp(0.0, 1.0)) } else { value };
        texture.fill(clear_value(texture.format, value));
        Ok(())
    }

    fn copy(&mut self, from: Slot, to: Slot) -> Result<()> {
        let source = self.texture(from)?.try_clone().map_err(|stop| stop.to_string())?;
        let target = self.texture(to)?;
        if (source.shape, source.format) != (target.shape, target.format) {
            return Err("the two textures differ in size or format".into());
        }
        *target = source;
        Ok(())
    }

    fn read_buffer(&mut self, slot: Slot) -> Result<Vec<u8>> {
        let is_counter = self.counters.contains(&slot);
        let Some(Resource::Buffer(buffer)) = self.resource(slot) else {
            return Err(format!("`{slot}` is not a buffer"));
        };
        let mut bytes = buffer.try_clone().map_err(|stop| stop.to_string())?.bytes;
        if is_counter {
            bytes[..4].copy_from_slice(&buffer.counter.to_le_bytes());
        }
        Ok(bytes)
    }

    fn read_texture(&mut self, slot: Slot, region: &Region) -> Result<Vec<u8>> {
        let texture = self.texture(slot)?;
        let (z, layer) = if texture.shape.dimension == Dimension::D3 { (region.layer, 0) } else { (0, region.layer) };
        let places = region.y.clone().flat_map(|y| region.x.clone().map(move |x| [x, y, z]));
        let size = region.x.len() * region.y.len() * texture.format.size();
        let mut bytes = Buffer::zeros(texture.format, size).map_err(|stop| stop.to_string())?.bytes;
        for (texel, bytes) in places.zip(bytes.chunks_mut(texture.format.size())) {
            texture.format.encode(texture.resolve(Place { texel, layer, ..Place::default() }), bytes);
        }
        Ok(bytes)
    }

    fn draw(&mut self, program: &Program, draw: &Draw) -> Result<Timing> {
        let mut timing = Timing::default();
        let programs = self.prepare(program, &mut timing)?;
        for _ in 0..program.runs {
            draw.clears.iter().try_for_each(|&(slot, value)| self.clear(slot, value))?;
            timing.run(|| self.draw_once(&programs, draw))?;
        }
        Ok(timing)
    }

    fn dispatch(&mut self, program: &Program, groups: [u32; 3]) -> Result<Timing> {
        let mut timing = Timing::default();
        for compute in self.prepare(program, &mut timing)? {
            for _ in 0..program.runs {
                timing.run(|| compute.dispatch(groups, &mut self.bindings).map_err(|stop| stop.to_string()))?;
            }
        }
        Ok(timing)
    }
}
