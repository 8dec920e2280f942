//! Includes through an `IDxcIncludeHandler`, and the handler that reads files.

use super::OutInterface;
use super::blob::{AnyBlob, Blob};
use super::text::{WideText, widen};
use crate::com::{Class, Guid, Hresult, INVALID_ARGUMENT, Interface, This, VirtualTable, give, guid};
use hilsa::dxc::Invocation;
use hilsa::{Include, IncludeRequest, Includes};
use std::collections::HashMap;
use std::io;
use std::path::{MAIN_SEPARATOR_STR, Path};

/// A handler only loads. It is asked for each place where a file may be, until it has one, and once for each.
pub struct Search<'a> {
    handler: Option<&'a Interface>,
    call: &'a Invocation,
    answers: HashMap<String, Option<Vec<u8>>>,
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.get(1..2) == Some(":")
}

/// The path without its `.` and `..`, since `#pragma once` knows a file by its name.
fn simplified(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "." => {}
            ".." if parts.last().is_some_and(|last| !matches!(*last, "" | "..")) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join(MAIN_SEPARATOR_STR)
}

impl<'a> Search<'a> {
    /// # Safety
    /// `handler` must be an `IDxcIncludeHandler`.
    pub unsafe fn new(handler: Option<&'a Interface>, call: &'a Invocation) -> Self {
        Self { handler, call, answers: HashMap::new() }
    }

    fn load(&mut self, path: &str) -> Option<Vec<u8>> {
        let handler = self.handler?;
        // What goes into a container is not text.
        let is_binary = ["setprivate", "setrootsignature"].iter().any(|option| self.call.value(option) == Some(path));
        let load = || {
            // Handlers expect DXC's spelling, in which a relative path starts with a dot.
            let path = path.replace(['/', '\\'], MAIN_SEPARATOR_STR);
            let here = format!(".{MAIN_SEPARATOR_STR}");
            let path = widen(&if is_absolute(&path) || path.starts_with(&here) { path } else { here + &path });
            let mut blob = None;
            // SAFETY: this is `LoadSource`, which gives a blob or null.
            unsafe { handler.call_with(3, path.as_ptr(), &mut blob).ok()? };
            let blob = AnyBlob(blob?);
            Some(if is_binary { blob.bytes().into() } else { blob.text().into_owned().into_bytes() })
        };
        self.answers.entry(path.into()).or_insert_with(load).clone()
    }
}

impl Includes for Search<'_> {
    fn open(&mut self, request: IncludeRequest) -> io::Result<Include> {
        let beside = request.includers.iter().map(|file| &file[..file.rfind(['/', '\\']).map_or(0, |at| at + 1)]);
        let (beside, named) = (Vec::from_iter(beside), Vec::from_iter(self.call.values("I")));
        let folders = match request.is_system {
            _ if is_absolute(request.name) => vec![""],
            true => [named, beside].concat(),
            false => [beside, named].concat(),
        };
        let found = folders.into_iter().find_map(|folder| {
            let gap = if folder.is_empty() || folder.ends_with(['/', '\\']) { "" } else { "/" };
            let path = format!("{folder}{gap}{}", request.name);
            self.load(&path).map(|bytes| Include::new(simplified(&path), bytes))
        });
        found.ok_or_else(|| {
            io::Error::other(if self.handler.is_some() { "no such file" } else { "there is no include handler" })
        })
    }
}

/// A blob of a file's bytes.
pub fn load_file(path: WideText, code_page: Option<u32>) -> Result<Interface, Hresult> {
    let path = path.get().ok_or(INVALID_ARGUMENT)?.replace('\\', MAIN_SEPARATOR_STR);
    let bytes = std::fs::read(&path).map_err(|error| crate::d3d::file_failure(Path::new(&path), &error))?;
    Ok(match code_page {
        Some(code_page) => Blob::encoded(bytes, code_page),
        None => Blob::binary(bytes),
    })
}

pub struct FileHandler;

impl Class for FileHandler {
    const INTERFACES: &'static [(VirtualTable, &'static [Guid])] =
        &[(interface![load_source], &[guid(0x7f61fc7d_950d_467f_b3e3_3c02fb49187c)])];
}

methods! {
    fn load_source(_this: &This<FileHandler>, path: WideText, out: OutInterface) {
        give(out, || load_file(path, None))
    }
}
