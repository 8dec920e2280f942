//! Runs shaders on the CPU.
#![forbid(unsafe_code)]

mod format;
mod resource;
mod state;

pub use format::{Format, Numeric};
pub use resource::{Address, Buffer, Dimension, Filter, Resource, Sampler, Shape, Texture};
pub use state::{Comparison, DrawRange, RasterState, Topology, VertexElement, Viewport};
