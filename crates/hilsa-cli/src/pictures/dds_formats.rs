//! How DDS files store texels, and the engine's format for each.

use ddsfile::DxgiFormat::{self, *};
use ddsfile::{FourCC, PixelFormat, PixelFormatFlags};
use hilsa_cpu::{Format, Numeric};

/// The formats that the engine has too.
#[rustfmt::skip]
const SHARED: &[(DxgiFormat, &str)] = &[
    (R32G32B32A32_Float, "r32g32b32a32-float"), (R32G32B32A32_UInt, "r32g32b32a32-uint"),
    (R32G32B32A32_SInt, "r32g32b32a32-sint"), (R32G32B32_Float, "r32g32b32-float"),
    (R32G32B32_UInt, "r32g32b32-uint"), (R32G32B32_SInt, "r32g32b32-sint"),
    (R32G32_Float, "r32g32-float"), (R32G32_UInt, "r32g32-uint"),
    (R32G32_SInt, "r32g32-sint"), (R32_Float, "r32-float"),
    (R32_UInt, "r32-uint"), (R32_SInt, "r32-sint"),
    (R16G16B16A16_Float, "r16g16b16a16-float"), (R16G16B16A16_UNorm, "r16g16b16a16-unorm"),
    (R16G16B16A16_UInt, "r16g16b16a16-uint"), (R16G16B16A16_SNorm, "r16g16b16a16-snorm"),
    (R16G16B16A16_SInt, "r16g16b16a16-sint"), (R16G16_Float, "r16g16-float"),
    (R16G16_UNorm, "r16g16-unorm"), (R16G16_UInt, "r16g16-uint"),
    (R16G16_SNorm, "r16g16-snorm"), (R16G16_SInt, "r16g16-sint"),
    (R16_Float, "r16-float"), (R16_UNorm, "r16-unorm"),
    (R16_UInt, "r16-uint"), (R16_SNorm, "r16-snorm"),
    (R16_SInt, "r16-sint"), (R8G8B8A8_UNorm, "r8g8b8a8-unorm"),
    (R8G8B8A8_UInt, "r8g8b8a8-uint"), (R8G8B8A8_SNorm, "r8g8b8a8-snorm"),
    (R8G8B8A8_SInt, "r8g8b8a8-sint"), (R8G8_UNorm, "r8g8-unorm"),
    (R8G8_UInt, "r8g8-uint"), (R8G8_SNorm, "r8g8-snorm"),
    (R8G8_SInt, "r8g8-sint"), (R8_UNorm, "r8-unorm"),
    (R8_UInt, "r8-uint"), (R8_SNorm, "r8-snorm"),
    (R8_SInt, "r8-sint"), (R8G8B8A8_UNorm_sRGB, "r8g8b8a8-unorm-srgb"),
    (R10G10B10A2_UNorm, "r10g10b10a2-unorm"), (R10G10B10A2_UInt, "r10g10b10a2-uint"),
    (R11G11B10_Float, "r11g11b10-float"), (D32_Float, "r32-float-shadow"),
    (D16_UNorm, "r16-unorm"),
    // Texels without a type are taken as integers, until `--format` says what they are.
    (R32G32B32A32_Typeless, "r32g32b32a32-uint"), (R32G32B32_Typeless, "r32g32b32-uint"),
    (R32G32_Typeless, "r32g32-uint"), (R32_Typeless, "r32-uint"),
    (R16G16B16A16_Typeless, "r16g16b16a16-uint"), (R16G16_Typeless, "r16g16-uint"),
    (R16_Typeless, "r16-uint"), (R8G8B8A8_Typeless, "r8g8b8a8-uint"),
    (R8G8_Typeless, "r8g8-uint"), (R8_Typeless, "r8-uint"),
    (R10G10B10A2_Typeless, "r10g10b10a2-uint"),
];

pub fn dxgi_format(format: Format) -> Option<DxgiFormat> {
    SHARED.iter().find(|(_, name)| Format::from_name(name) == Some(format)).map(|&(dxgi, _)| dxgi)
}

#[derive(Clone, Copy)]
pub enum Encoding {
    Shared(Format),
    /// Normalised channels, as bits of a number of up to four bytes.
    Masks {
        size: usize,
        masks: [u32; 4],
        format: Format,
    },
    /// Three mantissas of nine bits, and one exponent of five.
    SharedExponent,
    /// Blocks of four by four texels, by their number in `BC1` to `BC7`.
    Blocks {
        scheme: u8,
        is_signed: bool,
        format: Format,
    },
}

