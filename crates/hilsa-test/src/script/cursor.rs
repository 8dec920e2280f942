//! Words and numbers from one line.

use super::SyntaxError;
use hilsa_cpu::{Comparison, Format};

pub(super) type Result<T> = std::result::Result<T, SyntaxError>;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    rest: &'a str,
    pub line: u32,
}

impl<'a> Cursor<'a> {
    /// Leaves out a trailing comment and a trailing semicolon.
    pub fn new(line: u32, text: &'a str) -> Self {
        let code = text.split(['%', '#']).next().unwrap_or_default();
        Self { rest: code.trim().trim_end_matches(';'), line }
    }

    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { line: self.line, message: message.into() }
    }

    pub fn expected(&self, what: &str) -> SyntaxError {
        match self.rest.trim() {
            "" => self.error(format!("expected {what} before the end of the line")),
            rest => self.error(format!("expected {what}, found `{rest}`")),
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.rest.trim_start().is_empty()
    }

    pub fn end(&self) -> Result<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// Takes punctuation.
    pub fn eat(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// Takes a name or a number; empty if neither comes next.
    pub fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let length = rest.find(|c: char| !c.is_alphanumeric() && !"_-+.".contains(c)).unwrap_or(rest.len());
        self.rest = &rest[length..];
        &rest[..length]
    }

    /// Takes all the words of a phrase, or none.
    pub fn phrase(&mut self, phrase: &str) -> bool {
        let mut ahead = *self;
        let matches = phrase.split(' ').all(|word| ahead.word() == word);
        if matches {
            *self = ahead;
        }
        matches
    }

    /// Takes the first phrase of a table that comes next.
    pub fn find<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(phrase, _)| self.phrase(phrase)).map(|entry| entry.1)
    }

    pub fn one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Result<T> {
        self.find(table).ok_or_else(|| {
            let names: Vec<_> = table.iter().map(|(phrase, _)| format!("`{phrase}`")).collect();
            self.expected(&format!("one of {}", names.join(", ")))
        })
    }

    /// Takes a word that `read` accepts.
    pub fn parse<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let before = *self;
        read(self.word()).ok_or_else(|| before.expected(what))
    }

    pub fn count(&mut self) -> Result<u32> {
        self.parse("a whole number", |word| integer(word)?.try_into().ok())
    }

    pub fn count_or(&mut self, default: u32) -> Result<u32> {
        if self.is_at_end() { Ok(default) } else { self.count() }
    }

    pub fn float(&mut self) -> Result<f32> {
        Ok(f32::from_bits(self.number(Scalar::F32)? as u32))
    }

    pub fn floats<const N: usize>(&mut self) -> Result<[f32; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            *value = self.float()?;
            self.eat(",");
        }
        Ok(values)
    }

    /// The bits of a number. An integer may be written signed or unsigned.
    pub fn number(&mut self, scalar: Scalar) -> Result<u64> {
        let bits = scalar.size() * 8;
        match scalar {
            Scalar::F32 => self.parse("a number", |word| Some(float::<f32>(word)?.to_bits().into())),
            Scalar::F64 => self.parse("a number", |word| Some(float::<f64>(word)?.to_bits())),
            _ => self.parse(&format!("a {bits}-bit integer"), |word| {
                let value = integer(word).filter(|value| (-(1 << (bits - 1))..1 << bits).contains(value))?;
                Some(value as u64 & u64::MAX >> (64 - bits))
            }),
        }
    }

    /// Takes `(a, b, ...)`.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        self.expect(")")?;
        Ok(items)
    }

    pub fn format(&mut self) -> Result<Format> {
        self.parse("a format such as `r32g32b32a32-float`", Format::from_name)
    }

    pub fn comparison(&mut self) -> Result<Comparison> {
        self.one_of(&[
            ("less equal", Comparison::LessEqual),
            ("greater equal", Comparison::GreaterEqual),
            ("not equal", Comparison::NotEqual),
            ("less", Comparison::Less),
            ("greater", Comparison::Greater),
            ("equal", Comparison::Equal),
            ("never", Comparison::Never),
            ("always", Comparison::Always),
        ])
    }
}

/// The type of a number in a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    F32,
    F64,
    I32,
    I64,
    U32,
    U64,
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Scalar::F32 | Scalar::I32 | Scalar::U32 => 4,
            Scalar::F64 | Scalar::I64 | Scalar::U64 => 8,
        }
    }
}

fn integer(word: &str) -> Option<i128> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    Some(sign * i128::from(magnitude.ok()?))
}

fn float<T: std::str::FromStr>(word: &str) -> Option<T> {
    let whole_number = || integer(word)?.to_string().parse().ok();
    word.parse().ok().or_else(whole_number).or_else(|| word.strip_suffix('f')?.parse().ok())
}
