//! Borrowing from C, and handing memory to it.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A C array. A null pointer is an empty one.
///
/// # Safety
/// `start` must be null or point to `count` values that outlive `'a`.
pub unsafe fn slice<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

/// A string that C has passed, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(pub *const c_char);

impl Text {
    pub fn get(&self) -> Option<Cow<'_, str>> {
        // SAFETY: a `Text` is an argument, or in a structure, that the caller has promised is valid.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_string_lossy())
    }
}

/// A copy for C to own, which [`free`] releases. It is followed by a zero byte so that text can be printed.
pub fn give<T: Copy>(values: &[T]) -> *mut T {
    let size = size_of_val(values);
    // SAFETY: `malloc` aligns for any C type, and the copy and the last byte stay within what it gave.
    unsafe {
        let start = libc::malloc(size + 1).cast::<u8>();
        assert!(!start.is_null(), "out of memory");
        start.copy_from_nonoverlapping(values.as_ptr().cast(), size);
        start.add(size).write(0);
        start.cast()
    }
}

pub fn give_unless_empty<T: Copy>(values: &[T]) -> *mut T {
    if values.is_empty() { std::ptr::null_mut() } else { give(values) }
}

/// Room for `count` values, which [`free`] releases together with the copy of `text` that follows them.
pub fn give_with_text<T>(text: &[u8], count: usize) -> (*mut T, *const c_char) {
    let room = count * size_of::<T>();
    let start = give(&[&vec![0; room], text].concat());
    (start.cast(), start.wrapping_add(room).cast())
}

/// # Safety
/// `start` must have room for a value at `index`, which need not be initialised.
pub unsafe fn write<T>(start: *mut T, index: usize, value: T) {
    // SAFETY: the caller's promise.
    unsafe { start.add(index).write(value) }
}

/// # Safety
/// `start` must be null or come from [`give`], and is not used again.
pub unsafe fn free<T>(start: *const T) {
    // SAFETY: the caller's promise.
    unsafe { libc::free(start.cast_mut().cast()) }
}

/// Runs `body`, and gives `fallback` if it panics.
pub fn guard<T>(fallback: T, body: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or(fallback)
}

/// What a caught panic becomes.
pub fn panic_diagnostic() -> hilsa::Diagnostic {
    hilsa::Diagnostic::error(hilsa::Code::INTERNAL, "Hilsa has a fault of its own")
}

/// [`free`], which leaves the pointer null.
///
/// # Safety
/// As for [`free`].
pub unsafe fn release<T>(start: &mut *mut T) {
    // SAFETY: the caller's promise.
    unsafe { free(*start) };
    *start = std::ptr::null_mut();
}
