//! The files that a caller's include callback has opened.

use hilsa::{Include, IncludeRequest};

struct OpenFile<H> {
    /// How many includers it has.
    depth: usize,
    include: Include,
    handle: H,
}

/// The files in the order of their opening, each with the handle that the callback gave for it. They stay open to the
/// end, since a callback knows an including file by the address of its text.
pub struct OpenFiles<H>(Vec<OpenFile<H>>);

fn last_part(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name)
}

impl<H: Copy> OpenFiles<H> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// The handle of the file that holds an `#include`, or `None` for the main source. It is found by its depth, since
    /// several files may have one name.
    pub fn includer(&self, request: &IncludeRequest) -> Option<H> {
        self.0.iter().rfind(|file| file.depth + 1 == request.includers.len()).map(|file| file.handle)
    }

    /// A callback does not say where it found a file. One with the last name and the text of an earlier one is taken
    /// to be that one, however it is spelt, so that `#pragma once` holds.
    pub fn add(&mut self, request: &IncludeRequest, bytes: &[u8], handle: H) -> Include {
        let is_same =
            |old: &&Include| last_part(&old.name).eq_ignore_ascii_case(last_part(request.name)) && old.bytes == bytes;
        let earlier = self.0.iter().map(|file| &file.include).rfind(is_same);
        let include = earlier.cloned().unwrap_or_else(|| Include::new(request.name, bytes));
        self.0.push(OpenFile { depth: request.includers.len(), include: include.clone(), handle });
        include
    }

    /// In the order in which to close them.
    pub fn handles(&self) -> impl Iterator<Item = H> {
        self.0.iter().rev().map(|file| file.handle)
    }
}
