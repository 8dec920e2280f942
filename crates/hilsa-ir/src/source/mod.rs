//! Where code came from.
//!
//! Each instruction has a [`Span`], in a table beside its function. The table is empty for bytecode, which so pays
//! nothing for it. The module's [`SourceMap`] turns a span into a file, a line and the calls that led there.

mod files;

pub use files::{File, Position, Sources};

use crate::diagnostic::{Diagnostic, Origin};

/// A position in the source, together with the inlined calls through which the code got there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span(u32);

impl Span {
    /// For code that has no source.
    pub const NONE: Span = Span(0);
    /// With this bit the rest is an index into the source map's inlined spans, and without it a position.
    const INLINED: u32 = 1 << 31;

    /// As a number, for the `tag` of a bytecode instruction.
    pub fn to_bits(self) -> u32 {
        self.0
    }

    pub fn from_bits(bits: u32) -> Self {
        Span(bits)
    }

    pub fn is_none(self) -> bool {
        self == Self::NONE
    }
}

/// A position in a function that has not been inlined.
impl From<Position> for Span {
    fn from(position: Position) -> Self {
        Span(position.0 & !Self::INLINED)
    }
}

/// What a module knows of its source. It is empty unless the module was made from HLSL.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    pub sources: Sources<'static>,
    /// The declaration of the entry point.
    pub entry: Position,
    /// Where each uniform, resource and signature element is declared. An element goes by its semantic and index.
    pub declarations: Vec<(String, Position)>,
    /// A position, and the call that its function was inlined at.
    inlined: Vec<(Position, Span)>,
}

impl SourceMap {
    /// The span of code at `position` in a function that is inlined at `call`.
    pub fn inline(&mut self, position: Position, call: Span) -> Span {
        if call.is_none() {
            return position.into();
        }
        if self.inlined.last() != Some(&(position, call)) {
            self.inlined.push((position, call));
        }
        Span(Span::INLINED | (self.inlined.len() as u32 - 1))
    }

    /// What `span` becomes when its function is inlined at `call`.
    pub fn nest(&mut self, span: Span, call: Span) -> Span {
        let positions: smallvec::SmallVec<[Position; 4]> = self.positions(span).collect();
        positions.into_iter().rfold(call, |call, position| self.inline(position, call))
    }

    /// The span's own position, and then that of each call, innermost first.
    pub fn positions(&self, span: Span) -> impl Iterator<Item = Position> {
        let split = |span: Span| match span.0.checked_sub(Span::INLINED) {
            Some(index) => self.inlined.get(index as usize).copied(),
            None => (!span.is_none()).then_some((Position(span.0), Span::NONE)),
        };
        std::iter::successors(split(span), move |&(_, call)| split(call)).map(|(position, _)| position)
    }

    pub fn position(&self, span: Span) -> Option<Position> {
        self.positions(span).next()
    }

    /// Where the thing of this name is declared. Semantics ignore letter case.
    pub fn declaration(&self, name: &str) -> Span {
        let exact = self.declarations.iter().find(|(known, _)| known == name);
        let found = exact.or_else(|| self.declarations.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)));
        found.map_or(Span::NONE, |&(_, position)| position.into())
    }

    /// The code or the declaration that a diagnostic blames, if any.
    pub fn blamed_by(&self, diagnostic: &Diagnostic) -> Span {
        diagnostic.span_in(self)
    }

    /// Points a diagnostic at the line of its span, or else at the entry point.
    pub fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        let span = Some(self.blamed_by(&diagnostic)).filter(|span| !span.is_none()).unwrap_or(self.entry.into());
        let mut positions = self.positions(span).filter(|_| !self.sources.files.is_empty());
        match positions.next() {
            Some(at) if diagnostic.origin == Origin::Shader => diagnostic.at(self.sources.locate(at, positions)),
            _ => diagnostic,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_error_names_its_line_and_each_call() {
        let mut map = SourceMap::default();
        map.sources.add("a.hlsl".into(), "inner\n  middle\nouter\n".into(), Position::NOWHERE);
        let call = map.inline(Position(9), Position(16).into());
        let span = map.inline(Position(1), call);
        let located = map.locate(Diagnostic::unsupported("no").at_span(span));
        let Origin::Source(location) = located.origin else { panic!("{located}") };
        assert_eq!((location.line, location.length), (1, 5));
        assert_eq!(location.called_from, [("a.hlsl".to_owned(), 2), ("a.hlsl".to_owned(), 3)]);
    }
}