impl Encoding {
    pub fn of_dxgi(dxgi: DxgiFormat) -> Option<Encoding> {
        let is_srgb = matches!(dxgi, BC1_UNorm_sRGB | BC2_UNorm_sRGB | BC3_UNorm_sRGB | BC7_UNorm_sRGB)
            || matches!(dxgi, B8G8R8A8_UNorm_sRGB | B8G8R8X8_UNorm_sRGB);
        let bytes = if is_srgb { Format::from_name("r8g8b8a8-unorm-srgb")? } else { Format::RGBA8_UNORM };
        let floats = |channels| Format::words(channels, Numeric::Float);
        let is_signed = matches!(dxgi, BC4_SNorm | BC5_SNorm | BC6H_SF16);
        let blocks = |scheme, format| Encoding::Blocks { scheme, is_signed, format };
        let blue_first = |alpha| Encoding::Masks { size: 4, masks: [0xff_0000, 0xff00, 0xff, alpha], format: bytes };
        Some(match dxgi {
            BC1_UNorm | BC1_UNorm_sRGB | BC1_Typeless => blocks(1, bytes),
            BC2_UNorm | BC2_UNorm_sRGB | BC2_Typeless => blocks(2, bytes),
            BC3_UNorm | BC3_UNorm_sRGB | BC3_Typeless => blocks(3, bytes),
            BC4_UNorm | BC4_SNorm | BC4_Typeless => blocks(4, floats(1)),
            BC5_UNorm | BC5_SNorm | BC5_Typeless => blocks(5, floats(2)),
            BC6H_UF16 | BC6H_SF16 => blocks(6, floats(3)),
            BC7_UNorm | BC7_UNorm_sRGB | BC7_Typeless => blocks(7, bytes),
            B8G8R8A8_UNorm | B8G8R8A8_UNorm_sRGB => blue_first(0xff00_0000),
            B8G8R8X8_UNorm | B8G8R8X8_UNorm_sRGB => blue_first(0),
            B5G6R5_UNorm => Self::masks(2, [0xf800, 0x7e0, 0x1f, 0]),
            B5G5R5A1_UNorm => Self::masks(2, [0x7c00, 0x3e0, 0x1f, 0x8000]),
            B4G4R4A4_UNorm => Self::masks(2, [0xf00, 0xf0, 0xf, 0xf000]),
            R9G9B9E5_SharedExp => Encoding::SharedExponent,
            A8_UNorm => Self::masks(1, [0, 0, 0, 0xff]),
            _ => Encoding::Shared(Format::from_name(SHARED.iter().find(|(known, _)| *known == dxgi)?.1)?),
        })
    }

    /// For a file without the header that Direct3D 10 added.
    pub fn of_legacy(pixels: &PixelFormat) -> Option<Encoding> {
        if let Some(FourCC(code)) = pixels.fourcc {
            return Self::of_dxgi(match (&code.to_le_bytes(), code) {
                (b"DXT1", _) => BC1_UNorm,
                (b"DXT2" | b"DXT3", _) => BC2_UNorm,
                (b"DXT4" | b"DXT5", _) => BC3_UNorm,
                (b"ATI1" | b"BC4U", _) => BC4_UNorm,
                (b"ATI2" | b"BC5U", _) => BC5_UNorm,
                (b"BC4S", _) => BC4_SNorm,
                (b"BC5S", _) => BC5_SNorm,
                (_, FourCC::A16B16G16R16) => R16G16B16A16_UNorm,
                (_, FourCC::Q16W16V16U16) => R16G16B16A16_SNorm,
                (_, FourCC::R16F) => R16_Float,
                (_, FourCC::G16R16F) => R16G16_Float,
                (_, FourCC::A16B16G16R16F) => R16G16B16A16_Float,
                (_, FourCC::R32F) => R32_Float,
                (_, FourCC::G32R32F) => R32G32_Float,
                (_, FourCC::A32B32G32R32F) => R32G32B32A32_Float,
                _ => return None,
            });
        }
        let [red, green, blue, alpha] =
            [pixels.r_bit_mask, pixels.g_bit_mask, pixels.b_bit_mask, pixels.a_bit_mask].map(Option::unwrap_or_default);
        let bits =
            pixels.rgb_bit_count.or((alpha == 0xff).then_some(8)).filter(|bits| [8, 16, 24, 32].contains(bits))?;
        let grey = u32::MAX >> (32 - bits) & !alpha;
        let is_grey = pixels.flags.contains(PixelFormatFlags::LUMINANCE);
        Some(Self::masks(
            bits as usize / 8,
            if is_grey { [grey, grey, grey, alpha] } else { [red, green, blue, alpha] },
        ))
    }

