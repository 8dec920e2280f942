//! Errors and warnings, drawn for a person to read.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use hilsa::{Diagnostic, Origin, SourceLocation};
use std::io::{IsTerminal, Write};
use std::ops::Range;

/// Writes diagnostics about the input `name` to standard error.
pub fn show(name: &str, diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        emit(describe(name, diagnostic));
    }
}

pub fn show_plain(message: &str) {
    emit(Group::with_title(Level::ERROR.primary_title(message)));
}

pub fn warn(message: &str) {
    emit(Group::with_title(Level::WARNING.primary_title(message)));
}

/// Shows text as it is.
pub fn say(text: &str) {
    // There is nowhere left to report a failure to write a report.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn emit(group: Group) {
    let is_coloured = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
    say(&(renderer.render(&[group]) + "\n"));
}

fn describe<'a>(name: &'a str, diagnostic: &'a Diagnostic) -> Group<'a> {
    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.to_string()));
    match &diagnostic.origin {
        Origin::Source(at) => {
            let line = Snippet::source(&at.line_text).path(&at.file).line_start(at.line as usize);
            let includers = at.included_from.iter().map(|(file, line)| format!("included from {file}:{line}"));
            let callers = at.called_from.iter().map(|(file, line)| format!("called from {file}:{line}"));
            let group = group.element(line.annotation(AnnotationKind::Primary.span(byte_range(at))));
            group.elements(includers.chain(callers).map(|note| Level::NOTE.message(note)))
        }
        Origin::Offset(offset) => {
            group.element(annotate_snippets::Origin::path(format!("{name}, at byte {offset:#x}")))
        }
        _ => group.element(annotate_snippets::Origin::path(name)),
    }
}

fn byte_range(at: &SourceLocation) -> Range<usize> {
    let byte =
        |characters: usize| at.line_text.char_indices().nth(characters).map_or(at.line_text.len(), |found| found.0);
    let first = at.column.saturating_sub(1) as usize;
    byte(first)..byte(first + at.length.max(1) as usize)
}
