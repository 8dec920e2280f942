//! Errors and warnings, as every stage of the compiler reports them.
#![warn(missing_docs)]

use crate::source::{SourceMap, Span};
use std::fmt;

/// Whether a diagnostic stops compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// There is no output.
    Error,
    /// The output is made, but may not be what was meant.
    Warning,
}

/// A stable number, shown as `X3004`. Where FXC has a code for the same fault, this is FXC's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code(pub u16);

impl Code {
    /// A compiled shader is malformed.
    pub const BAD_BINARY: Code = Code(9000);
    /// The input is valid, but Hilsa or the target has no way to express it.
    pub const UNSUPPORTED: Code = Code(9001);
    /// The input passes one of Hilsa's own limits.
    pub const LIMIT: Code = Code(9002);
    /// The options are wrong or contradict each other.
    pub const BAD_OPTION: Code = Code(9003);
    /// A fault in Hilsa itself.
    pub const INTERNAL: Code = Code(9004);
    /// A warning: a comment goes on in the next line, perhaps by an accident of its encoding.
    pub const LOST_LINE: Code = Code(9005);
    /// Libraries do not fit together.
    pub const LINK: Code = Code(9006);
    /// The shader breaks a rule that Microsoft's validator has for DXIL.
    pub const INVALID_DXIL: Code = Code(9007);
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "X{:04}", self.0)
    }
}

/// A stretch of one line of source text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLocation {
    /// The name under which the file was given or included.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
    /// In characters.
    pub length: u32,
    /// The whole line, without its ending.
    pub line_text: String,
    /// The file and line of each `#include` that led here, innermost first.
    pub included_from: Vec<(String, u32)>,
    /// For a fault that shows only once functions are inlined: the file and line of each call, innermost first.
    pub called_from: Vec<(String, u32)>,
}

/// Where a diagnostic points.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The shader as a whole.
    Shader,
    /// A place in source text.
    Source(Box<SourceLocation>),
    /// A byte offset into a binary input.
    Offset(usize),
}

/// One error or warning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// FXC's number for it, or one of Hilsa's.
    pub code: Code,
    /// What is wrong, in one sentence.
    pub message: String,
    /// Where it is.
    pub origin: Origin,
    /// The code at fault, until the source map has made an origin of it.
    span: Span,
    /// Likewise the name of the uniform, resource or semantic at fault.
    subject: Option<Box<str>>,
}

impl Diagnostic {
    /// An error about the whole shader.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            message: message.into(),
            origin: Origin::Shader,
            span: Span::NONE,
            subject: None,
        }
    }

    /// A warning about the whole shader.
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    /// An error for valid input that Hilsa cannot handle.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::error(Code::UNSUPPORTED, message)
    }

    /// An error for damage at a byte of a binary.
    pub fn bad_binary(offset: usize, message: impl Into<String>) -> Self {
        Self { origin: Origin::Offset(offset), ..Self::error(Code::BAD_BINARY, message) }
    }

    /// The same, pointing at a place in source text.
    pub fn at(self, location: SourceLocation) -> Self {
        Self { origin: Origin::Source(Box::new(location)), span: Span::NONE, subject: None, ..self }
    }

    /// Blames some code, unless some is blamed already.
    #[doc(hidden)]
    pub fn at_span(self, span: Span) -> Self {
        if self.span.is_none() { Self { span, ..self } } else { self }
    }

    /// Blames the declaration of a uniform, a resource or a semantic. An element or a member stands for its variable.
    #[doc(hidden)]
    pub fn about(self, name: &str) -> Self {
        Self { subject: name.split(['[', '.', '+']).next().map(Box::from), ..self }
    }

    /// The code or the declaration that it blames.
    pub(crate) fn span_in(&self, source: &SourceMap) -> Span {
        let declared = self.subject.as_ref().map(|name| source.declaration(name));
        declared.filter(|span| !span.is_none()).unwrap_or(self.span)
    }

    /// Whether it stops the compilation.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// One line in FXC's form: `file(line,column): error X3004: message`.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.origin {
            Origin::Shader => {}
            Origin::Source(at) => write!(f, "{}({},{}): ", at.file, at.line, at.column)?,
            Origin::Offset(offset) => write!(f, "at byte {offset:#x}: ")?,
        }
        let severity = if self.is_error() { "error" } else { "warning" };
        write!(f, "{severity} {}: {}", self.code, self.message)
    }
}

impl std::error::Error for Diagnostic {}
