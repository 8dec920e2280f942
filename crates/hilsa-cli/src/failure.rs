//! The ways in which a command ends badly, and their exit statuses.

use crate::messages;
use hilsa::Code;
use std::process::ExitCode;

pub const STATUS_HELP: &str = "Exit status: 0 success; 1 the shader is wrong, a test failed or two shaders differ; \
                               2 a wrong call, or the command could not run.";

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub enum Failure {
    /// The compiler refused the named input.
    Refused(String, hilsa::Error),
    /// The command ran and has printed its bad news.
    Negative,
    /// The command has said why it has no answer.
    Undecided,
    /// The call is wrong, or something that it needs is missing.
    CannotRun(String),
}

impl Failure {
    /// Makes a refusal of the file at `path`.
    pub fn of(path: &std::path::Path) -> impl Fn(hilsa::Error) -> Failure {
        |error| Failure::Refused(path.display().to_string(), error)
    }

    pub fn report(self) -> ExitCode {
        let is_wrong_call = match self {
            Failure::Refused(name, error) => {
                messages::show(&name, &error.diagnostics);
                error.diagnostics.iter().any(|diagnostic| diagnostic.code == Code::BAD_OPTION)
            }
            Failure::Negative => false,
            Failure::Undecided => true,
            Failure::CannotRun(message) => {
                messages::show_plain(&message);
                true
            }
        };
        ExitCode::from(if is_wrong_call { 2 } else { 1 })
    }
}

impl From<hilsa_test::Error> for Failure {
    fn from(error: hilsa_test::Error) -> Self {
        Failure::CannotRun(error.to_string())
    }
}
