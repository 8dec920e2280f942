//! Writing what the jobs have made, and telling what they have to say, in their order.

use crate::outputs::{Outputs, replaced_file};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Call, Report, StandIn, WRONG_SHADER, complain, print, say};

/// Two outputs in one file are refused before any work is done.
pub fn refuse_shared_outputs(program: &StandIn, calls: &[Call]) -> Result<(), String> {
    // Any number of jobs may share a log, or a file of rules, but with nothing else.
    let merged = |name| calls.iter().filter_map(|call| replaced_file(&call.path(name)?)).collect::<HashSet<_>>();
    let mut taken = merged("Fe");
    if let Some(path) = merged(program.rules_option).into_iter().find(|path| !taken.insert(path.clone())) {
        return Err(format!("{} is named for more than one output", path.display()));
    }
    for call in calls {
        let paths = program.own_outputs.iter().filter_map(|name| call.path(name));
        for path in paths.flat_map(|path| std::iter::repeat_n(path, call.inputs.len())) {
            if replaced_file(&path).is_some_and(|file| !taken.insert(file)) {
                return Err(format!("{} is named for more than one output", path.display()));
            }
        }
    }
    Ok(())
}

/// Files that any number of jobs add text to.
#[derive(Default)]
struct Merged {
    /// Each file's path as it was given, and its text.
    files: Vec<(PathBuf, String)>,
    places: std::collections::HashMap<PathBuf, usize>,
}

impl Merged {
    fn add(&mut self, path: PathBuf, text: &str) {
        let place = *self.places.entry(replaced_file(&path).unwrap_or(path.clone())).or_insert(self.files.len());
        self.files.extend((place == self.files.len()).then(|| (path, String::new())));
        self.files[place].1 += text;
    }
}

/// Gives the worst exit status.
pub fn deliver<'a>(program: &StandIn, reports: &'a [Report]) -> u8 {
    let (mut outputs, mut status) = (Outputs::default(), 0);
    let (mut logs, mut rules, mut databases) = (Merged::default(), Merged::default(), HashSet::new());
    let read: HashSet<&PathBuf> = reports.iter().flat_map(|report| &report.read).collect();
    read.into_iter().for_each(|path| outputs.protect(path));
    for report in reports {
        match report.call.path("Fe") {
            Some(path) => logs.add(path, &report.messages),
            None => say(&report.messages),
        }
        let written = print(&report.printed).and(report.made.as_ref().map_err(Clone::clone)).and_then(|made| {
            let Some(made) = made else {
                say(program.failure_note);
                return Ok(WRONG_SHADER);
            };
            // Shaders with equal code have one database, if it is named after that.
            let mut is_new = |path: &'a Path| made.named_database.as_deref() != Some(path) || databases.insert(path);
            let files = made.files.iter().map(|(path, bytes)| (&**path, &**bytes));
            let files: Vec<(&Path, &[u8])> = files.filter(|file| is_new(file.0)).collect();
            outputs.write(&files).map_err(|error| error.to_string())?;
            report.call.path(program.rules_option).into_iter().for_each(|path| rules.add(path, &made.rule));
            Ok(0)
        });
        status = status.max(written.unwrap_or_else(|message| complain(&message)));
    }
    for (merged, is_log) in [(rules, false), (logs, true)] {
        for (path, text) in merged.files {
            if let Err(error) = outputs.write(&[(&path, text.as_bytes())]) {
                say(if is_log { &text } else { "" });
                status = complain(&error.to_string());
            }
        }
    }
    status
}
