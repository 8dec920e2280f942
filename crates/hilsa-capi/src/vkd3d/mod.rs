//! The interface of libvkd3d-shader.

mod compile;
mod container;
mod fixed_function;
mod glsl;
mod includes;
mod library;
mod listing;
mod null;
mod outcome;
mod request;
mod root_signature;
mod scan;
mod signature;
mod spirv;
#[cfg(test)]
mod tests;
mod types;
