//! The chunks of a `DXBC` container, whichever shader model it holds.

use crate::Error;
use hilsa_formats::container::{self as format, Tag};
use hilsa_lift::malformed;

/// The names of the chunks that hold reflection data. Direct3D runs a shader without them.
pub const REFLECTION: &[[u8; 4]] = &[*b"RDEF", *b"STAT"];
/// The names of the chunks that hold debug information.
pub const DEBUG: &[[u8; 4]] = &[*b"SDBG", *b"SPDB", *b"ILDB", *b"ILDN"];
/// The same, without the name of the program database. FXC strips only these.
pub const DEBUG_DATA: &[[u8; 4]] = &[*b"SDBG", *b"SPDB", *b"ILDB"];
/// The name of the chunk that holds an application's own data.
pub const PRIVATE: [u8; 4] = Tag::PRIV.0;
/// The name of the chunk that holds a root signature.
pub const ROOT_SIGNATURE: [u8; 4] = Tag::RTS0.0;

/// A container's chunks, in order. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Container<'a>(format::Container<'a>);

impl<'a> Container<'a> {
    /// Finds the chunks, whether or not the hash is right.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Ok(Self(format::Container::parse(bytes).map_err(malformed)?))
    }

    /// Each chunk's name and data.
    pub fn chunks(&self) -> impl Iterator<Item = ([u8; 4], &'a [u8])> {
        self.0.chunks.iter().map(|chunk| (chunk.tag.0, chunk.data))
    }

    /// The contents of the part with this name.
    pub fn get(&self, name: [u8; 4]) -> Option<&'a [u8]> {
        self.0.chunk(Tag(name)).map(|chunk| chunk.data)
    }

    /// Replaces the chunk of this name, or adds one at the end.
    pub fn set(&mut self, name: [u8; 4], data: &'a [u8]) {
        self.0.set(format::Chunk::new(Tag(name), data), None);
    }

    /// Removes every chunk that has one of these names.
    pub fn remove(&mut self, names: &[[u8; 4]]) {
        self.0.chunks.retain(|chunk| !names.contains(&chunk.tag.0));
    }

    /// The container, with the hash that Direct3D expects.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.write()
    }
}

/// Whether a container carries the hash that Direct3D expects.
pub fn is_signed(bytes: &[u8]) -> bool {
    format::hash_is_valid(bytes)
}
