//! Texel formats, and conversion between their bytes and what a shader sees.

use half::f16;
use std::fmt;

/// How the bits of a channel are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    /// Floating point.
    Float,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// An unsigned integer that stands for 0 to 1.
    Unorm,
    /// A signed integer that stands for -1 to 1.
    Snorm,
    /// `Unorm`, with the sRGB curve on red, green and blue.
    Srgb,
    /// A float that depth tests and comparison samplers can use.
    Depth,
}

const SUFFIXES: [(&str, Numeric); 8] = [
    ("float", Numeric::Float),
    ("uint", Numeric::Uint),
    ("sint", Numeric::Sint),
    ("unorm", Numeric::Unorm),
    ("snorm", Numeric::Snorm),
    ("unorm-srgb", Numeric::Srgb),
    ("float-shadow", Numeric::Depth),
    ("typeless", Numeric::Uint),
];

/// Channels in the order red, green, blue, alpha, packed from the lowest bit up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    widths: [u8; 4],
    numeric: Numeric,
}

impl Format {
    /// Four 32-bit floats.
    pub const RGBA32_FLOAT: Format = Format::words(4, Numeric::Float);
    /// Four bytes, each standing for 0 to 1.
    pub const RGBA8_UNORM: Format = Format { widths: [8; 4], numeric: Numeric::Unorm };
    /// Four 16-bit numbers, each standing for 0 to 1.
    pub const RGBA16_UNORM: Format = Format { widths: [16; 4], numeric: Numeric::Unorm };
    /// A 32-bit float that holds a depth.
    pub const DEPTH32: Format = Format::words(1, Numeric::Depth);

    /// One to four channels of 32 bits.
    pub const fn words(channels: usize, numeric: Numeric) -> Format {
        let widths = match channels {
            1 => [32, 0, 0, 0],
            2 => [32, 32, 0, 0],
            3 => [32, 32, 32, 0],
            _ => [32; 4],
        };
        Format { widths, numeric }
    }

    /// Reads a name such as `r32g32-float` or `r8g8b8a8-unorm-srgb`.
    pub fn from_name(name: &str) -> Option<Format> {
        let (mut channels, suffix) = name.split_once('-')?;
        let numeric = SUFFIXES.iter().find(|(known, _)| *known == suffix)?.1;
        let mut widths = [0; 4];
        for (width, letter) in widths.iter_mut().zip(['r', 'g', 'b', 'a']) {
            let Some(rest) = channels.strip_prefix(letter) else { break };
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            *width = rest[..digits].parse().ok()?;
            channels = &rest[digits..];
        }
        let format = Format { widths, numeric };
        (channels.is_empty() && format.exists_in_direct3d()).then_some(format)
    }

    fn exists_in_direct3d(self) -> bool {
        use Numeric::*;
        let is_uniform = |bits| [[bits, 0, 0, 0], [bits, bits, 0, 0], [bits; 4]].contains(&self.widths);
        match (self.widths, self.numeric) {
            ([32, 0, 0, 0], Depth) | ([8, 8, 8, 8], Srgb) | ([11, 11, 10, 0], Float) => true,
            ([10, 10, 10, 2], Unorm | Uint) | ([32, 32, 32, 0], Float | Uint | Sint) => true,
            (_, Uint | Sint) => is_uniform(8) || is_uniform(16) || is_uniform(32),
            (_, Unorm | Snorm) => is_uniform(8) || is_uniform(16),
            (_, Float) => is_uniform(16) || is_uniform(32),
            (_, Srgb | Depth) => false,
        }
    }

    /// What the bits of each channel mean.
    pub fn numeric(self) -> Numeric {
        self.numeric
    }

    /// The bits in each channel; 0 for a channel that is absent.
    pub fn widths(self) -> [u8; 4] {
        self.widths
    }

    /// How many channels a texel has.
    pub fn channels(self) -> usize {
        self.widths.iter().filter(|&&width| width != 0).count()
    }

