//! A shader as SPIR-V, with the plain list of what it needs bound.

use crate::script::Stage;
use crate::shader::{Refusal, Shader};
use ash::vk;
use hilsa::Reflection;
use hilsa::glsl::{Partitioning, TessellatorOutput};
use hilsa::interface::{Dimension, Resource, ResourceClass, SystemValue};
use hilsa::spirv::{self, DescriptorType, Parameter, Role};

/// How many descriptors an unbounded array gets.
const UNBOUNDED_LENGTH: u32 = 128;

pub(super) struct Module {
    pub stage: Stage,
    pub words: Vec<u32>,
    pub bindings: Vec<Binding>,
    /// What a vertex shader reads from vertex buffers.
    pub attributes: Vec<Attribute>,
    /// One bit for each render target.
    pub written_targets: u32,
    pub first_primitive_output: Option<u32>,
    pub tessellator: Option<(Partitioning, TessellatorOutput)>,
}

#[derive(PartialEq)]
pub(super) struct Binding {
    pub set: u32,
    pub binding: u32,
    pub count: u32,
    pub kind: vk::DescriptorType,
    /// How the shader sees an image.
    pub view: vk::ImageViewType,
    pub source: Source,
    pub space: u32,
    pub register: u32,
    /// The register of a combined image's sampler.
    pub sampler: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Constants,
    Sampler,
    ReadOnly,
    ReadWrite,
    Counter,
}

pub(super) struct Attribute {
    pub semantic: String,
    pub semantic_index: u32,
    pub location: u32,
}

/// What the rest of the pipeline asks of a shader.
#[derive(Clone, Copy, Default)]
pub(super) struct PipelineNeeds {
    /// On the `glsl` route each stage has a descriptor set of its own.
    pub set: u32,
    pub samples: u32,
    /// The one sample that this draw shades, where each has a draw of its own.
    pub sample_pass: Option<u32>,
    pub feeds_points: bool,
    pub lacks_reconvergence: bool,
    /// After a mesh shader, the first register of its outputs for primitives.
    pub first_primitive_input: Option<u32>,
    pub tessellator: (Partitioning, TessellatorOutput),
}

impl Module {
    fn directly(shader: &Shader, place: PipelineNeeds) -> Result<(hilsa::Output, Vec<Binding>), Refusal> {
        let output = shader.compile(|options| {
            options.spirv.sample_count = Parameter::Constant(place.samples);
            options.spirv.sample_pass = place.sample_pass.map(Parameter::Constant);
            options.spirv.write_point_size = place.feeds_points;
            options.spirv.assume_reconvergence = place.lacks_reconvergence;
            options.spirv.first_primitive_input = place.first_primitive_input;
        })?;
        let bindings = Binding::all(&output.reflection);
        Ok((output, bindings))
    }

    pub fn of_compute(output: &hilsa::Output) -> Module {
        Module {
            stage: Stage::Compute,
            words: words(&output.code),
            bindings: Binding::all(&output.reflection),
            attributes: Vec::new(),
            written_targets: 0,
            first_primitive_output: None,
            tessellator: None,
        }
    }

    pub fn translate(shader: &Shader, place: PipelineNeeds) -> Result<Module, Refusal> {
        let translate = if shader.route() == crate::Route::Glsl { super::glsl::translate } else { Module::directly };
        let (output, bindings) = translate(shader, place)?;
        let reflection = &output.reflection;
        let fetched = reflection.inputs().iter().filter(|input| input.system_value == SystemValue::None);
        let attributes = fetched.filter(|_| shader.stage == Stage::Vertex).filter_map(|input| {
            let (semantic, semantic_index) = (input.semantic.clone(), input.semantic_index);
            Some(Attribute { semantic, semantic_index, location: input.register? })
        });
        let targets = reflection.outputs().iter().filter(|output| output.system_value == SystemValue::Target);
        let after_vertices = reflection.outputs().iter().filter_map(|output| Some(output.register? + 1)).max();
        Ok(Module {
            stage: shader.stage,
            words: words(&output.code),
            bindings,
            tessellator: reflection.tessellator(),
            attributes: attributes.collect(),
            first_primitive_output: after_vertices.filter(|_| shader.stage == Stage::Mesh),
            written_targets: targets.fold(0, |mask, target| mask | 1 << (target.semantic_index & 31)),
        })
    }
}

fn words(code: &[u8]) -> Vec<u32> {
    code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

impl Binding {
    fn all(reflection: &Reflection) -> Vec<Binding> {
        reflection.bindings().iter().map(|binding| Binding::new(binding, reflection)).collect()
    }

    fn new(binding: &spirv::Binding, reflection: &Reflection) -> Binding {
        let source = match binding.class {
            _ if binding.role == Role::Counter => Source::Counter,
            ResourceClass::ConstantBuffer => Source::Constants,
            ResourceClass::Sampler => Source::Sampler,
            ResourceClass::Srv => Source::ReadOnly,
            _ => Source::ReadWrite,
        };
        let kind = match binding.descriptor_type {
            DescriptorType::Sampler => vk::DescriptorType::SAMPLER,
            DescriptorType::SampledImage => vk::DescriptorType::SAMPLED_IMAGE,
            DescriptorType::StorageImage => vk::DescriptorType::STORAGE_IMAGE,
            DescriptorType::UniformTexelBuffer => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
            DescriptorType::StorageTexelBuffer => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
            DescriptorType::UniformBuffer => vk::DescriptorType::UNIFORM_BUFFER,
            DescriptorType::AccelerationStructure => vk::DescriptorType::ACCELERATION_STRUCTURE_KHR,
            _ => vk::DescriptorType::STORAGE_BUFFER,
        };
        let view = view_type(binding.resource.and_then(|index| reflection.resources()[index].dimension()));
        let count = if binding.count == Resource::UNBOUNDED { UNBOUNDED_LENGTH } else { binding.count };
        Binding {
            set: binding.set,
            binding: binding.binding,
            count,
            kind,
            view,
            source,
            space: binding.space,
            register: binding.register,
            sampler: None,
        }
    }
}

pub(super) fn view_type(dimension: Option<Dimension>) -> vk::ImageViewType {
    match dimension {
        Some(Dimension::Texture1D) => vk::ImageViewType::TYPE_1D,
        Some(Dimension::Texture1DArray) => vk::ImageViewType::TYPE_1D_ARRAY,
        Some(Dimension::Texture2DArray | Dimension::Texture2DMsArray) => vk::ImageViewType::TYPE_2D_ARRAY,
        Some(Dimension::Texture3D) => vk::ImageViewType::TYPE_3D,
        Some(Dimension::Cube) => vk::ImageViewType::CUBE,
        Some(Dimension::CubeArray) => vk::ImageViewType::CUBE_ARRAY,
        _ => vk::ImageViewType::TYPE_2D,
    }
}
