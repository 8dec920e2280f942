//! `ID3DBlob`.

use super::{Guid, Hresult, INVALID_CALL, Iid, OK, OUT_OF_MEMORY, Out, UNKNOWN, VirtualTable, answer_query, put};
use crate::com::{add_arc_reference, release_arc};
use std::cell::UnsafeCell;
use std::ffi::c_void;
use std::sync::Arc;

const BLOB: Guid = (0x8ba5fb08, 0x5195, 0x40e2, [0xac, 0x58, 0x0d, 0x98, 0x9c, 0x3a, 0x01, 0x02]);

/// It lives in an `Arc`, whose count is the object's.
#[repr(C)]
pub struct Blob {
    table: VirtualTable,
    /// Its owner may write to it. A zero follows what its size covers.
    bytes: UnsafeCell<Vec<u8>>,
}

// SAFETY: the table is constant, the vector is never resized, and guarding its contents is the caller's task.
unsafe impl Send for Blob {}
// SAFETY: as above.
unsafe impl Sync for Blob {}

impl Blob {
    /// Gives a new blob to the caller, if it wants one.
    pub fn give(out: Out<*const Blob>, mut bytes: Vec<u8>) -> Hresult {
        if out.is_some() {
            bytes.push(0);
            let table = const { virtual_table![query_interface, add_reference, release, pointer, size] };
            put(out, Arc::into_raw(Arc::new(Blob { table, bytes: bytes.into() })));
        }
        OK
    }
}

/// Any `ID3DBlob` that C has passed, or null. It may be of the caller's own making.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ForeignBlob(pub *const *const BlobMethods);

#[repr(C)]
pub struct BlobMethods {
    unknown: [*const (); 3],
    pointer: winapi_pointer!(fn(ForeignBlob) -> *const u8),
    size: winapi_pointer!(fn(ForeignBlob) -> usize),
}

impl ForeignBlob {
    /// # Safety
    /// It must be null, or a blob that outlives `'a`.
    pub unsafe fn bytes<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: the caller's promise.
        unsafe {
            let methods = &**self.0.as_ref()?;
            Some(crate::ffi::slice((methods.pointer)(self), (methods.size)(self)))
        }
    }
}

winapi! {
    fn add_reference(this: *const Blob) -> u32 {
        // SAFETY: only `give` makes blobs, and the caller holds a reference.
        unsafe { add_arc_reference(this) }
    }

    fn release(this: *const Blob) -> u32 {
        // SAFETY: as in `add_reference`.
        unsafe { release_arc(this) }
    }

    fn query_interface(this: &Blob, id: Iid, out: Out<*const c_void>) -> Hresult {
        // SAFETY: as in `add_reference`.
        answer_query(this, id.is(BLOB) || id.is(UNKNOWN), out, || _ = unsafe { add_arc_reference(this) })
    }

    fn pointer(this: &Blob) -> *const u8 {
        // SAFETY: the vector itself never changes.
        unsafe { (*this.bytes.get()).as_ptr() }
    }

    fn size(this: &Blob) -> usize {
        // SAFETY: the vector itself never changes.
        unsafe { (*this.bytes.get()).len() - 1 }
    }

    #[unsafe(export_name = "D3DCreateBlob")]
    pub fn create_blob(size: usize, out: Out<*const Blob>) -> Hresult {
        let mut bytes = Vec::new();
        if out.is_none() {
            return INVALID_CALL;
        } else if bytes.try_reserve_exact(size.saturating_add(1)).is_err() {
            return OUT_OF_MEMORY;
        }
        bytes.resize(size, 0);
        Blob::give(out, bytes)
    }
}
