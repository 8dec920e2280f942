//! Text from bytes, in the encodings that editors on Windows save. A general library's tables would add 300 kB.

use std::borrow::Cow;

/// The characters of Windows' western code page from 0x80 to 0x9f. Its others are Unicode's.
const WESTERN: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// How to read bytes that have no byte-order mark.
#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    Utf8,
    /// Little-endian.
    Utf16,
    /// Code page 1252.
    Western,
}

impl Encoding {
    /// A byte-order mark overrules the encoding, and is left out. What is malformed becomes U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        match (bytes, self) {
            ([0xff, 0xfe, rest @ ..], _) => utf16(rest, u16::from_le_bytes).into(),
            ([0xfe, 0xff, rest @ ..], _) => utf16(rest, u16::from_be_bytes).into(),
            // Checking is much faster than repairing, so it goes first.
            ([0xef, 0xbb, 0xbf, rest @ ..], _) | (rest, Self::Utf8) => {
                str::from_utf8(rest).map_or_else(|_| String::from_utf8_lossy(rest), Cow::Borrowed)
            }
            (_, Self::Utf16) => utf16(bytes, u16::from_le_bytes).into(),
            (_, Self::Western) => bytes.iter().map(|&byte| western(byte)).collect(),
        }
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let (pairs, odd) = bytes.as_chunks();
    let characters = char::decode_utf16(pairs.iter().map(|&pair| unit(pair))).map(Result::ok);
    characters.chain(odd.iter().map(|_| None)).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

fn western(byte: u8) -> char {
    byte.checked_sub(0x80).and_then(|index| WESTERN.chars().nth(index.into())).unwrap_or(byte.into())
}

#[cfg(test)]
mod tests {
    use super::Encoding::*;

    #[test]
    fn a_mark_overrules_the_encoding() {
        for encoding in [Utf8, Utf16, Western] {
            for bytes in [&b"\xef\xbb\xbfa\xc3\xa9"[..], b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"] {
                assert_eq!(encoding.decode(bytes), "aé");
            }
        }
    }

    #[test]
    fn unmarked_text_is_read_and_repaired() {
        assert_eq!(Utf8.decode(b"a\xe9b"), "a\u{fffd}b");
        assert_eq!(Utf16.decode(b"\x3d\xd8\x00\xde\x3d\xd8a\0b"), "\u{1f600}\u{fffd}a\u{fffd}");
        assert_eq!(Western.decode(b"a\x80\x93\x9f\xa0\xe9"), "a€“Ÿ\u{a0}é");
    }
}
