//! Runs shaders on the CPU: a pixel shader over a target, a compute shader over buffers, or a whole [`Draw`].
//!
//! ```
//! use hilsa_cpu::{Format, Place, Program, Sampler, Shape, Texture};
//!
//! let source = "float3 tint; float4 main(float2 uv : TEXCOORD) : SV_Target { return float4(tint * uv.x, 1); }";
//! let program = Program::from_hlsl(source, "ps_5_0")?;
//! let mut bindings = program.bindings(Sampler::default());
//! program.set_uniform(&mut bindings, "tint", &[8.0, 4.0, 0.0])?;
//! let mut target = Texture::new(Shape::flat(4, 4), Format::RGBA32_FLOAT);
//! program.render(&mut bindings, &mut target)?;
//! let last = target.load(Place { texel: [3, 0, 0], ..Place::default() });
//! assert_eq!(last.map(f32::from_bits), [7.0, 3.5, 0.0, 1.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod allocation;
mod batch;
mod bindings;
mod by_name;
mod compute;
mod format;
mod interpreter;
#[cfg(feature = "jit")]
mod jit;
mod multisample;
mod operations;
mod packing;
mod picture;
mod pipeline;
mod program;
mod raster;
mod resource;
mod sampling;
mod scene;
mod state;
mod stop;
mod uniforms;
mod usage;
mod watchdog;

pub use bindings::{Bindings, ClassInstance, Register};
#[doc(hidden)]
pub use compute::ThreadGroup;
pub use format::{Format, Numeric};
#[doc(hidden)]
pub use interpreter::{
    Control, Emitted, Inputs, Location, MeshOutputs, Outputs, RayCall, Shader, Site, Value, WAVE_LANES, Watcher,
};
pub use multisample::sample_position;
#[doc(hidden)]
pub use operations::{Answer, Extent, Operands, Step, Storage};
pub use pipeline::Draw;
pub use program::{Engine, Program};
pub use raster::Targets;
pub use resource::{Address, Buffer, Dimension, Filter, Place, Resource, Sampler, Shape, Texture};
pub use scene::{Geometry, Instance, Primitives, Scene, Transform};
#[doc(hidden)]
pub use scene::{Hit, Ray, TriangleHit};
pub use state::{
    Blend, BlendFactor, BlendOp, Comparison, DrawRange, Face, RasterState, Stencil, StencilOp, TargetState, Topology,
    VertexElement, Viewport,
};
pub use stop::Stop;
pub use uniforms::Number;
