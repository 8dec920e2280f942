//! The words of a command line, with those of the files that it names.

use super::{NamedValue, StandIn};
use std::path::{Path, PathBuf};

/// Files of arguments may name further ones this many times.
const MOST_FILES: usize = 64;

/// Words apart at white space, unless it is in double quotes.
fn split(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let is_gap = move |character: char| {
        is_quoted ^= character == '"';
        character.is_whitespace() && !is_quoted
    };
    line.split(is_gap).filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect()
}

/// The number and the words of each line that is neither blank nor a `#` comment.
fn read_lines(path: &Path) -> Result<Vec<(usize, Vec<String>)>, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let lines = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    Ok(lines
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .map(|(at, line)| (at, split(line)))
        .collect())
}

/// As on Windows, a backslash separates and `NUL` holds nothing.
fn path_of(word: &str) -> PathBuf {
    match word {
        _ if Path::new(word).exists() => word.into(),
        _ if word.eq_ignore_ascii_case("nul") => "/dev/null".into(),
        _ => word.replace('\\', "/").into(),
    }
}

#[derive(Clone, Default)]
pub struct Call {
    pub inputs: Vec<PathBuf>,
    /// The files that its words came from.
    pub lists: Vec<PathBuf>,
    /// In order, each with its value if it takes one.
    pub options: Vec<NamedValue>,
}

impl Call {
    pub fn parse(program: &StandIn, words: Vec<String>) -> Result<Call, String> {
        Call::default().followed_by(program, words)
    }

    pub fn with_each_line(&self, program: &StandIn, list: &Path) -> Result<Vec<Call>, String> {
        let with_line = |(number, words)| {
            let call =
                Call { lists: [&self.lists[..], &[list.into()]].concat(), ..self.clone() }.followed_by(program, words);
            call.and_then(|mut call| (program.check)(&mut call).map(|()| call))
                .map_err(|it| format!("{}({number}): {it}", list.display()))
        };
        read_lines(list)?.into_iter().map(with_line).collect()
    }

    fn followed_by(mut self, program: &StandIn, mut words: Vec<String>) -> Result<Call, String> {
        words.reverse();
        while let Some(word) = words.pop() {
            if let Some(path) = word.strip_prefix('@').map(path_of) {
                if self.lists.len() >= MOST_FILES {
                    return Err(format!("there are more than {MOST_FILES} files of arguments"));
                }
                words.extend(read_lines(&path)?.into_iter().flat_map(|line| line.1).rev());
                self.lists.push(path);
            } else if let Some(option) = Self::option(program, &word, &mut words)? {
                self.options.push(option);
            } else {
                self.inputs.push(path_of(&word));
            }
        }
        Ok(self)
    }

    /// A word that starts with a slash is a path if there is such a file.
    fn option(program: &StandIn, word: &str, rest: &mut Vec<String>) -> Result<Option<NamedValue>, String> {
        let is_file = word.starts_with('/') && word[1..].contains(['/', '.']) && Path::new(word).is_file();
        if is_file { Ok(None) } else { (program.option)(word, rest) }
    }

    pub fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.options.iter().filter(move |option| option.0 == name).map(|option| option.1.as_str())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next_back()
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.value(name).map(path_of)
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }
}
