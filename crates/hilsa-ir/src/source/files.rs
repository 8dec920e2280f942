//! Source files, and the lines and columns of positions in them.

use crate::diagnostic::SourceLocation;
use std::borrow::Cow;
use std::sync::OnceLock;

/// A message does not quote a line that is longer than this many bytes.
const QUOTED_LINE: usize = 4096;

/// A byte of source. The files lie end to end in the order that they were opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position(pub u32);

impl Position {
    /// For what concerns the whole shader.
    pub const NOWHERE: Position = Position(0);
}

/// One source file, as often as it is included.
#[derive(Clone, Debug)]
pub struct File<'a> {
    pub name: String,
    pub text: Cow<'a, str>,
    pub start: u32,
    included_at: Position,
    line_starts: OnceLock<Vec<u32>>,
}

impl File<'_> {
    /// Counted from 0.
    fn line_of(&self, at: Position) -> usize {
        self.line_starts().partition_point(|&start| start <= at.0 - self.start) - 1
    }

    fn line_starts(&self) -> &[u32] {
        let after_newlines = || self.text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(after_newlines()).collect())
    }
}

/// A `#line` directive: the line after `at` has this number, in a file of this name.
#[derive(Clone, Debug)]
struct Renaming {
    at: Position,
    line: u32,
    name: String,
}

/// The files of one compilation.
#[derive(Clone, Debug, Default)]
pub struct Sources<'a> {
    pub files: Vec<File<'a>>,
    /// In order of position.
    renamings: Vec<Renaming>,
}

impl<'a> Sources<'a> {
    /// The position that the next file will start at.
    pub fn size(&self) -> usize {
        self.files.last().map_or(1, |file| file.start as usize + file.text.len() + 1)
    }

    pub fn add(&mut self, name: String, text: Cow<'a, str>, included_at: Position) -> usize {
        self.files.push(File { name, text, start: self.size() as u32, included_at, line_starts: OnceLock::new() });
        self.files.len() - 1
    }

    /// Copies the text that is only borrowed.
    pub fn into_owned(self) -> Sources<'static> {
        let own = |file: File| {
            let File { name, text, start, included_at, line_starts } = file;
            File { name, text: Cow::Owned(text.into_owned()), start, included_at, line_starts }
        };
        Sources { files: self.files.into_iter().map(own).collect(), renamings: self.renamings }
    }

    /// Notes a `#line` directive.
    pub fn rename(&mut self, at: Position, line: u32, name: Option<String>) {
        let name = name.unwrap_or_else(|| self.name_and_line(at).0.to_owned());
        let place = self.renamings.partition_point(|renaming| renaming.at < at);
        self.renamings.insert(place, Renaming { at, line, name });
    }

    fn file_of(&self, at: Position) -> &File<'a> {
        &self.files[self.files.partition_point(|file| file.start <= at.0) - 1]
    }

    /// The column of a position, in bytes and counted from 1.
    pub fn byte_column(&self, at: Position) -> u32 {
        let file = self.file_of(at);
        at.0 - file.start - file.line_starts()[file.line_of(at)] + 1
    }

    /// The file and line of a position, as `#line` directives have named them.
    pub fn name_and_line(&self, at: Position) -> (&str, u32) {
        let file = self.file_of(at);
        let line = file.line_of(at) as u32;
        let before = &self.renamings[..self.renamings.partition_point(|renaming| renaming.at < at)];
        match before.last().filter(|renaming| renaming.at.0 >= file.start) {
            Some(renaming) => {
                let lines_after = (line - file.line_of(renaming.at) as u32).saturating_sub(1);
                (&renaming.name, renaming.line.saturating_add(lines_after))
            }
            None => (&file.name, line + 1),
        }
    }

    /// What a message shows of a position, and of the calls that it was inlined through.
    pub fn locate(&self, at: Position, calls: impl IntoIterator<Item = Position>) -> SourceLocation {
        let file = self.file_of(at);
        let line_start = file.line_starts()[file.line_of(at)] as usize;
        let line_end = file.line_starts().get(file.line_of(at) + 1).map_or(file.text.len(), |&next| next as usize);
        let line_text = file.text[line_start..line_end].trim_end_matches(['\r', '\n']);
        let offset = (at.0 - file.start) as usize - line_start;
        let (before, rest) = line_text.split_at_checked(offset).unwrap_or((line_text, ""));
        let (name, line) = self.name_and_line(at);
        let word = rest.chars().take(QUOTED_LINE).take_while(|&c| c.is_ascii_alphanumeric() || c == '_');
        let calls = calls.into_iter().map(|call| self.name_and_line(call));
        let mut location = SourceLocation {
            file: name.to_owned(),
            line,
            column: before.chars().count() as u32 + 1,
            length: word.count().max(1) as u32,
            line_text: if line_text.len() <= QUOTED_LINE { line_text.to_owned() } else { String::new() },
            included_from: Vec::new(),
            called_from: calls.map(|(name, line)| (name.to_owned(), line)).collect(),
        };
        let mut includer = file.included_at;
        while includer != Position::NOWHERE {
            let (name, line) = self.name_and_line(includer);
            location.included_from.push((name.to_owned(), line));
            includer = self.file_of(includer).included_at;
        }
        location
    }
}
