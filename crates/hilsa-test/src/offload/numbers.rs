//! The formats of a pipeline's buffers, and their numbers as text.

use hilsa_cpu::{Format, Numeric};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Signed,
    Unsigned,
    Hexadecimal,
    /// One of 16 bits is written as its bits.
    Float,
    Depth,
}

/// A kind of number, and its bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct DataFormat(pub Kind, pub usize);

pub(super) const FORMATS: [(&str, DataFormat); 15] = [
    ("UInt32", DataFormat(Kind::Unsigned, 4)),
    ("Bool", DataFormat(Kind::Unsigned, 4)),
    ("UInt16", DataFormat(Kind::Unsigned, 2)),
    ("UInt64", DataFormat(Kind::Unsigned, 8)),
    ("Int16", DataFormat(Kind::Signed, 2)),
    ("Int32", DataFormat(Kind::Signed, 4)),
    ("Int64", DataFormat(Kind::Signed, 8)),
    ("Hex8", DataFormat(Kind::Hexadecimal, 1)),
    ("Hex16", DataFormat(Kind::Hexadecimal, 2)),
    ("Hex32", DataFormat(Kind::Hexadecimal, 4)),
    ("Hex64", DataFormat(Kind::Hexadecimal, 8)),
    ("Float16", DataFormat(Kind::Float, 2)),
    ("Float32", DataFormat(Kind::Float, 4)),
    ("Float64", DataFormat(Kind::Float, 8)),
    ("Depth32", DataFormat(Kind::Depth, 4)),
];

fn split_sign(text: &str) -> (bool, &str) {
    text.strip_prefix('-').map_or((false, text.strip_prefix('+').unwrap_or(text)), |rest| (true, rest))
}

pub(super) fn integer(text: &str) -> Option<i128> {
    let (is_negative, text) = split_sign(text);
    let size = match text.to_ascii_lowercase().as_str() {
        "true" => 1,
        "false" => 0,
        lower => match (lower.strip_prefix("0x"), lower.strip_prefix("0b")) {
            (Some(digits), _) => u64::from_str_radix(digits, 16).ok()?,
            (_, Some(digits)) => u64::from_str_radix(digits, 2).ok()?,
            _ => lower.parse().ok()?,
        },
    };
    Some(if is_negative { -i128::from(size) } else { size.into() })
}

/// As C's `strtod` reads it, so also `0x1.8p-3`.
pub(super) fn float(text: &str) -> Option<f64> {
    let (is_negative, text) = split_sign(text);
    let size = match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(hexadecimal) => {
            let (digits, exponent) = hexadecimal.split_once('p').unwrap_or((hexadecimal, "0"));
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            let significand = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()? as f64;
            let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len().min(64) as i32;
            // In two steps, since a denormal's whole power of two is too small for a double.
            significand * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2)
        }
        None => text.parse().ok()?,
    };
    Some(if is_negative { -size } else { size })
}

impl DataFormat {
    pub fn is_float(self) -> bool {
        matches!(self.0, Kind::Float | Kind::Depth)
    }

    pub fn bytes_of(self, text: &str) -> Result<Vec<u8>, String> {
        let bits = match self.1 {
            4 if self.is_float() => float(text).map(|number| (number as f32).to_bits().into()),
            8 if self.is_float() => float(text).map(f64::to_bits),
            _ => integer(text).map(|number| number as u64),
        };
        Ok(bits.ok_or_else(|| format!("`{text}` is not a number of its buffer's format"))?.to_le_bytes()[..self.1]
            .into())
    }

    pub fn numbers(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        bytes.chunks_exact(self.1).map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    pub fn as_float(self, bits: u64) -> f64 {
        match self.1 {
            2 => half::f16::from_bits(bits as u16).to_f64(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// A float has six digits, as in the suite's own listings.
    pub fn text_of(self, bits: u64) -> String {
        let unused = 64 - 8 * self.1;
        match self.0 {
            Kind::Signed => ((bits << unused) as i64 >> unused).to_string(),
            Kind::Unsigned => bits.to_string(),
            Kind::Float | Kind::Depth if self.1 > 2 => {
                float(&format!("{:.5e}", self.as_float(bits))).unwrap_or(f64::NAN).to_string()
            }
            _ => format!("{bits:#X}"),
        }
    }

    /// How a typed view reads it. A number of 64 bits is two words.
    pub fn texel(self, channels: usize) -> Option<Format> {
        let suffix = match self {
            DataFormat(Kind::Depth, _) => return Some(Format::DEPTH32),
            DataFormat(_, 8) => return (channels <= 2).then(|| Format::words(2 * channels, Numeric::Uint)),
            DataFormat(Kind::Signed, _) => "sint",
            DataFormat(Kind::Float, _) => "float",
            _ => "uint",
        };
        let widths: String = "rgba".get(..channels)?.chars().map(|letter| format!("{letter}{}", 8 * self.1)).collect();
        Format::from_name(&format!("{widths}-{suffix}"))
    }
}

#[test]
fn hexadecimal_floats_are_exact() {
    let read = ["-0x1.8p-3", "0x0.0000000000001p-1022", "0x10", "-inf", "0x.p"].map(float);
    assert_eq!(read, [Some(-0.1875), Some(f64::from_bits(1)), Some(16.0), Some(f64::NEG_INFINITY), None]);
}
