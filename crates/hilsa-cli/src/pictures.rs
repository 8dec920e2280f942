//! PNG files, as textures.

use crate::failure::{Failure, Result};
use crate::files;
use hilsa_cpu::{Format, Numeric, Place, Shape, Texture};
use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};
use std::io::Cursor;
use std::path::Path;

pub fn is_picture(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

pub fn read(path: &Path) -> Result<Texture> {
    let failed = |error| Failure::CannotRun(format!("cannot read {}: {error}", path.display()));
    let mut decoder = Decoder::new(Cursor::new(files::read(path)?));
    decoder.set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
    let mut reader = decoder.read_info().map_err(failed)?;
    let (width, height) = reader.info().size();
    if width.max(height) > 16384 {
        return Err(Failure::CannotRun(format!("{} is more than 16384 pixels across", path.display())));
    }
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    if reader.next_frame(&mut bytes).map_err(failed)?.color_type == ColorType::GrayscaleAlpha {
        bytes = bytes.as_chunks().0.iter().flat_map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect();
    }
    Ok(Texture { shape: Shape::flat(width, height), format: Format::RGBA8_UNORM, bytes })
}

/// Writes the first level and layer. Floats from 0 to 1, and integers from 0 to 255, go from black to white.
pub fn write(path: &Path, texture: &Texture) -> Result {
    let [width, height, _] = texture.shape.size;
    let mut pixels = Texture::new(Shape::flat(width, height), Format::RGBA8_UNORM);
    let places = (0..height).flat_map(|y| (0..width).map(move |x| Place { texel: [x, y, 0], ..Place::default() }));
    for (pixel, place) in pixels.bytes.as_chunks_mut().0.iter_mut().zip(places) {
        let texel = texture.resolve(place);
        match texture.format.numeric() {
            Numeric::Uint | Numeric::Sint => {
                *pixel = [texel[0], texel[1], texel[2], 255].map(|it| (it as i32).clamp(0, 255) as u8)
            }
            _ => Format::RGBA8_UNORM.encode(texel, pixel),
        }
    }
    let mut file = Vec::new();
    let mut encoder = Encoder::new(&mut file, width, height);
    encoder.set_color(ColorType::Rgba);
    encoder.set_depth(BitDepth::Eight);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels.bytes));
    written.map_err(|error| Failure::CannotRun(format!("cannot write {}: {error}", path.display())))?;
    files::write(path, &file)
}
