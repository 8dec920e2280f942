//! Compiled shaders as text, and back.

use crate::{Code, Diagnostic, Error, Format, SourceLocation};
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

/// Turns a listing into Direct3D 9 bytecode or a signed container. Messages call the listing `name`.
///
/// The signatures are read from the listing's comments. The chunks that a listing does not describe in full, such as
/// reflection and a root signature, are copied from the shader `base`, if one is given.
pub fn assemble(listing: &str, name: &str, base: Option<&[u8]>) -> Result<Vec<u8>, Error> {
    if d3d9::is_assembly(listing) {
        let mut program = d3d9::assemble(listing).map_err(|error| in_text(error, listing, name, SYNTAX))?;
        let table = base.and_then(|base| d3d9::find_comment(base, d3d9::ctab::NAME));
        program.instructions.splice(..0, table.map(|table| d3d9::Instruction::comment(table.tag.0, table.data)));
        return Ok(program.write());
    }
    let base = base.map(Container::parse).transpose().map_err(malformed)?;
    Ok(hilsa_formats::assembler::assemble(listing, base.as_ref())
        .map_err(|error| in_text(error, listing, name, SYNTAX))?)
}

const SYNTAX: Code = Code(2000);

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
