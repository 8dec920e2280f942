//! An `IStream` that reads a blob.

use super::blob::AnyBlob;
use super::{OutInterface, locked};
use crate::com::{
    Class, FALSE, Guid, Hresult, NOT_IMPLEMENTED, NULL_POINTER, OK, Out, This, VirtualTable, answer, give, guid, put,
};
use std::ffi::{c_ulong, c_void};
use std::sync::Mutex;

const SEQUENTIAL_STREAM: Guid = guid(0x0c733a30_2a1c_11ce_ade5_00aa0044773d);
const STREAM: Guid = guid(0x0000000c_0000_0000_c000_000000000046);
const INVALID_FUNCTION: Hresult = 0x8003_0001_u32 as i32;
const READ_ONLY: Hresult = 0x8003_0005_u32 as i32;

pub struct Stream {
    blob: AnyBlob,
    position: Mutex<usize>,
}

impl Stream {
    pub fn new(blob: AnyBlob) -> Self {
        Self { blob, position: Mutex::new(0) }
    }
}

/// The start of a `STATSTG`.
#[repr(C)]
struct Status {
    name: *const c_void,
    kind: u32,
    size: u64,
}

impl Class for Stream {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] = &[(
        interface![read, write, seek, resize, copy, commit, revert, lock, lock, status, duplicate],
        &[SEQUENTIAL_STREAM, STREAM],
    )];
}

native! {
    fn read(this: &This<Stream>, to: *mut u8, wanted: c_ulong, count: Out<c_ulong>) -> Hresult {
        if to.is_null() {
            return NULL_POINTER;
        }
        let mut position = locked(&this.position);
        let rest = this.blob.bytes().get(*position..).unwrap_or_default();
        let size = rest.len().min(wanted as usize);
        // SAFETY: the interface asks for room for the bytes that are wanted.
        unsafe { to.copy_from(rest.as_ptr(), size) };
        *position += size;
        put(count, size as c_ulong);
        if size == wanted as usize { OK } else { FALSE }
    }
}

methods! {
    fn seek(this: &This<Stream>, distance: i64, origin: u32, reached: Out<u64>) {
        let mut position = locked(&this.position);
        let start = *[0, *position, this.blob.bytes().len()].get(origin as usize).ok_or(INVALID_FUNCTION)?;
        *position = isize::try_from(distance).ok().and_then(|it| start.checked_add_signed(it)).ok_or(INVALID_FUNCTION)?;
        put(reached, *position as u64);
        Ok(())
    }

    fn status(this: &This<Stream>, out: Out<Status>, _flags: u32) {
        const KIND_STREAM: u32 = 2;
        answer(out, Status { name: std::ptr::null(), kind: KIND_STREAM, size: this.blob.bytes().len() as u64 })
    }

    fn duplicate(this: &This<Stream>, out: OutInterface) {
        let position = Mutex::new(*locked(&this.position));
        give(out, || Ok(Stream { blob: AnyBlob(this.blob.0.clone()), position }.into_object()))
    }

    fn write(_this: &This<Stream>, _from: *const u8, _size: c_ulong, _count: Out<c_ulong>) {
        Err(READ_ONLY)
    }

    fn resize(_this: &This<Stream>, _size: u64) {
        Err(READ_ONLY)
    }

    fn copy(_this: &This<Stream>, _to: *const c_void, _size: u64, _read: Out<u64>, _written: Out<u64>) {
        Err(NOT_IMPLEMENTED)
    }

    fn commit(_this: &This<Stream>, _flags: u32) {
        Err(NOT_IMPLEMENTED)
    }

    fn revert(_this: &This<Stream>) {
        Err(NOT_IMPLEMENTED)
    }

    fn lock(_this: &This<Stream>, _offset: u64, _size: u64, _kind: u32) {
        Err(NOT_IMPLEMENTED)
    }
}
