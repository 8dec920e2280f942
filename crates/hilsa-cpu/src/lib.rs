//! Runs shaders on the CPU.

mod batch;
mod bindings;
mod compute;
mod format;
mod interpreter;
#[cfg(feature = "jit")]
mod jit;
mod multisample;
mod operations;
mod packing;
mod pipeline;
mod program;
mod raster;
mod resource;
mod sampling;
mod state;

pub use bindings::{Bindings, ClassInstance, Register};
pub use compute::ThreadGroup;
pub use format::{Format, Numeric};
pub use interpreter::{Control, Emitted, Inputs, Location, Noise, Outputs, Shader, Stop, Value, WAVE_LANES};
pub use multisample::sample_position;
pub use pipeline::Draw;
pub use program::{Engine, Program};
pub use raster::Targets;
pub use resource::{Address, Buffer, Dimension, Filter, Place, Resource, Sampler, Shape, Texture};
pub use state::{
    Blend, BlendFactor, BlendOp, Comparison, DrawRange, Face, RasterState, Stencil, StencilOp, TargetState, Topology,
    VertexElement, Viewport,
};
