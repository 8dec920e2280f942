//! A position in assembly text whose comments have been blanked.

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    /// The same place in another text of the same length.
    pub fn over<'b>(self, text: &'b str) -> Cursor<'b> {
        Cursor { text, position: self.position }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.position, message)
    }

    pub fn take_while(&mut self, accept: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|letter| !accept(letter)).unwrap_or(rest.len());
        self.position += length;
        &rest[..length]
    }

    /// Passes spaces, but not the end of a line.
    pub fn skip_spaces(&mut self) {
        self.take_while(|letter| letter == ' ');
    }

    /// Passes spaces and line ends; false at the end of the text.
    pub fn skip_blank(&mut self) -> bool {
        self.take_while(char::is_whitespace);
        !self.rest().is_empty()
    }

    pub fn skip_line(&mut self) {
        self.take_while(|letter| letter != '\n');
    }

    pub fn at_line_end(&mut self) -> bool {
        self.skip_spaces();
        self.rest().is_empty() || self.rest().starts_with('\n')
    }

    pub fn expect_line_end(&mut self) -> Result<()> {
        if self.at_line_end() { Ok(()) } else { Err(self.error("expected the end of the line")) }
    }

    pub fn starts_with(&self, text: &str) -> bool {
        self.rest().as_bytes().get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text.as_bytes()))
    }

    pub fn at_digit(&self) -> bool {
        self.rest().starts_with(|letter: char| letter.is_ascii_digit())
    }

    /// Passes `text` if it comes right here, in either case.
    pub fn eat_adjacent(&mut self, text: &str) -> bool {
        let found = self.starts_with(text);
        self.position += if found { text.len() } else { 0 };
        found
    }

    /// Passes `text` if it comes next after any spaces.
    pub fn eat(&mut self, text: &str) -> bool {
        let mut ahead = *self;
        ahead.skip_spaces();
        let found = ahead.eat_adjacent(text);
        if found {
            *self = ahead;
        }
        found
    }

    /// Passes each word of `text`.
    pub fn expect(&mut self, text: &str) -> Result<()> {
        for word in text.split_whitespace() {
            self.skip_spaces();
            if !self.eat_adjacent(word) {
                return Err(self.error(format!("expected `{word}`")));
            }
        }
        Ok(())
    }

    /// Passes the longest of `names` that comes next, and gives its code.
    pub fn name(&mut self, names: &[(u32, &str)], what: &str) -> Result<u32> {
        self.skip_spaces();
        let best = names.iter().filter(|entry| self.starts_with(entry.1)).max_by_key(|entry| entry.1.len());
        let &(code, name) = best.ok_or_else(|| self.error(format!("expected {what}")))?;
        self.position += name.len();
        Ok(code)
    }

    /// Passes any sign, and the spaces around it. True for a minus.
    pub fn sign(&mut self) -> bool {
        let is_negative = self.eat("-");
        _ = is_negative || self.eat("+");
        self.skip_spaces();
        is_negative
    }

    /// The stage and the two numbers of a profile such as `vs_1_1` or `vs.1.1`, in lower case.
    pub fn profile_parts(&mut self) -> [String; 3] {
        [0, 1, 2].map(|part| {
            let is_there = part == 0 || self.eat("_") || self.eat(".");
            self.skip_spaces();
            self.take_while(|letter| is_there && letter.is_ascii_alphanumeric()).to_ascii_lowercase()
        })
    }

    /// A decimal or hexadecimal integer of up to 32 bits, perhaps negative.
    pub fn integer(&mut self) -> Result<u32> {
        self.skip_spaces();
        let start = *self;
        let negative = self.sign();
        let radix = if self.eat_adjacent("0x") { 16 } else { 10 };
        let digits = self.take_while(|letter| letter.is_digit(radix));
        let value = u32::from_str_radix(digits, radix).map_err(|_| start.error("expected a 32-bit integer"))?;
        Ok(if negative { value.wrapping_neg() } else { value })
    }

    pub fn integer_up_to(&mut self, limit: u32) -> Result<u32> {
        let start = *self;
        let value = self.integer()?;
        if value > limit { Err(start.error(format!("expected a number from 0 to {limit}"))) } else { Ok(value) }
    }

    /// The text of a number in any notation.
    pub fn number_text(&mut self) -> &'a str {
        self.skip_spaces();
        self.take_while(|letter| letter.is_ascii_alphanumeric() || "+-.#".contains(letter))
    }

    /// Items with commas between, up to and including `close`. The list may span lines.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        loop {
            self.skip_blank();
            if self.eat(close) {
                return Ok(items);
            }
            if !items.is_empty() {
                self.expect(",")?;
                self.skip_blank();
            }
            items.push(item(self)?);
        }
    }

    /// Component letters, as numbers.
    pub fn lanes(&mut self) -> Result<Vec<u8>> {
        self.skip_spaces();
        let start = *self;
        let letters = self.take_while(|letter| letter.is_ascii_alphabetic());
        let lanes: Option<Vec<u8>> = letters
            .chars()
            .map(|letter| "xyzwrgba".find(letter.to_ascii_lowercase()).map(|index| index as u8 % 4))
            .collect();
        lanes
            .filter(|lanes| (1..=4).contains(&lanes.len()))
            .ok_or_else(|| start.error("expected 1 to 4 of x, y, z and w"))
    }

    /// Component letters in order, as bits.
    pub fn mask(&mut self) -> Result<u8> {
        let start = *self;
        let lanes = self.lanes()?;
        if !lanes.is_sorted_by(|a, b| a < b) {
            return Err(start.error("a mask names each component once, in the order xyzw"));
        }
        Ok(lanes.iter().fold(0, |mask, lane| mask | 1 << lane))
    }
}

/// A float in any notation that listings use, or with one of C's suffixes.
pub(crate) fn parse_float<T: std::str::FromStr>(text: &str) -> Option<T> {
    let text = text.to_ascii_lowercase();
    match text.split_once("1.#") {
        Some((sign, kind)) => format!("{sign}{}", if kind.starts_with("inf") { "inf" } else { "NaN" }).parse().ok(),
        None => text.parse().ok().or_else(|| text.strip_suffix(['f', 'h', 'l'])?.parse().ok()),
    }
}
