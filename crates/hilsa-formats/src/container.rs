//! The `DXBC` container, which holds the chunks of shader models 4 to 6.

use std::fmt;

use smallvec::SmallVec;

use crate::bytes::Reader;
use crate::hash::hash;
use crate::sm4::{Decoder, Instruction, Opcode, control};
use crate::{Error, Result};

const HASH: std::ops::Range<usize> = 4..20;
const HEADER_SIZE: usize = 32;

/// A chunk's four-character name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tag(pub [u8; 4]);

impl Tag {
    /// Shader model 4 tokens.
    pub const SHDR: Tag = Tag(*b"SHDR");
    /// Shader model 5 tokens.
    pub const SHEX: Tag = Tag(*b"SHEX");
    pub const DXIL: Tag = Tag(*b"DXIL");
    /// Bindings and buffer layouts.
    pub const RDEF: Tag = Tag(*b"RDEF");
    /// Instruction counts.
    pub const STAT: Tag = Tag(*b"STAT");
    /// Optional features that the shader needs.
    pub const SFI0: Tag = Tag(*b"SFI0");
    /// Class types, class instances and interface slots.
    pub const IFCE: Tag = Tag(*b"IFCE");
    /// What Direct3D needs to know of a DXIL library.
    pub const RDAT: Tag = Tag(*b"RDAT");
    /// What Direct3D needs to check a pipeline of DXIL shaders.
    pub const PSV0: Tag = Tag(*b"PSV0");
    /// What identifies a DXIL shader to debuggers.
    pub const HASH: Tag = Tag(*b"HASH");
    /// DXIL with its debug information.
    pub const ILDB: Tag = Tag(*b"ILDB");
    /// The name of the program database.
    pub const ILDN: Tag = Tag(*b"ILDN");
    /// A root signature.
    pub const RTS0: Tag = Tag(*b"RTS0");
    /// The application's private data.
    pub const PRIV: Tag = Tag(*b"PRIV");
    /// An `fx_4_0` or `fx_4_1` effect.
    pub const FX10: Tag = Tag(*b"FX10");
    /// The Direct3D 9 program of a level 9 shader.
    pub const AON9: Tag = Tag(*b"Aon9");
    // The input, output and patch-constant signatures. `SignatureKind::tags` says which form each is.
    pub const ISGN: Tag = Tag(*b"ISGN");
    pub const ISG1: Tag = Tag(*b"ISG1");
    pub const OSGN: Tag = Tag(*b"OSGN");
    pub const OSG5: Tag = Tag(*b"OSG5");
    pub const OSG1: Tag = Tag(*b"OSG1");
    pub const PCSG: Tag = Tag(*b"PCSG");
    pub const PSG1: Tag = Tag(*b"PSG1");
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.0.escape_ascii())
    }
}

impl fmt::Debug for Tag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunk<'a> {
    pub tag: Tag,
    pub data: &'a [u8],
    /// Where `data` starts in the file that it came from.
    pub offset: usize,
}

impl<'a> Chunk<'a> {
    pub fn new(tag: Tag, data: &'a [u8]) -> Self {
        Self { tag, data, offset: 0 }
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let (tag, length) = (Tag(reader.array()?), reader.u32()?);
        Ok(Self { tag, offset: reader.offset(), data: reader.bytes(length as usize)? })
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.tag.0);
        out.extend((self.data.len() as u32).to_le_bytes());
        out.extend_from_slice(self.data);
    }

    pub(crate) fn reader(&self) -> Reader<'a> {
        Reader::new(self.data, self.offset)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Container<'a> {
    pub chunks: SmallVec<[Chunk<'a>; 8]>,
    /// The bytes that it was read from, if any.
    pub original: &'a [u8],
}

impl<'a> Container<'a> {
    pub const MAGIC: &'static [u8; 4] = b"DXBC";

