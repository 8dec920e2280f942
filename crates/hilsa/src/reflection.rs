//! What a shader needs from the pipeline.

use crate::Requirements;
use crate::glsl::{Partitioning, TessellatorOutput, Uniform};
use crate::interface::{Element, Resource, Stage};
use crate::spirv::Binding;
use hilsa_ir::Interface;

/// A shader's inputs, outputs and resources.
#[derive(Clone, Debug)]
pub struct Reflection {
    pub(crate) interface: Interface,
    pub(crate) bindings: Vec<Binding>,
    pub(crate) uniforms: Vec<Uniform>,
    pub(crate) requirements: Requirements,
}

impl Reflection {
    pub(crate) fn of(interface: Interface) -> Self {
        Self { interface, bindings: Vec::new(), uniforms: Vec::new(), requirements: Requirements::default() }
    }

    /// The step of the pipeline that the shader serves.
    pub fn stage(&self) -> Stage {
        self.interface.stage
    }

    /// The major and minor shader model.
    pub fn shader_model(&self) -> (u8, u8) {
        self.interface.shader_model
    }

    /// The size of a thread group, in the stages that have one.
    pub fn thread_group(&self) -> Option<[u32; 3]> {
        Some(self.interface.properties.thread_group).filter(|size| *size != [0; 3])
    }

    /// In SPIR-V and GLSL a vertex shader's input has its register as its location, unless it is built in.
    pub fn inputs(&self) -> &[Element] {
        &self.interface.inputs
    }

    /// The output signature.
    pub fn outputs(&self) -> &[Element] {
        &self.interface.outputs
    }

    /// What a hull shader writes, or a domain shader reads, once for each patch.
    pub fn patch_constants(&self) -> &[Element] {
        &self.interface.patch_constants
    }

    /// The resources, group-shared memory among them.
    pub fn resources(&self) -> &[Resource] {
        &self.interface.resources
    }

    /// The descriptors of the SPIR-V module. Empty for other targets.
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// The uniforms of the GLSL text. Empty for other targets.
    pub fn uniforms(&self) -> &[Uniform] {
        &self.uniforms
    }

    /// What the SPIR-V module needs of a Vulkan device, or the GLSL text of OpenGL. Empty for other targets.
    pub fn requirements(&self) -> &Requirements {
        &self.requirements
    }

    /// What a hull shader asks of the tessellator.
    pub fn tessellator(&self) -> Option<(Partitioning, TessellatorOutput)> {
        let properties = &self.interface.properties;
        (self.stage() == Stage::Hull).then_some((properties.partitioning, properties.tessellator_output))
    }

    /// The number of lanes that the shader needs in a wave, which a Vulkan pipeline must ask for.
    pub fn wave_size(&self) -> Option<u32> {
        self.interface.properties.wave_size
    }
}
