//! The state of one job, and its report.

use super::Call;
use hilsa::{Diagnostic, FileIncludes, Include, IncludeRequest, Includes, Severity};
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

/// What one job has done.
pub struct Report<'a> {
    pub call: &'a Call,
    /// For standard output.
    pub printed: String,
    pub messages: String,
    /// Every file that it has read.
    pub read: Vec<PathBuf>,
    /// `None` if the shader is wrong, and an error if the job could not run.
    pub made: Result<Option<Made>, String>,
}

#[derive(Default)]
pub struct Made {
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// Which of those is a database whose name was not given, but made from its identity.
    pub named_database: Option<PathBuf>,
    /// The Make rule, if one is asked for.
    pub rule: String,
}

pub enum Stop {
    Refused(hilsa::Error),
    CannotRun(String),
}

impl From<hilsa::Error> for Stop {
    fn from(error: hilsa::Error) -> Self {
        Stop::Refused(error)
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Stop> {
    std::fs::read(path).map_err(|error| Stop::CannotRun(format!("cannot read {}: {error}", path.display())))
}

/// Includes from disk, with the lines that `/Vi` prints.
pub struct TracedIncludes {
    files: FileIncludes,
    trace: String,
    /// The input, and then each include.
    pub sources: Vec<Include>,
}

impl Includes for TracedIncludes {
    fn open(&mut self, request: IncludeRequest) -> io::Result<Include> {
        self.trace +=
            &format!("Opening file [{}], stack top [{}]\n", request.name, request.includers.first().unwrap_or(&""));
        let include = self.files.open(request)?;
        self.trace += &format!("Resolved to [{}]\n", include.name);
        self.sources.push(include.clone());
        Ok(include)
    }
}

impl TracedIncludes {
    /// An error hides the includes after it, which must not be overwritten either. This opens each file that a line of
    /// the sources seems to include.
    fn open_unreached(&mut self, input: &Path) {
        let (mut seen, name) = (HashSet::new(), input.display().to_string());
        let mut waiting = Vec::from_iter(std::fs::read(input).map(|bytes| Include::new(&name, bytes)));
        while let Some(source) = waiting.pop() {
            for line in String::from_utf8_lossy(&source.bytes).lines().filter(|line| line.contains("include")) {
                let Some(wanted) = line.split(['"', '<', '>']).nth(1) else { continue };
                let opened = self.files.open(IncludeRequest::new(wanted, false, &[&source.name, &name]));
                waiting.extend(opened.ok().filter(|it| seen.insert(Path::new(&it.name).canonicalize().ok())));
            }
        }
    }
}

/// A call at work on one of its inputs.
pub struct Job<'a> {
    pub call: &'a Call,
    pub input: &'a Path,
    pub includes: TracedIncludes,
    /// For standard output.
    pub printed: String,
    pub made: Made,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Job<'a> {
    pub fn new(call: &'a Call, input: &'a Path) -> Self {
        let files = FileIncludes::new(call.values("I").map(|path| path.replace('\\', "/")));
        let includes = TracedIncludes { files, trace: String::new(), sources: Vec::new() };
        Job { call, input, includes, diagnostics: Vec::new(), printed: String::new(), made: Made::default() }
    }

    /// Keeps warnings for the report, or stops if they count as errors.
    pub fn warn(&mut self, mut warnings: Vec<Diagnostic>, are_errors: bool) -> Result<(), Stop> {
        if are_errors && !warnings.is_empty() {
            warnings.iter_mut().for_each(|warning| warning.severity = Severity::Error);
            return Err(Stop::Refused(warnings.into()));
        }
        self.diagnostics = warnings;
        Ok(())
    }

    /// The Make rule that has `target` depend on the input and its includes.
    pub fn rule(&self, target: &Path) -> Result<String, Stop> {
        let sources = std::iter::once(self.input).chain(self.includes.files.opened().iter().map(PathBuf::as_path));
        crate::dependency_rule(target, sources)
            .map_err(|error| Stop::CannotRun(format!("cannot write the dependencies: {error}")))
    }

    /// `describe` words a diagnostic about an input.
    pub fn report(
        mut self,
        outcome: Result<(), Stop>,
        traces_includes: bool,
        describe: fn(&Diagnostic, &Path) -> String,
    ) -> Report<'a> {
        let (call, input) = (self.call, self.input);
        let made = match outcome {
            Ok(()) => Ok(Some(self.made)),
            Err(Stop::CannotRun(message)) => Err(message),
            Err(Stop::Refused(error)) => {
                self.diagnostics.extend(error.diagnostics);
                self.includes.open_unreached(input);
                Ok(None)
            }
        };
        let shown = self.diagnostics.iter().filter(|it| it.is_error() || !call.has("no-warnings"));
        let messages = shown.map(|diagnostic| describe(diagnostic, input)).collect();
        let printed = if traces_includes { self.includes.trace + &self.printed } else { self.printed };
        let read = [&call.lists, self.includes.files.opened(), &[input.into()]].concat();
        Report { call, printed, messages, read, made }
    }
}
