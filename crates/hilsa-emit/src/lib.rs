//! IR to each target.
#![forbid(unsafe_code)]

pub mod spirv;
pub mod vec4;
