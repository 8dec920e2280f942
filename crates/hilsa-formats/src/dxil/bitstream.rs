//! LLVM's bitstream: nested blocks of records, which abbreviations compress.

use super::bits::Bits;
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
    bits: Bits<'a>,
    /// Where the bitcode starts in the file.
    base: usize,
    entry_start: usize,
    fields: Vec<Field>,
    /// What every block of an id starts out with.
    shared: Vec<(u32, Abbreviation)>,
    /// The last record is the first `length` of these.
    numbers: Vec<u64>,
    length: usize,
}

impl<'a> Stream<'a> {
    /// Checks the magic number, and gives the level outside all blocks.
    pub fn new(bytes: &'a [u8], base: usize) -> Result<(Self, Block)> {
        if !bytes.starts_with(b"BC\xc0\xde") {
            return Err(Error::new(base, "this is not LLVM bitcode"));
        }
        let (fields, shared, numbers) =
            (Vec::with_capacity(128), Vec::with_capacity(24), vec![0; MAX_ABBREVIATION_FIELDS as usize]);
        let stream = Self { bits: Bits::new(bytes, 32), base, entry_start: 32, fields, shared, numbers, length: 0 };
        Ok((stream, Block { code_width: 2, abbreviations: Vec::new() }))
    }

    /// The byte at which the last entry starts.
    pub fn offset(&self) -> usize {
        self.base + self.entry_start / 8
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.offset(), message)
    }

    #[inline(always)]
    pub fn record(&self) -> &[u64] {
        &self.numbers[..self.length]
    }

    /// Reads a count of things that take at least `width` bits each, and makes room for them after `start` others.
    #[inline(always)]
    fn room(&mut self, bits: &mut Bits, start: usize, width: u32) -> Result<&mut [u64]> {
        let count = bits.variable(6);
        if count > (self.numbers.len() - start) as u64 {
            self.grow(start, count, bits.end().saturating_sub(bits.position) / width as usize)?;
        }
        self.length = start + count as usize;
        Ok(&mut self.numbers[start..self.length])
    }

    #[cold]
    fn grow(&mut self, start: usize, count: u64, most: usize) -> Result<()> {
        if count > most as u64 {
            return Err(self.error(format!("a record claims {count} numbers, more than the bitcode has room for")));
        }
        self.numbers.resize(start + count as usize, 0);
        Ok(())
    }

    pub fn enter(&self, header: Header) -> Block {
        let inherited = self.shared.iter().filter(|(id, _)| *id == header.id).map(|&(_, abbreviation)| abbreviation);
        Block { code_width: header.code_width, abbreviations: inherited.collect() }
    }

    pub fn skip(&mut self, header: Header) {
        self.bits.position = header.end;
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
    #[inline(always)]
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
    #[inline(always)]
    fn entry(&mut self, block: &Block) -> Result<Option<Entry>> {
        let mut bits = self.bits;
        self.entry_start = bits.position;
        let entry = match bits.fixed(block.code_width) {
            0 => {
                bits.align();
                Some(Entry::End)
            }
            1 => {
                self.bits = bits;
                return self.header().map(|header| Some(Entry::Block(header)));
            }
            2 => None,
            3 => {
                let code = bits.variable(6);
                let numbers = self.room(&mut bits, 0, 6)?;
                bits.fill_variable(numbers);
                Some(Entry::Record(code as u32))
            }
            number => match block.abbreviations.get(number as usize - 4) {
                Some(&abbreviation) => Some(Entry::Record(self.expand(&mut bits, abbreviation)?)),
                None => return Err(self.error(format!("abbreviation {number} is not defined"))),
            },
        };
        self.bits.position = bits.position;
        if bits.position > bits.end() {
            return Err(self.error("the bitcode ends too early"));
        }
        Ok(entry)
    }

    fn header(&mut self) -> Result<Header> {
        let bits = &mut self.bits;
        let (id, code_width) = (bits.variable(8) as u32, bits.variable(4));
        bits.align();
        let words = bits.fixed(32) as usize;
        let end = bits.position.saturating_add(words.saturating_mul(32));
        if end > bits.end() {
            return Err(self.error(format!("block {id} claims {words} words, more than the bitcode has")));
        }
        if !(2..=32).contains(&code_width) {
            return Err(self.error(format!("block {id} has codes of {code_width} bits")));
        }
        Ok(Header { id, code_width: code_width as u32, end })
    }

    #[inline(never)]
    fn read_block_info(&mut self, header: Header) -> Result<()> {
        let (block, mut subject) = (Block { code_width: header.code_width, abbreviations: Vec::new() }, None);
        loop {
            match (self.entry(&block)?, subject) {
                (None, Some(id)) if self.shared.len() < 256 => {
                    let abbreviation = self.define()?;
                    self.shared.push((id, abbreviation));
                }
                (None, _) => return Err(self.error("a shared abbreviation has no block, or there are too many")),
                (Some(Entry::Record(1)), _) => subject = self.record().first().map(|&id| id as u32),
                (Some(Entry::Record(_)), _) => {}
                (Some(Entry::Block(inner)), _) => self.skip(inner),
                (Some(Entry::End), _) => return Ok(()),
            }
        }
    }

    fn define(&mut self) -> Result<Abbreviation> {
        let mut bits = self.bits;
        let (start, count) = (self.fields.len(), bits.variable(5));
        if !(1..=MAX_ABBREVIATION_FIELDS).contains(&count) {
            return Err(self.error(format!("an abbreviation has {count} fields")));
        }
        for left in (0..count).rev() {
            let field = match if bits.fixed(1) == 1 { 0 } else { bits.fixed(3) + 8 } {
                0 => Field::Literal(bits.variable(8)),
                encoding @ (9 | 10) => match (encoding, bits.variable(5)) {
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
        self.bits = bits;
        Ok((start as u32, self.fields.len() as u32))
    }

    #[inline(always)]
    fn expand(&mut self, bits: &mut Bits, (start, end): Abbreviation) -> Result<u32> {
        let fields = &self.fields[start as usize..end as usize];
        let code = scalar(bits, fields[0]) as u32;
        let (scalars, tail) = match fields[1..] {
            [ref scalars @ .., Field::Array, element] => (scalars, Some(element)),
            [ref scalars @ .., Field::Blob] => (scalars, Some(Field::Blob)),
            ref scalars => (scalars, None),
        };
        for (number, &field) in self.numbers.iter_mut().zip(scalars) {
            *number = scalar(bits, field);
        }
        self.length = scalars.len();
        match tail {
            None => {}
            Some(Field::Fixed(width)) => {
                let numbers = self.room(bits, self.length, width)?;
                bits.fill_fixed(numbers, width);
            }
            Some(Field::Char6) => {
                let numbers = self.room(bits, self.length, 6)?;
                bits.fill_fixed(numbers, 6);
                numbers.iter_mut().for_each(|number| *number = CHAR6[*number as usize % 64].into());
            }
            Some(Field::Variable(width)) => {
                self.room(bits, self.length, width)?.iter_mut().for_each(|number| *number = bits.variable(width));
            }
            Some(Field::Blob) if self.length + 2 == (end - start) as usize => {
                let numbers = self.room(bits, self.length, 8)?;
                bits.align();
                bits.fill_fixed(numbers, 8);
                bits.align();
            }
            Some(_) => return Err(self.error("the elements of an array have no width")),
        }
        Ok(code)
    }
}

#[inline(always)]
fn scalar(bits: &mut Bits, field: Field) -> u64 {
    match field {
        Field::Literal(value) => value,
        Field::Fixed(width) => bits.fixed(width),
        Field::Variable(width) => bits.variable(width),
        _ => CHAR6[bits.fixed(6) as usize].into(),
    }
}
