//! Result codes and messages.

use crate::ffi;
use hilsa::{Code, Diagnostic};
use std::ffi::{c_char, c_int};

pub const OK: c_int = 0;
pub const ERROR: c_int = -1;
pub const INVALID_ARGUMENT: c_int = -3;
pub const INVALID_SHADER: c_int = -4;
pub const NOT_IMPLEMENTED: c_int = -5;

pub const LOG_ERROR: u32 = 1;
pub const LOG_WARNING: u32 = 2;
pub const LOG_INFO: u32 = 3;

pub struct Failure {
    pub code: c_int,
    pub diagnostics: Vec<Diagnostic>,
}

impl Failure {
    pub fn invalid_argument(message: impl Into<String>) -> Self {
        Self { code: INVALID_ARGUMENT, diagnostics: vec![Diagnostic::error(Code::BAD_OPTION, message)] }
    }
}

impl From<hilsa::Error> for Failure {
    fn from(error: hilsa::Error) -> Self {
        let code = match error.diagnostics.iter().find(|it| it.is_error()) {
            Some(first) if crate::is_not_implemented(first) => NOT_IMPLEMENTED,
            Some(first) if first.code == Code::BAD_OPTION => INVALID_ARGUMENT,
            Some(first) if first.code == Code::INTERNAL => ERROR,
            _ => INVALID_SHADER,
        };
        Self { code, diagnostics: error.diagnostics }
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        hilsa::Error::from(diagnostic).into()
    }
}

impl From<hilsa_formats::Error> for Failure {
    fn from(error: hilsa_formats::Error) -> Self {
        Self { code: INVALID_ARGUMENT, diagnostics: vec![Diagnostic::bad_binary(error.offset, error.message)] }
    }
}

/// Runs the body of an exported function, which gives its warnings, and hands the messages up to `level` to C.
pub fn report(
    messages: Option<&mut *mut c_char>,
    level: u32,
    body: impl FnOnce() -> Result<Vec<Diagnostic>, Failure>,
) -> c_int {
    let outcome = ffi::guard(None, || Some(body()));
    let (code, diagnostics) = match outcome {
        Some(Ok(warnings)) => (OK, warnings),
        Some(Err(failure)) => (failure.code, failure.diagnostics),
        None => (ERROR, vec![ffi::panic_diagnostic()]),
    };
    if matches!(code, ERROR | NOT_IMPLEMENTED) {
        diagnostics.iter().for_each(|diagnostic| super::library::log(&diagnostic.to_string()));
    }
    if let Some(messages) = messages {
        let shown = diagnostics.iter().filter(|it| level >= if it.is_error() { LOG_ERROR } else { LOG_WARNING });
        let text: String = shown.map(|diagnostic| format!("{diagnostic}\n")).collect();
        *messages = if text.is_empty() { std::ptr::null_mut() } else { ffi::give(text.as_bytes()).cast() };
    }
    code
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_messages(messages: *mut c_char) {
    // SAFETY: the header asks for what `report` gave.
    unsafe { ffi::free(messages) }
}
