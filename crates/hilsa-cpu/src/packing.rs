//! Sixteen texels at a time, between their stored words and the channels that a shader sees.

use crate::batch::{LANES, Row};
use crate::{Format, Numeric};
use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

impl Row {
    #[inline(always)]
    pub fn words<S: Simd>(&self, simd: S) -> u32x16<S> {
        u32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn floats<S: Simd>(&self, simd: S) -> f32x16<S> {
        self.words(simd).bitcast()
    }

    #[inline(always)]
    pub fn from_floats<S: Simd>(floats: f32x16<S>) -> Row {
        Row(floats.bitcast::<u32x16<S>>().to_array())
    }
}

/// Clamps to 0..=1; NaN gives 0.
#[inline(always)]
pub(crate) fn saturate<S: Simd>(value: f32x16<S>) -> f32x16<S> {
    value.simd_gt(0.0).select(value.min(1.0), f32x16::splat(value.simd, 0.0))
}

/// Denormals become zeros of the same sign.
#[inline(always)]
pub(crate) fn flush<S: Simd>(value: f32x16<S>) -> f32x16<S> {
    let bits = value.bitcast::<u32x16<S>>();
    (bits & 0x7f80_0000).simd_eq(0).select(bits & 0x8000_0000, bits).bitcast()
}

/// The nearest integer, of a value below 2^22 in size.
#[inline(always)]
pub(crate) fn nearest<S: Simd>(value: f32x16<S>) -> i32x16<S> {
    // Adding 1.5 * 2^23 pushes the fraction out of the mantissa.
    const SHIFTER: f32 = 12_582_912.0;
    (value + SHIFTER).bitcast::<i32x16<S>>() - SHIFTER.to_bits() as i32
}

/// One byte of each word, as a float from 0 to 255.
#[inline(always)]
fn byte<S: Simd>(words: u32x16<S>, index: usize) -> f32x16<S> {
    ((words >> (8 * index as u32)) & 255).bitcast::<i32x16<S>>().to_float()
}

/// A format, sorted by how it converts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packing {
    /// Four normalised bytes.
    Bytes,
    /// This many channels of 32 bits, of floats.
    Floats(usize),
    Other(Format),
}

impl Packing {
    pub fn of(format: Format) -> Packing {
        match (format.widths(), format.numeric()) {
            ([8, 8, 8, 8], Numeric::Unorm) => Packing::Bytes,
            ([32, ..], Numeric::Float | Numeric::Depth) => Packing::Floats(format.channels()),
            _ => Packing::Other(format),
        }
    }

    /// `words` has a row for each word of a texel.
    #[inline(always)]
    pub fn unpack<S: Simd>(self, simd: S, words: &[Row]) -> [Row; 4] {
        let mut channels = [Row::splat(0), Row::splat(0), Row::splat(0), Row::splat(1f32.to_bits())];
        match self {
            Packing::Bytes => {
                for (index, channel) in channels.iter_mut().enumerate() {
                    *channel = Row::from_floats(byte(words[0].words(simd), index) * (1.0 / 255.0));
                }
            }
            Packing::Floats(count) => channels[..count].copy_from_slice(&words[..count]),
            Packing::Other(format) => unpack_each(format, words, &mut channels),
        }
        channels
    }

    #[inline(always)]
    pub fn pack<S: Simd>(self, simd: S, channels: &[Row; 4], words: &mut [Row; 4]) {
        match self {
            Packing::Bytes => {
                let mut packed = i32x16::splat(simd, 0);
                for (index, channel) in channels.iter().enumerate() {
                    packed |= nearest(saturate(channel.floats(simd)) * 255.0) << (8 * index as u32);
                }
                words[0] = Row(packed.bitcast::<u32x16<S>>().to_array());
            }
            Packing::Floats(_) => *words = *channels,
            Packing::Other(format) => pack_each(format, channels, words),
        }
    }
}

fn unpack_each(format: Format, words: &[Row], channels: &mut [Row; 4]) {
    for lane in 0..LANES {
        let texel: [_; 4] = std::array::from_fn(|word| words.get(word).map_or(0, |row| row.0[lane]).to_le_bytes());
        channels.iter_mut().zip(format.decode(texel.as_flattened())).for_each(|(row, bits)| row.0[lane] = bits);
    }
}

fn pack_each(format: Format, channels: &[Row; 4], words: &mut [Row; 4]) {
    for lane in 0..LANES {
        let mut texel = [[0; 4]; 4];
        format.encode(channels.each_ref().map(|row| row.0[lane]), texel.as_flattened_mut());
        words.iter_mut().zip(texel).for_each(|(row, bytes)| row.0[lane] = u32::from_le_bytes(bytes));
    }
}
