//! From what a shader wrote to the contents of files.

use crate::failure::{Failure, Result};
use crate::messages;
use crate::pictures::{Kind, cannot, dds, png, png::Depth};
use hilsa_cpu::{Numeric, Resource, Texture};
use std::borrow::Cow;
use std::path::Path;

/// How deep PNG files are.
#[derive(Clone, Copy)]
pub enum PngDepth {
    Exactly(Depth),
    /// Deeper if the texels need it.
    AtLeast(Depth),
}

pub fn resource_file<'a>(resource: &'a Resource, path: &Path, depth: PngDepth) -> Result<Cow<'a, [u8]>> {
    match resource.as_texture().zip(Kind::of(path)) {
        Some((texture, kind)) => picture_file(texture, kind, path, depth).map(Cow::Owned),
        None => Ok(resource.bytes().into()),
    }
}

pub fn picture_file(texture: &Texture, kind: Kind, path: &Path, depth: PngDepth) -> Result<Vec<u8>> {
    if kind == Kind::Dds {
        return dds::encode(texture).map_err(cannot("write", path));
    }
    let name = path.display();
    if texture.slices() > 1 {
        return Err(Failure::CannotRun(format!("{name} cannot hold {} layers; name a DDS file", texture.slices())));
    }
    let largest = largest_integer(texture);
    let is_deep = largest > 0xff || texture.format.numeric() == Numeric::Unorm && texture.format.widths()[0] > 8;
    let depth = match depth {
        PngDepth::AtLeast(_) if is_deep => Depth::Sixteen,
        PngDepth::AtLeast(depth) | PngDepth::Exactly(depth) => depth,
    };
    if largest > depth.largest() {
        messages::warn(&format!(
            "{name} holds only 0 to {}, so values are clamped; a DDS file keeps them",
            depth.largest()
        ));
    }
    png::encode(texture, depth).map_err(cannot("write", path))
}

/// Negative ones count as very large. 0 for a texture of floats.
fn largest_integer(Texture { format, bytes, .. }: &Texture) -> u32 {
    let texels = if format.is_integer() { &bytes[..] } else { &[] };
    texels.chunks_exact(format.size()).flat_map(|texel| format.decode(texel)).max().unwrap_or(0)
}
