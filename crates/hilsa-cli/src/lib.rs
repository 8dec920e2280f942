//! What `hilsa`, `hilsa-fxc` and `hilsa-dxc` share. It is no public API.
#![forbid(unsafe_code)]
#![doc(hidden)]

pub mod outputs;
pub mod stand_in;

use std::io;
use std::path::Path;

/// A Make rule that has `target` depend on `sources`.
pub fn dependency_rule<'a>(target: &Path, sources: impl IntoIterator<Item = &'a Path>) -> io::Result<String> {
    let mut rule = escaped(target)? + ":";
    for source in sources {
        rule += &format!(" \\\n  {}", escaped(source)?);
    }
    Ok(rule + "\n")
}

fn escaped(path: &Path) -> io::Result<String> {
    let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if name.contains(|character: char| character.is_control() || "\\;=|".contains(character)) {
        return Err(io::Error::other(format!("a Make rule cannot name {name:?}")));
    }
    let escape = |character| match character {
        '$' => "$$".to_owned(),
        ' ' | '#' | ':' => format!("\\{character}"),
        _ => character.to_string(),
    };
    Ok(name.chars().map(escape).collect())
}
