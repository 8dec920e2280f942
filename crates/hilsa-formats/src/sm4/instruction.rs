use smallvec::SmallVec;

use super::{Dimension, Opcode, Operand, ReturnType, control};

/// An instruction or a declaration.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub opcode: Opcode,
    /// The opcode token without its opcode and length. See [`control`].
    pub controls: u32,
    pub texel_offset: Option<[i8; 3]>,
    /// The dimension and structure stride of the resource, which shader model 5.0 repeats at each use.
    pub resource: Option<(Dimension, u16)>,
    pub return_types: Option<[ReturnType; 4]>,
    /// [`Opcode::operand_count`] of them, destinations first. A message has one for each argument.
    pub operands: SmallVec<[Operand; 4]>,
    /// The tokens that are not operands: a declaration's numbers, `fcall`'s call site, custom data.
    pub words: SmallVec<[u32; 4]>,
    /// A number that whoever makes the instruction may attach, such as its place in the source. It is not stored.
    pub tag: u32,
}

impl Instruction {
    pub fn new(opcode: Opcode) -> Self {
        Self::with(opcode, 0, &[], &[])
    }

    pub fn with(opcode: Opcode, controls: u32, operands: &[Operand], words: &[u32]) -> Self {
        let (operands, words) = (SmallVec::from_slice(operands), SmallVec::from_slice(words));
        Self { opcode, controls, texel_offset: None, resource: None, return_types: None, operands, words, tag: 0 }
    }

    #[inline]
    pub fn has(&self, flag: u32) -> bool {
        self.controls & flag != 0
    }

    /// The enumeration or count, `width` bits wide, in a declaration's opcode token.
    pub fn field(&self, width: u32) -> u32 {
        self.controls >> control::FIELD_SHIFT & ((1 << width) - 1)
    }

    #[inline]
    pub fn precise_mask(&self) -> u8 {
        (self.controls >> control::PRECISE_SHIFT & 15) as u8
    }

    /// Whether this is custom data of the given class.
    pub fn is_custom(&self, class: u32) -> bool {
        self.opcode == Opcode::CustomData && self.controls == class
    }

    /// What a `printf` or `errorf` says.
    pub fn message(&self) -> Option<Message> {
        let (&[id, _, length], text) = self.words.split_first_chunk().filter(|_| self.is_custom(control::MESSAGE))?;
        let text = text.iter().flat_map(|word| word.to_le_bytes()).take(length as usize).collect();
        Some(Message { is_error: id == Message::ERROR_ID, text })
    }
}

/// Text for the debug layer, with a format as in C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub is_error: bool,
    pub text: Vec<u8>,
}

impl Message {
    const ERROR_ID: u32 = 0x0020_0103;
    const MESSAGE_ID: u32 = 0x0020_0102;
    const PRINTF_FORMAT: u32 = 1;

    pub fn instruction(&self, arguments: &[Operand]) -> Instruction {
        let id = if self.is_error { Self::ERROR_ID } else { Self::MESSAGE_ID };
        let mut words = vec![id, Self::PRINTF_FORMAT, self.text.len() as u32];
        let padded = [&self.text[..], &[0; 4]].concat();
        words.extend(padded.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        Instruction::with(Opcode::CustomData, control::MESSAGE, arguments, &words)
    }
}

impl ReturnType {
    /// The four types in the low 16 bits of `token`.
    pub fn unpack(token: u32) -> Option<[Self; 4]> {
        let [x, y, z, w] = [0, 4, 8, 12].map(|shift| Self::from_code(token >> shift & 15));
        Some([x?, y?, z?, w?])
    }

    pub fn pack(types: [Self; 4]) -> u32 {
        types.iter().rev().fold(0, |token, &ty| token << 4 | ty as u32)
    }
}
