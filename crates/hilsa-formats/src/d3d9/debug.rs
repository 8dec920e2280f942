//! The comment that gives a Direct3D 9 shader's instructions their lines.

use super::Instruction;
use crate::bytes::to_bytes;
use crate::lines::{Line, number_files};

const NAME: [u8; 4] = *b"DBUG";
const HEADER_BYTES: u32 = 40;
/// A comment's length has fifteen bits, and counts words.
const MOST_BYTES: usize = 4 * 0x7ffe;
const NO_FILE: u32 = 0xffff;

/// The comment for a program that it is put at the start of. `lines` has an entry for each instruction that is no
/// comment, with line 0 if it has none. `None` if they do not fit a comment.
pub fn comment(lines: &[Line], creator: &str) -> Option<Instruction> {
    let (files, indices) = number_files(std::iter::empty(), lines);
    let mut text = Vec::new();
    let mut add = |name: &str| {
        let offset = HEADER_BYTES + text.len() as u32;
        text.extend(name.bytes().chain([0]));
        offset
    };
    let (creator, mut words) = (add(creator), Vec::from_iter(files.iter().map(|name| add(name))));
    text.resize(text.len().next_multiple_of(4), 0);
    let file_table = HEADER_BYTES + text.len() as u32;
    let line_table = file_table + 4 * files.len() as u32;
    let size = line_table + 8 * lines.len() as u32;
    for (line, file) in lines.iter().zip(indices) {
        // The comment's token and its name move the instruction too.
        words.extend([
            line.line.min(0xffff) | if line.line == 0 { NO_FILE } else { file } << 16,
            line.offset + size + 8,
        ]);
    }
    let header = [HEADER_BYTES, creator, 0, files.len() as u32, file_table, lines.len() as u32, line_table, 0, 0, 0];
    let data = [to_bytes(&header), text, to_bytes(&words)].concat();
    (data.len() <= MOST_BYTES).then(|| Instruction::comment(NAME, &data))
}
