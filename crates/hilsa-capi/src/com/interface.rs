//! Holding and calling an object, be it the caller's or ours, in the system's own calling convention.

use super::{Guid, Hresult, INVALID_ARGUMENT, Iid, InterfaceId, NO_INTERFACE, NULL_POINTER, Out, VirtualTable};
use std::ffi::{c_ulong, c_void};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

/// One reference to an interface. In an `Option` it is the pointer that C knows.
#[repr(transparent)]
pub struct Interface(NonNull<VirtualTable>);

// SAFETY: our objects may be called from any thread. Those of the caller are called on the threads that it calls us on.
unsafe impl Send for Interface {}
// SAFETY: as above.
unsafe impl Sync for Interface {}

/// An interface as an argument, whose reference stays the caller's.
pub type Borrowed = ManuallyDrop<Option<Interface>>;

/// An argument that must not be null.
pub fn needed(argument: &Borrowed) -> Result<&Interface, Hresult> {
    argument.as_ref().ok_or(INVALID_ARGUMENT)
}

/// Gives the caller what `make` makes, or null if that fails.
pub fn give(out: Out<Option<Interface>>, make: impl FnOnce() -> Result<Interface, Hresult>) -> Result<(), Hresult> {
    let out = out.ok_or(NULL_POINTER)?.write(None);
    *out = Some(make()?);
    Ok(())
}

impl Interface {
    /// # Safety
    /// `pointer` must be to an interface, and this takes over one reference to it.
    pub unsafe fn from_raw(pointer: *const c_void) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { NonNull::new_unchecked(pointer.cast_mut().cast()) })
    }

    /// Calls a method without arguments.
    ///
    /// # Safety
    /// The interface must have such a method at this place in its table.
    pub unsafe fn call<R>(&self, slot: usize) -> R {
        // SAFETY: the caller's promise.
        unsafe { self.method::<unsafe extern "system" fn(*const c_void) -> R>(slot)(self.as_raw()) }
    }

    /// Calls a method with two arguments.
    ///
    /// # Safety
    /// As for [`Self::call`].
    pub unsafe fn call_with<A, B>(&self, slot: usize, first: A, second: B) -> Result<(), Hresult> {
        type Method<A, B> = unsafe extern "system" fn(*const c_void, A, B) -> Hresult;
        // SAFETY: the caller's promise.
        let result = unsafe { self.method::<Method<A, B>>(slot)(self.as_raw(), first, second) };
        if result < 0 { Err(result) } else { Ok(()) }
    }

    /// # Safety
    /// `F` must be the type of the method at this place in the table.
    pub unsafe fn method<F>(&self, slot: usize) -> F {
        // SAFETY: the caller's promise.
        unsafe { self.0.read().0.add(slot).cast::<F>().read() }
    }

    pub fn as_raw(&self) -> *const c_void {
        self.0.as_ptr().cast_const().cast()
    }

    pub fn query(&self, id: Iid) -> Result<Self, Hresult> {
        let mut found = None;
        // SAFETY: every interface starts with `QueryInterface`.
        unsafe { self.call_with(0, id, &mut found)? };
        found.ok_or(NO_INTERFACE)
    }

    pub fn query_for(&self, (a, b, c, d): Guid) -> Result<Self, Hresult> {
        self.query(Iid(Some(&InterfaceId(a, b, c, d))))
    }
}

impl Clone for Interface {
    fn clone(&self) -> Self {
        // SAFETY: every interface has `AddRef` here.
        unsafe { self.call::<c_ulong>(1) };
        Self(self.0)
    }
}

impl Drop for Interface {
    fn drop(&mut self) {
        // SAFETY: every interface has `Release` here, and this owns a reference.
        unsafe { self.call::<c_ulong>(2) };
    }
}
