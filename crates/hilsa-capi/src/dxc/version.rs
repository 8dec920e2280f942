//! `IDxcVersionInfo` to `IDxcVersionInfo3`, which the compiler and the validator both have.

use super::text::task_copy;
use crate::com::{Guid, NULL_POINTER, Out, answer, guid};
use std::ffi::c_void;

pub const INTERFACES: &[Guid] =
    &[guid(0xb04f5b50_2059_4f12_a8ff_a1e0cde1cc7e), guid(0xfb6904c4_42f0_4b62_9c46_983af7da7c83)];
pub const DESCRIBED: &[Guid] = &[guid(0x5e13e843_9d25_473c_9ad2_03b2d0b44b1e)];

/// Programs choose features by the version, so it is that of the DXC whose interface and containers these are.
const DXC_VERSION: (u32, u32) = (1, 9);
/// Programs put this into the keys of their caches.
const NAME: &str = concat!("hilsa-", env!("CARGO_PKG_VERSION"), "\0");

methods! {
    pub fn number(_this: *const c_void, major: Out<u32>, minor: Out<u32>) {
        answer(major, DXC_VERSION.0).and(answer(minor, DXC_VERSION.1))
    }

    pub fn flags(_this: *const c_void, out: Out<u32>) {
        answer(out, 0)
    }

    pub fn commit(_this: *const c_void, count: Out<u32>, name: Out<*mut u8>) {
        answer(count, 0)?;
        name.ok_or(NULL_POINTER)?.write(task_copy(NAME.as_bytes())?);
        Ok(())
    }

    pub fn description(_this: *const c_void, name: Out<*mut u8>) {
        name.ok_or(NULL_POINTER)?.write(task_copy(NAME.as_bytes())?);
        Ok(())
    }
}
