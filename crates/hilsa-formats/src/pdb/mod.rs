//! Program databases (PDB), which hold a shader's sources and options for debuggers.
//!
//! A database is a list of streams in [`msf`]'s blocks. The first five have fixed jobs, and the others have names.

mod msf;

use crate::bytes::to_bytes;
use crate::hash::hash;

const NO_STREAM: u16 = 0xffff;
/// The stream of the one module's symbols. Sources follow it.
const MODULE_STREAM: u16 = 5;
const ENVIRONMENT_RECORD: u16 = 0x113d;
/// A record's length has sixteen bits.
const MOST_RECORD_BYTES: usize = 0xff00;

pub struct Database<'a> {
    pub guid: [u8; 16],
    /// The compiler's options, by the names that Microsoft's compiler gives them.
    pub settings: Vec<(&'a str, String)>,
    /// Each file's name and contents.
    pub sources: Vec<(&'a str, &'a [u8])>,
}

/// Sixteen bytes that depend on all the parts.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; 16] {
    hash(&parts.into_iter().flat_map(|part| hash(part, false)).collect::<Vec<_>>(), false)
}

impl Database<'_> {
    pub fn write(&self) -> Vec<u8> {
        let mut seen = std::collections::HashSet::new();
        let named = self.sources.iter().map(|&(name, text)| (format!("/src/files/{}", name.to_lowercase()), text));
        let (names, texts): (Vec<_>, Vec<_>) = named.filter(|(name, _)| seen.insert(name.clone())).unzip();
        let (symbols, types) = (self.symbols(), empty_types());
        let (information, modules) = (self.information(&names), modules(&symbols));
        // The symbols end with an empty list of references.
        let symbols = [symbols, vec![0; 4]].concat();
        let fixed: [&[u8]; 6] = [&[], &information, &types, &modules, &types, &symbols];
        msf::write(&[&fixed[..], &texts].concat())
    }

    /// The identity, and a hash table from names to streams.
    fn information(&self, names: &[String]) -> Vec<u8> {
        let (mut text, mut buckets) = (Vec::new(), vec![None; 2 * names.len() + 1]);
        for (name, stream) in names.iter().zip(u32::from(MODULE_STREAM) + 1..) {
            let mut at = usize::from(name_hash(name)) % buckets.len();
            while buckets[at].is_some() {
                at = (at + 1) % buckets.len();
            }
            buckets[at] = Some([text.len() as u32, stream]);
            text.extend(name.bytes().chain([0]));
        }
        let bits =
            |word: &[Option<_>]| word.iter().rev().fold(0, |bits, bucket| bits << 1 | u32::from(bucket.is_some()));
        let mut table = vec![names.len() as u32, buckets.len() as u32, buckets.len().div_ceil(32) as u32];
        table.extend(buckets.chunks(32).map(bits).chain([0]).chain(buckets.iter().flatten().flatten().copied()));
        table.extend([0, 20140508]);
        [&to_bytes(&[20000404, 0, 1])[..], &self.guid, &to_bytes(&[text.len() as u32]), &text, &to_bytes(&table)]
            .concat()
    }

    fn symbols(&self) -> Vec<u8> {
        let mut record = [&ENVIRONMENT_RECORD.to_le_bytes()[..], &[0]].concat();
        // An empty text would end the list.
        for (name, value) in self.settings.iter().filter(|(_, value)| !value.is_empty()) {
            if record.len() + name.len() + value.len() < MOST_RECORD_BYTES {
                record.extend(name.bytes().chain([0]).chain(value.bytes()).chain([0]));
            }
        }
        record.resize((record.len() + 3).next_multiple_of(4) - 2, 0);
        [&to_bytes(&[4])[..], &(record.len() as u16).to_le_bytes(), &record].concat()
    }
}

fn pair(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

/// The header of a stream of types that has none.
fn empty_types() -> Vec<u8> {
    to_bytes(&[20040203, 56, 0x1000, 0x1000, 0, pair(NO_STREAM, NO_STREAM), 4, 0x3ffff, 0, 0, 0, 0, 0, 0])
}

/// The stream that lists the modules: one, without sections or files.
fn modules(symbols: &[u8]) -> Vec<u8> {
    let mut module = to_bytes(&[0, 0xffff, 0, u32::MAX, 0, 0xffff, 0, 0]);
    module.extend(to_bytes(&[pair(0, MODULE_STREAM), symbols.len() as u32, 0, 0, 0, 0, 0, 0]));
    module.extend(b"shader\0\0");
    let files = to_bytes(&[pair(1, 0), 0]);
    let header = [u32::MAX, 19990903, 1, pair(NO_STREAM, 0x8e00), pair(NO_STREAM, 0), pair(NO_STREAM, 0)];
    let sizes = [module.len() as u32, 0, 0, files.len() as u32, 0, 0, 0, 0, 0, 0];
    [to_bytes(&header), to_bytes(&sizes), module, files].concat()
}

/// The hash by which readers find a named stream.
fn name_hash(name: &str) -> u16 {
    let (words, rest) = name.as_bytes().as_chunks::<4>();
    let (halves, last) = rest.as_chunks::<2>();
    let parts = words.iter().map(|&word| u32::from_le_bytes(word));
    let parts = parts.chain(halves.iter().map(|&half| u16::from_le_bytes(half).into()));
    let mut hash = parts.chain(last.iter().map(|&byte| byte.into())).fold(0, |hash, part| hash ^ part) | 0x2020_2020;
    hash ^= hash >> 11;
    (hash ^ hash >> 16) as u16
}
