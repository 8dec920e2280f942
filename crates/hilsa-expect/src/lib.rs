//! Compares what a test makes with text that is kept in the repository.
//!
//! `HILSA_BLESS=1 cargo test` rewrites that text instead. Read the changes with `git diff` before committing them.
#![forbid(unsafe_code)]

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

/// The line that divides a file's input from its expected output, after the language's comment sign.
const DIVIDER: &str = "---- expected ----";

fn is_blessing() -> bool {
    std::env::var_os("HILSA_BLESS").is_some_and(|value| value == "1")
}

/// A file's text, with the same line ends however Git has checked it out.
pub fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display())).replace("\r\n", "\n")
}

/// The files under `folder` that have this extension, in order. It is a failure if there are none.
pub fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![folder.as_ref().to_owned()]);
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.expect("the folder can be read").path())),
            Err(_) => found.extend(path.extension().is_some_and(|own| own == extension).then_some(path)),
        }
    }
    assert!(!found.is_empty(), "{} has no .{extension} files", folder.as_ref().display());
    found.sort();
    found
}

/// Collects mismatches, so that one run shows them all. The test fails when this is dropped, if there were any.
#[derive(Default)]
pub struct Expectations {
    failures: Vec<String>,
}

impl Expectations {
    /// Expects the file at `path` to hold `actual`.
    pub fn file(&mut self, path: impl AsRef<Path>, actual: &str) {
        let path = path.as_ref();
        let expected = if path.exists() { read(path) } else { String::new() };
        if expected == actual {
            return;
        }
        if is_blessing() {
            let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(path, actual));
            written.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        } else {
            let difference = similar::TextDiff::from_lines(expected.as_str(), actual).unified_diff().to_string();
            self.failures.push(format!("{} (- expected, + actual):\n{difference}", path.display()));
        }
    }
}

impl Drop for Expectations {
    fn drop(&mut self) {
        if !self.failures.is_empty() && !std::thread::panicking() {
            panic!("{}\nIf the new text is right, run again with HILSA_BLESS=1.", self.failures.join("\n"));
        }
    }
}

/// Expects the file at `path` to hold `actual`.
pub fn check_file(path: impl AsRef<Path>, actual: &str) {
    Expectations::default().file(path, actual);
}

/// Checks each file under `folder` that has this extension.
///
/// A file is an input, then the line `---- expected ----` behind the sign `comment`, then what `run` makes of that
/// input. A new file needs only the input.
pub fn check_folder(folder: impl AsRef<Path>, extension: &str, comment: &str, run: impl Fn(&Path, &str) -> String) {
    let divider = format!("{comment} {DIVIDER}\n");
    let mut expectations = Expectations::default();
    for path in files(folder, extension) {
        let text = read(&path);
        let input = text.split(&divider).next().unwrap_or_default();
        match catch_unwind(AssertUnwindSafe(|| run(&path, input))) {
            Ok(output) => expectations.file(&path, &format!("{input}{divider}{output}")),
            Err(_) => expectations.failures.push(format!("{} panicked", path.display())),
        }
    }
}
