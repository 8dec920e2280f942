//! Recovers the signatures and the required features from a listing's comments.

use super::cursor::Cursor;
use crate::features::Features;
use crate::listing::tables::{FEATURES, SIGNATURES, is_written};
use crate::signature::{ComponentType, Element, MinPrecision, SignatureKind, SystemValue};
use crate::sm4::ProgramType;
use crate::{Error, Result};

/// Each comment line's offset and trimmed text.
fn comments(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let offsets =
        text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)));
    offsets.filter_map(|(offset, line)| Some((offset, line.trim().strip_prefix("//")?.trim())))
}

pub(super) fn features(text: &str) -> Features {
    let bits = comments(text).filter_map(|(_, line)| FEATURES.iter().position(|&name| name == line));
    Features::from_bits_retain(bits.fold(0, |all, bit| all | 1 << bit))
}

/// `None` if the listing has no such table.
pub(super) fn signature(text: &str, kind: SignatureKind, program: ProgramType) -> Result<Option<Vec<Element<'_>>>> {
    let title = SIGNATURES.iter().find(|entry| entry.0 == kind).map_or("", |entry| entry.1);
    let mut lines = comments(text).skip_while(|(_, line)| line.strip_suffix(" signature:") != Some(title));
    if !lines.any(|(_, line)| line.starts_with("---")) {
        return Ok(None);
    }
    let rows = lines.take_while(|(_, line)| !line.is_empty() && line.strip_prefix("no ") != Some(title));
    let elements = rows.map(|(offset, line)| {
        element(line, is_written(kind, program)).ok_or_else(|| Error::new(offset, "this is not a row of a signature"))
    });
    elements.collect::<Result<_>>().map(Some)
}

fn element(line: &str, written: bool) -> Option<Element<'_>> {
    let fields: Vec<&str> = line.split_whitespace().collect();
    let (&[name, index, mask, register, value, format], used) = fields.split_first_chunk()?;
    let (stream, name) = match name.split_once(':') {
        Some((stream, name)) => (stream.strip_prefix('m')?.parse().ok()?, name),
        None => (0, name),
    };
    let bits = |letters: &str| match letters {
        "" | "NO" => Some(0),
        "N/A" | "YES" => Some(1),
        _ => Cursor::new(letters).mask().ok(),
    };
    let (mask, used) = (bits(mask)?, bits(&used.concat())?);
    let precision = MinPrecision::from_name(format).unwrap_or(MinPrecision::Full);
    let component_type = match precision {
        MinPrecision::Full => ComponentType::from_name(format)?,
        MinPrecision::Int16 => ComponentType::I32,
        MinPrecision::Uint16 => ComponentType::U32,
        _ => ComponentType::F32,
    };
    let system_value = SystemValue::from_name(value)?;
    Some(Element {
        name,
        index: index.parse().ok()?,
        system_value: if system_value >= SystemValue::Target { SystemValue::None } else { system_value },
        component_type,
        register: register.parse().unwrap_or(Element::NO_REGISTER),
        mask,
        usage_mask: if written { !used & 15 } else { used },
        padding: 0,
        stream,
        precision,
    })
}
