//! Wide strings, and text in any of DXC's code pages.

use crate::com::{Hresult, OUT_OF_MEMORY};
use crate::ffi;
use std::borrow::Cow;

pub const UTF8: u32 = 65001;
const UTF16: u32 = 1200;
const UTF32: u32 = 12000;
pub const WIDE: u32 = if cfg!(windows) { UTF16 } else { UTF32 };

/// C's `wchar_t`.
#[cfg(windows)]
pub type WideChar = u16;
#[cfg(not(windows))]
pub type WideChar = u32;

/// A wide string that C has passed, or null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct WideText(pub *const WideChar);

impl WideText {
    pub fn get(self) -> Option<String> {
        (!self.0.is_null()).then_some(())?;
        // SAFETY: a `WideText` is an argument that the caller has promised ends in a zero.
        let units = (0..).map(|index| unsafe { *self.0.add(index) }).take_while(|&unit| unit != 0);
        Some(decode(&units.flat_map(WideChar::to_le_bytes).collect::<Vec<_>>(), WIDE).into_owned())
    }

    /// The strings of a list.
    ///
    /// # Safety
    /// `list` must be null, or point to `count` strings.
    pub unsafe fn list(list: *const Self, count: u32) -> Vec<String> {
        // SAFETY: the caller's promise.
        unsafe { ffi::slice(list, count as usize) }.iter().filter_map(|text| text.get()).collect()
    }
}

/// The text with a zero at its end.
pub fn widen(text: &str) -> Vec<WideChar> {
    #[cfg(windows)]
    let units = text.encode_utf16();
    #[cfg(not(windows))]
    let units = text.chars().map(u32::from);
    units.chain([0]).collect()
}

/// The text without its byte-order mark, which overrules the code page, and without zeros at its end. Text of no known
/// code page is UTF-8 if it can be, and otherwise Windows' western one.
pub fn decode(bytes: &[u8], code_page: u32) -> Cow<'_, str> {
    const UTF32_MARK: &[u8] = b"\xff\xfe\0\0";
    let text = if code_page == UTF32 || code_page != UTF16 && bytes.starts_with(UTF32_MARK) {
        let units = bytes.strip_prefix(UTF32_MARK).unwrap_or(bytes).as_chunks().0.iter();
        units.map(|&unit| char::from_u32(u32::from_le_bytes(unit)).unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    } else if code_page == UTF16 {
        encoding_rs::UTF_16LE.decode(bytes).0
    } else if code_page == UTF8 || str::from_utf8(bytes).is_ok() {
        encoding_rs::UTF_8.decode(bytes).0
    } else {
        encoding_rs::WINDOWS_1252.decode(bytes).0
    };
    match text {
        Cow::Borrowed(text) => text.trim_end_matches('\0').into(),
        Cow::Owned(text) => text.trim_end_matches('\0').to_owned().into(),
    }
}

#[cfg(windows)]
#[link(name = "ole32")]
unsafe extern "system" {
    #[link_name = "CoTaskMemAlloc"]
    fn task_allocate(size: usize) -> *mut std::ffi::c_void;
}
#[cfg(not(windows))]
use libc::malloc as task_allocate;

/// A copy that the caller frees with `CoTaskMemFree`.
pub fn task_copy<T: Copy>(values: &[T]) -> Result<*mut T, Hresult> {
    // SAFETY: the memory is aligned for any C type, and the copy stays within it.
    unsafe {
        let start = std::ptr::NonNull::new(task_allocate(size_of_val(values)).cast::<T>()).ok_or(OUT_OF_MEMORY)?;
        start.as_ptr().copy_from_nonoverlapping(values.as_ptr(), values.len());
        Ok(start.as_ptr())
    }
}
