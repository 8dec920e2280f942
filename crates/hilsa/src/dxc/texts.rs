//! The forms in which dxc writes messages and listings.

use crate::{Diagnostic, Error, Origin};
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::dxil;
use hilsa_lift::malformed;

/// A diagnostic as Clang words it: the includers, `file:line:column: error: message`, the line, and a mark under it.
/// One without a position is put down to `input`.
pub fn message(diagnostic: &Diagnostic, input: &str) -> String {
    let (severity, words) = (if diagnostic.is_error() { "error" } else { "warning" }, &diagnostic.message);
    let Origin::Source(at) = &diagnostic.origin else { return format!("{input}: {severity}: {words}\n") };
    let includers = at.included_from.iter().rev().map(|(file, line)| format!("In file included from {file}:{line}:\n"));
    let before = at.line_text.chars().take(at.column.saturating_sub(1) as usize);
    let indent: String = before.map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
    let mark = format!("{indent}^{}", "~".repeat(at.length.saturating_sub(1) as usize));
    let own = format!("{}:{}:{}: {severity}: {words}\n{}\n{mark}\n", at.file, at.line, at.column, at.line_text);
    let callers = at.called_from.iter().map(|(file, line)| format!("{file}:{line}: note: reached from here\n"));
    includers.chain([own]).chain(callers).collect()
}

/// What [`disassemble`](crate::disassemble) gives. Before DXIL come dxc's tables of signatures, buffers and bindings.
pub fn listing(code: &[u8]) -> Result<String, Error> {
    let text = crate::disassemble(code, &Default::default())?;
    match Container::parse(code).ok().filter(|container| container.chunk(Tag::DXIL).is_some()) {
        Some(container) => Ok(dxil::reflection::comment_tables(&container).map_err(malformed)? + &text),
        None => Ok(text),
    }
}
