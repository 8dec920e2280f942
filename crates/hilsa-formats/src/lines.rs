//! Which line of source each instruction came from.

/// The line of the instruction that starts at a byte of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// Counted from the program's version token.
    pub offset: u32,
    /// The file's name, as `#line` directives leave it.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
}

impl Line {
    /// Says that the instruction at `offset` came from this place.
    pub fn new(offset: u32, file: impl Into<String>, line: u32, column: u32) -> Self {
        Self { offset, file: file.into(), line, column }
    }
}

/// The names of files in order of first mention, and each line's index among them.
pub(crate) fn number_files<'a>(first: impl Iterator<Item = &'a str>, lines: &'a [Line]) -> (Vec<&'a str>, Vec<u32>) {
    let (mut names, mut numbers) = (Vec::new(), std::collections::HashMap::new());
    let mut number = |name: &'a str| {
        *numbers.entry(name).or_insert_with(|| {
            names.push(name);
            names.len() as u32 - 1
        })
    };
    first.for_each(|name| _ = number(name));
    let indices = lines.iter().map(|line| number(&line.file)).collect();
    (names, indices)
}
