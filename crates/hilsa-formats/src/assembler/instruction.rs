//! Parses one shader model 4 or 5 instruction.

use super::cursor::Cursor;
use super::operand::{Role, literal, operand};
use crate::Result;
use crate::listing::syntax::{Piece, pieces};
use crate::sm4::*;

const MAX_SPARE_TOKENS: usize = 8;
/// Mnemonics that Microsoft's reference pages spell otherwise than its listings do.
const OTHER_NAMES: [(&str, Opcode); 5] = [
    ("ld2dms", Opcode::LdMs),
    ("sample_info", Opcode::SampleInfo),
    ("sample_pos", Opcode::SamplePos),
    ("emitThenCut", Opcode::EmitThenCut),
    ("dcl_maxOutputVertexCount", Opcode::DclMaxOutputVertices),
];

pub(super) fn instruction(text: &mut Cursor, version: Version) -> Result<Instruction> {
    if let Some(data) = custom_data(text)? {
        return Ok(data);
    }
    let start = *text;
    let opcode = mnemonic(text, version)?;
    if !text.clone().take_while(|letter| letter.is_ascii_alphanumeric()).is_empty() {
        return Err(start.error("expected an instruction"));
    }
    let mut out = Instruction::new(opcode);
    for &next in pieces(opcode) {
        piece(text, next, &mut out, version)?;
    }
    while out.words.len() < MAX_SPARE_TOKENS && text.eat("[spare") {
        out.words.push(text.integer()?);
        text.expect("]")?;
    }
    Ok(out)
}

fn mnemonic(text: &mut Cursor, version: Version) -> Result<Opcode> {
    if let Some(&(_, opcode)) = OTHER_NAMES.iter().find(|other| text.eat_adjacent(other.0)) {
        return Ok(opcode);
    }
    let opcode = Opcode::from_code(text.name(Opcode::NAMES, "an instruction")?).unwrap_or(Opcode::Nop);
    // Microsoft's older disassemblers write `dcl_input` for a pixel shader's `dcl_input_ps`.
    Ok(match opcode {
        _ if version.program != ProgramType::Pixel => opcode,
        Opcode::DclInput if text.clone().name(Interpolation::NAMES, "").is_ok() => Opcode::DclInputPs,
        Opcode::DclInputSgv => Opcode::DclInputPsSgv,
        Opcode::DclInputSiv => Opcode::DclInputPsSiv,
        _ => opcode,
    })
}

fn piece(text: &mut Cursor, piece: Piece, out: &mut Instruction, version: Version) -> Result<()> {
    match piece {
        Piece::Text(expected) => text.expect(expected)?,
        Piece::Operand | Piece::Operands => operands(text, out)?,
        Piece::Word if out.opcode == Opcode::DclIndexRange && text.eat(",") => out.words.push(text.integer()?),
        Piece::Word => out.words.push(text.integer()?),
        Piece::FloatWord => out.words.push(literal(text, LiteralStyle::Float)?),
        Piece::NamedWord(names) => out.words.push(text.name(names, "a system value")?),
        Piece::ReturnTypes => out.words.push(ReturnType::pack(return_types(text)?)),
        Piece::Space if version.has_ranges() => {
            text.expect(", space =")?;
            out.words.push(text.integer()?);
        }
        Piece::RangeSize if version.has_ranges() => out.words.push(bracketed(text, u32::MAX)?),
        // Older disassemblers give no interpolation for what cannot be interpolated.
        Piece::Field(_, names) if out.opcode == Opcode::DclInputPsSgv && text.clone().name(names, "").is_err() => {
            out.controls |= (Interpolation::Constant as u32) << control::FIELD_SHIFT;
        }
        Piece::Field(_, names) => {
            let choices = names.iter().map(|entry| entry.1).collect::<Vec<_>>().join(", ");
            out.controls |= text.name(names, &format!("one of: {choices}"))? << control::FIELD_SHIFT;
        }
        Piece::Count => out.controls |= text.integer_up_to(32)? << control::FIELD_SHIFT,
        Piece::InputPrimitive => {
            let code = if text.eat("patch") {
                Primitive::PATCH_BASE + text.integer_up_to(32)?
            } else {
                text.name(Primitive::NAMES, "a primitive")?
            };
            out.controls |= code << control::FIELD_SHIFT;
        }
        Piece::SampleCount if text.eat_adjacent("(") => {
            out.controls |= text.integer_up_to(127)? << control::SAMPLE_COUNT_SHIFT;
            text.expect(")")?;
        }
        Piece::Flag(flag, name) if text.eat_adjacent(name) || text.eat_adjacent(name.trim_start_matches("_sat")) => {
            out.controls |= flag;
        }
        Piece::FlagList(names) => {
            while !text.at_line_end() {
                out.controls |= text.name(names, "a flag")?;
                text.eat("|");
            }
        }
        Piece::Modifiers => modifiers(text, out)?,
        Piece::Condition => out.controls |= text.name(&[(0, "_z"), (control::NONZERO, "_nz")], "`_z` or `_nz`")?,
        Piece::Bodies => {
            let bodies = numbered_list(text, "fb")?;
            out.words.push(bodies.len() as u32);
            out.words.extend(bodies);
        }
        Piece::Tables => {
            let (length, sites) = (bracketed(text, 0xffff)?, bracketed(text, u32::MAX)?);
            let tables = numbered_list(text, "ft")?;
            out.words.extend([sites, length << 16 | tables.len() as u32]);
            out.words.extend(tables);
        }
        Piece::CallSite => {
            operands(text, out)?;
            out.words.push(bracketed(text, u32::MAX)?);
        }
        Piece::Space | Piece::RangeSize | Piece::SampleCount | Piece::Flag(..) => {}
    }
    Ok(())
}

