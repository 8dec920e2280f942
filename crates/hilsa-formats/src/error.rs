/// A fault in a binary or in assembly text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at byte {offset:#x}: {message}")]
pub struct Error {
    /// Counted from the start of the whole input.
    pub offset: usize,
    pub message: String,
}

impl Error {
    #[cold]
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
