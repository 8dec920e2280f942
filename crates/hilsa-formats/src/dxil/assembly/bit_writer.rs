//! LLVM's bitstream: blocks of records.

const END_BLOCK: u32 = 0;
const ENTER_BLOCK: u32 = 1;
const DEFINE_ABBREVIATION: u32 = 2;
const PLAIN_RECORD: u32 = 3;
const FIRST_ABBREVIATION: u32 = 4;

/// The width of those codes inside every block. Outside it is 2.
const CODE_BITS: u32 = 3;

pub(super) struct BitWriter {
    words: Vec<u32>,
    pending: u64,
    pending_bits: u32,
    /// Where the length of each open block goes.
    open: Vec<usize>,
}

impl BitWriter {
    pub fn new(capacity: usize) -> Self {
        let mut words = Vec::with_capacity(capacity);
        words.push(u32::from_le_bytes(*b"BC\xc0\xde"));
        Self { words, pending: 0, pending_bits: 0, open: Vec::new() }
    }

    #[inline]
    fn fixed(&mut self, value: u32, bits: u32) {
        self.pending |= u64::from(value) << self.pending_bits;
        self.pending_bits += bits;
        if self.pending_bits >= 32 {
            self.words.push(self.pending as u32);
            (self.pending, self.pending_bits) = (self.pending >> 32, self.pending_bits - 32);
        }
    }

    /// In chunks of `bits`, each of which says in its top bit whether another follows.
    #[inline]
    fn variable(&mut self, mut value: u64, bits: u32) {
        let more = 1 << (bits - 1);
        while value >= more {
            self.fixed((value & (more - 1) | more) as u32, bits);
            value >>= bits - 1;
        }
        self.fixed(value as u32, bits);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }

    pub fn enter(&mut self, block: u32) {
        self.fixed(ENTER_BLOCK, if self.open.is_empty() { 2 } else { CODE_BITS });
        self.variable(block.into(), 8);
        self.variable(CODE_BITS.into(), 4);
        self.align();
        self.open.push(self.words.len());
        self.words.push(0);
    }

    pub fn leave(&mut self) {
        self.fixed(END_BLOCK, CODE_BITS);
        self.align();
        if let Some(at) = self.open.pop() {
            self.words[at] = (self.words.len() - at - 1) as u32;
        }
    }

    pub fn record(&mut self, code: u32, fields: &[u64]) {
        self.fixed(PLAIN_RECORD, CODE_BITS);
        self.variable(code.into(), 6);
        self.variable(fields.len() as u64, 6);
        fields.iter().for_each(|&field| self.variable(field, 6));
    }

    /// A record of some fields and then the bytes of `text`.
    pub fn record_with_text(&mut self, code: u32, fields: &[u64], text: &str) {
        let fields: Vec<u64> = fields.iter().copied().chain(text.bytes().map(u64::from)).collect();
        self.record(code, &fields);
    }

    /// Prepares the open block for [`BitWriter::bytes`], which then writes records with this code.
    pub fn abbreviate_bytes(&mut self, code: u32) {
        const FIXED: u32 = 1;
        const ARRAY: u32 = 3;
        self.fixed(DEFINE_ABBREVIATION, CODE_BITS);
        self.variable(3, 5);
        self.fixed(1, 1);
        self.variable(code.into(), 8);
        self.fixed(ARRAY << 1, 4);
        self.fixed(FIXED << 1, 4);
        self.variable(8, 5);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.fixed(FIRST_ABBREVIATION, CODE_BITS);
        self.variable(bytes.len() as u64, 6);
        bytes.iter().for_each(|&byte| self.fixed(byte.into(), 8));
    }

    pub fn finish(self) -> Vec<u32> {
        self.words
    }
}

/// LLVM moves the sign to the lowest bit.
pub(super) fn rotate(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}
