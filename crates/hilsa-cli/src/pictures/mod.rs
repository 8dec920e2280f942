//! Picture files, as textures.

pub mod dds;
mod dds_formats;
pub mod png;

use crate::failure::{Failure, Result};
use crate::files;
use hilsa_cpu::Texture;
use std::io::{self, Write};
use std::path::Path;

/// The most texels along one side, as in Direct3D.
pub const LARGEST_SIDE: u32 = 16384;

type Coded<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Png,
    Dds,
}

/// What a picture file holds.
pub struct Picture {
    pub texture: Texture,
    /// The width of the file's widest channel.
    pub stored_bits: u32,
    /// The texels are not the file's own bytes.
    pub is_decoded: bool,
}

impl Kind {
    /// By the end of the name.
    pub fn of(path: &Path) -> Option<Kind> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "png" => Some(Kind::Png),
            "dds" => Some(Kind::Dds),
            _ => None,
        }
    }

    pub fn read(self, path: &Path) -> Result<Picture> {
        let file = files::read(path)?;
        if self == Kind::Png { png::decode(&file) } else { dds::decode(&file) }.map_err(cannot("read", path))
    }
}

pub fn cannot(verb: &str, path: &Path) -> impl FnOnce(Box<dyn std::error::Error>) -> Failure {
    move |error| Failure::CannotRun(format!("cannot {verb} {}: {error}", path.display()))
}

/// Writes the first level and layer as a PNG file of eight bits.
pub fn write(path: &Path, texture: &Texture) -> Result {
    files::write(path, &png::encode(texture, png::Depth::Eight).map_err(cannot("write", path))?)
}

/// A file in memory, for which a lack of memory is an error.
#[derive(Default)]
struct MemoryFile(Vec<u8>);

impl Write for MemoryFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(bytes.len())?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
