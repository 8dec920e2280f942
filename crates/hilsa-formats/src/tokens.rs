//! A cursor over the 32-bit tokens of a program.

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Tokens<'a> {
    pub rest: &'a [[u8; 4]],
    /// Where the last token ends in the file.
    end: usize,
}

impl<'a> Tokens<'a> {
    /// `offset` is where `bytes` start in the file.
    pub fn new(bytes: &'a [u8], offset: usize) -> Self {
        let rest = bytes.as_chunks().0;
        Self { rest, end: offset + 4 * rest.len() }
    }

    /// The cursor's offset in the file.
    #[inline(always)]
    pub fn offset(&self) -> usize {
        self.end - 4 * self.rest.len()
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<u32> {
        self.rest.first().map(|&bytes| u32::from_le_bytes(bytes))
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<u32> {
        let (&first, rest) = self.rest.split_first().ok_or_else(|| too_short(self.end))?;
        self.rest = rest;
        Ok(u32::from_le_bytes(first))
    }

    /// Passes `count` tokens, and gives a cursor over them.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Result<Self> {
        let (taken, rest) = self.rest.split_at_checked(count).ok_or_else(|| too_short(self.offset()))?;
        self.rest = rest;
        Ok(Self { rest: taken, end: self.offset() })
    }

    pub fn words(self) -> impl Iterator<Item = u32> {
        self.rest.iter().map(|&bytes| u32::from_le_bytes(bytes))
    }
}

#[cold]
fn too_short(offset: usize) -> Error {
    Error::new(offset, "the data ends too early")
}
