//! Parses shader model 4 and 5 operands.

use super::cursor::{Cursor, parse_float};
use crate::Result;
use crate::signature::MinPrecision;
use crate::sm4::{Components, File, LiteralStyle, Opcode, Operand, Relative};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Destination,
    Source,
    /// Inside another operand's brackets.
    Index,
}

pub(super) fn operand(text: &mut Cursor, opcode: Opcode, role: Role) -> Result<Operand> {
    let (negate, absolute) = (text.eat("-"), text.eat("|"));
    let code = text.name(File::NAMES, "an operand")?;
    let mut out = Operand { file: File::from_code(code).unwrap_or(File::Null), negate, absolute, ..Operand::NULL };
    if out.is_immediate() {
        immediate(text, &mut out, opcode.literal_style())?;
    } else {
        indices(text, &mut out, opcode, role)?;
        out.components =
            if text.eat_adjacent(".") { selection(text, role)? } else { implied_components(&out, opcode, role) };
    }
    while text.eat("{") {
        if text.eat("nonuniform") {
            out.non_uniform = true;
        } else {
            let code = text.name(MinPrecision::NAMES, "a precision")?;
            out.precision = MinPrecision::from_code(code).unwrap_or(MinPrecision::Full);
            if text.eat("as") {
                text.name(MinPrecision::NAMES, "a precision")?;
            }
        }
        text.expect("}")?;
    }
    if absolute {
        text.expect("|")?;
    }
    Ok(out)
}

fn selection(text: &mut Cursor, role: Role) -> Result<Components> {
    if role == Role::Destination {
        return text.mask().map(Components::Mask);
    }
    Ok(match text.lanes()?[..] {
        [lane] => Components::Select(lane),
        ref lanes => Components::swizzle(std::array::from_fn(|index| lanes[index.min(lanes.len() - 1)])),
    })
}

/// What Microsoft's compiler stores for an operand that the listing shows without components.
fn implied_components(operand: &Operand, opcode: Opcode, role: Role) -> Components {
    use File::*;
    let declares = opcode.is_declaration();
    match operand.file {
        ConstantBuffer if declares => Components::IDENTITY,
        Resource | Uav | Sampler if declares && operand.index_count == 3 => Components::IDENTITY,
        Depth | DepthGreaterEqual | DepthLessEqual | InputCoverage | InnerCoverage | StencilRef => Components::Scalar,
        PrimitiveId | OutputControlPointId | OutputCoverage if !declares => Components::Scalar,
        Temp
        | Input
        | Output
        | IndexableTemp
        | ConstantBuffer
        | ImmediateConstantBuffer
        | InputControlPoint
        | OutputControlPoint
        | PatchConstant => {
            if role == Role::Destination {
                Components::Mask(15)
            } else {
                Components::IDENTITY
            }
        }
        _ => Components::None,
    }
}

fn indices(text: &mut Cursor, out: &mut Operand, opcode: Opcode, role: Role) -> Result<()> {
    let mut count = 0;
    if text.at_digit() {
        out.values[0] = text.integer()?;
        count = 1;
    }
    // The last brackets of `fcall` hold its call site.
    let limit = if opcode == Opcode::FCall && role != Role::Index { 2 } else { 3 };
    while count < limit && text.eat_adjacent("[") {
        index(text, out, count, opcode, role)?;
        count += 1;
        if count == 2 && opcode.is_declaration() && text.eat(":") {
            out.values[2] = if text.eat("*") { u32::MAX } else { text.integer()? };
            count = 3;
        }
        text.expect("]")?;
    }
    out.index_count = count as u8;
    Ok(())
}

/// What is in brackets: a sum of numbers and at most one register.
fn index(text: &mut Cursor, out: &mut Operand, place: usize, opcode: Opcode, role: Role) -> Result<()> {
    loop {
        text.skip_spaces();
        let start = *text;
        if text.at_digit() || text.starts_with("-") {
            out.values[place] = out.values[place].wrapping_add(text.integer()?);
        } else if role == Role::Index || out.relative[place].is_some() {
            return Err(text.error("expected a number"));
        } else {
            let register = Relative::new(&operand(text, opcode, Role::Index)?);
            out.relative[place] = Some(register.ok_or_else(|| start.error("an index must be a plain register"))?);
        }
        text.skip_spaces();
        if !text.eat("+") && !text.starts_with("-") {
            return Ok(());
        }
    }
}

fn immediate(text: &mut Cursor, out: &mut Operand, style: LiteralStyle) -> Result<()> {
    let start = *text;
    text.expect("(")?;
    let (words, scalar_length) = if out.file == File::Immediate64 {
        (text.list(")", double)?.iter().flat_map(|&bits| [bits as u32, (bits >> 32) as u32]).collect(), 2)
    } else {
        (text.list(")", |text| literal(text, style))?, 1)
    };
    out.components = match words.len() {
        4 => Components::Mask(0),
        length if length == scalar_length => Components::Scalar,
        _ => return Err(start.error("a literal has one value or fills a whole register")),
    };
    out.values[..words.len()].copy_from_slice(&words);
    Ok(())
}

/// Hexadecimal gives the bits. A whole number is a float only where the listing would print floats.
pub(super) fn literal(text: &mut Cursor, style: LiteralStyle) -> Result<u32> {
    let mut ahead = *text;
    let (is_negative, digits) = (ahead.sign(), ahead.number_text());
    if digits.starts_with("0x")
        || digits.starts_with("0X")
        || (style != LiteralStyle::Float && digits.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return text.integer();
    }
    let value: f32 = parse_float(digits).ok_or_else(|| text.error("expected a number"))?;
    *text = ahead;
    Ok(if is_negative { -value } else { value }.to_bits())
}

fn double(text: &mut Cursor) -> Result<u64> {
    let start = *text;
    let number = text.number_text().to_ascii_lowercase();
    let bits = match number.trim_end_matches('l').strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => parse_float(&number).map(f64::to_bits),
    };
    bits.ok_or_else(|| start.error("expected a number"))
}
