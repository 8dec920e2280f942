//! Includes through the caller's callbacks.

use super::types::{Code, PreprocessInfo};
use crate::opened::OpenFiles;
use hilsa::{FileIncludes, Include, IncludeRequest, Includes};
use std::ffi::CString;
use std::io;

pub struct Callbacks<'a> {
    info: Option<&'a PreprocessInfo>,
    files: OpenFiles<Code>,
}

impl<'a> Callbacks<'a> {
    pub fn new(info: Option<&'a PreprocessInfo>) -> Self {
        Self { info, files: OpenFiles::new() }
    }
}

impl Includes for Callbacks<'_> {
    fn open(&mut self, request: IncludeRequest) -> io::Result<Include> {
        let Some((info, open)) = self.info.and_then(|info| Some((info, info.open_include?))) else {
            return FileIncludes::default().open(request);
        };
        let parent = self.files.includer(&request).map_or(std::ptr::null(), |text| text.code);
        let name = CString::new(request.name)?;
        let mut text = Code::EMPTY;
        // SAFETY: the callback gets what the header promises it, and every pointer outlives the call.
        let result = unsafe { open(name.as_ptr(), !request.is_system, parent, info.include_context, &mut text) };
        if result < 0 {
            return Err(io::Error::other(format!("the include callback answers {result}")));
        }
        Ok(self.files.add(&request, text.as_slice(), text))
    }
}

impl Drop for Callbacks<'_> {
    fn drop(&mut self) {
        let Some((info, close)) = self.info.and_then(|info| Some((info, info.close_include?))) else { return };
        for text in self.files.handles() {
            // SAFETY: each text came from the matching callback, and is closed once.
            unsafe { close(&text, info.include_context) }
        }
    }
}
