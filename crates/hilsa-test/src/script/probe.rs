//! The `probe` directive: the values that a resource must hold.

use super::Slot;
use super::cursor::{Cursor, Result, Scalar};
use std::ops::Range;

#[derive(Debug)]
pub(crate) struct Probe {
    pub slot: Slot,
    /// `None` for the whole resource.
    pub region: Option<Region>,
    scalar: Scalar,
    expected: Vec<u64>,
    /// In units in the last place.
    tolerance: u32,
}

/// Texels in the first level of one layer or slice, or a run of a buffer's elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub x: Range<u32>,
    pub y: Range<u32>,
    pub layer: u32,
}

const TYPES: [(&str, Scalar); 15] = [
    ("f32", Scalar::F32),
    ("f64", Scalar::F64),
    ("i32", Scalar::I32),
    ("i64", Scalar::I64),
    ("u32", Scalar::U32),
    ("u64", Scalar::U64),
    ("rgba", Scalar::F32),
    ("rgbai", Scalar::I32),
    ("rgbaui", Scalar::U32),
    ("r", Scalar::F32),
    ("ri", Scalar::I32),
    ("rui", Scalar::U32),
    ("rd", Scalar::F64),
    ("ri64", Scalar::I64),
    ("ru64", Scalar::U64),
];

impl Probe {
    pub(super) fn parse(cursor: &mut Cursor) -> Result<Probe> {
        let slot = Slot::parse(cursor)?.unwrap_or(Slot::Target(0));
        let region = if cursor.phrase("all") { None } else { Some(Region::parse(cursor)?) };
        let scalar = cursor.one_of(&TYPES)?;
        let expected = cursor.list(|cursor| cursor.number(scalar))?;
        if expected.len() > 4 {
            return Err(cursor.error("a probe takes at most four values"));
        }
        Ok(Probe { slot, region, scalar, expected, tolerance: cursor.count_or(0)? })
    }

    /// The bytes that the expected values take.
    pub fn size(&self) -> usize {
        self.expected.len() * self.scalar.size()
    }

    /// Whether `bytes` start with the expected values.
    pub fn accepts(&self, bytes: &[u8]) -> bool {
        let is_close = |(a, &b)| self.rank(a).abs_diff(self.rank(b)) <= u128::from(self.tolerance);
        self.values(bytes).zip(&self.expected).all(is_close)
    }

    /// Says how `bytes` differ from what is expected.
    pub fn describe_mismatch(&self, bytes: &[u8]) -> String {
        let expected = self.show(self.expected.iter().copied());
        let actual = self.show(self.values(bytes));
        match self.tolerance {
            0 => format!("expected {expected}, got {actual}"),
            ulps => format!("expected {expected} within {ulps} ULPs, got {actual}"),
        }
    }

    fn values(&self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        let little_endian = |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        bytes[..self.size()].chunks(self.scalar.size()).map(little_endian)
    }

    /// The place of a value among all those of its type. Both zeros share one, and so do all NaNs.
    fn rank(&self, bits: u64) -> i128 {
        let signed_magnitude = |sign: u64| i128::from(bits & (sign - 1)) * if bits & sign == 0 { 1 } else { -1 };
        match self.scalar {
            Scalar::F32 if f32::from_bits(bits as u32).is_nan() => i128::MAX,
            Scalar::F64 if f64::from_bits(bits).is_nan() => i128::MAX,
            Scalar::F32 => signed_magnitude(1 << 31),
            Scalar::F64 => signed_magnitude(1 << 63),
            Scalar::I32 => (bits as i32).into(),
            Scalar::I64 => (bits as i64).into(),
            Scalar::U32 | Scalar::U64 => bits.into(),
        }
    }

    fn show(&self, values: impl Iterator<Item = u64>) -> String {
        let show = |bits: u64| match self.scalar {
            Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Scalar::F64 => format!("{:?}", f64::from_bits(bits)),
            Scalar::U32 | Scalar::U64 if bits > 0xffff => format!("{bits:#x}"),
            _ => self.rank(bits).to_string(),
        };
        format!("({})", values.map(show).collect::<Vec<_>>().join(", "))
    }
}

impl Region {
    fn parse(cursor: &mut Cursor) -> Result<Region> {
        let one = |at: u32| at..at.saturating_add(1);
        let region = match cursor.list(Cursor::count)?[..] {
            [x] => Region { x: one(x), y: 0..1, layer: 0 },
            [x, y] => Region { x: one(x), y: one(y), layer: 0 },
            [x, y, layer] => Region { x: one(x), y: one(y), layer },
            [left, top, right, bottom] => Region { x: left..right, y: top..bottom, layer: 0 },
            _ => return Err(cursor.error("a probe takes one to four coordinates")),
        };
        if region.x.is_empty() || region.y.is_empty() {
            return Err(cursor.error("the rectangle is empty; write (left, top, right, bottom)"));
        }
        Ok(region)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(text: &str, value: f32) -> bool {
        Probe::parse(&mut Cursor::new(1, text)).unwrap().accepts(&value.to_le_bytes())
    }

    #[test]
    fn tolerance_counts_representable_values() {
        assert!(!accepts("(0) f32(1.0)", 1f32.next_up()));
        assert!(accepts("(0) f32(1.0) 1", 1f32.next_down()));
        assert!(accepts("(0) f32(1e-45) 2", -1e-45));
        assert!(accepts("(0) f32(0.0)", -0.0));
    }

    #[test]
    fn nan_matches_only_nan() {
        assert!(accepts("(0) f32(nan)", -f32::NAN));
        assert!(!accepts("(0) f32(inf) 4294967295", f32::NAN));
        assert!(accepts("(0) f32(1.0e100)", f32::INFINITY));
    }
}
