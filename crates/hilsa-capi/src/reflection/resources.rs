//! The bindings and buffers of a shader, or of a library's function.

use super::Convention;
use super::variables::{Buffer, Object, Variable, is_named, or_missing};
use crate::com::{Hresult, INVALID_ARGUMENT, OK};
use crate::ffi::Text;
use std::ffi::{CString, c_char};
use std::sync::Arc;

/// A name and the numbers that follow it in a description.
pub type Named<const N: usize> = (CString, [u32; N]);

pub struct Resources {
    pub bindings: Vec<Named<9>>,
    pub buffers: Vec<Arc<Object<Buffer>>>,
    /// The answer when no binding has a name, in which FXC and DXC differ.
    pub unknown_name: Hresult,
}

impl Resources {
    /// Of buffers, and of bindings.
    pub fn counts(&self) -> [u32; 2] {
        [self.buffers.len() as u32, self.bindings.len() as u32]
    }

    pub fn buffer_by_index(&self, index: u32, convention: Convention) -> *const Object<Buffer> {
        or_missing(self.buffers.get(index as usize).map(Arc::as_ref), convention)
    }

    pub fn buffer_by_name(&self, name: Text, convention: Convention) -> *const Object<Buffer> {
        or_missing(self.buffers.iter().map(Arc::as_ref).find(|buffer| buffer.is_named(name)), convention)
    }

    pub fn variable_by_name(&self, name: Text, convention: Convention) -> *const Object<Variable> {
        or_missing(self.buffers.iter().find_map(|buffer| buffer.find(name)), convention)
    }

    pub fn binding_by_index(&self, index: u32) -> Result<&Named<9>, Hresult> {
        self.bindings.get(index as usize).ok_or(INVALID_ARGUMENT)
    }

    pub fn binding_by_name(&self, name: Text) -> Result<&Named<9>, Hresult> {
        self.bindings.iter().find(|(own, _)| is_named(own, name)).ok_or(self.unknown_name)
    }
}

/// # Safety
/// `out` must be null, or have room for a pointer and then `count` numbers.
pub unsafe fn write_named<const N: usize>(
    named: Result<&Named<N>, Hresult>,
    count: usize,
    out: *mut *const c_char,
) -> Hresult {
    let (name, numbers) = match named {
        _ if out.is_null() => return INVALID_ARGUMENT,
        Ok(named) => named,
        Err(failure) => return failure,
    };
    // SAFETY: the caller's promise.
    unsafe {
        out.write(name.as_ptr());
        out.add(1).cast::<u32>().copy_from_nonoverlapping(numbers[..count].as_ptr(), count);
    }
    OK
}
