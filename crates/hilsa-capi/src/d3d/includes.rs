//! Includes through the caller's `ID3DInclude`.

use hilsa::{FileIncludes, Include, IncludeRequest, Includes, NoIncludes};
use std::ffi::{CString, c_char};
use std::io;

use super::Hresult;
use crate::ffi;
use crate::opened::OpenFiles;

/// `D3D_COMPILE_STANDARD_FILE_INCLUDE`.
const STANDARD_INCLUDES: usize = 1;

/// `ID3DInclude`'s table.
#[repr(C)]
pub struct Includer {
    pub open: winapi_pointer!(fn(Handler, u32, *const c_char, *const u8, &mut *const u8, &mut u32) -> Hresult),
    pub close: winapi_pointer!(fn(Handler, *const u8) -> Hresult),
}

pub type Handler = *const *const Includer;

pub struct Callbacks {
    handler: Handler,
    files: OpenFiles<*const u8>,
}

impl Callbacks {
    /// # Safety
    /// `handler` must be null, the standard handler, or an `ID3DInclude` that outlives this.
    pub unsafe fn new(handler: Handler) -> Self {
        Self { handler, files: OpenFiles::new() }
    }
}

impl Includes for Callbacks {
    fn open(&mut self, request: IncludeRequest) -> io::Result<Include> {
        match self.handler.addr() {
            0 => return NoIncludes.open(request),
            STANDARD_INCLUDES => return FileIncludes::new(["."]).open(request),
            _ => {}
        }
        let (parent, name) = (self.files.includer(&request).unwrap_or_default(), CString::new(request.name)?);
        let (mut text, mut size) = (std::ptr::null(), 0);
        // SAFETY: the handler is the caller's `ID3DInclude`, and what it gives stays valid until it is closed.
        let bytes = unsafe {
            let open = (**self.handler).open;
            match open(self.handler, request.is_system.into(), name.as_ptr(), parent, &mut text, &mut size) {
                error @ ..0 => return Err(io::Error::other(format!("the include handler answers {error:#x}"))),
                _ => ffi::slice(text, size as usize),
            }
        };
        Ok(self.files.add(&request, bytes, text))
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        for text in self.files.handles() {
            // SAFETY: each text came from this handler, and is closed once.
            unsafe { ((**self.handler).close)(self.handler, text) };
        }
    }
}
