//! Why a call failed.

use hilsa_ir::diagnostic::Diagnostic;
use std::fmt;

/// One or more errors, with any warnings among them, in the order found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Error {
    /// Every error and warning, in order.
    pub diagnostics: Vec<Diagnostic>,
}

impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic].into()
    }
}

/// One line for each diagnostic.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines: Vec<_> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}
