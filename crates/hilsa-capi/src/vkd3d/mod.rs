//! The interface of libvkd3d-shader.

mod compile;
mod includes;
mod outcome;
mod request;
mod spirv;
mod types;
