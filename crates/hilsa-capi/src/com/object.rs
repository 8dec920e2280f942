//! Objects with several interfaces and one count of references, in the system's own calling convention.

use super::{Guid, Hresult, Iid, Interface, NO_INTERFACE, NULL_POINTER, OK, Out, UNKNOWN, VirtualTable};
use std::ffi::c_ulong;
use std::sync::Arc;

/// The state of such an object. Any thread may call its methods.
pub trait Class: Send + Sync + Sized + 'static {
    /// Each table, with the interfaces that it serves: one, and those that it extends.
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])];

    /// Whether this object is without an interface that others of its class have.
    fn lacks(&self, _: Iid) -> bool {
        false
    }

    /// The first interface of a new object.
    fn into_object(self) -> Interface {
        let object = Arc::new_cyclic(|object| {
            let faces = Self::INTERFACES.iter().map(|&(table, _)| This { table, object: object.as_ptr() });
            Object { faces: faces.collect(), state: self }
        });
        let first = &raw const object.faces[0];
        // The interface owns the reference from here on.
        std::mem::forget(object);
        // SAFETY: a face starts with its table.
        unsafe { Interface::from_raw(first.cast()) }
    }
}

/// It lives in an `Arc`, whose count is the object's.
struct Object<T> {
    faces: Box<[This<T>]>,
    state: T,
}

/// What a pointer to one of an object's interfaces points to.
#[repr(C)]
pub struct This<T> {
    table: VirtualTable,
    object: *const Object<T>,
}

// SAFETY: the table is constant, and the pointer is to the object that holds this.
unsafe impl<T: Sync> Sync for This<T> {}
// SAFETY: as above.
unsafe impl<T: Send> Send for This<T> {}

impl<T> std::ops::Deref for This<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: a face lives as long as its object.
        unsafe { &(*self.object).state }
    }
}

pub unsafe extern "system" fn add_reference<T>(this: &This<T>) -> c_ulong {
    // SAFETY: only `into_object` makes objects, and the caller holds a reference.
    unsafe { super::add_arc_reference(this.object) as _ }
}

pub unsafe extern "system" fn release<T>(this: *const This<T>) -> c_ulong {
    // SAFETY: as in `add_reference`.
    unsafe { super::release_arc((*this).object) as _ }
}

pub unsafe extern "system" fn query_interface<T: Class>(this: &This<T>, id: Iid, out: Out<*const This<T>>) -> Hresult {
    let Some(out) = out else { return NULL_POINTER };
    out.write(std::ptr::null());
    let serves = |(_, ids): &(_, &[Guid])| id.is(UNKNOWN) || ids.iter().any(|&own| id.is(own));
    let Some(index) = T::INTERFACES.iter().position(serves).filter(|_| !this.lacks(id)) else { return NO_INTERFACE };
    // SAFETY: as in `add_reference`.
    unsafe {
        add_reference(this);
        out.write(&raw const (&(*this.object).faces)[index]);
    }
    OK
}
