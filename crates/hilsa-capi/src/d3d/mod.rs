//! The `D3DCompile` family, with the calling convention that libvkd3d-utils gives it: Windows' own.

#[cfg(any(windows, test))]
mod absent;
mod blob;
mod compile;
mod files;
mod includes;
mod parts;
mod reflection;
#[cfg(test)]
mod tests;

pub use files::failure as file_failure;

use crate::com::*;
