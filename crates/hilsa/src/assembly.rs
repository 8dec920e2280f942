//! Compiled shaders as text, and back.

use crate::{
    Code, Diagnostic, Error, Format, Include, IncludeRequest, Includes, NoIncludes, Options, Origin, SourceLocation,
};
use hilsa_formats::assembler::{self, Rules};
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::d3d9;
use hilsa_formats::effect::{self, Effect};
use hilsa_formats::listing::{self, Literals};
use hilsa_lift::malformed;

/// Options for [`disassemble`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListingOptions {
    /// Prints literals so that [`assemble`] gives the same bits. Microsoft's listing rounds floats to six decimals.
    pub exact: bool,
}

/// Microsoft's listing of a compiled shader or effect, or the text form of a compiled root signature.
pub fn disassemble(input: &[u8], options: &ListingOptions) -> Result<String, Error> {
    let literals = if options.exact { Literals::Exact } else { Literals::Rounded };
    if Format::of(input) == Format::D3dbc {
        return Ok(d3d9::disassemble(input).map_err(malformed)?);
    }
    if crate::effect::is_effect(input) {
        return Ok(Effect::read(input).and_then(|it| effect::disassemble(&it, literals)).map_err(malformed)?);
    }
    if Format::of(input) != Format::Container {
        return Err(Diagnostic::unsupported("the input is not a compiled shader that has a listing").into());
    }
    let container = Container::parse(input).map_err(malformed)?;
    if container.first_of(&[Tag::SHDR, Tag::SHEX, Tag::DXIL]).is_none() && container.chunk(Tag::RTS0).is_some() {
        return crate::root_signature::to_text(input).map(|text| text + "\n");
    }
    Ok(listing::disassemble(input, literals).map_err(malformed)?)
}

/// Options for [`assemble_with`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AssemblyOptions<'a> {
    /// The listing's path: messages name it, and includes are looked for beside it.
    pub name: String,
    /// Macros, as name and value.
    pub defines: Vec<(String, String)>,
    /// A shader with the chunks that a listing does not describe in full, such as reflection and a root signature.
    pub base: Option<&'a [u8]>,
    /// Writes a program even if it breaks the rules of its profile.
    pub skip_validation: bool,
}

/// [`assemble_with`], without includes. Messages call the listing `name`.
pub fn assemble(listing: &str, name: &str, base: Option<&[u8]>) -> Result<Vec<u8>, Error> {
    assemble_with(listing, &AssemblyOptions { name: name.into(), base, ..AssemblyOptions::default() }, &mut NoIncludes)
}

/// Turns a listing, or assembly written by hand, into Direct3D 9 bytecode or a signed container. The signatures are
/// read from the listing's comments.
pub fn assemble_with(listing: &str, options: &AssemblyOptions, includes: &mut dyn Includes) -> Result<Vec<u8>, Error> {
    let listing = with_newlines(listing);
    let preprocessed = preprocessed(&listing, options, includes)?;
    let code = preprocessed.as_deref().unwrap_or(&listing);
    let in_code = |error| at_origin(in_text(error, code, &options.name, SYNTAX), code);
    let rules = if options.skip_validation { Rules::Ignored } else { Rules::Checked };
    if !d3d9::is_assembly(code) {
        let base = options.base.map(Container::parse).transpose().map_err(malformed)?;
        let packaged = assembler::package(&assembler::parse(code, rules).map_err(in_code)?, &listing, base.as_ref());
        return Ok(packaged.map_err(|error| in_text(error, &listing, &options.name, SYNTAX))?);
    }
    let mut program = d3d9::assemble(code, rules).map_err(in_code)?;
    let comments = [d3d9::ctab::NAME, effect::PRESHADER].map(|name| d3d9::find_comment(options.base?, name));
    if d3d9::lists_preshader(code) && comments[1].is_none() {
        return Err(
            Diagnostic::unsupported("a preshader is not assembled: give the shader that has it as the base").into()
        );
    }
    program.instructions.splice(..0, comments.iter().flatten().map(|it| d3d9::Instruction::comment(it.tag.0, it.data)));
    Ok(program.write())
}

const SYNTAX: Code = Code(2000);

fn with_newlines(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// `None` if there are no directives and no macros, so that messages keep their columns.
fn preprocessed(
    listing: &str,
    options: &AssemblyOptions,
    includes: &mut dyn Includes,
) -> Result<Option<String>, Error> {
    let code = assembler::without_comments(listing);
    if options.defines.is_empty() && !code.lines().any(|line| line.trim_start().starts_with('#')) {
        return Ok(None);
    }
    let mut as_hlsl = Options { name: options.name.clone(), ..Options::default() };
    as_hlsl.hlsl.defines.clone_from(&options.defines);
    Ok(Some(crate::preprocess(code.as_bytes(), &as_hlsl, &mut WithoutComments(includes))?.text))
}

/// The preprocessor knows no comments that start with a semicolon, so it is given none.
struct WithoutComments<'a>(&'a mut dyn Includes);

impl Includes for WithoutComments<'_> {
    fn open(&mut self, request: IncludeRequest) -> std::io::Result<Include> {
        let include = self.0.open(request)?;
        let text = with_newlines(&encoding_rs::UTF_8.decode(&include.bytes).0);
        Ok(Include::new(include.name, assembler::without_comments(&text)))
    }
}

/// Moves a message about preprocessed text to the file and line that the `#line` before it names.
fn at_origin(mut diagnostic: Diagnostic, preprocessed: &str) -> Diagnostic {
    let Origin::Source(at) = &mut diagnostic.origin else { return diagnostic };
    let directive = |(index, line): (u32, &str)| {
        let (number, file) = line.strip_prefix("#line ")?.split_once(' ')?;
        Some((
            number.parse::<u32>().ok()?.saturating_add(at.line - index - 1),
            file.trim_matches('"').replace("\\\\", "\\"),
        ))
    };
    if let Some((line, file)) = (1..at.line).zip(preprocessed.lines()).filter_map(directive).last() {
        (at.line, at.file) = (line, file);
    }
    diagnostic
}

/// A fault in text, with its line and column.
pub(crate) fn in_text(error: hilsa_formats::Error, text: &str, name: &str, code: Code) -> Diagnostic {
    let before = text.get(..error.offset).unwrap_or(text);
    let line_start = before.rfind('\n').map_or(0, |index| index + 1);
    let mut at = SourceLocation::default();
    at.file = name.into();
    at.line = before.matches('\n').count() as u32 + 1;
    at.column = before[line_start..].chars().count() as u32 + 1;
    at.length = 1;
    at.line_text = text[line_start..].lines().next().unwrap_or_default().into();
    Diagnostic::error(code, error.message).at(at)
}
