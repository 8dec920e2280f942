//! The errors and warnings of one compilation.

use super::{Error, Warning};
use crate::limits;
use hilsa_ir::Module;
use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::source::{Position, Sources, Span};
use rustc_hash::FxHashSet;

/// An error has been reported, and the work that met it cannot go on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Result<T = ()> = std::result::Result<T, Reported>;

/// What `#pragma warning` can make of a warning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WarningAction {
    Default,
    Disable,
    Error,
    Once,
}

/// Errors and warnings so far. Their lines are looked up only at the end.
#[derive(Clone, Default)]
pub(crate) struct Messages {
    /// Each with its position, and those of the calls that it was inlined through.
    list: Vec<(Position, Vec<Position>, Diagnostic)>,
    /// Each number is reported once for a position, though a function may be inlined many times.
    seen: FxHashSet<(Position, u16)>,
    treatments: Vec<(u16, WarningAction)>,
    /// What DXC's pragmas have said of groups of warnings, latest last, and its length at each `push`.
    group_treatments: Vec<(String, WarningAction)>,
    pushed: Vec<usize>,
    errors: usize,
    /// FXC lets unknown directives and unbalanced conditionals pass when it only preprocesses.
    forgives_directives: bool,
    /// The warnings that only FXC has are left out.
    is_dxc: bool,
    /// Where the templates being read were instantiated, outermost first.
    pub instantiations: Vec<Position>,
}

/// A count of messages to go back to.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    messages: usize,
    errors: usize,
}

impl Messages {
    pub fn new(forgives_directives: bool, is_dxc: bool) -> Self {
        Self { forgives_directives, is_dxc, ..Self::default() }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { messages: self.list.len(), errors: self.errors }
    }

    pub fn has_failed_since(&self, checkpoint: Checkpoint) -> bool {
        self.errors > checkpoint.errors
    }

    /// Takes back what has been said since `checkpoint`, after an attempt that was allowed to fail.
    pub fn roll_back(&mut self, checkpoint: Checkpoint) {
        for (at, _, diagnostic) in self.list.drain(checkpoint.messages..) {
            self.seen.remove(&(at, diagnostic.code.0));
        }
        self.errors = checkpoint.errors;
    }

    /// Reports a directive that is unknown or out of place.
    pub fn misplaced(&mut self, at: Position, error: Error) {
        if self.forgives_directives { self.warn(at, error.into_warning()) } else { _ = self.error(at, error) }
    }

    pub fn error(&mut self, at: Position, error: Error) -> Reported {
        self.add(at, Diagnostic::error(Code(error.number), error.text))
    }

    /// Reports a fault that shows only in optimised code.
    pub fn late_error(&mut self, module: &Module, span: Span, error: Error) -> Reported {
        self.add_late(module, module.source.entry, Diagnostic::error(Code(error.number), error.text).at_span(span))
    }

    /// Reports what a pass or a back end has said: at the code that it blames, or else at `fallback`.
    pub fn add_late(&mut self, module: &Module, fallback: Position, diagnostic: Diagnostic) -> Reported {
        let (mut positions, count) = (module.source.positions(module.source.blamed_by(&diagnostic)), self.list.len());
        self.add(positions.next().unwrap_or(fallback), diagnostic);
        self.list.get_mut(count).into_iter().for_each(|(_, calls, _)| calls.extend(&mut positions));
        Reported
    }

    pub fn add(&mut self, at: Position, diagnostic: Diagnostic) -> Reported {
        let has_room = if diagnostic.is_error() { !self.is_full() } else { self.list.len() < limits::ERRORS };
        if has_room && (at == Position::NOWHERE || self.seen.insert((at, diagnostic.code.0))) {
            self.errors += usize::from(diagnostic.is_error());
            self.list.push((at, self.instantiations.iter().rev().copied().collect(), diagnostic));
        }
        Reported
    }

    pub fn warn(&mut self, at: Position, Warning { number: code, text }: Warning) {
        if self.is_dxc && !super::warnings::is_given_by_dxc(code) {
            return;
        }
        let of_group = self.group_treatments.iter().rfind(|it| super::is_in_warning_group(code, &it.0)).map(|it| it.1);
        let treatment = of_group.or(self.treatments.iter().find(|entry| entry.0 == code).map(|entry| entry.1));
        match treatment {
            Some(WarningAction::Disable) => return,
            Some(WarningAction::Error) => self.error(at, Error { number: code, text }),
            _ => self.add(at, Diagnostic::warning(Code(code), text)),
        };
        if treatment == Some(WarningAction::Once) {
            self.treat(code, WarningAction::Disable);
        }
    }

    pub fn treat(&mut self, code: u16, treatment: WarningAction) {
        self.treatments.retain(|entry| entry.0 != code);
        self.treatments.push((code, treatment));
    }

    /// Obeys what follows `#pragma dxc diagnostic`.
    pub fn treat_group(&mut self, verb: &str, group: &str) {
        let treatment = match verb {
            "push" => return self.pushed.push(self.group_treatments.len()),
            "pop" => return self.pushed.pop().into_iter().for_each(|length| self.group_treatments.truncate(length)),
            "ignored" => WarningAction::Disable,
            "error" | "fatal" => WarningAction::Error,
            _ => WarningAction::Default,
        };
        self.group_treatments.push((group.to_owned(), treatment));
    }

    pub fn is_full(&self) -> bool {
        self.errors >= limits::ERRORS
    }

    pub fn check(&self) -> Result {
        if self.errors == 0 { Ok(()) } else { Err(Reported) }
    }

    pub fn into_diagnostics(self, sources: &Sources) -> Vec<Diagnostic> {
        let locate = |(at, calls, diagnostic): (Position, Vec<Position>, Diagnostic)| {
            if at == Position::NOWHERE { diagnostic } else { diagnostic.at(sources.locate(at, calls)) }
        };
        self.list.into_iter().map(locate).collect()
    }
}
