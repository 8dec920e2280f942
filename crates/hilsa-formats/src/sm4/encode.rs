use super::*;
use crate::bytes::to_bytes;
use crate::signature::MinPrecision;

const EXTENDED: u32 = 1 << 31;
const MAX_SHORT_LENGTH: usize = 127;

/// Writes a token stream, in the shortest form of each token.
pub struct Encoder {
    tokens: Vec<u32>,
}

impl Encoder {
    pub fn new(Version { program, major, minor }: Version) -> Self {
        Self { tokens: vec![(program as u32) << 16 | u32::from(major << 4 | minor), 0] }
    }

    pub fn push(&mut self, instruction: &Instruction) {
        let start = self.tokens.len();
        self.tokens.push(instruction.opcode as u32 | instruction.controls);
        if instruction.opcode == Opcode::CustomData {
            return self.custom_data(instruction);
        }
        self.extensions(instruction);
        let leading = if instruction.opcode == Opcode::FCall { instruction.words.len() } else { 0 };
        self.tokens.extend_from_slice(&instruction.words[..leading]);
        instruction.operands.iter().for_each(|operand| self.operand(operand));
        self.tokens.extend_from_slice(&instruction.words[leading..]);
        let length = self.tokens.len() - start;
        if length <= MAX_SHORT_LENGTH {
            self.tokens[start] |= (length as u32) << 24;
        } else {
            self.tokens[start] |= EXTENDED;
            self.tokens.insert(start + 1, length as u32 + 1);
        }
    }

    /// How many bytes are written so far.
    pub fn size(&self) -> u32 {
        4 * self.tokens.len() as u32
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.tokens[1] = self.tokens.len() as u32;
        to_bytes(&self.tokens)
    }

    fn custom_data(&mut self, instruction: &Instruction) {
        let length_at = self.tokens.len();
        self.tokens.push(0);
        let mut words = &instruction.words[..];
        if let Some((header, text)) = words.split_first_chunk::<3>().filter(|_| instruction.is_custom(control::MESSAGE))
        {
            self.tokens.extend(header);
            self.tokens.extend([instruction.operands.len() as u32, 0]);
            let arguments = self.tokens.len();
            instruction.operands.iter().for_each(|operand| self.operand(operand));
            self.tokens[arguments - 1] = (self.tokens.len() - arguments) as u32;
            words = text;
        }
        self.tokens.extend_from_slice(words);
        self.tokens[length_at] = (self.tokens.len() - length_at + 1) as u32;
    }

    fn extend_last(&mut self, token: u32) {
        let last = self.tokens.len() - 1;
        self.tokens[last] |= EXTENDED;
        self.tokens.push(token);
    }

    fn extensions(&mut self, instruction: &Instruction) {
        if let Some(offset) = instruction.texel_offset {
            let [u, v, w] = offset.map(|texels| texels as u32 & 15);
            self.extend_last(1 | u << 9 | v << 13 | w << 17);
        }
        if let Some((dimension, stride)) = instruction.resource {
            self.extend_last(2 | (dimension as u32) << 6 | (u32::from(stride) & 0xfff) << 11);
        }
        if let Some(types) = instruction.return_types {
            self.extend_last(3 | ReturnType::pack(types) << 6);
        }
    }

    fn operand(&mut self, operand: &Operand) {
        let start = self.tokens.len();
        let selection = match operand.components {
            Components::None => 0,
            Components::Scalar => 1,
            Components::Mask(bits) => 2 | u32::from(bits) << 4,
            Components::Swizzle(bits) => 6 | u32::from(bits) << 4,
            Components::Select(bits) => 10 | u32::from(bits) << 4,
        };
        self.tokens.push(selection | (operand.file as u32) << 12 | u32::from(operand.index_count) << 20);
        if operand.negate || operand.absolute || operand.non_uniform || operand.precision != MinPrecision::Full {
            let modifier = u32::from(operand.negate) | u32::from(operand.absolute) << 1;
            let precision = operand.precision as u32 & 7;
            self.extend_last(1 | modifier << 6 | precision << 14 | u32::from(operand.non_uniform) << 17);
        }
        self.tokens.extend_from_slice(operand.literal());
        for index in 0..usize::from(operand.index_count) {
            let (offset, relative) = (operand.values[index], operand.relative[index]);
            if offset != 0 || relative.is_none() {
                self.tokens.push(offset);
            }
            if let Some(relative) = relative {
                self.tokens[start] |= (2 + u32::from(offset != 0)) << (22 + 3 * index);
                self.operand(&relative.operand());
            }
        }
    }
}
