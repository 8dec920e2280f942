//! What `hilsa` and `hilsa-fxc` share. It is no public API.
#![forbid(unsafe_code)]
#![doc(hidden)]

use std::io::{self, Write};
use std::path::Path;

/// Replaces the file in one step, so that a failure leaves what was there.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = path.metadata().ok();
    // A device or a pipe cannot be replaced, and a link should go on pointing where it did.
    let path = match &existing {
        Some(metadata) if !metadata.is_file() => return std::fs::write(path, bytes),
        Some(_) => path.canonicalize()?,
        None => std::path::absolute(path)?,
    };
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    // Made with `create_new`, it gets the permissions of any new file and not those of a temporary one.
    let mut file = tempfile::Builder::new().prefix(".hilsa").make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    Ok(file.persist(path).map(drop)?)
}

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
