//! Direct3D shader formats: bytes to data and back, and assembly text.
//!
//! Nothing here knows what an instruction computes. Readers borrow from their input, check every count against the
//! bytes that remain, and report a fault with its offset in the file.
#![forbid(unsafe_code)]

#[macro_use]
mod macros;

pub mod assembler;
mod bytes;
mod compile_flags;
pub mod container;
pub mod d3d9;
pub mod dxil;
pub mod effect;
mod error;
pub mod features;
mod hash;
pub mod interfaces;
pub mod lines;
pub mod listing;
pub mod pdb;
pub mod rdat;
pub mod rdef;
pub mod root_signature;
pub mod signature;
pub mod sm4;
pub mod spirv_listing;
pub mod statistics;
mod tokens;

pub use compile_flags::CompileFlags;
pub use error::{Error, Result};
pub use hash::md5;
