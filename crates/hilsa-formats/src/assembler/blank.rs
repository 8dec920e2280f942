//! Turning what is not code into spaces. Every byte keeps its offset, so errors point into the text as it was written.

/// Blanks comments of all three kinds, the numbers and offsets that may start a line, and stray marks from editors.
pub fn without_comments(text: &str) -> String {
    let (mut out, mut rest, mut starts_line) = (String::with_capacity(text.len()), text, true);
    while let Some(letter) = rest.chars().next() {
        let numbering = if starts_line { numbering_length(rest) } else { 0 };
        let (length, is_kept) = match letter {
            _ if numbering != 0 => (numbering, false),
            ';' => (line_length(rest), false),
            '/' if rest.starts_with("//") => (line_length(rest), false),
            // A block comment that never ends is kept, for the parser to refuse.
            '/' if rest.starts_with("/*") => rest[2..].find("*/").map_or((rest.len(), true), |end| (end + 4, false)),
            '"' => (quoted_length(rest), true),
            '\0' | '\x1a' | '\u{feff}' => (letter.len_utf8(), false),
            _ => (letter.len_utf8(), !letter.is_whitespace()),
        };
        let (part, after) = rest.split_at(length);
        if is_kept {
            out.push_str(part)
        } else {
            push_blanks(&mut out, part)
        }
        (rest, starts_line) = (after, letter == '\n');
    }
    out
}

/// Also blanks the directives that a preprocessor leaves.
pub(crate) fn only_code(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for line in without_comments(text).split_inclusive('\n') {
        let is_directive = ["#line", "#pragma"].iter().any(|name| line.trim_start().starts_with(name));
        if is_directive { push_blanks(&mut out, line) } else { out.push_str(line) }
    }
    out
}

fn push_blanks(out: &mut String, text: &str) {
    out.extend(text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
}

fn line_length(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

/// The length of what numbers a line: `  12: ` from FXC's `/Ni`, `0x0000004C: ` from its `/No`, or both.
fn numbering_length(line: &str) -> usize {
    let end = line.find(|letter: char| !letter.is_ascii_hexdigit() && !"xX: \t".contains(letter));
    let Some(colon) = line[..end.unwrap_or(line.len())].rfind(':') else { return 0 };
    let mut numbers = line[..colon].split([' ', '\t', ':']).filter(|word| !word.is_empty());
    if numbers.all(|word| word.starts_with(|letter: char| letter.is_ascii_digit())) { colon + 1 } else { 0 }
}

/// The length of a string up to its closing quote, or else to the end of the line.
fn quoted_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (at, letter) in text.char_indices().skip(1) {
        match letter {
            '\n' => return at,
            '"' if !is_escaped => return at + 1,
            _ => is_escaped = letter == '\\' && !is_escaped,
        }
    }
    text.len()
}
