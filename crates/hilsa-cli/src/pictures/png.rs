//! PNG files, of eight or sixteen bits in a channel.

use super::{Coded, LARGEST_SIDE, MemoryFile, Picture};
use hilsa_cpu::{Format, Numeric, Place, Shape, Texture};
use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};
use std::io::{Cursor, Write};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Depth {
    #[value(name = "8")]
    Eight,
    #[value(name = "16")]
    Sixteen,
}

impl Depth {
    pub fn format(self) -> Format {
        if self == Depth::Eight { Format::RGBA8_UNORM } else { Format::RGBA16_UNORM }
    }

    pub fn largest(self) -> u32 {
        if self == Depth::Eight { 0xff } else { 0xffff }
    }
}

/// Gives four normalised channels of the file's own depth.
pub fn decode(file: &[u8]) -> Coded<Picture> {
    let mut decoder = Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND | Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let ((width, height), (colour, bits)) = (reader.info().size(), reader.output_color_type());
    if width.max(height) > LARGEST_SIDE {
        return Err(format!("it is more than {LARGEST_SIDE} pixels across").into());
    }
    let depth = if bits == BitDepth::Sixteen { Depth::Sixteen } else { Depth::Eight };
    let mut texture = Texture::try_new(Shape::flat(width, height), depth.format())?;
    reader.next_frame(&mut texture.bytes)?;
    if colour == ColorType::GrayscaleAlpha {
        spread_grey(&mut texture.bytes, depth.format().size() / 4);
    }
    if depth == Depth::Sixteen {
        swap_bytes(&mut texture.bytes);
    }
    let info = reader.info();
    let stored_bits = if info.color_type == ColorType::Indexed { 8 } else { info.bit_depth as u32 };
    Ok(Picture { texture, stored_bits, is_decoded: true })
}

/// Makes four channels of the two that fill the first half of `bytes`.
fn spread_grey(bytes: &mut [u8], channel_size: usize) {
    for channel in (0..bytes.len() / channel_size).rev() {
        let source = (channel / 4 * 2 + channel % 4 / 3) * channel_size;
        bytes.copy_within(source..source + channel_size, channel * channel_size);
    }
}

/// A PNG file has the high byte first.
fn swap_bytes(channels: &mut [u8]) {
    channels.as_chunks_mut::<2>().0.iter_mut().for_each(|channel| channel.reverse());
}

/// Takes the first level and layer. Floats go from black at 0 to white at 1, and integers keep their values.
pub fn encode(texture: &Texture, depth: Depth) -> Coded<Vec<u8>> {
    let ([width, height, _], format) = (texture.shape.size, depth.format());
    let is_stored_alike = matches!(texture.format.numeric(), Numeric::Unorm | Numeric::Srgb | Numeric::Uint)
        && (texture.format.widths(), texture.shape.samples) == (format.widths(), 1);
    let (mut file, mut row) = (MemoryFile::default(), vec![0; width as usize * format.size()]);
    let mut encoder = Encoder::new(&mut file, width, height);
    encoder.set_color(ColorType::Rgba);
    encoder.set_depth(if depth == Depth::Eight { BitDepth::Eight } else { BitDepth::Sixteen });
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(1 << 16)?;
    for y in 0..height {
        if is_stored_alike {
            let size = row.len();
            row.copy_from_slice(&texture.bytes[y as usize * size..][..size]);
        } else {
            for (pixel, x) in row.chunks_exact_mut(format.size()).zip(0..) {
                format.encode(colour(texture, Place { texel: [x, y, 0], ..Place::default() }, depth), pixel);
            }
        }
        if depth == Depth::Sixteen {
            swap_bytes(&mut row);
        }
        rows.write_all(&row)?;
    }
    rows.finish()?;
    writer.finish()?;
    Ok(file.0)
}

/// As the bits of floats.
fn colour(texture: &Texture, place: Place, depth: Depth) -> [u32; 4] {
    let mut texel = texture.resolve(place);
    let level = |value: f32| (value / depth.largest() as f32).to_bits();
    match texture.format.numeric() {
        Numeric::Uint => texel = texel.map(|value| level(value as f32)),
        Numeric::Sint => texel = texel.map(|value| level(value as i32 as f32)),
        Numeric::Srgb => {
            let mut stored = [0; 4];
            texture.format.encode(texel, &mut stored);
            texel = Format::RGBA8_UNORM.decode(&stored);
        }
        _ => {}
    }
    if texture.format.channels() < 4 {
        texel[3] = 1f32.to_bits();
    }
    texel
}
