//! What a shader shows to the pipeline and to reflection. It outlives dead-code removal.

mod image_format;
mod layout;
mod linkage;
mod model6;
mod parameter;
mod properties;
mod resource;
mod signature;
mod vulkan;

pub use image_format::*;
pub use layout::*;
pub use linkage::*;
pub use model6::*;
pub use parameter::*;
pub use properties::*;
pub use resource::*;
pub use signature::*;
pub use vulkan::*;

/// Everything about a shader but its code.
#[derive(Clone, Debug)]
pub struct Interface {
    pub stage: Stage,
    /// Major and minor shader model.
    pub shader_model: (u8, u8),
    pub properties: Properties,
    pub inputs: Vec<Element>,
    pub outputs: Vec<Element>,
    /// What a hull shader's patch-constant function writes, or a domain shader reads; a mesh's primitive outputs.
    pub patch_constants: Vec<Element>,
    pub resources: Vec<Resource>,
    /// How many slots there are for class instances.
    pub interface_slots: u32,
    pub linkage: Linkage,
    /// What each [`Op::Parameter`](crate::Op) reads. None that is read is a constant.
    pub parameters: Vec<Parameter<crate::Constant>>,
    /// What each [`Op::Print`](crate::Op) prints, in the form of C's `printf`.
    pub formats: Vec<String>,
    /// For HLSL below shader model 4: every uniform in the order of declaration, used or not.
    pub legacy_uniforms: Vec<LegacyUniform>,
    /// From `#pragma def`: Direct3D 9 float registers that the application promises to fill, and their values.
    pub promised_constants: Vec<(u16, [f32; 4])>,
    /// The text of the `RootSignature` attribute.
    pub root_signature: Option<String>,
    pub model6: Model6,
}

impl Interface {
    pub fn new(stage: Stage) -> Self {
        Self {
            stage,
            shader_model: (5, 0),
            properties: Properties::default(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            patch_constants: Vec::new(),
            resources: Vec::new(),
            interface_slots: 0,
            linkage: Linkage::default(),
            parameters: Vec::new(),
            formats: Vec::new(),
            legacy_uniforms: Vec::new(),
            promised_constants: Vec::new(),
            root_signature: None,
            model6: Model6::default(),
        }
    }

    /// What the shader states about the tessellator. In Direct3D a hull shader states it all, and a domain shader only
    /// the domain.
    pub fn tessellator_modes(&self) -> TessellatorModes {
        self.properties.stated_modes.unwrap_or(match self.stage {
            Stage::Hull => TessellatorModes::all(),
            Stage::Domain => TessellatorModes::DOMAIN,
            _ => TessellatorModes::empty(),
        })
    }

    pub fn add_resource(&mut self, resource: Resource) -> ResourceId {
        self.resources.push(resource);
        ResourceId(self.resources.len() as u32 - 1)
    }

    pub fn resource(&self, id: ResourceId) -> &Resource {
        &self.resources[id.0 as usize]
    }
}
