//! The token stream of shader models 4.0 to 5.1.

mod decode;
mod encode;
mod fields;
mod instruction;
mod opcode;
mod operand;

use std::fmt;

pub use decode::Decoder;
pub use encode::Encoder;
pub use fields::*;
pub use instruction::{Instruction, Message};
pub use opcode::Opcode;
pub(crate) use opcode::{Category, LiteralStyle};
pub use operand::{Components, Operand, Relative};

use crate::Result;
use crate::container::{Chunk, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub program: ProgramType,
    pub major: u8,
    pub minor: u8,
}

impl Version {
    /// Whether resources are declared as ranges in register spaces, as in shader model 5.1.
    pub fn has_ranges(self) -> bool {
        (self.major, self.minor) >= (5, 1)
    }
}

/// The profile, such as `ps_5_0`.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}_{}_{}", self.program.name(), self.major, self.minor)
    }
}

/// A whole token stream. [`Decoder`] reads one without holding it all.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub version: Version,
    pub instructions: Vec<Instruction>,
}

impl Program {
    pub fn read(chunk: Chunk) -> Result<Self> {
        let mut decoder = Decoder::new(chunk)?;
        let mut instructions = Vec::new();
        let mut instruction = Instruction::new(Opcode::Nop);
        while decoder.read(&mut instruction)? {
            instructions.push(instruction.clone());
        }
        Ok(Self { version: decoder.version(), instructions })
    }

    pub fn write(&self) -> Vec<u8> {
        let mut encoder = Encoder::new(self.version);
        self.instructions.iter().for_each(|instruction| encoder.push(instruction));
        encoder.finish()
    }

    /// The byte at which each instruction starts.
    pub fn offsets(&self) -> impl Iterator<Item = u32> {
        let mut encoder = Encoder::new(self.version);
        self.instructions.iter().map(move |instruction| {
            let start = encoder.size();
            encoder.push(instruction);
            start
        })
    }

    /// The tag of the chunk that holds this program.
    pub fn tag(&self) -> Tag {
        let extended = self.version.major >= 5
            || self.version.program == ProgramType::Compute
            || self.global_flags() & !control::REFACTORING_ALLOWED != 0;
        if extended { Tag::SHEX } else { Tag::SHDR }
    }

    pub fn global_flags(&self) -> u32 {
        self.first(Opcode::DclGlobalFlags).map_or(0, |declaration| declaration.controls)
    }

    pub fn first(&self, opcode: Opcode) -> Option<&Instruction> {
        self.instructions.iter().find(|instruction| instruction.opcode == opcode)
    }
}
