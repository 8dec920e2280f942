//! Damaged input gives an error or something that can be written and listed, and never a panic.

use crate::reflection::rewritten;
use crate::{binaries, binary, for_seeds, one_of};
use fastrand::Rng;
use hilsa_formats::assembler::{self, Rules};
use hilsa_formats::container::{Chunk, Container, Tag};
use hilsa_formats::effect::{self, Effect};
use hilsa_formats::listing::{self, Literals};
use hilsa_formats::{Result, d3d9, dxil};

const TRIES: u64 = 150;

fn damaged(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    let at = random.usize(..bytes.len() - 3);
    match random.u8(..4) {
        0 => bytes.truncate(at),
        1 => bytes[at] ^= 1 << random.u8(..8),
        2 => bytes[at] = random.u8(..),
        _ => bytes[at & !3..][..4].copy_from_slice(&one_of(random, &[0, 0xffff, i32::MAX, -1]).to_le_bytes()),
    }
    bytes
}

/// Some of the damage must be noticed, and each error must point into the input.
fn survives<T>(original: &[u8], read: impl Fn(&[u8]) -> Result<T>) {
    assert!(read(original).is_ok());
    let mut refused = 0;
    for_seeds(TRIES, |random| {
        let bytes = damaged(original, random);
        if let Err(error) = read(&bytes) {
            assert!(error.offset <= bytes.len(), "{error}, of {} bytes", bytes.len());
            refused += 1;
        }
    });
    assert!(refused > 0);
}

#[test]
fn chunks() {
    for (_, bytes) in binaries(&["dxbc"]) {
        // Any words are statistics.
        for chunk in Container::parse(&bytes).unwrap().chunks.into_iter().filter(|chunk| chunk.tag != Tag::STAT) {
            survives(chunk.data, |data| rewritten(Chunk::new(chunk.tag, data)));
        }
    }
}

#[test]
fn listings() {
    binaries(&["dxbc"]).iter().for_each(|(_, bytes)| survives(bytes, |it| listing::disassemble(it, Literals::Exact)));
    binaries(&["d3dbc"]).iter().for_each(|(_, bytes)| survives(bytes, d3d9::disassemble));
}

#[test]
fn effects() {
    for (_, bytes) in binaries(&["fxo"]) {
        survives(&bytes, |bytes| Effect::read(bytes).map(|effect| effect::disassemble(&effect, Literals::Exact)));
    }
}

#[test]
fn bitcode() {
    let bytes = binary("pixel.dxil");
    let chunk = Container::parse(&bytes).unwrap().chunk(Tag::DXIL).unwrap();
    survives(chunk.data, |data| dxil::disassemble(Chunk::new(Tag::DXIL, data)));
}

#[test]
fn assembly() {
    let ascii = |bytes: &[u8]| bytes.iter().map(|&byte| char::from(byte & 0x7f)).collect::<String>();
    survives(&binary("pixel.dxbc.asm"), |text| assembler::assemble(&ascii(text), None));
    survives(&binary("vertex.d3dbc.asm"), |text| d3d9::assemble(&ascii(text), Rules::Checked));
}
