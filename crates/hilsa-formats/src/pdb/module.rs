//! The one module of a database: its symbols and lines, and the stream that says where those are.

use super::{Database, MODULE_STREAM, NO_STREAM, SECTION_STREAM, StringTable, pair};
use crate::bytes::to_bytes;

const COMPILER_RECORD: u16 = 0x113c;
const ENVIRONMENT_RECORD: u16 = 0x113d;
const PROCEDURE_RECORD: u16 = 0x1110;
const END_RECORD: u16 = 6;
/// A record's length has sixteen bits.
const MOST_RECORD_BYTES: usize = 0xff00;

const LINES_SUBSECTION: u32 = 0xf2;
const FILES_SUBSECTION: u32 = 0xf4;
const IS_STATEMENT: u32 = 1 << 31;
const LAST_LINE: u32 = 0xff_ffff;

/// The flags of a section that holds code.
const CODE: u32 = 0x6000_0020;

fn record(kind: u16, parts: &[&[u8]]) -> Vec<u8> {
    let mut body = parts.concat();
    body.resize(body.len().min(MOST_RECORD_BYTES).next_multiple_of(4), 0);
    [&to_bytes(&[pair(body.len() as u16 + 2, kind)])[..], &body].concat()
}

/// The compiler, its options, and one procedure that spans the code.
pub(super) fn symbols(database: &Database) -> Vec<u8> {
    const HLSL: u32 = 0x10;
    const DIRECT3D_11_SHADER: u16 = 0x100;
    let compiler = [&to_bytes(&[HLSL])[..], &DIRECT3D_11_SHADER.to_le_bytes(), &[0; 16], b"Hilsa\0"];
    let mut environment = vec![0];
    // An empty text would end the list.
    for (name, value) in database.settings.iter().filter(|(_, value)| !value.is_empty()) {
        if environment.len() + name.len() + value.len() + 3 < MOST_RECORD_BYTES {
            environment.extend(name.bytes().chain([0]).chain(value.bytes()).chain([0]));
        }
    }
    let head = [to_bytes(&[4]), record(COMPILER_RECORD, &compiler), record(ENVIRONMENT_RECORD, &[&environment, &[0]])]
        .concat();
    let start = database.lines.first().map_or(0, |line| line.offset);
    let length = database.code_size.saturating_sub(start);
    let procedure = |end: usize| {
        let extent = to_bytes(&[0, end as u32, 0, length, 0, length, 0, start]);
        record(PROCEDURE_RECORD, &[&extent, &[1, 0, 0], database.entry.as_bytes(), &[0]])
    };
    let procedure = procedure(head.len() + procedure(0).len());
    [head, procedure, record(END_RECORD, &[])].concat()
}

/// The list of files, and a block of lines for each run of instructions from one of them. `files` has each line's.
pub(super) fn lines(database: &Database, names: &StringTable, files: &[u32]) -> Vec<u8> {
    const HAS_COLUMNS: u16 = 1;
    let mut words = vec![FILES_SUBSECTION, 8 * names.offsets.len() as u32];
    words.extend(names.offsets.iter().flat_map(|&name| [name, 0]));
    let (mut table, mut rest) = (vec![0, pair(1, HAS_COLUMNS), database.code_size], database.lines);
    for run in files.chunk_by(|a, b| a == b) {
        let lines = rest.split_off(..run.len()).unwrap_or_default();
        table.extend([8 * run[0], run.len() as u32, 12 + 12 * run.len() as u32]);
        table.extend(lines.iter().flat_map(|line| [line.offset, line.line.min(LAST_LINE) | IS_STATEMENT]));
        table.extend(lines.iter().map(|line| line.column.min(0xffff) * 0x1_0001));
    }
    words.extend([LINES_SUBSECTION, 4 * table.len() as u32].into_iter().chain(table));
    to_bytes(&words)
}

/// The header of the one section, which is the program.
pub(super) fn section(database: &Database) -> Vec<u8> {
    [&b"D3DSHDR\0"[..], &to_bytes(&[database.code_size, 0, 0, 0, 0, 0, 0, CODE])].concat()
}

/// The stream that lists the module, its section and its files. `sizes` are those of its symbols and its lines.
pub(super) fn directory(database: &Database, names: &StringTable, sizes: [usize; 2]) -> Vec<u8> {
    const CONTRIBUTIONS_VERSION: u32 = 0xf12e_ba2d;
    let (size, file_count) = (database.code_size, names.offsets.len().min(0xffff) as u16);
    let contribution = [1, 0, size, CODE, 0, 0, 0];
    let streams = [pair(0, MODULE_STREAM), sizes[0] as u32, 0, sizes[1] as u32, file_count.into(), 0, 0, 0];
    let module = [&to_bytes(&[&[0], &contribution[..], &streams].concat())[..], b"shader\0\0"].concat();
    let contributions = to_bytes(&[&[CONTRIBUTIONS_VERSION], &contribution[..]].concat());
    let map = to_bytes(&[pair(2, 2), 7, pair(0, 1), u32::MAX, 0, size, 0x208, 0, u32::MAX, 0, u32::MAX]);
    let counts = [pair(1, file_count), pair(0, file_count)];
    let mut files = [to_bytes(&[&counts, &names.offsets[..file_count.into()]].concat()), names.text.clone()].concat();
    files.resize(files.len().next_multiple_of(4), 0);
    // Of the optional streams, the sixth holds the sections' headers.
    let optional: Vec<u8> =
        (0..11).flat_map(|it| if it == 5 { SECTION_STREAM } else { NO_STREAM }.to_le_bytes()).collect();
    let header = [u32::MAX, 19990903, 1, pair(NO_STREAM, 0x8e14), pair(NO_STREAM, 0), pair(NO_STREAM, 0)];
    let [a, b, c, d, e] = [&module, &contributions, &map, &files, &optional].map(|part| part.len() as u32);
    [to_bytes(&header), to_bytes(&[a, b, c, d, 0, 0, e, 0, 0, 0]), module, contributions, map, files, optional].concat()
}
