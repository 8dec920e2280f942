//! Interned text. Every name, number and string in a shader is one [`Symbol`].

use crate::token::Keyword;
use std::hash::Hasher;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

impl Symbol {
    /// The empty text, which stands for a name that is left out.
    pub const EMPTY: Symbol = Symbol(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }
}

struct Entry {
    start: u32,
    end: u32,
    hash: u32,
    keyword: Option<Keyword>,
}

pub(crate) struct Symbols {
    text: String,
    entries: Vec<Entry>,
    /// Open addressing; 0 is a free slot.
    slots: Vec<u32>,
}

impl Symbols {
    pub fn new() -> Self {
        let mut entries = Vec::with_capacity(256);
        entries.push(Entry { start: 0, end: 0, hash: 0, keyword: None });
        Self { text: String::with_capacity(2048), entries, slots: vec![0; 512] }
    }

    fn hash(text: &str) -> u32 {
        let mut hasher = rustc_hash::FxHasher::default();
        hasher.write(text.as_bytes());
        hasher.finish() as u32
    }

    fn slot_of(&self, text: &str, hash: u32) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = hash as usize & mask;
        loop {
            let index = self.slots[slot];
            let entry = &self.entries[index as usize];
            let stored = || &self.text.as_bytes()[entry.start as usize..entry.end as usize];
            if index == 0 || entry.hash == hash && stored() == text.as_bytes() {
                return slot;
            }
            slot = (slot + 1) & mask;
        }
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        Some(Symbol(self.slots[self.slot_of(text, Self::hash(text))])).filter(|symbol| !symbol.is_empty())
    }

    pub fn intern(&mut self, text: &str) -> Symbol {
        let hash = Self::hash(text);
        let slot = self.slot_of(text, hash);
        if self.slots[slot] != 0 || text.is_empty() {
            return Symbol(self.slots[slot]);
        }
        let (index, start) = (self.entries.len() as u32, self.text.len() as u32);
        self.text.push_str(text);
        self.entries.push(Entry { start, end: self.text.len() as u32, hash, keyword: Keyword::from_text(text) });
        self.slots[slot] = index;
        if 2 * self.entries.len() > self.slots.len() {
            self.grow();
        }
        Symbol(index)
    }

    fn grow(&mut self) {
        self.slots = vec![0; 4 * self.slots.len()];
        let mask = self.slots.len() - 1;
        for (index, entry) in self.entries.iter().enumerate().skip(1) {
            let mut slot = entry.hash as usize & mask;
            while self.slots[slot] != 0 {
                slot = (slot + 1) & mask;
            }
            self.slots[slot] = index as u32;
        }
    }

    pub fn keyword(&self, symbol: Symbol) -> Option<Keyword> {
        self.entries[symbol.index()].keyword
    }

    /// The bytes of all the texts together.
    pub fn size(&self) -> usize {
        self.text.len()
    }
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        let entry = &self.entries[symbol.index()];
        &self.text[entry.start as usize..entry.end as usize]
    }
}
