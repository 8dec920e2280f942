//! Text to tokens.

use crate::symbol::Symbols;
use crate::token::{Kind, Punct, Token};
use hilsa_ir::source::Position;

/// A place in one text. The text is passed to each call, because its owner grows while it is read.
#[derive(Clone, Copy)]
pub(crate) struct Lexer {
    /// A backslash that continues a comment, but may be the second byte of a character in Shift JIS, GBK or Big5.
    pub doubtful_splice: Option<Position>,
    offset: usize,
    /// The position of the text's first byte.
    start: u32,
    flags: u8,
    /// To FXC `a::b` is one name, and `$` is no part of one.
    is_fxc: bool,
}

const NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte == b'_' as usize;
        byte += 1;
    }
    table
};

fn starts_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

/// The length of the backslash and line ending that `rest` starts with, or 0.
fn splice_length(rest: &[u8]) -> usize {
    match rest {
        [b'\\', b'\n', ..] => 2,
        [b'\\', b'\r', b'\n', ..] => 3,
        _ => 0,
    }
}

impl Lexer {
    pub fn new(start: u32, is_fxc: bool) -> Self {
        Self { offset: 0, start, is_fxc, flags: Token::STARTS_LINE, doubtful_splice: None }
    }

    pub fn position(&self) -> Position {
        Position(self.start + self.offset as u32)
    }

    /// Passes spaces and comments, up to a token or the end of the line.
    #[inline]
    fn skip_blanks(&mut self, text: &str) {
        let rest = &text.as_bytes()[self.offset..];
        let spaces = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
        self.offset += spaces;
        self.flags |= if spaces > 0 { Token::AFTER_SPACE } else { 0 };
        if let Some(0 | 0x0b | 0x0c | 0x1a | b'/' | b'\\') = rest.get(spaces) {
            self.skip_comments_and_blanks(text);
        }
    }

    fn skip_comments_and_blanks(&mut self, text: &str) {
        let bytes = text.as_bytes();
        loop {
            match &bytes[self.offset..] {
                [b' ' | b'\t' | b'\r' | 0x0b | 0x0c | 0x1a, ..] => self.offset += 1,
                // As in FXC. Programs pass the size of a whole buffer for the string at its start.
                [0, ..] => self.offset = text.len(),
                [b'/', b'/', ..] => self.skip_line_comment(text),
                [b'/', b'*', ..] => {
                    self.offset = text[self.offset + 2..].find("*/").map_or(text.len(), |end| self.offset + end + 4);
                }
                rest @ [b'\\', ..] if splice_length(rest) > 0 => self.offset += splice_length(rest),
                _ => return,
            }
            self.flags |= Token::AFTER_SPACE;
        }
    }

    fn skip_line_comment(&mut self, text: &str) {
        while let Some(length) = text[self.offset..].find('\n') {
            self.offset += length;
            if !matches!(text.as_bytes()[..self.offset], [.., b'\\'] | [.., b'\\', b'\r']) {
                return;
            }
            if text[..self.offset]
                .trim_end_matches('\r')
                .strip_suffix('\\')
                .is_some_and(|it| it.ends_with(|last: char| !last.is_ascii()))
            {
                self.doubtful_splice = Some(Position(self.start + self.offset as u32 - 1));
            }
            self.offset += 1;
        }
        self.offset = text.len();
    }

    #[inline]
    pub fn next(&mut self, text: &str, symbols: &mut Symbols) -> Token {
        loop {
            self.skip_blanks(text);
            if text.as_bytes().get(self.offset) != Some(&b'\n') {
                return self.token(text, symbols);
            }
            self.offset += 1;
            self.flags = Token::STARTS_LINE | Token::AFTER_SPACE;
        }
    }

    /// As [`Lexer::next`], but the end of the line is the end.
    pub fn next_in_line(&mut self, text: &str, symbols: &mut Symbols) -> Token {
        self.skip_blanks(text);
        self.token(text, symbols)
    }

    /// Passes the rest of the line, and gives its text.
    pub fn rest_of_line<'a>(&mut self, text: &'a str) -> &'a str {
        self.skip_blanks(text);
        let (bytes, start) = (text.as_bytes(), self.offset);
        let mut end = start;
        while let Some(&byte) = bytes.get(self.offset).filter(|&&byte| byte != b'\n') {
            let plain = || {
                bytes[self.offset + 1..].iter().take_while(|byte| !matches!(byte, b'\n' | b'"' | b'/' | b'\\')).count()
            };
            self.offset += if byte == b'"' { quoted_length(&bytes[self.offset..]) } else { 1 + plain() };
            end = self.offset;
            self.skip_blanks(text);
        }
        text[start..end].trim_end()
    }

    /// Passes lines up to the `#` of the next directive, without making tokens of them. False at the end of the text.
    pub fn skip_to_directive(&mut self, text: &str) -> bool {
        loop {
            self.rest_of_line(text);
            if self.offset == text.len() {
                return false;
            }
            self.offset += 1;
            self.skip_blanks(text);
            if text.as_bytes().get(self.offset) == Some(&b'#') {
                self.offset += 1;
                return true;
            }
        }
    }

    fn token(&mut self, text: &str, symbols: &mut Symbols) -> Token {
        let rest = &text.as_bytes()[self.offset..];
        let mut token = Token { flags: std::mem::take(&mut self.flags), ..Token::new(Kind::End, self.position()) };
        let length;
        (token.kind, length) = match *rest {
            [] | [b'\n', ..] => return token,
            [first, ..] if (starts_name(first) || first == b'$') && !self.is_fxc => {
                (Kind::Name, rest.iter().take_while(|&&byte| NAME_BYTES[byte as usize] || byte == b'$').count())
            }
            [first, ..] if starts_name(first) => (Kind::Name, name_length(rest, &mut token.flags)),
            [b':', b':', next, ..] if starts_name(next) && self.is_fxc => {
                (Kind::Name, name_length(rest, &mut token.flags))
            }
            [b'0', b'x' | b'X', ..]
                if !self.is_fxc
                    && let Some(length) = hexadecimal_float_length(rest) =>
            {
                (Kind::Number, length)
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(rest)),
            [b'"', ..] => (Kind::String, quoted_length(rest)),
            [b'\'', ..] => (Kind::Character, quoted_length(rest)),
            _ => match punctuation(rest) {
                Some(punct) => {
                    self.offset += punct.text().len();
                    return Token { kind: Kind::Punct(punct), ..token };
                }
                None => (Kind::Stray, text[self.offset..].chars().next().map_or(1, char::len_utf8)),
            },
        };
        let spelling = &text[self.offset..self.offset + length];
        self.offset += length;
        token.symbol = if token.kind == Kind::String && spelling.contains('\n') {
            symbols.intern(&spelling.replace("\\\r\n", "").replace("\\\n", ""))
        } else {
            symbols.intern(spelling)
        };
        token
    }
}

