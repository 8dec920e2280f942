//! The part of an effect that its records point into.

use crate::Result;
use crate::bytes::Reader;
use std::cell::Cell;

/// Records may point at the same data again and again, so a small file could describe a huge effect.
const MOST_BYTES: usize = 256 << 20;
/// How many bytes each type or variable counts as, against the limit on an effect's size.
const RECORD_BYTES: usize = 256;
const MOST_TYPE_DEPTH: usize = 64;

pub(super) struct Heap<'a> {
    data: Reader<'a>,
    spent: Cell<usize>,
}

/// Reads `count` things. The count decides no allocation, since each takes bytes of its own.
pub(super) fn repeat<T>(count: u32, mut read: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    (0..count).map(|_| read()).collect()
}

/// Text up to its terminator. Old effects have annotations in Windows code pages.
pub(super) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

impl<'a> Heap<'a> {
    /// The next `size` bytes.
    pub fn take(reader: &mut Reader<'a>, size: u32) -> Result<Self> {
        let base = reader.offset();
        Ok(Self { data: Reader::new(reader.bytes(size as usize)?, base), spent: Cell::new(0) })
    }

    pub fn spend(&self, bytes: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        if self.spent.get() > MOST_BYTES {
            return Err(self.data.error(format!("the effect describes more than {} MiB", MOST_BYTES >> 20)));
        }
        Ok(())
    }

    pub fn at(&self, offset: u32) -> Result<Reader<'a>> {
        self.spend(RECORD_BYTES).and_then(|()| self.data.at(offset))
    }

    pub fn check_depth(&self, depth: usize) -> Result<()> {
        if depth > MOST_TYPE_DEPTH { Err(self.data.error("the effect's types are nested too deeply")) } else { Ok(()) }
    }

    pub fn words(&self, offset: u32, count: u32) -> Result<Vec<u32>> {
        self.spend(4 * count as usize).and_then(|()| self.data.table(offset, count, 4, Reader::u32))
    }

    /// Bytes that follow their size.
    pub fn blob(&self, offset: u32) -> Result<&'a [u8]> {
        let mut reader = self.at(offset)?;
        let size = reader.u32()? as usize;
        self.spend(size).and_then(|()| reader.bytes(size))
    }

    pub fn string(&self, offset: u32) -> Result<String> {
        let mut reader = self.at(offset)?;
        let string = text(reader.bytes(reader.remaining())?);
        self.spend(string.len()).map(|()| string)
    }
}
