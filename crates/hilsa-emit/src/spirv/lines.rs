//! Source text and line numbers, for debuggers.

use super::body::Body;
use super::writer::Id;
use rustc_hash::FxHashMap;

/// The string that names each file.
pub(super) struct Lines(FxHashMap<String, Id>);

impl Lines {
    /// Writes the text of each file. `None` unless the options ask for lines and the module has a source.
    pub fn start(body: &mut Body) -> Option<Lines> {
        let files = Some(&body.module.source.sources.files).filter(|it| body.options.debug_lines && !it.is_empty())?;
        let mut names = FxHashMap::default();
        for file in files {
            names.entry(file.name.clone()).or_insert_with(|| {
                let name = body.w.string(&file.name);
                body.w.source(name, if body.options.omits_source_text { "" } else { &file.text });
                name
            });
        }
        Some(Lines(names))
    }

    /// Gives the code that follows the line of the instruction in hand.
    pub fn mark(&mut self, body: &mut Body) {
        let source = &body.module.source;
        let Some(position) = source.position(body.span) else { return };
        let (name, line) = source.sources.name_and_line(position);
        // A `#line` directive may name a file that was never read.
        let file =
            self.0.get(name).copied().unwrap_or_else(|| *self.0.entry(name.into()).or_insert(body.w.string(name)));
        body.w.set_line([file, line, source.sources.byte_column(position)]);
    }
}
