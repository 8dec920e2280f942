//! Memory that many threads write at once.
//!
//! Rust only ever touches it as whole, aligned, atomic words, so a shader that races is not undefined behaviour: atomic
//! accesses of different sizes to one byte would be.

use crate::{Stop, allocation};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// A resource's bytes as words.
pub(super) enum Words<'a> {
    InPlace(&'a [AtomicU32]),
    /// Of bytes that do not start or end at a word's boundary. They are copied back at the end.
    Copied(Vec<AtomicU32>, &'a mut [u8]),
}

impl<'a> Words<'a> {
    pub fn new(bytes: &'a mut [u8]) -> Result<Self, Stop> {
        let first = bytes.as_mut_ptr().cast::<AtomicU32>();
        if first.is_aligned() && bytes.len().is_multiple_of(4) {
            // SAFETY: the bytes are aligned and borrowed exclusively for `'a`, and any bits are a valid atomic integer.
            return Ok(Words::InPlace(unsafe { std::slice::from_raw_parts(first, bytes.len() / 4) }));
        }
        let word = |part: &[u8]| u32::from_ne_bytes(std::array::from_fn(|index| part.get(index).copied().unwrap_or(0)));
        Ok(Words::Copied(allocation::collect(bytes.chunks(4).map(word).map(AtomicU32::new))?, bytes))
    }

    #[inline]
    pub fn bytes(&self) -> Bytes<'_> {
        match self {
            Words::InPlace(words) => Bytes::Writable(words, size_of_val(*words)),
            Words::Copied(words, home) => Bytes::Writable(words, home.len()),
        }
    }
}

impl Drop for Words<'_> {
    fn drop(&mut self) {
        if let Words::Copied(words, home) = self {
            for (part, word) in home.chunks_mut(4).zip(words) {
                part.copy_from_slice(&word.get_mut().to_ne_bytes()[..part.len()]);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Bytes<'a> {
    ReadOnly(&'a [u8]),
    /// With the size in bytes, which may end inside the last word.
    Writable(&'a [AtomicU32], usize),
}

impl<'a> Bytes<'a> {
    pub fn address(self) -> *mut u8 {
        match self {
            Bytes::ReadOnly(bytes) => bytes.as_ptr().cast_mut(),
            Bytes::Writable(words, _) => words.as_ptr().cast_mut().cast(),
        }
    }

    pub fn size(self) -> usize {
        match self {
            Bytes::ReadOnly(bytes) => bytes.len(),
            Bytes::Writable(_, size) => size,
        }
    }

    /// The words that hold some bytes, if those are writable and in bounds.
    #[inline(always)]
    fn words(self, start: usize, length: usize) -> Option<&'a [AtomicU32]> {
        let Bytes::Writable(words, size) = self else { return None };
        words.get(start / 4..start.checked_add(length).filter(|&end| end <= size)?.div_ceil(4))
    }

    /// `start` is a multiple of four.
    #[inline]
    pub fn word(self, start: usize) -> Option<&'a AtomicU32> {
        self.words(start, 4)?.first()
    }

    #[inline(always)]
    pub fn read(self, start: usize, bytes: &mut [u8]) -> Option<()> {
        if let Bytes::ReadOnly(all) = self {
            bytes.copy_from_slice(all.get(start..)?.get(..bytes.len())?);
            return Some(());
        }
        let words = self.words(start, bytes.len())?.iter().map(|word| word.load(Relaxed).to_ne_bytes());
        match (start % 4, bytes.as_chunks_mut()) {
            (0, (whole, [])) => whole.iter_mut().zip(words).for_each(|(to, from)| *to = from),
            (before, _) => bytes.iter_mut().zip(words.flatten().skip(before)).for_each(|(to, from)| *to = from),
        }
        Some(())
    }

    #[inline]
    pub fn write(self, start: usize, mut bytes: &[u8]) -> Option<()> {
        let (words, mut before) = (self.words(start, bytes.len())?, start % 4);
        if let (0, (whole, [])) = (before, bytes.as_chunks()) {
            words.iter().zip(whole).for_each(|(word, &new)| word.store(u32::from_ne_bytes(new), Relaxed));
            return Some(());
        }
        for word in words {
            let (part, rest) = bytes.split_at(bytes.len().min(4 - before));
            // Another thread may be writing the word's other bytes.
            let _ = word.fetch_update(Relaxed, Relaxed, |old| {
                let mut new = old.to_ne_bytes();
                new[before..][..part.len()].copy_from_slice(part);
                Some(u32::from_ne_bytes(new))
            });
            (bytes, before) = (rest, 0);
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_take_atomics_and_narrow_stores_wherever_they_lie() {
        for (first, length) in (0..4).flat_map(|first| [(first, 8), (first, 9)]) {
            let mut memory = [1; 13];
            let words = Words::new(&mut memory[first..][..length]).unwrap();
            let (bytes, mut read) = (words.bytes(), [0; 3]);
            bytes.word(0).unwrap().fetch_add(0x0101_0101, Relaxed);
            bytes.write(3, &[7, 8]).unwrap();
            assert_eq!((bytes.write(length - 1, &[9]), bytes.write(length - 1, &[5, 5])), (Some(()), None));
            bytes.read(2, &mut read).unwrap();
            assert_eq!(read, [2, 7, 8]);
            drop(words);
            assert_eq!(
                (&memory[first..][..6], &memory[first + length - 1..][..2]),
                (&[2, 2, 2, 7, 8, 1][..], &[9, 1][..])
            );
        }
    }
}
