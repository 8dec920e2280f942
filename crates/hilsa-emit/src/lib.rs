//! IR to each target.
#![forbid(unsafe_code)]

pub mod d3d9;
pub mod dxbc;
pub mod glsl;
pub mod spirv;
mod vec4;

type Result<T = ()> = std::result::Result<T, hilsa_ir::diagnostic::Diagnostic>;

/// The compiler's name in reflection data.
const CREATOR: &str = concat!("Hilsa ", env!("CARGO_PKG_VERSION"));
