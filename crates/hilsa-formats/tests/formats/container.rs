//! The container and its hash.

use crate::{binaries, binary, for_seeds, some};
use hilsa_formats::container::{self, Container, Tag, hash_is_valid};

#[test]
fn microsofts_containers_are_written_as_they_were() {
    for (path, bytes) in binaries(&["dxbc", "dxil"]) {
        let chunks = Container::parse(&bytes).unwrap().chunks;
        assert!(hash_is_valid(&bytes), "{}", path.display());
        assert!(Container { chunks, original: &[] }.write() == bytes, "{}", path.display());
    }
}

#[test]
fn only_a_shader_that_prints_needs_the_debug_layer() {
    let needs_it = |name| Container::parse(&binary(name)).unwrap().needs_debug_layer();
    assert_eq!(["message.dxbc", "pixel.dxbc"].map(needs_it), [true, false]);
}

#[test]
fn any_chunks_come_back_with_their_offsets() {
    for_seeds(200, |random| {
        let chunks = some(random, 4, |random| (Tag(random.u32(..).to_le_bytes()), some(random, 70, |it| it.u8(..))));
        let bytes = container::write(&chunks);
        let read = Container::parse(&bytes).unwrap().chunks;
        assert!(read.iter().map(|chunk| (chunk.tag, chunk.data.to_vec())).eq(chunks));
        assert!(read.iter().all(|chunk| bytes[chunk.offset..].starts_with(chunk.data)));
        assert!(hash_is_valid(&bytes));
    });
}

#[test]
fn the_hash_covers_every_byte_after_the_magic_number() {
    let mut bytes = binary("message.dxbc");
    for at in 4..bytes.len() {
        bytes[at] ^= 0x10;
        assert!(!hash_is_valid(&bytes), "byte {at}");
        bytes[at] ^= 0x10;
    }
}

#[test]
fn a_container_that_is_cut_short_is_refused() {
    let bytes = binary("geometry.dxbc");
    assert!((0..bytes.len()).all(|length| Container::parse(&bytes[..length]).is_err()));
    assert_eq!(Container::parse(&bytes[..100]).unwrap_err().offset, 24);
}
