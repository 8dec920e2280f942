//! From bytecode back to the source: which code an error blames, and the line of each instruction.

use hilsa_formats::lines::Line;
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::source::{SourceMap, Span};
use hilsa_ir::{Inst, Module};

/// Makes an error blame the code of a span. For `map_err`.
pub(crate) fn blame(span: Span) -> impl Fn(Diagnostic) -> Diagnostic {
    move |error| error.at_span(span)
}

/// Makes an error blame the declaration of a uniform, a resource or a semantic. For `map_err`.
pub(crate) fn blame_declaration(name: &str) -> impl Fn(Diagnostic) -> Diagnostic {
    move |error| error.about(name)
}

/// The span of the first instruction that `is_wanted`.
pub(crate) fn find(module: &Module, is_wanted: impl Fn(&Inst) -> bool) -> Span {
    let mut insts = module.functions.iter().flat_map(|it| it.iter().map(move |(id, inst)| (inst, it.span(id))));
    insts.find(|(inst, _)| is_wanted(inst)).map_or(Span::NONE, |(_, span)| span)
}

/// The line of an instruction at `offset` whose tag is its span, if it has one.
pub(crate) fn line(source: &SourceMap, offset: u32, tag: u32) -> Option<Line> {
    let position = source.position(Span::from_bits(tag)).filter(|_| !source.sources.files.is_empty())?;
    let (file, line) = source.sources.name_and_line(position);
    Some(Line::new(offset, file, line, source.sources.byte_column(position)))
}
