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

/// A C string, or `None` for a null pointer.
///
/// # Safety
/// `start` must be null or point to a string that outlives `'a`.
pub unsafe fn text<'a>(start: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy())
}

/// A copy that [`free`] releases, followed by a zero byte so that text can be printed.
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