    fn masks(size: usize, masks: [u32; 4]) -> Encoding {
        let fits_bytes = masks.iter().all(|mask| [0, 1, 2, 4, 8].contains(&mask.count_ones()));
        Encoding::Masks { size, masks, format: if fits_bytes { Format::RGBA8_UNORM } else { Format::RGBA32_FLOAT } }
    }

    pub fn format(self) -> Format {
        match self {
            Encoding::Shared(format) | Encoding::Masks { format, .. } | Encoding::Blocks { format, .. } => format,
            Encoding::SharedExponent => Format::words(3, Numeric::Float),
        }
    }

    /// The width of the widest channel in the file.
    pub fn stored_bits(self) -> u32 {
        match self {
            Encoding::Shared(format) => format.widths()[0].into(),
            Encoding::Masks { masks, .. } => masks.iter().map(|mask| mask.count_ones()).max().unwrap_or(0),
            Encoding::SharedExponent | Encoding::Blocks { scheme: 6, .. } => 16,
            Encoding::Blocks { .. } => 8,
        }
    }

    /// The bytes that a flat picture takes in the file.
    pub fn stored_size(self, [width, height]: [usize; 2]) -> usize {
        match self {
            Encoding::Shared(format) => width * height * format.size(),
            Encoding::Masks { size, .. } => width * height * size,
            Encoding::SharedExponent => width * height * 4,
            Encoding::Blocks { scheme: 1 | 4, .. } => width.div_ceil(4) * height.div_ceil(4) * 8,
            Encoding::Blocks { .. } => width.div_ceil(4) * height.div_ceil(4) * 16,
        }
    }

    pub fn decode(self, stored: &[u8], [width, height]: [usize; 2], texels: &mut [u8]) {
        let texel_size = self.format().size();
        match self {
            Encoding::Shared(_) => texels.copy_from_slice(stored),
            Encoding::Masks { size, masks, format } => {
                // Bytes on the sRGB curve stay as they are.
                let format = if format.numeric() == Numeric::Srgb { Format::RGBA8_UNORM } else { format };
                for (pixel, texel) in stored.chunks_exact(size).zip(texels.chunks_exact_mut(texel_size)) {
                    let bits = pixel.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
                    let channel = |index: usize| match masks[index] {
                        0 => f32::from(index == 3),
                        mask => (bits & mask) as f32 / mask as f32,
                    };
                    format.encode([0, 1, 2, 3].map(channel).map(f32::to_bits), texel);
                }
            }
            Encoding::SharedExponent => {
                for (&pixel, texel) in stored.as_chunks().0.iter().zip(texels.chunks_exact_mut(texel_size)) {
                    let bits = u32::from_le_bytes(pixel);
                    let channel = |shift: u32| (bits >> shift & 0x1ff) as f32 * 2f32.powi((bits >> 27) as i32 - 24);
                    texel.copy_from_slice([0, 9, 18].map(|shift| channel(shift).to_le_bytes()).as_flattened());
                }
            }
            Encoding::Blocks { scheme, is_signed, .. } => {
                for (index, block) in stored.chunks_exact(self.stored_size([4, 4])).enumerate() {
                    let (left, top) = (index % width.div_ceil(4) * 4, index / width.div_ceil(4) * 4);
                    let (decoded, length) =
                        (decode_block(scheme, is_signed, block), (width - left).min(4) * texel_size);
                    for (row, y) in decoded.chunks(4 * texel_size).zip(top..height.min(top + 4)) {
                        texels[(y * width + left) * texel_size..][..length].copy_from_slice(&row[..length]);
                    }
                }
            }
        }
    }
}

/// Sixteen texels of up to three floats.
fn decode_block(scheme: u8, is_signed: bool, block: &[u8]) -> [u8; 16 * 12] {
    let (mut bytes, mut floats) = ([0; 16 * 12], [0.0; 16 * 3]);
    match scheme {
        1 => bcdec_rs::bc1(block, &mut bytes, 16),
        2 => bcdec_rs::bc2(block, &mut bytes, 16),
        3 => bcdec_rs::bc3(block, &mut bytes, 16),
        4 => bcdec_rs::bc4_float(block, &mut floats, 4, is_signed),
        5 => bcdec_rs::bc5_float(block, &mut floats, 8, is_signed),
        6 => bcdec_rs::bc6h_float(block, &mut floats, 12, is_signed),
        _ => bcdec_rs::bc7(block, &mut bytes, 16),
    }
    if (4..=6).contains(&scheme) {
        bytes.copy_from_slice(floats.map(f32::to_le_bytes).as_flattened());
    }
    bytes
}
