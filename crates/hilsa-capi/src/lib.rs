//! Hilsa behind the C interfaces of libvkd3d-shader 1.17, of `D3DCompile` and of DXC. `include/` has the headers of the
//! first two, and DXC's is its own `dxcapi.h`.
//!
//! Every function trusts its pointers as far as its header describes them, keeps no state between calls but the log
//! callback, and turns a panic into an error code.
#![allow(unsafe_code, reason = "this crate is the boundary with C")]

#[macro_use]
mod com;
mod d3d;
mod dxc;
mod ffi;
mod opened;
mod reflection;
mod vkd3d;

use hilsa::{Code, Diagnostic};

/// Whether FXC answers this error with `E_NOTIMPL` rather than `E_FAIL`.
fn is_not_implemented(error: &Diagnostic) -> bool {
    const RECURSION: Code = Code(3500);
    const SHARED_STORE: Code = Code(3668);
    const NO_INSTRUCTION: Code = Code(4532);
    matches!(error.code, Code::UNSUPPORTED | RECURSION | SHARED_STORE | NO_INSTRUCTION)
}

/// Both interfaces pass over a definition whose name no token can match.
fn is_macro_name(name: &str) -> bool {
    !name.starts_with(|first: char| first.is_ascii_digit())
        && !name.is_empty()
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
