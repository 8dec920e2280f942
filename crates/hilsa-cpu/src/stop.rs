//! The engine's one kind of error.

use std::fmt;
use std::time::Duration;

/// Why a shader did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// Only for a run that counts its steps, as `hilsa diff` does.
    OutOfSteps,
    /// A thread group or a batch ran for longer than this.
    OutOfTime(Duration),
    /// This many bytes could not be allocated.
    OutOfMemory(usize),
    /// The shader needs something that the engine lacks, which this names.
    Unsupported(String),
    /// The call is wrong.
    Invalid(String),
}

impl Stop {
    pub(crate) fn unknown(op: hilsa_ir::Op) -> Stop {
        Stop::Unsupported(format!("the operation `{}`", op.name()))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Stop {
        Stop::Invalid(message.into())
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::OutOfSteps => f.write_str("the shader did not end within its limit of steps"),
            Stop::OutOfTime(limit) => write!(f, "the shader did not end within its time limit of {limit:?}"),
            Stop::OutOfMemory(bytes) => {
                write!(f, "there is not enough memory for {} MiB more", bytes.div_ceil(1 << 20))
            }
            Stop::Unsupported(what) => write!(f, "{what} cannot run on the CPU"),
            Stop::Invalid(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Stop {}
