//! The interface of libvkd3d-shader.

mod compile;
mod fixed_function;
mod includes;
mod outcome;
mod request;
mod spirv;
mod types;
