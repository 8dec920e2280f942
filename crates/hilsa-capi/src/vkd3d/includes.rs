//! Includes through the caller's callbacks.

use super::types::{Code, PreprocessInfo};
use hilsa::{FileIncludes, Include, IncludeRequest, Includes};
use std::ffi::CString;
use std::io;

/// Files stay open to the end, since the caller tells an includer by the address of its text.
pub struct Callbacks<'a> {
    info: Option<&'a PreprocessInfo>,
    open: Vec<(String, Code)>,
}

impl<'a> Callbacks<'a> {
    pub fn new(info: Option<&'a PreprocessInfo>) -> Self {
        Self { info, open: Vec::new() }
    }
}

impl Includes for Callbacks<'_> {
    fn open(&mut self, request: IncludeRequest) -> io::Result<Include> {
        let Some((info, open)) = self.info.and_then(|info| Some((info, info.open_include?))) else {
            return FileIncludes::default().open(request);
        };
        let includer = request.includers.first().filter(|_| request.includers.len() > 1);
        let parent = includer.and_then(|includer| self.open.iter().rfind(|(name, _)| name == includer));
        let (parent, name) = (parent.map_or(std::ptr::null(), |(_, text)| text.code), CString::new(request.name)?);
        let mut text = Code::EMPTY;
        // SAFETY: the callback gets what the header promises it, and every pointer outlives the call.
        let result = unsafe { open(name.as_ptr(), !request.is_system, parent, info.include_context, &mut text) };
        if result < 0 {
            return Err(io::Error::other(format!("the include callback answers {result}")));
        }
        self.open.push((request.name.into(), text));
        Ok(Include::new(request.name, text.as_slice()))
    }
}

impl Drop for Callbacks<'_> {
    fn drop(&mut self) {
        let Some((info, close)) = self.info.and_then(|info| Some((info, info.close_include?))) else { return };
        for (_, text) in self.open.iter().rev() {
            // SAFETY: each text came from the matching callback, and is closed once.
            unsafe { close(text, info.include_context) }
        }
    }
}
