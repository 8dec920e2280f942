//! The intermediate representation.
#![forbid(unsafe_code)]

pub mod diagnostic;
