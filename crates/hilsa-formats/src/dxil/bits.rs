//! A cursor over the numbers of a bitstream. It is small, so that a copy stays in registers.

#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    pub position: usize,
}

/// How many bits [`Bits::peek`] gives at least.
const PEEKED: u32 = 57;

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.iter().skip(start).rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position }
    }

    /// The position after the last bit. Reading may go past it, and then gives zeros.
    pub fn end(&self) -> usize {
        8 * self.bytes.len()
    }

    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8).and_then(|bytes| bytes.first_chunk()) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => last_word(self.bytes, start),
        };
        word >> (self.position % 8)
    }

    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    #[inline(always)]
    pub fn variable(&mut self, width: u32) -> u64 {
        let (more, first) = (1 << (width - 1), self.fixed(width));
        if first & more == 0 {
            return first;
        }
        let value;
        (value, self.position) = self.further_pieces(first ^ more, width);
        value
    }

    /// The rest of a number whose first piece is `value`, and the position after it.
    #[inline(never)]
    fn further_pieces(mut self, mut value: u64, width: u32) -> (u64, usize) {
        let (more, mut shift) = (1 << (width - 1), width - 1);
        loop {
            let piece = self.fixed(width);
            value |= (piece & (more - 1)) << shift;
            shift += width - 1;
            if piece & more == 0 || shift >= 64 {
                return (value, self.position);
            }
        }
    }

    pub fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    #[inline(always)]
    pub fn fill_fixed(&mut self, numbers: &mut [u64], width: u32) {
        let (mut bits, mut left) = (0, 0);
        for number in numbers {
            if left < width {
                (bits, left) = (self.peek(), PEEKED);
            }
            *number = bits & ((1 << width) - 1);
            (bits, left) = (bits >> width, left - width);
            self.position += width as usize;
        }
    }

    /// Numbers in pieces of six bits. Most of a module is these, and nearly all take one or two pieces.
    #[inline(always)]
    pub fn fill_variable(&mut self, numbers: &mut [u64]) {
        let (mut bits, mut refill_at) = (0, 0);
        for number in numbers {
            if self.position >= refill_at {
                (bits, refill_at) = (self.peek(), self.position + (PEEKED - 12) as usize);
            }
            if bits & 0x820 == 0x820 {
                (*number, refill_at) = (self.variable(6), 0);
                continue;
            }
            let has_second = bits >> 5 & 1;
            *number = bits & 31 | ((bits >> 1 & 0x3e0) * has_second);
            let width = 6 + 6 * has_second;
            bits >>= width;
            self.position += width as usize;
        }
    }
}
