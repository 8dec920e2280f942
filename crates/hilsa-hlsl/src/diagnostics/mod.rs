//! What the front end can say about a source.
//!
//! [`errors`] and [`warnings`] are the table. A row with fixed words becomes a constant, such as
//! `Error::ENDLESS_LOOP`. A row whose words have blanks becomes a function that fills them, such as
//! `Error::undeclared(name)`. FXC gives one number to many faults, so several rows may share one.
//!
//! Each row needs a case in this crate's `tests/diagnostics` folder.

macro_rules! table {
    ($severity:ident: $($number:literal $name:ident $(($($blank:ident),*))? $words:literal;)*) => {
        impl $severity {
            $(table!(@row $number $name $(($($blank),*))? $words);)*
        }

        #[cfg(test)]
        pub(super) const ROWS: &[super::tests::Row] =
            &[$(super::tests::Row { name: stringify!($name), number: $number, words: $words }),*];
    };
    (@row $number:literal $name:ident $words:literal) => {
        pub const $name: Self = Self { number: $number, text: std::borrow::Cow::Borrowed($words) };
    };
    (@row $number:literal $name:ident ($($blank:ident),*) $words:literal) => {
        #[cold]
        pub fn $name($($blank: impl std::fmt::Display),*) -> Self {
            Self { number: $number, text: format!($words, $($blank = $blank),*).into() }
        }
    };
}

mod errors;
mod messages;
#[cfg(test)]
mod tests;
mod warnings;

pub(crate) use messages::{Messages, Reported, Result, WarningAction};
pub use warnings::is_in_warning_group;

use hilsa_ir::source::Position;
use std::borrow::Cow;

/// A row of [`errors`], with its blanks filled.
#[derive(Clone, Debug)]
pub(crate) struct Error {
    number: u16,
    text: Cow<'static, str>,
}

/// A row of [`warnings`], with its blanks filled.
#[derive(Clone, Debug)]
pub(crate) struct Warning {
    number: u16,
    text: Cow<'static, str>,
}

impl Error {
    /// The same message as a warning, for where FXC lets the fault pass.
    pub fn into_warning(self) -> Warning {
        Warning { number: self.number, text: self.text }
    }
}

/// An error that is reported only if the shader uses the code that it is about.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PendingError {
    pub at: Position,
    pub error: &'static Error,
}
