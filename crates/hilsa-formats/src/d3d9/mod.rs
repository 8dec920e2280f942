//! The token stream of shader models 1.1 to 3.0, its constant table, and its assembly text.

mod assemble;
mod check;
pub mod ctab;
pub mod debug;
mod fields;
pub mod level9;
pub(crate) mod listing;
mod opcode;
pub mod promises;
mod tokens;

use smallvec::SmallVec;
use std::fmt;

pub use assemble::{assemble, is_assembly, lists_preshader};
pub use fields::*;
pub use listing::disassemble;
pub use opcode::{Opcode, Slots};
pub use tokens::Decoder;

use crate::Result;
use crate::container::{Chunk, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub is_pixel: bool,
    pub major: u8,
    /// 1 for the extended profiles of shader model 2, and 255 for the software ones.
    pub minor: u8,
}

impl Version {
    pub fn from_token(token: u32) -> Option<Self> {
        let [minor, major, kind, 0xff] = token.to_le_bytes() else { return None };
        let is_known = matches!((major, minor), (1, 0..=1) | (2, 0 | 1 | 255) | (3, 0 | 255))
            || matches!((kind, major, minor), (0xff, 1, 2..=4));
        (is_known && kind >= 0xfe).then_some(Self { is_pixel: kind == 0xff, major, minor })
    }

    pub fn token(self) -> u32 {
        u32::from_le_bytes([self.minor, self.major, 0xfe + u8::from(self.is_pixel), 0xff])
    }

    pub fn model(self) -> (u8, u8) {
        (self.major, self.minor)
    }
}

/// The profile as listings name it, such as `ps_2_x`.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}s_{}_", if self.is_pixel { 'p' } else { 'v' }, self.major)?;
        match self.model() {
            (2, 1) => f.write_str("x"),
            (_, 255) => f.write_str("sw"),
            (_, minor) => write!(f, "{minor}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub file: File,
    pub number: u16,
    /// The file and component of the register that is added to the number.
    pub relative: Option<(File, u8)>,
}

impl Register {
    pub const fn new(file: File, number: u16) -> Self {
        Self { file, number, relative: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub register: Register,
    pub mask: u8,
    pub saturate: bool,
    pub partial_precision: bool,
    pub centroid: bool,
    /// The result is multiplied by two to this power.
    pub shift: i8,
}

impl Destination {
    pub const fn new(register: Register, mask: u8) -> Self {
        Self { register, mask, saturate: false, partial_precision: false, centroid: false, shift: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub register: Register,
    pub swizzle: [u8; 4],
    pub modifier: Modifier,
}

impl Source {
    pub const IDENTITY: [u8; 4] = [0, 1, 2, 3];

    pub const fn new(register: Register) -> Self {
        Self { register, swizzle: Self::IDENTITY, modifier: Modifier::None }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// A [`Comparison`], or [`Instruction::PROJECT`] or [`Instruction::BIAS`].
    pub controls: u8,
    /// It runs at the same time as the instruction before.
    pub coissue: bool,
    pub destination: Option<Destination>,
    pub predicate: Option<Source>,
    pub sources: SmallVec<[Source; 4]>,
    /// What a declaration declares, a definition's values, or a comment.
    pub words: SmallVec<[u32; 4]>,
    /// A number that whoever makes the instruction may attach, such as its place in the source. It is not stored.
    pub tag: u32,
}

impl Instruction {
    pub const PROJECT: u8 = 1;
    pub const BIAS: u8 = 2;

    #[inline]
    pub fn new(opcode: Opcode, destination: Option<Destination>, sources: &[Source]) -> Self {
        let (sources, words) = (SmallVec::from_slice(sources), SmallVec::new());
        Self { opcode, controls: 0, coissue: false, destination, predicate: None, sources, words, tag: 0 }
    }

    pub fn with_words(opcode: Opcode, destination: Destination, words: &[u32]) -> Self {
        Self { words: SmallVec::from_slice(words), ..Self::new(opcode, Some(destination), &[]) }
    }

    /// A comment that holds `data`, a whole number of words, under a four-character name.
    pub fn comment(name: [u8; 4], data: &[u8]) -> Self {
        let words = [name].into_iter().chain(data.as_chunks().0.iter().copied()).map(u32::from_le_bytes).collect();
        Self { words, ..Self::new(Opcode::Comment, None, &[]) }
    }

    pub fn declare_usage(destination: Destination, usage: Usage, index: u8) -> Self {
        Self::with_words(Opcode::Dcl, destination, &[1 << 31 | u32::from(index) << 16 | usage as u32])
    }

    pub fn declare_sampler(number: u16, kind: TextureKind) -> Self {
        let destination = Destination::new(Register::new(File::Sampler, number), 15);
        Self::with_words(Opcode::Dcl, destination, &[1 << 31 | (kind as u32) << 27])
    }

    /// The semantic that a declaration gives, and its index.
    pub fn usage(&self) -> Option<(Usage, u8)> {
        let word = self.words.first()?;
        Some((Usage::from_code(word & 31)?, (word >> 16 & 15) as u8))
    }

    pub fn texture_kind(&self) -> Option<TextureKind> {
        TextureKind::from_code(self.words.first()? >> 27 & 15)
    }
}

/// A whole token stream. [`Decoder`] reads one without holding it all.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub version: Version,
    pub instructions: Vec<Instruction>,
}

impl Program {
    /// `offset` is where `bytes` start in their file.
    pub fn read(bytes: &[u8], offset: usize) -> Result<Self> {
        let mut decoder = Decoder::new(bytes, offset)?;
        let instructions = std::iter::from_fn(|| decoder.read().transpose()).collect::<Result<_>>()?;
        Ok(Self { version: decoder.version(), instructions })
    }

    pub fn slots(&self) -> Slots {
        self.instructions.iter().fold(Slots::default(), |sum, inst| {
            let Slots { texture, arithmetic } = inst.slots(self.version);
            Slots { texture: sum.texture + texture, arithmetic: sum.arithmetic + arithmetic }
        })
    }
}

/// The data of the first comment with this name that comes before any instruction.
pub fn find_comment(bytes: &[u8], name: [u8; 4]) -> Option<Chunk<'_>> {
    let mut offset = 4;
    while let [0xfe, 0xff, low, high] = *bytes.get(offset..)?.first_chunk()? {
        let data = bytes.get(offset + 4..)?.get(..4 * usize::from(u16::from_le_bytes([low, high & 0x7f])))?;
        if let Some(data) = data.strip_prefix(&name) {
            return Some(Chunk { tag: Tag(name), data, offset: offset + 8 });
        }
        offset += 4 + data.len();
    }
    None
}
