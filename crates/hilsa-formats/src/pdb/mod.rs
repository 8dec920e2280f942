//! Program databases (PDB), which hold a shader's sources, options and line numbers for debuggers.
//!
//! A database is a list of streams in [`msf`]'s blocks. The first five have fixed jobs, and the others have names.

pub mod dxil;
mod module;
mod msf;

use crate::bytes::to_bytes;
use crate::hash::hash;
use crate::lines::{Line, number_files};

const NO_STREAM: u16 = 0xffff;
const MODULE_STREAM: u16 = 5;
const SECTION_STREAM: u16 = 6;
/// The streams that have names start here.
const FIRST_NAMED_STREAM: u32 = 7;

#[derive(Default)]
pub struct Database<'a> {
    pub guid: [u8; 16],
    /// The compiler's options, by the names that Microsoft's compiler gives them.
    pub settings: Vec<(&'a str, String)>,
    /// Each file's name and contents.
    pub sources: Vec<(&'a str, &'a [u8])>,
    pub entry: &'a str,
    /// The bytes of the program that `lines` describe.
    pub code_size: u32,
    /// In order of their offsets.
    pub lines: &'a [Line],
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
        let (files, files_of_lines) = number_files(self.sources.iter().map(|source| source.0), self.lines);
        let strings = StringTable::new(&files);
        let (symbols, lines) = (module::symbols(self), module::lines(self, &strings, &files_of_lines));
        let (types, directory) = (empty_types(), module::directory(self, &strings, [symbols.len(), lines.len()]));
        let information = self.information(&[&["/names".to_owned()], &names[..]].concat());
        // The module ends with an empty list of references.
        let (module, section) = ([symbols, lines, vec![0; 4]].concat(), module::section(self));
        let fixed: [&[u8]; 8] =
            [&[], &information, &types, &directory, &types, &module, &section, &strings.write(&files)];
        msf::write(&[&fixed[..], &texts].concat())
    }

    /// The identity, and a hash table from names to streams.
    fn information(&self, names: &[String]) -> Vec<u8> {
        let (mut text, mut buckets) = (Vec::new(), vec![None; 2 * names.len() + 1]);
        for (name, stream) in names.iter().zip(FIRST_NAMED_STREAM..) {
            let mut at = usize::from(name_hash(name) as u16) % buckets.len();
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
}

/// The names of files, end to end.
struct StringTable {
    text: Vec<u8>,
    offsets: Vec<u32>,
}

impl StringTable {
    fn new(names: &[&str]) -> Self {
        let mut table = Self { text: vec![0], offsets: Vec::new() };
        for name in names {
            table.offsets.push(table.text.len() as u32);
            table.text.extend(name.bytes().chain([0]));
        }
        table
    }

    /// The stream `/names`: the text, and a hash table of the same names.
    fn write(&self, names: &[&str]) -> Vec<u8> {
        let mut buckets = vec![0; 2 * names.len() + 1];
        for (name, &offset) in names.iter().zip(&self.offsets) {
            let mut at = name_hash(name) as usize % buckets.len();
            while buckets[at] != 0 {
                at = (at + 1) % buckets.len();
            }
            buckets[at] = offset;
        }
        let table = [&[buckets.len() as u32], &buckets[..], &[names.len() as u32]].concat();
        [&to_bytes(&[0xeffe_effe, 1, self.text.len() as u32])[..], &self.text, &to_bytes(&table)].concat()
    }
}

fn pair(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

/// The header of a stream of types that has none.
fn empty_types() -> Vec<u8> {
    to_bytes(&[20040203, 56, 0x1000, 0x1000, 0, pair(NO_STREAM, NO_STREAM), 4, 0x3ffff, 0, 0, 0, 0, 0, 0])
}

/// The hash by which readers find a name.
fn name_hash(name: &str) -> u32 {
    let (words, rest) = name.as_bytes().as_chunks::<4>();
    let (halves, last) = rest.as_chunks::<2>();
    let parts = words.iter().map(|&word| u32::from_le_bytes(word));
    let parts = parts.chain(halves.iter().map(|&half| u16::from_le_bytes(half).into()));
    let mut hash = parts.chain(last.iter().map(|&byte| byte.into())).fold(0, |hash, part| hash ^ part) | 0x2020_2020;
    hash ^= hash >> 11;
    hash ^ hash >> 16
}
