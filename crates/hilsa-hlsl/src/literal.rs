//! The values of number, character and string tokens.

use crate::types::Base;

/// A number as the source gives it, before it is cut to the width of a type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Int(i64),
    Float(f64),
}

impl Number {
    pub fn as_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// Converted, and for integers cut to the width of `base`.
    pub fn to(self, base: Base) -> Number {
        let whole = match self {
            _ if base.is_float() => return Self::Float(self.as_float()),
            _ if base == Base::Bool => return Self::Int((self.as_float() != 0.0).into()),
            Self::Int(value) => value,
            Self::Float(value) => match (base.bytes(), base.is_unsigned()) {
                (8, true) => value as u64 as i64,
                (8, false) => value as i64,
                (_, true) => (value as u32).into(),
                (_, false) => (value as i32).into(),
            },
        };
        let spare = 64 - 8 * base.bytes();
        Self::Int(if base.is_unsigned() { ((whole as u64) << spare >> spare) as i64 } else { whole << spare >> spare })
    }

    pub fn as_int(self) -> i64 {
        match self {
            Self::Int(value) => value,
            Self::Float(value) => value as i64,
        }
    }
}

/// `None` if the text is no number.
pub(crate) fn number(text: &str) -> Option<(Number, Base)> {
    let hexadecimal = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    if hexadecimal.is_none() && text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E' | b'f' | b'F' | b'h' | b'H'))
    {
        return float(text);
    }
    let (digits, radix) = hexadecimal.map_or((text, if text.starts_with('0') { 8 } else { 10 }), |digits| (digits, 16));
    let (digits, suffix) = digits.split_at(digits.trim_end_matches(['u', 'U', 'l', 'L']).len());
    let add_digit =
        |value: i64, digit: char| Some(value.wrapping_mul(radix.into()).wrapping_add(digit.to_digit(radix)?.into()));
    let value = digits.chars().try_fold(0, add_digit).filter(|_| !digits.is_empty())?;
    let base = match suffix {
        _ if suffix.contains(['u', 'U']) => Base::Uint,
        // FXC takes hexadecimal and octal numbers for unsigned.
        "" if text.len() > 1 && radix != 10 => Base::Uint,
        "" => Base::LiteralInt,
        _ => Base::Int,
    };
    Some((Number::Int(value).to(base), base))
}

/// A number as DXC reads it up to HLSL 2021. One without a suffix has 64 bits, and takes the type of what it meets.
pub(crate) fn dxc_number(text: &str) -> Option<(Number, Base)> {
    let prefix = text.get(..2).unwrap_or_default().to_ascii_lowercase();
    let (digits, radix) = match prefix.as_str() {
        "0x" if text.contains(['p', 'P']) => return hexadecimal_float(&text[2..]),
        "0x" => (&text[2..], 16),
        "0b" => (&text[2..], 2),
        _ if text.contains(['.', 'e', 'E', 'f', 'F', 'h', 'H']) => return float(text),
        _ => (text, if text.starts_with('0') { 8 } else { 10 }),
    };
    let (digits, suffix) = digits.split_at(digits.trim_end_matches(['u', 'U', 'l', 'L']).len());
    let value = u64::from_str_radix(digits, radix).ok()?;
    let base = match suffix.to_ascii_lowercase().as_str() {
        "" => Base::LiteralInt,
        "l" if radix != 10 && value > i32::MAX as u64 => Base::Uint,
        "l" => Base::Int,
        "u" | "ul" | "lu" => Base::Uint,
        "ll" => Base::Int64,
        "ull" | "llu" => Base::Uint64,
        _ => return None,
    };
    Some((Number::Int(value as i64), base))
}

/// A number as in C, and in HLSL 202x: each has a type of its own, the first that holds it.
pub(crate) fn conforming_number(text: &str) -> Option<(Number, Base)> {
    let (number, base) = dxc_number(text)?;
    let (value, is_long) = (number.as_int() as u64, text.contains(['l', 'L']));
    let base = match base {
        Base::LiteralFloat => Base::Float,
        Base::LiteralInt if value <= i32::MAX as u64 => Base::Int,
        Base::LiteralInt if value <= u32::MAX.into() && text.starts_with('0') => Base::Uint,
        Base::LiteralInt | Base::Int => {
            if value <= i64::MAX as u64 {
                Base::Int64
            } else {
                Base::Uint64
            }
        }
        Base::Uint if is_long && !text.contains(['u', 'U']) && value <= i64::MAX as u64 => Base::Int64,
        Base::Uint if is_long || value > u32::MAX.into() => Base::Uint64,
        other => other,
    };
    Some((number, base))
}

fn float(text: &str) -> Option<(Number, Base)> {
    if let Some(name) = text.strip_prefix("1.#") {
        let value = match name.trim_end_matches('f') {
            "INF" => f64::INFINITY,
            "IND" | "QNAN" | "SNAN" => f64::NAN,
            _ => return None,
        };
        return Some((Number::Float(value), Base::LiteralFloat));
    }
    let (digits, base) = split_float_suffix(text)?;
    Some((Number::Float(digits.parse().ok()?), base))
}

fn split_float_suffix(text: &str) -> Option<(&str, Base)> {
    Some(match text.as_bytes().last()? {
        b'f' | b'F' => (&text[..text.len() - 1], Base::Float),
        b'h' | b'H' => (&text[..text.len() - 1], Base::Half),
        b'l' | b'L' => (&text[..text.len() - 1], Base::Double),
        _ => (text, Base::LiteralFloat),
    })
}

/// What follows the `0x` of `0x1.8p-3`.
fn hexadecimal_float(text: &str) -> Option<(Number, Base)> {
    let (text, base) = split_float_suffix(text)?;
    let (digits, exponent) = text.split_once(['p', 'P']).filter(|parts| !matches!(parts.0, "" | "."))?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (mut bits, mut exponent) = (0u64, i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64);
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        // Digits past 60 bits only decide a tie in the rounding.
        (bits, exponent) =
            if bits >> 60 == 0 { (bits << 4 | digit, exponent) } else { (bits | u64::from(digit != 0), exponent + 4) };
    }
    // In two steps, since the power alone may be out of a double's range.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some((Number::Float(bits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)), base))
}

/// The text between a token's quotes, with its escapes replaced; `None` if the closing quote is missing.
pub(crate) fn unquote(token: &str) -> Option<String> {
    let mut rest = token.chars().peekable();
    let quote = rest.next()?;
    let mut text = String::with_capacity(token.len());
    loop {
        let character = rest.next()?;
        if character == quote {
            return Some(text);
        }
        if character != '\\' {
            text.push(character);
            continue;
        }
        let (radix, most) = if rest.next_if_eq(&'x').is_some() { (16, 2) } else { (8, 3) };
        let digits = std::iter::from_fn(|| rest.next_if(|digit| digit.is_digit(radix))?.to_digit(radix));
        text.push(match digits.take(most).reduce(|value, digit| value * radix + digit) {
            Some(value) => char::from(value as u8),
            None if radix == 16 => 'x',
            None => match rest.next()? {
                'a' => '\x07',
                'b' => '\x08',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                other => other,
            },
        });
    }
}

pub(crate) fn character(token: &str) -> Option<i64> {
    let text = unquote(token)?;
    let mut characters = text.chars();
    characters.next().filter(|_| characters.next().is_none()).map(|character| character as i64)
}
