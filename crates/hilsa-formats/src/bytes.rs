//! Little-endian reading and writing of chunks whose records point at one another.

use rustc_hash::FxHashMap;

use crate::{Error, Result};

/// The byte with which Microsoft's compiler pads strings.
pub(crate) const PADDING: u8 = 0xab;

/// A cursor in a chunk.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    data: &'a [u8],
    /// Where `data` starts in the file.
    base: usize,
    position: usize,
}

impl<'a> Reader<'a> {
    pub fn new(data: &'a [u8], base: usize) -> Self {
        Self { data, base, position: 0 }
    }

    /// The cursor's offset in the file.
    pub fn offset(&self) -> usize {
        self.base + self.position
    }

    pub fn remaining(&self) -> usize {
        self.data.len() - self.position
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.offset(), message)
    }

    #[inline]
    pub fn bytes(&mut self, length: usize) -> Result<&'a [u8]> {
        let Some(bytes) = self.data[self.position..].get(..length) else {
            return Err(self.error(format!("{length} bytes are needed, but {} remain", self.remaining())));
        };
        self.position += length;
        Ok(bytes)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some(bytes) = self.data[self.position..].first_chunk() else {
            return Err(self.error("the data ends too early"));
        };
        self.position += N;
        Ok(*bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let Some(words) = self.data[self.position..].as_chunks().0.first_chunk::<N>() else {
            return Err(self.error("the data ends too early"));
        };
        self.position += 4 * N;
        Ok(words.map(u32::from_le_bytes))
    }

    /// A second cursor, at an offset from the start of the chunk.
    #[inline]
    pub fn at(&self, offset: u32) -> Result<Self> {
        if offset as usize > self.data.len() {
            return Err(self.error(format!("offset {offset:#x} is past the end of the data")));
        }
        Ok(Self { position: offset as usize, ..*self })
    }

    /// Reads `count` records, each `size` bytes long, from `offset` on.
    pub fn table<T>(
        &self,
        offset: u32,
        count: u32,
        size: u32,
        mut read: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let start = self.at(offset)?;
        if u64::from(count) * u64::from(size.max(1)) > start.remaining() as u64 {
            return Err(start.error(format!("a table of {count} entries runs past the end of the data")));
        }
        let mut records = Vec::with_capacity(count as usize);
        for index in 0..count as usize {
            records.push(read(&mut Self { position: start.position + index * size as usize, ..start })?);
        }
        Ok(records)
    }

    /// Reads an offset, and gives the zero-terminated string there.
    pub fn string(&mut self) -> Result<&'a str> {
        let offset = self.u32()?;
        self.string_at(offset)
    }

    pub fn string_at(&self, offset: u32) -> Result<&'a str> {
        let start = self.at(offset)?;
        let rest = &self.data[start.position..];
        let length = rest.iter().position(|&byte| byte == 0).ok_or_else(|| start.error("a name has no end"))?;
        str::from_utf8(&rest[..length]).map_err(|_| start.error("a name is not UTF-8"))
    }
}

/// Builds a chunk, storing equal strings and records once.
#[derive(Default)]
pub(crate) struct Writer {
    data: Vec<u8>,
    shared: FxHashMap<Vec<u8>, u32>,
}

impl Writer {
    pub fn position(&self) -> u32 {
        self.data.len() as u32
    }

    pub fn align(&mut self) {
        self.data.resize(self.data.len().next_multiple_of(4), PADDING);
    }

    /// Appends aligned words and gives their offset.
    pub fn words(&mut self, words: &[u32]) -> u32 {
        self.align();
        let offset = self.position();
        self.data.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        offset
    }

    /// Appends `count` aligned words for `patch` to fill in, and gives their offset.
    pub fn reserve(&mut self, count: usize) -> u32 {
        self.align();
        let offset = self.position();
        self.data.resize(self.data.len() + count * 4, 0);
        offset
    }

    pub fn patch(&mut self, offset: u32, words: &[u32]) {
        for (place, word) in self.data[offset as usize..].chunks_exact_mut(4).zip(words) {
            place.copy_from_slice(&word.to_le_bytes());
        }
    }

    pub fn string(&mut self, text: &str) -> u32 {
        self.share([text.as_bytes(), &[0]].concat(), false)
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> u32 {
        self.align();
        let offset = self.position();
        self.data.extend_from_slice(bytes);
        offset
    }

    pub fn shared_bytes(&mut self, bytes: &[u8]) -> u32 {
        self.share(bytes.to_vec(), true)
    }

    pub fn shared_words(&mut self, words: &[u32]) -> u32 {
        self.share(to_bytes(words), true)
    }

    fn share(&mut self, bytes: Vec<u8>, aligned: bool) -> u32 {
        if let Some(&offset) = self.shared.get(&bytes).filter(|&offset| !aligned || offset % 4 == 0) {
            return offset;
        }
        if aligned {
            self.align();
        }
        let offset = self.position();
        self.data.extend_from_slice(&bytes);
        self.shared.insert(bytes, offset);
        offset
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.align();
        self.data
    }
}

pub(crate) fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Two halves as they lie in one word.
pub(crate) fn pair(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}
