//! `D3DReflect` and `D3DReflectLibrary`.

use super::{FAIL, Hresult, INVALID_CALL, Iid, NO_INTERFACE, OK, Out, put};
use crate::ffi;
use crate::reflection::{self, Convention};
use hilsa_formats::container::Container;
use std::ffi::c_void;

winapi! {
    #[unsafe(export_name = "D3DReflect")]
    pub fn reflect(data: *const u8, size: usize, id: Iid, out: Out<*const c_void>) -> Hresult {
        if !reflection::knows(id) {
            return NO_INTERFACE;
        } else if data.is_null() || size < 32 || out.is_none() {
            return INVALID_CALL;
        }
        // SAFETY: the header asks for this many bytes.
        let Ok(container) = Container::parse(unsafe { ffi::slice(data, size) }) else { return FAIL };
        let object = ffi::guard(Err(FAIL), || reflection::reflect(&container, id, Convention::Windows));
        object.map(|object| put(out, object)).err().unwrap_or(OK)
    }

    #[unsafe(export_name = "D3DReflectLibrary")]
    fn reflect_library(data: *const u8, size: usize, id: Iid, out: Out<*const c_void>) -> Hresult {
        // SAFETY: the header asks for the same.
        unsafe { reflect(data, size, id, out) }
    }
}
