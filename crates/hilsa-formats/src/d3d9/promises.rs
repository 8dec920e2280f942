//! The float registers that `#pragma def` says the application fills.
//!
//! Microsoft's compiler reads them without a trace in the bytecode. Hilsa records them in a comment, which Direct3D
//! passes over, so that the shader can be run and compared without its application.

use super::{File, Instruction, Program, Register, find_comment};

const NAME: [u8; 4] = *b"PDEF";
/// Each entry of the comment is a register's number and its four values.
const ENTRY_BYTES: usize = 20;

/// `None` if nothing is promised.
pub fn comment(promises: &[(u16, [f32; 4])]) -> Option<Instruction> {
    let words =
        promises.iter().flat_map(|&(register, values)| [register.into()].into_iter().chain(values.map(f32::to_bits)));
    let data: Vec<u8> = words.take(0x7ffe / 5 * 5).flat_map(u32::to_le_bytes).collect();
    (!data.is_empty()).then(|| Instruction::comment(NAME, &data))
}

/// Each promised register of a shader, with the bits of its values.
pub fn read(bytecode: &[u8]) -> impl Iterator<Item = (Register, [u32; 4])> {
    find_comment(bytecode, NAME).map_or(&[][..], |comment| comment.data).as_chunks::<ENTRY_BYTES>().0.iter().map(
        |entry| {
            let word = |index: usize| u32::from_le_bytes(entry.as_chunks().0[index]);
            let register = Register::new(File::CONSTANTS[word(0) as usize / 2048 % 4], (word(0) % 2048) as u16);
            (register, [1, 2, 3, 4].map(word))
        },
    )
}

/// The shader `to` with the promises of `from`. `None` if there is nothing to add, or `to` is no such shader.
pub fn copy(from: &[u8], to: &[u8]) -> Option<Vec<u8>> {
    let data = find_comment(from, NAME).filter(|_| find_comment(to, NAME).is_none())?.data;
    let mut program = Program::read(to, 0).ok()?;
    program.instructions.insert(0, Instruction::comment(NAME, data));
    Some(program.write())
}
