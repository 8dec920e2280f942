//! Hilsa behind the C interface of libvkd3d-shader 1.17. `include/` has the header.
//!
//! Every function trusts its pointers as far as that header describes them, keeps no state between calls but the log
//! callback, and turns a panic into an error code.
#![allow(unsafe_code, reason = "this crate is the boundary with C")]

mod ffi;
mod vkd3d;
