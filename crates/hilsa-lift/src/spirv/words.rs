//! A module's words, cut into instructions.

use crate::Result;
use ::spirv::Op as Spv;
use hilsa_ir::diagnostic::Diagnostic;

const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub op: Spv,
    /// All after the first.
    pub words: &'a [u32],
    /// In bytes.
    pub offset: usize,
}

pub(super) fn to_words(bytes: &[u8]) -> Result<Vec<u32>> {
    match bytes.as_chunks() {
        (words, []) if words.len() >= HEADER_WORDS => Ok(words.iter().map(|&word| u32::from_le_bytes(word)).collect()),
        _ => Err(Diagnostic::bad_binary(bytes.len(), "a SPIR-V module is a header and whole words")),
    }
}

pub(super) fn split(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let (mut instructions, mut next) = (Vec::with_capacity(words.len() / 4), HEADER_WORDS);
    while let Some(&first) = words.get(next) {
        let (offset, end) = (4 * next, next + (first >> 16) as usize);
        let operands = words.get(next + 1..end);
        let words = operands.ok_or_else(|| Diagnostic::bad_binary(offset, "an instruction's length is wrong"))?;
        let op = Spv::from_u32(first & 0xffff);
        let op = op.ok_or_else(|| Diagnostic::bad_binary(offset, format!("there is no opcode {}", first & 0xffff)))?;
        if !matches!(op, Spv::Nop | Spv::Line | Spv::NoLine) {
            instructions.push(Instruction { op, words, offset });
        }
        next = end;
    }
    Ok(instructions)
}

impl<'a> Instruction<'a> {
    pub fn first<const N: usize>(&self) -> Result<[u32; N]> {
        let lacking = || Diagnostic::bad_binary(self.offset, format!("Op{:?} lacks operands", self.op));
        self.words.first_chunk().copied().ok_or_else(lacking)
    }

    pub fn from(&self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or_default()
    }

    /// The string that starts at a word.
    pub fn text(&self, index: usize) -> String {
        let bytes = self.from(index).iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
        String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
    }
}
