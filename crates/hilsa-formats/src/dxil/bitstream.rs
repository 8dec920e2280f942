//! LLVM's bitstream: nested blocks of records, which abbreviations compress.

use crate::{Error, Result};

const BLOCK_INFO: u32 = 0;
const MAX_ABBREVIATION_FIELDS: u64 = 64;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    /// Of the field that follows, which is the last.
    Array,
    Char6,
    Blob,
}

/// A stretch of [`Stream::fields`].
type Abbreviation = (u32, u32);

/// A block that has been entered.
pub(super) struct Block {
    code_width: u32,
    abbreviations: Vec<Abbreviation>,
}

/// A block that can be entered or skipped.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub id: u32,
    code_width: u32,
    end: usize,
}

pub(super) enum Entry {
    /// Its code. The numbers are in [`Stream::record`].
    Record(u32),
    Block(Header),
    End,
}

pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    /// Where `bytes` starts in the file.
    base: usize,
    position: usize,
    entry_start: usize,
    fields: Vec<Field>,
    /// What every block of an id starts out with.
    shared: Vec<(u32, Abbreviation)>,
    pub record: Vec<u64>,
}

impl<'a> Stream<'a> {
    /// Checks the magic number, and gives the level outside all blocks.
    pub fn new(bytes: &'a [u8], base: usize) -> Result<(Self, Block)> {
        if !bytes.starts_with(b"BC\xc0\xde") {
            return Err(Error::new(base, "this is not LLVM bitcode"));
        }
        let (fields, shared, record) = (Vec::with_capacity(128), Vec::with_capacity(24), Vec::with_capacity(128));
        let stream = Self { bytes, base, position: 32, entry_start: 32, fields, shared, record };
        Ok((stream, Block { code_width: 2, abbreviations: Vec::new() }))
    }