    /// The bytes in one texel.
    pub fn size(self) -> usize {
        self.widths.iter().map(|&width| usize::from(width)).sum::<usize>() / 8
    }

    /// Whether shaders read it as integers, and so without filtering.
    pub fn is_integer(self) -> bool {
        matches!(self.numeric, Numeric::Uint | Numeric::Sint)
    }

    /// What a shader reads from a texel: floats as their bits, and (0, 0, 0, 1) for absent channels.
    pub fn decode(self, texel: &[u8]) -> [u32; 4] {
        let mut value = [0, 0, 0, if self.is_integer() { 1 } else { 1f32.to_bits() }];
        if self.widths[0] == 32 {
            let words = value.iter_mut().zip(self.widths).zip(texel.as_chunks().0);
            words
                .filter(|((_, width), _)| *width != 0)
                .for_each(|((word, _), &bytes)| *word = u32::from_le_bytes(bytes));
            return value;
        }
        let mut bytes = [0; 16];
        bytes[..self.size()].copy_from_slice(&texel[..self.size()]);
        let mut packed = u128::from_le_bytes(bytes);
        for (channel, &width) in self.widths[..self.channels()].iter().enumerate() {
            value[channel] = decode_channel(self.numeric_of(channel), width, packed as u32 & mask(width));
            packed >>= width;
        }
        value
    }

    /// Stores what a shader wrote into a texel, clamping to the format's range.
    pub fn encode(self, value: [u32; 4], texel: &mut [u8]) {
        let mut packed = 0u128;
        for (channel, &width) in self.widths[..self.channels()].iter().enumerate().rev() {
            let bits = encode_channel(self.numeric_of(channel), width, value[channel]);
            packed = packed << width | u128::from(bits & mask(width));
        }
        texel[..self.size()].copy_from_slice(&packed.to_le_bytes()[..self.size()]);
    }

    /// A sampler's border colour as a texel: within the format's range, and with defaults for absent channels.
    pub(crate) fn border(self, colour: [f32; 4]) -> [u32; 4] {
        let mut value = self.decode(&[0; 16]);
        for ((bits, part), width) in value.iter_mut().zip(colour).zip(self.widths).take(self.channels()) {
            *bits = match self.numeric {
                Numeric::Uint => encode_channel(Numeric::Uint, width, part as u32),
                Numeric::Sint => encode_channel(Numeric::Sint, width, part as i32 as u32),
                Numeric::Unorm | Numeric::Srgb | Numeric::Snorm if part.is_nan() => 0,
                Numeric::Unorm | Numeric::Srgb => part.clamp(0.0, 1.0).to_bits(),
                Numeric::Snorm => part.clamp(-1.0, 1.0).to_bits(),
                Numeric::Float | Numeric::Depth if width == 32 => part.to_bits(),
                Numeric::Float | Numeric::Depth => round_trip(self.numeric, width, part).to_bits(),
            };
        }
        value
    }

    /// What the red channel would hold if this were stored there.
    pub(crate) fn quantise(self, value: f32) -> f32 {
        if self.is_integer() { value } else { round_trip(self.numeric, self.widths[0], value) }
    }

    fn numeric_of(self, channel: usize) -> Numeric {
        if self.numeric == Numeric::Srgb && channel == 3 { Numeric::Unorm } else { self.numeric }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (letter, width) in "rgba".chars().zip(&self.widths[..self.channels()]) {
            write!(f, "{letter}{width}")?;
        }
        let suffix = SUFFIXES.iter().find(|(_, numeric)| *numeric == self.numeric).map_or("", |(name, _)| name);
        write!(f, "-{suffix}")
    }
}

fn mask(width: u8) -> u32 {
    u32::MAX >> (32 - width)
}

fn sign_extend(bits: u32, width: u8) -> i32 {
    (bits << (32 - width)) as i32 >> (32 - width)
}

