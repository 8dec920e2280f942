//! Finding the files that HLSL includes.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// One `#include`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct IncludeRequest<'a> {
    /// As written between the quotes or brackets.
    pub name: &'a str,
    /// Whether it was written in angle brackets.
    pub is_system: bool,
    /// The name of the including file, then of the one that included that, down to the source.
    pub includers: &'a [&'a str],
}

impl<'a> IncludeRequest<'a> {
    /// The request that `#include` of `name` makes in the first of `includers`.
    pub fn new(name: &'a str, is_system: bool, includers: &'a [&'a str]) -> Self {
        Self { name, is_system, includers }
    }
}

/// An included file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Include {
    /// What messages, `#pragma once` and later requests call it.
    pub name: String,
    /// The file's contents.
    pub bytes: Vec<u8>,
}

impl Include {
    /// A file that messages call by this name.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { name: name.into(), bytes: bytes.into() }
    }
}

/// Supplies included files. The compiler itself reads none.
pub trait Includes {
    /// Gives the file that an `#include` names.
    fn open(&mut self, request: IncludeRequest) -> io::Result<Include>;
}

/// Refuses every include.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoIncludes;

impl Includes for NoIncludes {
    fn open(&mut self, _: IncludeRequest) -> io::Result<Include> {
        Err(io::Error::other("includes are turned off"))
    }
}

/// Reads includes from disk as FXC does: beside each includer, innermost first, then in the given directories. As on
/// Windows, either slash separates and letter case does not matter.
#[derive(Clone, Debug, Default)]
pub struct FileIncludes {
    directories: Vec<PathBuf>,
    opened: Vec<PathBuf>,
}

impl FileIncludes {
    /// Searches these directories, after that of the including file.
    pub fn new(directories: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { directories: directories.into_iter().map(Into::into).collect(), opened: Vec::new() }
    }

    /// Every file read so far, once each, in order.
    pub fn opened(&self) -> &[PathBuf] {
        &self.opened
    }
}

impl Includes for FileIncludes {
    fn open(&mut self, request: IncludeRequest) -> io::Result<Include> {
        let name = request.name.replace('\\', "/");
        let beside_includers = request.includers.iter().filter_map(|includer| Path::new(includer).parent());
        let mut directories: Vec<_> = beside_includers.chain(self.directories.iter().map(PathBuf::as_path)).collect();
        // Each miss lists a folder, and includers tend to share theirs.
        directories.dedup();
        let path = directories
            .into_iter()
            .find_map(|directory| find_ignoring_case(directory, Path::new(&name)))
            .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "no such file"))?;
        let include = Include::new(path.to_string_lossy(), fs::read(&path)?);
        if !self.opened.contains(&path) {
            self.opened.push(path);
        }
        Ok(include)
    }
}

fn find_ignoring_case(directory: &Path, name: &Path) -> Option<PathBuf> {
    let mut path = directory.to_path_buf();
    for part in name {
        // `#pragma once` knows a file by its name, so each should have only one.
        if part == ".." && path.file_name().is_some() && !path.is_symlink() {
            path.pop();
            continue;
        }
        if part == "." {
            continue;
        }
        if path.join(part).exists() {
            path.push(part);
            continue;
        }
        let wanted = part.to_string_lossy().to_lowercase();
        let entries = fs::read_dir(Path::new(".").join(&path)).into_iter().flatten().flatten();
        // The least, so that the choice does not depend on the directory's order.
        let found =
            entries.map(|entry| entry.file_name()).filter(|it| it.to_string_lossy().to_lowercase() == wanted).min();
        // As on Windows, a folder need not exist if a `..` follows it.
        path.push(found.as_deref().unwrap_or(part));
    }
    path.is_file().then_some(path)
}
