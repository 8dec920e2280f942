//! Random records through a writer of bitstreams, in each way that LLVM can encode them.

use super::bitstream::{Entry, Stream};
use fastrand::Rng;

const CODE_WIDTH: u32 = 5;
const CHAR6: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Default)]
struct Writer(Vec<bool>);

impl Writer {
    fn fixed(&mut self, value: u64, width: u32) {
        self.0.extend((0..width).map(|bit| value >> bit & 1 != 0));
    }

    fn variable(&mut self, mut value: u64, width: u32) {
        while value >> (width - 1) != 0 {
            self.fixed(value | 1 << (width - 1), width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.0.resize(self.0.len().next_multiple_of(32), false);
    }

    fn bytes(&self) -> Vec<u8> {
        self.0.chunks(8).map(|bits| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit))).collect()
    }

    /// Defines an abbreviation whose first field is the literal `code`. The others are encodings, with any width.
    fn define(&mut self, code: u32, fields: &[(u64, Option<u32>)]) {
        self.fixed(2, CODE_WIDTH);
        self.variable(1 + fields.len() as u64, 5);
        self.fixed(1, 1);
        self.variable(code.into(), 8);
        for &(encoding, width) in fields {
            self.fixed(encoding << 1, 4);
            width.into_iter().for_each(|width| self.variable(width.into(), 5));
        }
    }

    /// Writes a random record, and gives its code and numbers. `abbreviations` counts those of the block.
    fn record(&mut self, random: &mut Rng, abbreviations: &mut u64) -> (u32, Vec<u64>) {
        const FIXED: u64 = 1;
        const VARIABLE: u64 = 2;
        const ARRAY: (u64, Option<u32>) = (3, None);
        let (code, form, width, count) = (random.u32(..300), random.u8(..5), random.u32(2..=32), random.usize(..80));
        match form {
            0 => {
                self.fixed(3, CODE_WIDTH);
                self.variable(code.into(), 6);
            }
            1 => self.define(code, &[ARRAY, (FIXED, Some(width))]),
            2 => self.define(code, &[ARRAY, (VARIABLE, Some(width))]),
            3 => self.define(code, &[ARRAY, (4, None)]),
            _ => self.define(code, &[(5, None)]),
        }
        if form != 0 {
            self.fixed(4 + *abbreviations, CODE_WIDTH);
            *abbreviations += 1;
        }
        self.variable(count as u64, 6);
        let is_blob = form == 4;
        if is_blob {
            self.align();
        }
        let number = |_| {
            let any = random.u64(..) >> random.u32(..64);
            match form {
                0 => self.variable(any, 6),
                1 => self.fixed(any, width),
                2 => self.variable(any, width),
                3 => self.fixed(any, 6),
                _ => self.fixed(any, 8),
            }
            [any, any % (1 << width), any, CHAR6[any as usize % 64].into(), any % 256][usize::from(form)]
        };
        let numbers = (0..count).map(number).collect();
        if is_blob {
            self.align();
        }
        (code, numbers)
    }
}

/// A file with one block, and that block's records.
fn random_file(random: &mut Rng) -> (Vec<u8>, Vec<(u32, Vec<u64>)>) {
    let (mut body, mut abbreviations) = (Writer::default(), 0);
    let records = (0..random.u32(1..12)).map(|_| body.record(random, &mut abbreviations)).collect();
    body.fixed(0, CODE_WIDTH);
    body.align();
    let mut header = Writer::default();
    header.fixed(1, 2);
    header.variable(8, 8);
    header.variable(CODE_WIDTH.into(), 4);
    header.align();
    header.fixed(body.0.len() as u64 / 32, 32);
    ([&b"BC\xc0\xde"[..], &header.bytes(), &body.bytes()].concat(), records)
}

fn read(bytes: &[u8]) -> crate::Result<Vec<(u32, Vec<u64>)>> {
    let (mut stream, mut outside) = Stream::new(bytes, 0)?;
    let Entry::Block(header) = stream.next(&mut outside)? else { return Err(stream.error("there is no block")) };
    let (mut block, mut records) = (stream.enter(header), Vec::new());
    while let Some(code) = stream.next_record(&mut block)? {
        records.push((code, stream.record().to_vec()));
    }
    Ok(records)
}

#[test]
fn any_records_come_back() {
    for seed in 0..200 {
        let (bytes, records) = random_file(&mut Rng::with_seed(seed));
        assert_eq!(read(&bytes), Ok(records), "with seed {seed}");
    }
}

#[test]
fn a_stream_that_is_cut_short_is_refused() {
    let (bytes, _) = random_file(&mut Rng::with_seed(0));
    assert!((0..bytes.len()).all(|length| read(&bytes[..length]).is_err()));
}