    /// The byte at which the last entry starts.
    pub fn offset(&self) -> usize {
        self.base + self.entry_start / 8
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.offset(), message)
    }

    /// At least 57 bits. Past the end they are zero, which [`Stream::next`] notices.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let word = match self.bytes.get(self.position / 8..).unwrap_or_default() {
            &[a, b, c, d, e, f, g, h, ..] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
            tail => tail.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.position % 8)
    }

    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    #[inline(always)]
    fn variable(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let piece = self.fixed(width);
            value |= (piece & (more - 1)) << shift;
            shift += width - 1;
            if piece & more == 0 || shift >= 64 {
                return value;
            }
        }
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    /// A count of things that take at least `width` bits each.
    #[inline(always)]
    fn count(&mut self, width: u32) -> Result<u64> {
        let (count, left) = (self.variable(6), (8 * self.bytes.len()).saturating_sub(self.position) as u64);
        if count.saturating_mul(width.into()) > left {
            return Err(self.error(format!("a record claims {count} numbers, more than the bitcode has room for")));
        }
        Ok(count)
    }

    pub fn enter(&self, header: Header) -> Block {
        let inherited = self.shared.iter().filter(|(id, _)| *id == header.id).map(|&(_, abbreviation)| abbreviation);
        Block { code_width: header.code_width, abbreviations: inherited.collect() }
    }

    pub fn skip(&mut self, header: Header) {
        self.position = header.end;
    }

    pub fn next(&mut self, block: &mut Block) -> Result<Entry> {
        loop {
            match self.entry(block)? {
                None => block.abbreviations.push(self.define()?),
                Some(Entry::Block(header)) if header.id == BLOCK_INFO => self.read_block_info(header)?,
                Some(entry) => return Ok(entry),
            }
        }
    }

    /// The code of a block's next record, skipping inner blocks, or `None` at its end.
    pub fn next_record(&mut self, block: &mut Block) -> Result<Option<u32>> {
        loop {
            match self.next(block)? {
                Entry::Record(code) => return Ok(Some(code)),
                Entry::Block(header) => self.skip(header),
                Entry::End => return Ok(None),
            }
        }
    }

    /// `None` if the definition of an abbreviation comes next.
    #[inline]
    fn entry(&mut self, block: &Block) -> Result<Option<Entry>> {
        self.entry_start = self.position;
        let entry = match self.fixed(block.code_width) {
            0 => {
                self.align();
                Some(Entry::End)
            }
            1 => Some(Entry::Block(self.header()?)),
            2 => None,
            3 => {
                let (code, count) = (self.variable(6), self.count(6)?);
                self.read_plain_record(count);
                Some(Entry::Record(code as u32))
            }
            number => match block.abbreviations.get(number as usize - 4) {
                Some(&abbreviation) => Some(Entry::Record(self.expand(abbreviation)?)),
                None => return Err(self.error(format!("abbreviation {number} is not defined"))),
            },
        };
        if self.position > 8 * self.bytes.len() {
            return Err(self.error("the bitcode ends too early"));
        }
        Ok(entry)
    }

    #[inline(always)]
    fn read_numbers(&mut self, count: u64, mut read: impl FnMut(&mut Self) -> u64) {
        let mut record = std::mem::take(&mut self.record);
        for _ in 0..count {
            record.push(read(self));
        }
        self.record = record;
    }

    /// Most of a module is such records, and nearly every number in them takes one or two pieces of six bits.
    #[inline(always)]
    fn read_plain_record(&mut self, count: u64) {
        self.record.clear();
        let (mut bits, mut left) = (0, 0);
        self.read_numbers(count, |this| {
            if left < 12 {
                (bits, left) = (this.peek(), 57);
            }
            if bits & 0x820 == 0x820 {
                left = 0;
                return this.variable(6);
            }
            let has_second = bits >> 5 & 1;
            let value = bits & 31 | ((bits >> 1 & 0x3e0) * has_second);
            let width = 6 + 6 * has_second;
            (bits, left) = (bits >> width, left - width);
            this.position += width as usize;
            value
        });
    }

    fn header(&mut self) -> Result<Header> {
        let (id, code_width) = (self.variable(8) as u32, self.variable(4));
        self.align();
        let words = self.fixed(32) as usize;
        let end = self.position.saturating_add(words.saturating_mul(32));
        if end > 8 * self.bytes.len() {
            return Err(self.error(format!("block {id} claims {words} words, more than the bitcode has")));
        }
        if !(2..=32).contains(&code_width) {
            return Err(self.error(format!("block {id} has codes of {code_width} bits")));
        }
        Ok(Header { id, code_width: code_width as u32, end })
    }

    fn read_block_info(&mut self, header: Header) -> Result<()> {
        let (block, mut subject) = (Block { code_width: header.code_width, abbreviations: Vec::new() }, None);
        loop {
            match (self.entry(&block)?, subject) {
                (None, Some(id)) if self.shared.len() < 256 => {
                    let abbreviation = self.define()?;
                    self.shared.push((id, abbreviation));
                }
                (None, _) => return Err(self.error("a shared abbreviation has no block, or there are too many")),
                (Some(Entry::Record(1)), _) => subject = self.record.first().map(|&id| id as u32),
                (Some(Entry::Record(_)), _) => {}
                (Some(Entry::Block(inner)), _) => self.skip(inner),
                (Some(Entry::End), _) => return Ok(()),
            }
        }
    }

    fn define(&mut self) -> Result<Abbreviation> {
        let (start, count) = (self.fields.len(), self.variable(5));
        if !(1..=MAX_ABBREVIATION_FIELDS).contains(&count) {
            return Err(self.error(format!("an abbreviation has {count} fields")));
        }
        for left in (0..count).rev() {
            let field = match if self.fixed(1) == 1 { 0 } else { self.fixed(3) + 8 } {
                0 => Field::Literal(self.variable(8)),
                encoding @ (9 | 10) => match (encoding, self.variable(5)) {
                    (_, 0) => Field::Literal(0),
                    (9, width @ ..=32) => Field::Fixed(width as u32),
                    (10, width @ 2..=32) => Field::Variable(width as u32),
                    (_, width) => return Err(self.error(format!("an abbreviation has a field of {width} bits"))),
                },
                11 if left == 1 && count > 2 => Field::Array,
                12 => Field::Char6,
                13 if left == 0 && count > 1 => Field::Blob,
                _ => return Err(self.error("an abbreviation has a field that is unknown or out of place")),
            };
            self.fields.push(field);
        }
        Ok((start as u32, self.fields.len() as u32))
    }

    #[inline(always)]
    fn scalar(&mut self, field: Field) -> u64 {
        match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            _ => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    fn expand(&mut self, (start, end): Abbreviation) -> Result<u32> {
        let code = self.scalar(self.fields[start as usize]);
        self.record.clear();
        for index in start as usize + 1..end as usize {
            match self.fields[index] {
                Field::Array => {
                    let element = self.fields[index + 1];
                    let count = match element {
                        Field::Fixed(width) | Field::Variable(width) => self.count(width)?,
                        Field::Char6 => self.count(6)?,
                        _ => return Err(self.error("the elements of an array have no width")),
                    };
                    self.read_numbers(count, |this| this.scalar(element));
                    break;
                }
                Field::Blob => {
                    let count = self.count(8)?;
                    self.align();
                    self.read_numbers(count, |this| this.fixed(8));
                    self.align();
                }
                field => {
                    let value = self.scalar(field);
                    self.record.push(value);
                }
            }
        }
        Ok(code as u32)
    }
}
