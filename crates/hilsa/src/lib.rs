//! A Direct3D shader toolchain: compiles HLSL, and translates compiled shaders to SPIR-V.
//!
//! [`compile`] does nearly everything. It tells the input's format from its content. [`build`] serves build scripts.
//!
//! ```
//! use hilsa::{NoIncludes, Options, Target};
//!
//! let source = b"float4 tint; float4 main(float4 color : COLOR) : SV_Target { return color * tint; }";
//! let mut options = Options::default();
//! options.hlsl.profile = Some("ps_5_0".into());
//! options.target = Target::Dxbc;
//! let dxbc = hilsa::compile(source, &options, &mut NoIncludes)?.code;
//! assert!(hilsa::disassemble(&dxbc, &Default::default())?.contains("mul o0.xyzw"));
//!
//! // The default target is SPIR-V, and reflection says where its descriptors are.
//! let spirv = hilsa::compile(&dxbc, &Options::default(), &mut NoIncludes)?;
//! let binding = spirv.reflection.bindings()[0];
//! assert_eq!((binding.set, binding.binding), (0, 0));
//! assert_eq!(spirv.reflection.resources()[0].variables[0].name, "tint");
//! # Ok::<(), hilsa::Error>(())
//! ```
//!
//! An [`Error`] holds every [`Diagnostic`] of the run:
//!
//! ```
//! let mut options = hilsa::Options::default();
//! options.name = "broken.hlsl".into();
//! options.hlsl.profile = Some("ps_5_0".into());
//! let error = hilsa::compile(b"float4 main() : SV_Target { return tint; }", &options, &mut hilsa::NoIncludes);
//! assert!(error.unwrap_err().to_string().starts_with("broken.hlsl(1,36): error X3004"));
//! ```
#![warn(missing_docs)]
#![forbid(unsafe_code)]

mod assembly;
pub mod build;
pub mod container;
pub mod debug;
pub mod dxc;
mod dxil;
pub mod effect;
mod error;
mod flags;
mod hlsl;
mod include;
mod library;
mod link;
mod options;
mod pipeline;
mod reflection;
pub mod root_signature;

pub use assembly::{AssemblyOptions, ListingOptions, assemble, assemble_with, disassemble};
pub use error::Error;
pub use hilsa_emit::Requirements;
pub use hilsa_emit::dxbc::DxbcOptions;
pub use hilsa_emit::dxil::DxilOptions;
pub use hilsa_formats::CompileFlags;
pub use hilsa_hlsl::{BufferLayout, DescriptorSlot, RegisterBinding, RegisterShift, VulkanOptions};
pub use hilsa_ir::diagnostic::{Code, Diagnostic, Origin, Severity, SourceLocation};
pub use hilsa_ir::{Denormals, FlowPreference};
pub use hlsl::{Preprocessed, preprocess};
pub use include::{FileIncludes, Include, IncludeRequest, Includes, NoIncludes};
pub use library::Library;
pub use link::link;
pub use options::{Format, HlslOptions, Options, Target};
pub use pipeline::{Output, compile, reflect};
pub use reflection::Reflection;

/// Options and results that belong to SPIR-V output.
pub mod spirv {
    pub use hilsa_emit::spirv::{
        Binding, Bindings, Capture, CombinedSampler, DescriptorTable, DescriptorType, Discard, MapEntry, OpenGl,
        Parameter, PushConstants, Role, Shifts, SpirvOptions, TexelBuffers, VulkanVersion,
    };
    pub use hilsa_ir::Domain;
    pub use hilsa_lift::spirv::{SpecializationValue, Tessellation};
}

/// Options and results that belong to GLSL output.
pub mod glsl {
    pub use hilsa_emit::glsl::{GlslOptions, GlslVersion, Uniform, UniformBinding, UniformKind};
    pub use hilsa_ir::{Partitioning, TessellatorOutput};
}

/// Options for Direct3D 9 bytecode, and that version's fixed-function state.
pub mod d3d9 {
    pub use hilsa_ir::passes::{AlphaTest, FixedFunction, Fog, FogMode, FogSource, Varying};
    pub use hilsa_lift::d3d9::{D3d9Options, TextureStage};
}

/// What a [`Reflection`] is made of.
pub mod interface {
    pub use hilsa_ir::{
        BaseType, ComponentType, Dimension, Element, ImageFormat, Interpolation, InterpolationPoint, Member, Resource,
        ResourceClass, ResourceFlags, ResourceKind, Stage, SystemValue, Variable, VariableClass, VariableType,
        VulkanBinding,
    };
}

/// For Hilsa's own crates. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::library::{library_members, load_member};
    pub use crate::pipeline::{load, load_to_run};
    pub use hilsa_emit::needs_sample_passes;
    pub use hilsa_formats::spirv_listing::list as list_spirv;
    pub use hilsa_lift::dxil::LibraryMember;

    pub fn interface(reflection: &crate::Reflection) -> &hilsa_ir::Interface {
        &reflection.interface
    }
}
