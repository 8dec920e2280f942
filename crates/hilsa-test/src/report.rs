//! The results of a test file.

use crate::SyntaxError;
use hilsa_cpu::Texture;
use std::fmt;

/// One thing that passes or fails: a compilation, a draw, a dispatch or a probe.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Check {
    pub line: u32,
    /// The shader model that it ran under, such as `4.0`. One line can be checked under several.
    pub model: Option<String>,
    pub outcome: Outcome,
    /// The texture that a probe failed on, if [`Settings::keep_pictures`](crate::Settings) asks for it.
    pub picture: Option<Texture>,
}

/// A file that cannot be read counts as one failure.
impl From<SyntaxError> for Check {
    fn from(error: SyntaxError) -> Check {
        Check { line: error.line, model: None, outcome: Outcome::Failed(error.message), picture: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// With what went wrong.
    Failed(String),
    /// With the reason.
    Skipped(String),
}

/// How many checks ended each way. Displays as `3 passed, 0 failed, 1 skipped`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl Tally {
    pub fn add(&mut self, checks: &[Check]) {
        for check in checks {
            match check.outcome {
                Outcome::Passed => self.passed += 1,
                Outcome::Failed(_) => self.failed += 1,
                Outcome::Skipped(_) => self.skipped += 1,
            }
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}