    /// Finds the chunks. The hash is not checked: see [`hash_is_valid`].
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(Self::MAGIC) {
            return Err(Error::new(0, "this is not a DXBC container"));
        }
        let [version, size, count] = Reader::new(bytes, 0).at(HASH.end as u32)?.words()?;
        if version != 1 {
            return Err(Error::new(HASH.end, format!("unknown container version {version:#x}")));
        }
        let Some(bytes) = bytes.get(..size as usize) else {
            return Err(Error::new(24, format!("the container claims {size} bytes, but there are {}", bytes.len())));
        };
        let mut offsets = Reader::new(bytes, 0).at(HEADER_SIZE as u32)?;
        let mut chunks = SmallVec::new();
        for _ in 0..count {
            let offset = offsets.u32()?;
            chunks.push(Chunk::read(&mut offsets.at(offset)?)?);
        }
        Ok(Self { chunks, original: bytes })
    }

    /// Finds chunks that follow one another without a container's header, as DXC's separate reflection data does.
    pub fn parse_bare(bytes: &'a [u8]) -> Result<Self> {
        let (mut reader, mut chunks) = (Reader::new(bytes, 0), SmallVec::new());
        while reader.remaining() > 0 {
            chunks.push(Chunk::read(&mut reader)?);
        }
        Ok(Self { chunks, original: &[] })
    }

    /// The chunks without a container's header.
    pub fn write_bare(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.chunks.iter().for_each(|chunk| chunk.write(&mut out));
        out
    }

    /// Replaces the chunk that has this one's tag, or else adds it: before the one with the tag `before`, or last.
    pub fn set(&mut self, new: Chunk<'a>, before: Option<Tag>) {
        let place = |tag| self.chunks.iter().position(|chunk| Some(chunk.tag) == tag);
        match (place(Some(new.tag)), place(before)) {
            (Some(index), _) if self.chunks[index].data == new.data => {}
            (Some(index), _) => self.chunks[index] = new,
            (None, index) => self.chunks.insert(index.unwrap_or(self.chunks.len()), new),
        }
    }

    /// The name of the shader's program database.
    pub fn debug_name(&self) -> Option<&'a str> {
        self.chunk(Tag::ILDN)?.reader().string_at(4).ok()
    }

    /// What identifies a DXIL shader, whatever is stripped from it.
    pub fn shader_hash(&self) -> Option<[u8; 16]> {
        self.chunk(Tag::HASH)?.reader().at(4).ok()?.array().ok()
    }

    pub fn chunk(&self, tag: Tag) -> Option<Chunk<'a>> {
        self.first_of(&[tag])
    }

    /// The first chunk that has one of these tags.
    pub fn first_of(&self, tags: &[Tag]) -> Option<Chunk<'a>> {
        self.chunks.iter().find(|chunk| tags.contains(&chunk.tag)).copied()
    }

    /// The shader model 4 or 5 token stream.
    pub fn code(&self) -> Option<Chunk<'a>> {
        self.first_of(&[Tag::SHEX, Tag::SHDR])
    }

    /// Whether the program prints messages or aborts, which only Direct3D's debug layer allows.
    pub fn needs_debug_layer(&self) -> bool {
        let Some(Ok(mut decoder)) = self.code().map(Decoder::new) else { return false };
        let mut data = Instruction::new(Opcode::Nop);
        loop {
            match decoder.peek() {
                Some(Opcode::Abort | Opcode::DebugBreak) => return true,
                Some(Opcode::CustomData) if decoder.read(&mut data).is_ok() => {
                    if data.is_custom(control::MESSAGE) {
                        return true;
                    }
                }
                Some(_) if decoder.skip().is_ok() => {}
                _ => return false,
            }
        }
    }

    /// The container's bytes, with a correct hash. One that was signed for the debug layer alone stays so.
    pub fn write(&self) -> Vec<u8> {
        let mut offset = HEADER_SIZE + 4 * self.chunks.len();
        let size = offset + self.chunks.iter().map(|chunk| 8 + chunk.data.len()).sum::<usize>();
        let mut out = Vec::with_capacity(size);
        out.extend(Self::MAGIC);
        out.resize(HASH.end, 0);
        out.extend([1, size as u32, self.chunks.len() as u32].into_iter().flat_map(u32::to_le_bytes));
        for chunk in &self.chunks {
            out.extend((offset as u32).to_le_bytes());
            offset += 8 + chunk.data.len();
        }
        self.chunks.iter().for_each(|chunk| chunk.write(&mut out));
        let digest = hash(&out[HASH.end..], self.needs_debug_layer() || is_signed(self.original, true));
        out[HASH].copy_from_slice(&digest);
        out
    }
}

/// A signed container that holds these chunks.
pub fn write(chunks: &[(Tag, Vec<u8>)]) -> Vec<u8> {
    Container { chunks: chunks.iter().map(|(tag, data)| Chunk::new(*tag, data)).collect(), original: &[] }.write()
}

/// The contents of an `ILDN` chunk.
pub fn debug_name_part(name: &str) -> Vec<u8> {
    let length = name.len().min(u16::MAX.into());
    let mut chunk = [&[0, 0], &(length as u16).to_le_bytes(), &name.as_bytes()[..length]].concat();
    chunk.resize((chunk.len() + 1).next_multiple_of(4), 0);
    chunk
}

/// Whether a container carries the hash that Direct3D expects.
pub fn hash_is_valid(bytes: &[u8]) -> bool {
    is_signed(bytes, false) || is_signed(bytes, true)
}

fn is_signed(bytes: &[u8], for_debug_layer: bool) -> bool {
    let size = Reader::new(bytes, 0).at(24).and_then(|mut reader| reader.u32());
    size.ok()
        .and_then(|size| bytes.get(HASH.end..size as usize))
        .is_some_and(|body| hash(body, for_debug_layer) == bytes[HASH])
}
