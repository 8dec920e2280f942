//! Literals as Microsoft's listing spells them, or exactly.

use crate::sm4::LiteralStyle;

/// Integers beyond this are shown in hexadecimal.
const MAX_DECIMAL: i32 = 10_000;

pub(crate) fn literal(bits: u32, style: LiteralStyle, exact: bool) -> String {
    let value = f32::from_bits(bits);
    let is_float = match style {
        LiteralStyle::Float => !exact || value.is_normal() || value == 0.0,
        LiteralStyle::Integer => false,
        LiteralStyle::Any => value.is_normal() || bits == 0x8000_0000,
    };
    if is_float {
        let text = if bits == 0xffc0_0000 { "-1.#IND00".into() } else { fixed(value.into()) };
        if exact && text.parse() != Ok(value) { format!("{value:?}") } else { text }
    } else if style != LiteralStyle::Float && (-MAX_DECIMAL..=MAX_DECIMAL).contains(&(bits as i32)) {
        (bits as i32).to_string()
    } else {
        format!("{bits:#010x}")
    }
}

pub(super) fn double(bits: u64, exact: bool) -> String {
    let value = f64::from_bits(bits);
    let text = if bits == 0xfff8 << 48 { "-1.#IND00".into() } else { fixed(value) };
    match (exact && text.parse() != Ok(value), value.is_finite()) {
        (false, _) => format!("{text}l"),
        (true, true) => format!("{value:?}l"),
        (true, false) => format!("{bits:#018x}l"),
    }
}

/// C's `%f`, as Microsoft's runtime prints it.
fn fixed(value: f64) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if value.is_finite() {
        format!("{value:.6}")
    } else {
        format!("{sign}1.#{}", if value.is_nan() { "QNAN0" } else { "INF00" })
    }
}
