//! Runs shaders on the CPU.
#![forbid(unsafe_code)]

mod bindings;
mod compute;
mod format;
mod interpreter;
mod multisample;
mod resource;
mod sampling;
mod state;

pub use bindings::{Bindings, ClassInstance, Register};
pub use compute::{ThreadGroup, dispatch};
pub use format::{Format, Numeric};
pub use interpreter::{Control, Emitted, Inputs, Location, Noise, Outputs, Shader, Stop, Value, WAVE_LANES};
pub use multisample::sample_position;
pub use resource::{Address, Buffer, Dimension, Filter, Place, Resource, Sampler, Shape, Texture};
pub use state::{Comparison, DrawRange, RasterState, Topology, VertexElement, Viewport};
