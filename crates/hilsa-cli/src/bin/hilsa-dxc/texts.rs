//! The forms in which dxc writes messages and headers.

use hilsa::{Diagnostic, Origin};
use std::path::Path;

/// As Clang has it: the includers, `file:line:column: error: message`, the line, and a mark under it.
pub fn message(diagnostic: &Diagnostic, input: &Path) -> String {
    let (severity, words) = (if diagnostic.is_error() { "error" } else { "warning" }, &diagnostic.message);
    let Origin::Source(at) = &diagnostic.origin else { return format!("{}: {severity}: {words}\n", input.display()) };
    let includers = at.included_from.iter().rev().map(|(file, line)| format!("In file included from {file}:{line}:\n"));
    let before = at.line_text.chars().take(at.column.saturating_sub(1) as usize);
    let indent: String = before.map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
    let mark = format!("{indent}^{}", "~".repeat(at.length.saturating_sub(1) as usize));
    let own = format!("{}:{}:{}: {severity}: {words}\n{}\n{mark}\n", at.file, at.line, at.column, at.line_text);
    let callers = at.called_from.iter().map(|(file, line)| format!("{file}:{line}: note: reached from here\n"));
    includers.chain([own]).chain(callers).collect()
}

pub fn header(name: &str, listing: &str, code: &[u8]) -> String {
    let line =
        |bytes: &[u8]| format!("  {}", bytes.iter().map(|it| format!("{it:#04x}")).collect::<Vec<_>>().join(", "));
    let lines: Vec<String> = code.chunks(12).map(line).collect();
    let listing = hilsa_cli::stand_in::disabled_in_c(listing);
    format!("{listing}\nconst unsigned char {name}[] = {{\n{}\n}};\n", lines.join(",\n"))
}