fn decode_channel(numeric: Numeric, width: u8, bits: u32) -> u32 {
    let unorm = || bits as f32 / mask(width) as f32;
    match numeric {
        Numeric::Uint => bits,
        Numeric::Sint => sign_extend(bits, width) as u32,
        Numeric::Float | Numeric::Depth => match width {
            32 => bits,
            16 => f16::from_bits(bits as u16).to_f32().to_bits(),
            // The 10-bit and 11-bit floats are halves without the sign and the last bits.
            _ => f16::from_bits((bits << (15 - width)) as u16).to_f32().to_bits(),
        },
        Numeric::Unorm => unorm().to_bits(),
        Numeric::Snorm => (sign_extend(bits, width) as f32 / (mask(width) >> 1) as f32).max(-1.0).to_bits(),
        Numeric::Srgb => {
            let x = unorm();
            if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }.to_bits()
        }
    }
}

fn encode_channel(numeric: Numeric, width: u8, value: u32) -> u32 {
    let x = f32::from_bits(value);
    let largest_signed = (mask(width) >> 1) as i32;
    // A cast turns NaN into 0, as Direct3D asks.
    let unorm = |x: f32| (x.clamp(0.0, 1.0) * mask(width) as f32).round_ties_even() as u32;
    match numeric {
        Numeric::Uint => value.min(mask(width)),
        Numeric::Sint => (value as i32).clamp(-largest_signed - 1, largest_signed) as u32,
        Numeric::Float | Numeric::Depth => match width {
            32 => value,
            16 => half_toward_zero(x),
            _ if x < 0.0 => 0,
            _ => (half_toward_zero(x) & 0x7fff) >> (15 - width),
        },
        Numeric::Unorm => unorm(x),
        Numeric::Snorm => (x.clamp(-1.0, 1.0) * largest_signed as f32).round_ties_even() as i32 as u32,
        Numeric::Srgb => unorm(if x <= 0.003_130_8 { x * 12.92 } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 }),
    }
}

fn round_trip(numeric: Numeric, width: u8, value: f32) -> f32 {
    f32::from_bits(decode_channel(numeric, width, encode_channel(numeric, width, value.to_bits()) & mask(width)))
}

fn half_toward_zero(x: f32) -> u32 {
    let nearest = f16::from_f32(x);
    u32::from(nearest.to_bits()) - u32::from(nearest.to_f32().abs() > x.abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(name: &str, value: [f32; 4]) -> Vec<u8> {
        let format = Format::from_name(name).unwrap();
        let mut texel = vec![0; format.size()];
        format.encode(value.map(f32::to_bits), &mut texel);
        texel
    }

    #[test]
    fn names_round_trip_and_unknown_ones_are_refused() {
        for name in ["r32-float", "r32g32b32-uint", "r8g8b8a8-unorm-srgb", "r11g11b10-float", "r32-float-shadow"] {
            assert_eq!(Format::from_name(name).unwrap().to_string(), name);
        }
        for name in ["r32", "g32-float", "r8-float", "r0-uint", "r32g32x-float", "-float", "r16g32-uint"] {
            assert_eq!(Format::from_name(name), None, "{name}");
        }
    }

    #[test]
    fn normalised_formats_clamp_and_round() {
        assert_eq!(stored("r8g8b8a8-unorm", [-1.0, 0.5, 2.0, f32::NAN]), [0, 128, 255, 0]);
        assert_eq!(stored("r8g8-snorm", [-2.0, 1.0, 0.0, 0.0]), [0x81, 0x7f]);
        assert_eq!(stored("r8g8b8a8-unorm-srgb", [0.5; 4]), [188, 188, 188, 128]);
    }

    #[test]
    fn small_floats_round_toward_zero() {
        assert_eq!(stored("r16-float", [1e9, 0.0, 0.0, 0.0]), [0xff, 0x7b]);
        let format = Format::from_name("r11g11b10-float").unwrap();
        let texel = stored("r11g11b10-float", [1.5, -3.0, 0.25, 7.0]);
        assert_eq!(format.decode(&texel).map(f32::from_bits), [1.5, 0.0, 0.25, 1.0]);
    }
}
