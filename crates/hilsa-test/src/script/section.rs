//! Splits a file into sections and reads their headers.

use super::cursor::{Cursor, Result};
use super::{Body, Code, Condition, Directive, Requirements, Section, Slot, Stage, Text, resource};

enum Header {
    Require,
    Shader(Stage),
    Effect,
    Preprocess,
    Resource(Slot),
    Sampler(u32),
    InputLayout,
    Test,
}

/// A section whose body is not read yet.
struct RawSection<'a> {
    header: Header,
    /// What is left of the header's line: the qualifiers and the bracket.
    qualifiers: Cursor<'a>,
    lines: Vec<&'a str>,
}

pub(super) fn parse(text: &str) -> Result<Vec<Section>> {
    let mut sections: Vec<RawSection> = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let mut cursor = Cursor::new(number, line);
        let is_in_code = sections.last().is_some_and(RawSection::holds_code);
        // In code, a bracket after an indent or before an unknown word starts an attribute.
        if (line.starts_with('[') || !is_in_code) && cursor.eat("[") {
            match parse_header(&mut cursor)? {
                Some(header) => {
                    sections.push(RawSection { header, qualifiers: cursor, lines: Vec::new() });
                    continue;
                }
                None if is_in_code => {}
                None => return Err(cursor.error(format!("there is no section `{}`", line.trim()))),
            }
        }
        match sections.last_mut() {
            Some(section) => section.lines.push(line),
            None if cursor.is_at_end() => {}
            None => return Err(cursor.expected("a section such as `[pixel shader]`")),
        }
    }
    if sections.is_empty() {
        return Err(
            Cursor::new(1, "").error("the file has no section. Each needs a line of its own, ended by LF or CRLF")
        );
    }
    sections.into_iter().map(RawSection::finish).collect()
}

fn parse_header(cursor: &mut Cursor) -> Result<Option<Header>> {
    if let Some(slot) = Slot::parse(cursor)? {
        return Ok(Some(Header::Resource(slot)));
    }
    Ok(match cursor.word() {
        "require" => Some(Header::Require),
        "effect" => Some(Header::Effect),
        "preproc" => Some(Header::Preprocess),
        "test" => Some(Header::Test),
        "sampler" => Some(Header::Sampler(cursor.count()?)),
        "input" => cursor.phrase("layout").then_some(Header::InputLayout),
        word => Stage::from_name(word).filter(|_| cursor.phrase("shader")).map(Header::Shader),
    })
}

impl<'a> RawSection<'a> {
    fn holds_code(&self) -> bool {
        matches!(self.header, Header::Shader(_) | Header::Effect | Header::Preprocess)
    }

    /// The lines that hold more than a comment.
    fn cursors(&self) -> Vec<Cursor<'a>> {
        let cursors = self.lines.iter().zip(self.qualifiers.line + 1..).map(|(line, number)| Cursor::new(number, line));
        cursors.filter(|cursor| !cursor.is_at_end()).collect()
    }

    fn finish(mut self) -> Result<Section> {
        let line = self.qualifiers.line;
        let body = match self.header {
            Header::Shader(stage) => Body::Shader(stage, self.code()?),
            Header::Effect => Body::Effect(self.code()?),
            Header::Preprocess => Body::Preprocess(self.code()?),
            Header::Resource(slot) => Body::Resource(slot, resource::parse_contents(slot, line, &self.cursors())?),
            Header::Sampler(index) => Body::Sampler(index, resource::parse_sampler(&self.cursors())?),
            Header::InputLayout => Body::InputLayout(resource::parse_input_layout(&self.cursors())?),
            Header::Test => Body::Test(self.cursors().into_iter().map(Directive::parse).collect::<Result<_>>()?),
            Header::Require => {
                let mut requirements = Requirements::default();
                self.cursors().into_iter().try_for_each(|cursor| requirements.add_line(cursor))?;
                Body::Require(requirements)
            }
        };
        self.qualifiers.expect("]")?;
        self.qualifiers.end()?;
        Ok(Section { line, body })
    }

    fn code(&mut self) -> Result<Code> {
        let (mut rejected, mut todo, mut is_hex) = (Condition::default(), Condition::default(), false);
        let is_shader = matches!(self.header, Header::Shader(_));
        let cursor = &mut self.qualifiers;
        loop {
            if cursor.phrase("fail") || cursor.phrase("notimpl") {
                rejected.widen(cursor)?;
            } else if cursor.phrase("todo") {
                todo.widen(cursor)?;
            } else if is_shader && ["d3dbc-hex", "dxbc-tpf-hex", "dxbc-dxil-hex"].iter().any(|name| cursor.phrase(name))
            {
                is_hex = true;
            } else {
                break;
            }
        }
        let text = if is_hex { Text::Bytecode(self.bytecode()?) } else { Text::Hlsl(self.source()) };
        Ok(Code { text, rejected, todo })
    }

    /// Comment lines stay as empty ones, so that the compiler's line numbers are off by the header's alone.
    fn source(&self) -> String {
        self.lines.iter().flat_map(|&line| [if line.starts_with('%') { "" } else { line }, "\n"]).collect()
    }

    fn bytecode(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for mut cursor in self.cursors() {
            while !cursor.is_at_end() {
                let word = cursor.parse("a 32-bit word in hexadecimal", |word| u32::from_str_radix(word, 16).ok())?;
                bytes.extend(word.to_le_bytes());
            }
        }
        Ok(bytes)
    }
}
