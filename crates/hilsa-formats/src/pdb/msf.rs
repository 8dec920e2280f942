//! The multi-stream file that holds a program database: streams cut into blocks, and a directory of those.

use crate::bytes::{Reader, to_bytes};
use crate::{Error, Result};

const MAGIC: &[u8; 32] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
const BLOCK: usize = 4096;

/// Appends data in whole blocks, and gives their numbers.
fn append(file: &mut Vec<u8>, data: &[u8]) -> Vec<u32> {
    let append_block = |part: &[u8]| {
        // The second and third of every so many blocks are the maps of free blocks. Zeros say that none is free.
        if file.len() / BLOCK % BLOCK == 1 {
            file.resize(file.len() + 2 * BLOCK, 0);
        }
        let number = file.len() / BLOCK;
        file.extend(part);
        file.resize((number + 1) * BLOCK, 0);
        number as u32
    };
    data.chunks(BLOCK).map(append_block).collect()
}

pub(super) fn write(streams: &[&[u8]]) -> Vec<u8> {
    let mut file = vec![0; BLOCK];
    let mut directory: Vec<u32> =
        [streams.len()].into_iter().chain(streams.iter().map(|it| it.len())).map(|it| it as u32).collect();
    streams.iter().for_each(|stream| directory.extend(append(&mut file, stream)));
    let directory_blocks = append(&mut file, &to_bytes(&directory));
    let map = append(&mut file, &to_bytes(&directory_blocks))[0];
    let header = to_bytes(&[BLOCK as u32, 1, (file.len() / BLOCK) as u32, 4 * directory.len() as u32, 0, map]);
    let header = [&MAGIC[..], &header].concat();
    file[..header.len()].copy_from_slice(&header);
    file
}

/// One of a file's streams.
pub(super) fn read(file: &[u8], stream: usize) -> Result<Vec<u8>> {
    let mut header = Reader::new(file, 0);
    if header.array().ok().as_ref() != Some(MAGIC) {
        return Err(Error::new(0, "this is not a program database"));
    }
    let [block, _, _, directory_size, _, map] = header.words()?;
    let blocks_of = |size: u32| if size == u32::MAX { 0 } else { size.div_ceil(block.max(1)) };
    // Takes the numbers of the blocks from `list`.
    let gather = |mut list: Reader, size: u32| {
        if size as usize > file.len() {
            return Err(list.error("a stream is longer than its database"));
        }
        let mut data = Vec::new();
        for _ in 0..blocks_of(size) {
            data.extend(header.at(list.u32()?.saturating_mul(block))?.bytes(block as usize)?);
        }
        data.truncate(size as usize);
        Ok(data)
    };
    let directory = gather(header.at(map.saturating_mul(block))?, directory_size)?;
    let mut directory = Reader::new(&directory, 0);
    let count = directory.u32()?;
    let sizes = directory.table(4, count, 4, Reader::u32)?;
    let &size = sizes.get(stream).ok_or_else(|| Error::new(0, format!("the database has no stream {stream}")))?;
    let words_before = sizes[..stream].iter().map(|&size| blocks_of(size)).fold(1 + count, u32::saturating_add);
    gather(directory.at(words_before.saturating_mul(4))?, size)
}

#[test]
fn the_directory_leads_to_each_stream() {
    let long = vec![7; 2 * BLOCK + 1];
    let file = write(&[b"", b"short", &long]);
    let word = |at: usize| u32::from_le_bytes(*file[at..].first_chunk().unwrap()) as usize;
    let directory = BLOCK * word(BLOCK * word(52));
    assert_eq!([0, 1, 2, 3].map(|index| word(directory + 4 * index)), [3, 0, 5, long.len()]);
    assert!(file[BLOCK * word(directory + 16)..].starts_with(b"short"));
    assert_eq!(file[BLOCK * word(directory + 28)..][..2], [7, 0]);
    assert_eq!(word(40) * BLOCK, file.len());
}
