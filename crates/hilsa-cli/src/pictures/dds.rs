//! DDS files: textures of any dimension, with their layers and levels.

use super::dds_formats::{Encoding, dxgi_format};
use super::{Coded, LARGEST_SIDE, MemoryFile, Picture};
use ddsfile::{AlphaMode, Caps2, D3D10ResourceDimension, FourCC, Header, Header10, MiscFlag};
use hilsa_cpu::{Dimension, Shape, Texture};
use std::io::Write;

const MAGIC: &[u8] = b"DDS ";
const LEVEL_COUNT_OFFSET: usize = 28;
const MOST_LAYERS: u32 = 6 * 2048;

/// Formats that the engine lacks, such as compressed ones, are decoded.
pub fn decode(file: &[u8]) -> Coded<Picture> {
    let mut data = file.strip_prefix(MAGIC).ok_or("it is not a DDS file")?;
    let mut header = Header::read(&mut data)?;
    // Many writers leave out the flag that says that there is a count, and Direct3D's loaders do not look for it.
    header.mip_map_count = file[LEVEL_COUNT_OFFSET..].first_chunk().map(|&count| u32::from_le_bytes(count));
    let extension = (header.spf.fourcc == Some(FourCC(FourCC::DX10))).then(|| Header10::read(&mut data)).transpose()?;
    let shape = shape(&header, extension.as_ref())?;
    let encoding = match &extension {
        Some(extension) => Encoding::of_dxgi(extension.dxgi_format)
            .ok_or_else(|| format!("its format, {:?}, is not supported", extension.dxgi_format))?,
        None => Encoding::of_legacy(&header.spf).ok_or("its format is not supported")?,
    };
    // Each layer holds its levels, and each level its slices, in the file as in the texture.
    let slices = (0..shape.layers).flat_map(|_| 0..shape.levels).flat_map(|level| {
        let [width, height, depth] = shape.level_size(level).map(|extent| extent as usize);
        std::iter::repeat_n([width, height], depth)
    });
    let needed: u64 = slices.clone().map(|size| encoding.stored_size(size) as u64).sum();
    if needed > data.len() as u64 {
        return Err(format!("its texels take {needed} bytes, and it has {}", data.len()).into());
    }
    let (mut texture, mut start) = (Texture::try_new(shape, encoding.format())?, 0);
    for size in slices {
        let (stored, rest) = data.split_at(encoding.stored_size(size));
        let end = start + size[0] * size[1] * texture.format.size();
        encoding.decode(stored, size, &mut texture.bytes[start..end]);
        (data, start) = (rest, end);
    }
    Ok(Picture { texture, stored_bits: encoding.stored_bits(), is_decoded: !matches!(encoding, Encoding::Shared(_)) })
}

fn shape(header: &Header, extension: Option<&Header10>) -> Coded<Shape> {
    let dimension = match extension {
        Some(it) if it.resource_dimension == D3D10ResourceDimension::Texture1D => Dimension::D1,
        Some(it) if it.resource_dimension == D3D10ResourceDimension::Texture3D => Dimension::D3,
        Some(it) if it.misc_flag.contains(MiscFlag::TEXTURECUBE) => Dimension::Cube,
        None if header.caps2.contains(Caps2::VOLUME) => Dimension::D3,
        None if header.caps2.contains(Caps2::CUBEMAP | Caps2::CUBEMAP_ALLFACES) => Dimension::Cube,
        None if header.caps2.contains(Caps2::CUBEMAP) => return Err("its cube lacks some faces".into()),
        _ => Dimension::D2,
    };
    let height = if dimension == Dimension::D1 { 1 } else { header.height };
    let size = [header.width, height, header.depth.filter(|_| dimension == Dimension::D3).unwrap_or(1)];
    let faces = if dimension == Dimension::Cube { 6 } else { 1 };
    let layers = extension.map_or(1, |it| it.array_size.max(1)).saturating_mul(faces);
    let shape = Shape::new(dimension, size).with_layers(layers).with_levels(header.mip_map_count.unwrap_or(1).max(1));
    let most_layers = if dimension == Dimension::D3 { 1 } else { MOST_LAYERS };
    if size.iter().any(|extent| !(1..=LARGEST_SIDE).contains(extent)) || layers > most_layers {
        return Err(format!(
            "a texture has 1 to {LARGEST_SIDE} texels each way, and this kind at most {most_layers} layers"
        )
        .into());
    }
    if shape.levels > shape.full_levels() {
        return Err("it has more levels than its size allows".into());
    }
    Ok(shape)
}

pub fn encode(texture: &Texture) -> Coded<Vec<u8>> {
    let Shape { dimension, size: [width, height, depth], layers, levels, samples, .. } = texture.shape;
    if samples > 1 {
        return Err("a DDS file cannot hold samples".into());
    }
    let format = dxgi_format(texture.format).ok_or_else(|| format!("a DDS file cannot hold {}", texture.format))?;
    let (kind, caps, count) = match dimension {
        Dimension::D1 => (D3D10ResourceDimension::Texture1D, None, layers),
        Dimension::D2 => (D3D10ResourceDimension::Texture2D, None, layers),
        Dimension::D3 => (D3D10ResourceDimension::Texture3D, Some(Caps2::VOLUME), 1),
        Dimension::Cube => {
            (D3D10ResourceDimension::Texture2D, Some(Caps2::CUBEMAP | Caps2::CUBEMAP_ALLFACES), layers / 6)
        }
    };
    let mut file = MemoryFile(MAGIC.to_vec());
    Header::new_dxgi(height, width, Some(depth), format, Some(levels), Some(layers), caps)?.write(&mut file)?;
    Header10::new(format, dimension == Dimension::Cube, kind, count, AlphaMode::Unknown).write(&mut file)?;
    file.write_all(&texture.bytes)?;
    Ok(file.0)
}