fn name_length(rest: &[u8], flags: &mut u8) -> usize {
    let mut length = 0;
    loop {
        length += rest[length..].iter().take_while(|&&byte| NAME_BYTES[byte as usize]).count();
        match rest[length..] {
            [b':', b':', next, ..] if starts_name(next) => length += 2,
            _ => return length,
        }
        *flags |= Token::QUALIFIED;
    }
}

/// A number ends after its suffix, so that `1.0.xx` and `1.xx` are swizzles.
fn number_length(rest: &[u8]) -> usize {
    let run = |from: usize, holds: fn(&u8) -> bool| from + rest[from..].iter().take_while(|byte| holds(byte)).count();
    let mut length = run(0, u8::is_ascii_digit);
    if rest.get(length) == Some(&b'.') && !matches!(rest.get(length + 1), Some(b'x' | b'r')) {
        length = run(length + 1, u8::is_ascii_digit);
        length += usize::from(matches!(rest[length..], [b'#', b'I' | b'Q' | b'S', b'N', ..]));
    }
    if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = rest[length..] {
        length += 2;
    }
    run(length, |&byte| NAME_BYTES[byte as usize])
}

/// Of `0x1.8p-3f`. `None` without an exponent, since `0x1.a` is then a swizzle.
fn hexadecimal_float_length(rest: &[u8]) -> Option<usize> {
    let digits = 2 + rest[2..].iter().take_while(|&&byte| byte.is_ascii_hexdigit() || byte == b'.').count();
    let start = match rest[digits..] {
        [b'p' | b'P', b'+' | b'-', b'0'..=b'9', ..] => digits + 2,
        [b'p' | b'P', b'0'..=b'9', ..] => digits + 1,
        _ => return None,
    };
    Some(start + rest[start..].iter().take_while(|&&byte| NAME_BYTES[byte as usize]).count())
}

/// Up to the closing quote, or without one to the end of the line.
fn quoted_length(rest: &[u8]) -> usize {
    let mut length = 1;
    while let Some(&byte) = rest.get(length).filter(|&&byte| byte != b'\n') {
        length += if byte == b'\\' { splice_length(&rest[length..]).max(2) } else { 1 };
        if byte == rest[0] {
            break;
        }
    }
    length.min(rest.len())
}

fn punctuation(rest: &[u8]) -> Option<Punct> {
    use Punct::*;
    let followed = |next: u8, long: Punct, short: Punct| if rest.get(1) == Some(&next) { long } else { short };
    Some(match rest {
        [b'(', ..] => OpenParen,
        [b')', ..] => CloseParen,
        [b'[', ..] => OpenBracket,
        [b']', ..] => CloseBracket,
        [b'{', ..] => OpenBrace,
        [b'}', ..] => CloseBrace,
        [b',', ..] => Comma,
        [b';', ..] => Semicolon,
        [b'?', ..] => Question,
        [b'~', ..] => Tilde,
        [b'.', b'.', b'.', ..] => Ellipsis,
        [b'.', ..] => Dot,
        [b':', ..] => followed(b':', Scope, Colon),
        [b'#', ..] => followed(b'#', Paste, Hash),
        [b'+', ..] => followed(b'+', Increment, followed(b'=', PlusAssign, Plus)),
        [b'-', ..] => followed(b'-', Decrement, followed(b'=', MinusAssign, Minus)),
        [b'*', ..] => followed(b'=', StarAssign, Star),
        [b'/', ..] => followed(b'=', SlashAssign, Slash),
        [b'%', ..] => followed(b'=', PercentAssign, Percent),
        [b'&', ..] => followed(b'&', And, followed(b'=', AmpersandAssign, Ampersand)),
        [b'|', ..] => followed(b'|', Or, followed(b'=', BarAssign, Bar)),
        [b'^', ..] => followed(b'=', CaretAssign, Caret),
        [b'!', ..] => followed(b'=', NotEqual, Bang),
        [b'=', ..] => followed(b'=', Equal, Assign),
        [b'<', b'<', b'=', ..] => ShiftLeftAssign,
        [b'>', b'>', b'=', ..] => ShiftRightAssign,
        [b'<', ..] => followed(b'<', ShiftLeft, followed(b'=', LessEqual, Less)),
        [b'>', ..] => followed(b'>', ShiftRight, followed(b'=', GreaterEqual, Greater)),
        _ => return None,
    })
}
