//! Compiled shaders to the IR.
#![forbid(unsafe_code)]

pub mod d3d9;
pub mod dxbc;
pub mod dxil;
mod registers;
pub mod spirv;
pub mod structure;

use hilsa_ir::diagnostic::Diagnostic;

type Result<T> = std::result::Result<T, Diagnostic>;

/// A fault that `hilsa-formats` found, as a diagnostic.
pub fn malformed(error: hilsa_formats::Error) -> Diagnostic {
    Diagnostic::bad_binary(error.offset, error.message)
}
