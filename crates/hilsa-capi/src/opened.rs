//! The files that a caller's include callback has opened.

use hilsa::{Include, IncludeRequest};

struct OpenFile<H> {
    /// How many includers it has.
    depth: usize,
    include: Include,
    handle: H,
}

/// Each with what the callback gave for it. They stay open to the end, since a callback tells an includer by the
/// address of its text.
pub struct OpenFiles<H>(Vec<OpenFile<H>>);

fn last_part(name: &str) -> &str {
    name.rsplit(['/', '\\']).next().unwrap_or(name)
}

impl<H: Copy> OpenFiles<H> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    /// The file that makes a request, unless that is the source itself. Its name would not do: several may have it.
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