fn operands(text: &mut Cursor, out: &mut Instruction) -> Result<()> {
    for index in 0..out.opcode.operand_count() {
        if index > 0 {
            text.expect(",")?;
        }
        let role = if index < out.opcode.destination_count() { Role::Destination } else { Role::Source };
        out.operands.push(operand(text, out.opcode, role)?);
    }
    Ok(())
}

fn bracketed(text: &mut Cursor, limit: u32) -> Result<u32> {
    text.expect("[")?;
    let value = text.integer_up_to(limit)?;
    text.expect("]").map(|()| value)
}

fn numbered_list(text: &mut Cursor, prefix: &str) -> Result<Vec<u32>> {
    text.expect("= {")?;
    text.list("}", |text| text.expect(prefix).and_then(|()| text.integer()))
}

/// Exactly `N` items between `open` and `close`.
fn tuple<const N: usize, T>(
    text: &mut Cursor,
    [open, close]: [&str; 2],
    item: impl FnMut(&mut Cursor) -> Result<T>,
) -> Result<[T; N]> {
    text.expect(open)?;
    let start = *text;
    text.list(close, item)?.try_into().map_err(|_| start.error(format!("expected {N} values")))
}

fn return_types(text: &mut Cursor) -> Result<[ReturnType; 4]> {
    let codes = tuple(text, ["(", ")"], |text| text.name(ReturnType::NAMES, "a return type"))?;
    Ok(codes.map(|code| ReturnType::from_code(code).unwrap_or(ReturnType::Mixed)))
}

fn modifiers(text: &mut Cursor, out: &mut Instruction) -> Result<()> {
    let (has_offset, has_resource) = (text.eat_adjacent("_aoffimmi"), text.eat_adjacent("_indexable"));
    if text.eat_adjacent("_sat") {
        out.controls |= control::SATURATE;
    }
    if text.eat("[precise") {
        let mask = if text.eat("(") { text.mask().and_then(|mask| text.expect(")").map(|()| mask))? } else { 15 };
        out.controls |= u32::from(mask) << control::PRECISE_SHIFT;
        text.expect("]")?;
    }
    if has_offset {
        out.texel_offset = Some(tuple(text, ["(", ")"], |text| match text.integer()? as i32 {
            texels @ -8..=7 => Ok(texels as i8),
            _ => Err(text.error("a texel offset is from -8 to 7")),
        })?);
    }
    if has_resource {
        text.expect("(")?;
        let dimension = Dimension::from_code(text.name(Dimension::NAMES, "a dimension")?).unwrap_or(Dimension::Unknown);
        let stride = if text.eat(",") { text.expect("stride =").and_then(|()| text.integer_up_to(0xfff))? } else { 0 };
        text.expect(")")?;
        out.resource = Some((dimension, stride as u16));
    }
    if text.starts_with("(") {
        out.return_types = Some(return_types(text)?);
    }
    Ok(())
}

fn custom_data(text: &mut Cursor) -> Result<Option<Instruction>> {
    let (class, words) = if text.eat("dcl_immediateConstantBuffer") {
        text.expect("{")?;
        let row = |text: &mut Cursor| tuple::<4, _>(text, ["{", "}"], |text| literal(text, LiteralStyle::Any));
        (control::IMMEDIATE_CONSTANT_BUFFER, text.list("}", row)?.concat())
    } else if text.eat("customdata") {
        let class = text.integer_up_to(0x1f_ffff)? << control::FIELD_SHIFT;
        (class, arguments(text, Cursor::integer)?)
    } else if let Ok(is_error) = text.name(&[(0, "printf"), (1, "errorf")], "") {
        let message = Message { is_error: is_error != 0, text: quoted(text)?.into_bytes() };
        return Ok(Some(message.instruction(&arguments(text, |text| operand(text, Opcode::Mov, Role::Source))?)));
    } else {
        return Ok(None);
    };
    Ok(Some(Instruction::with(Opcode::CustomData, class, &[], &words)))
}

/// Items that each follow a comma.
fn arguments<'a, T>(text: &mut Cursor<'a>, item: impl Fn(&mut Cursor<'a>) -> Result<T>) -> Result<Vec<T>> {
    std::iter::from_fn(|| text.eat(",").then(|| item(text))).collect()
}

fn quoted(text: &mut Cursor) -> Result<String> {
    const ESCAPES: [(&str, char); 6] =
        [("\\n", '\n'), ("\\r", '\r'), ("\\t", '\t'), ("\\\"", '"'), ("\\'", '\''), ("\\\\", '\\')];
    text.expect("\"")?;
    let mut out = String::new();
    loop {
        out.push_str(text.take_while(|letter| letter != '"' && letter != '\\'));
        match ESCAPES.iter().find(|escape| text.eat_adjacent(escape.0)) {
            Some(escape) => out.push(escape.1),
            None if text.eat_adjacent("\\") => out.push('\\'),
            None => return text.expect("\"").map(|()| out),
        }
    }
}
