//! Program databases, which Hilsa only writes. They are read here as LLVM's description of the format says.

use crate::{for_seeds, some};
use hilsa_formats::pdb::{self, Database};

fn words(bytes: &[u8]) -> Vec<usize> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word) as usize).collect()
}

fn streams(file: &[u8]) -> Vec<Vec<u8>> {
    assert!(file.starts_with(b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"));
    let [block_size, _, block_count, directory_size, _, map] = words(&file[32..56])[..] else { unreachable!() };
    assert_eq!(block_count * block_size, file.len());
    let gather = |blocks: &mut dyn Iterator<Item = usize>, size: usize| -> Vec<u8> {
        let blocks = blocks.take(size.div_ceil(block_size));
        blocks.flat_map(|block| &file[block * block_size..][..block_size]).take(size).copied().collect()
    };
    let directory = words(&gather(&mut words(&file[map * block_size..]).into_iter(), directory_size));
    let (sizes, blocks) = directory[1..].split_at(directory[0]);
    let mut blocks = blocks.iter().copied();
    sizes.iter().map(|&size| gather(&mut blocks, size)).collect()
}

/// The name and the number of each named stream.
fn named_streams(information: &[u8]) -> Vec<(&str, usize)> {
    let (names, table) = information[32..].split_at(words(information)[7]);
    let table = words(table);
    let (count, present_words) = (table[0], table[2]);
    let entries = &table[4 + present_words + table[3 + present_words]..][..2 * count];
    let name = |offset: usize| std::ffi::CStr::from_bytes_until_nul(&names[offset..]).unwrap().to_str().unwrap();
    entries.chunks(2).map(|entry| (name(entry[0]), entry[1])).collect()
}

#[test]
fn each_source_is_a_stream_under_its_name() {
    for_seeds(20, |random| {
        let texts = some(random, 40, |random| vec![random.u8(..); random.usize(..5000)]);
        let names: Vec<_> = (0..texts.len()).map(|number| format!("Folder/File{number}.hlsl")).collect();
        let sources = names.iter().zip(&texts).map(|(name, text)| (name.as_str(), &text[..])).collect();
        let guid = random.u128(..).to_le_bytes();
        let streams = streams(&Database { guid, sources, ..Database::default() }.write());
        let named = named_streams(&streams[1]);
        // One more stream holds the names.
        assert_eq!((&streams[1][12..28], named.len()), (&guid[..], texts.len() + 1));
        for (name, text) in names.iter().zip(&texts) {
            let stream = named.iter().find(|entry| entry.0 == format!("/src/files/{}", name.to_lowercase())).unwrap().1;
            assert!(streams[stream] == *text, "{name}");
        }
    });
}

#[test]
fn settings_are_recorded_unless_they_are_empty() {
    let settings = vec![("hlslDefines", String::new()), ("hlslTarget", "ps_5_0".into())];
    let file = Database { settings, ..Database::default() }.write();
    let holds = |text: &[u8]| streams(&file).iter().any(|stream| stream.windows(text.len()).any(|part| part == text));
    assert!(holds(b"hlslTarget\0ps_5_0\0") && !holds(b"hlslDefines"));
}

#[test]
fn a_digest_tells_where_one_part_ends() {
    assert_ne!(pdb::digest([&b"ab"[..], b"c"]), pdb::digest([&b"a"[..], b"bc"]));
}
