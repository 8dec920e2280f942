//! Finding which files of two folders belong together.

use crate::failure::{Failure, Result};
use crate::files;
use hilsa::Format;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Text in other files, such as listings and headers, is never taken for HLSL.
const SOURCE_EXTENSIONS: [&str; 2] = ["hlsl", "fx"];

/// Each shader or effect in either folder or below it, by its path from there. Files pair by that path, or else by
/// that path without its extension.
pub fn pair_files(roots: [&Path; 2], takes_source: bool) -> Result<Vec<(String, [Option<PathBuf>; 2])>> {
    let found = [find_shaders(roots[0], takes_source)?, find_shaders(roots[1], takes_source)?];
    let mut groups: BTreeMap<PathBuf, [Vec<&PathBuf>; 2]> = BTreeMap::new();
    for (side, path) in (0..2).flat_map(|side| found[side].iter().map(move |path| (side, path))) {
        let has_namesake = found[1 - side].binary_search(path).is_ok();
        groups.entry(if has_namesake { path.clone() } else { path.with_extension("*") }).or_default()[side].push(path);
    }
    let mut pairs = Vec::new();
    for group in groups.values() {
        for index in 0..group[0].len().max(group[1].len()) {
            let paths = group.each_ref().map(|paths| paths.get(index));
            let name = paths[0].or(paths[1]).map(|path| path.display().to_string()).unwrap_or_default();
            pairs.push((name, [0, 1].map(|side| paths[side].map(|path| roots[side].join(path)))));
        }
    }
    if pairs.is_empty() {
        return Err(Failure::CannotRun("the folders hold no compiled shaders, and HLSL needs `--profile`".into()));
    }
    Ok(pairs)
}

/// Sorted paths from `root`. Links to folders are not followed.
fn find_shaders(root: &Path, takes_source: bool) -> Result<Vec<PathBuf>> {
    let (mut found, mut pending) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = pending.pop() {
        let cannot_list = |error| files::cannot("list", &root.join(&folder), error);
        for entry in root.join(&folder).read_dir().map_err(cannot_list)? {
            let entry = entry.map_err(cannot_list)?;
            let path = folder.join(entry.file_name());
            let is_source = path.extension().is_some_and(|it| SOURCE_EXTENSIONS.iter().any(|known| it == *known));
            if entry.file_type().map_err(cannot_list)?.is_dir() {
                pending.push(path);
            } else if entry.path().is_file()
                && (takes_source && is_source || Format::of(&files::read(&entry.path())?) != Format::Hlsl)
            {
                found.push(path);
            }
        }
    }
    found.sort();
    Ok(found)
}
