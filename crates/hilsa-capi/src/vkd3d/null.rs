//! Refusing a null pointer where the header asks for a real one.

use super::outcome::Failure;

pub fn required<T>(pointer: Option<T>) -> Result<T, Failure> {
    pointer.ok_or_else(|| Failure::invalid_argument("a pointer that is needed is null"))
}

/// For room that need not be initialised, and so cannot be a reference.
pub fn present<T>(pointer: *mut T) -> Result<*mut T, Failure> {
    required(Some(pointer).filter(|pointer| !pointer.is_null()))
}
