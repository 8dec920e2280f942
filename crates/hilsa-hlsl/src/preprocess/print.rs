//! Preprocessed tokens back to text that compiles to the same shader, with the same lines in its messages.

use super::Preprocessed;
use super::macros::quote;
use crate::token::{Kind, Punct, Token};

/// A longer gap is bridged with `#line`.
const MOST_BLANK_LINES: u32 = 8;

pub(crate) fn print(preprocessed: &Preprocessed) -> String {
    let mut text = String::new();
    let mut place: Option<(&str, u32)> = None;
    let mut previous: Option<&Token> = None;
    for token in preprocessed.tokens.iter().filter(|token| token.kind != Kind::End) {
        let (file, line) = preprocessed.sources.name_and_line(token.at);
        let gap = place.filter(|place| place.0 == file).and_then(|place| line.checked_sub(place.1));
        let needs_own_line = token.kind == Kind::Directive || previous.is_some_and(|last| last.kind == Kind::Directive);
        match gap {
            Some(0) if !needs_own_line => {
                if token.has(Token::AFTER_SPACE) || previous.is_some_and(|previous| could_join(previous, token)) {
                    text.push(' ');
                }
            }
            Some(gap @ 1..=MOST_BLANK_LINES) => text.extend((0..gap).map(|_| '\n')),
            _ => text += &format!("{}#line {line} {}\n", if text.is_empty() { "" } else { "\n" }, quote(file)),
        }
        if token.kind == Kind::Directive {
            text.push('#');
        }
        text.push_str(token.text(&preprocessed.symbols));
        (place, previous) = (Some((file, line)), Some(token));
    }
    text + "\n"
}

/// Whether two tokens might read as one if nothing stood between them.
fn could_join(left: &Token, right: &Token) -> bool {
    use Punct::*;
    let stands_alone = |punct| {
        matches!(
            punct,
            OpenParen | CloseParen | OpenBracket | CloseBracket | OpenBrace | CloseBrace | Comma | Semicolon
        )
    };
    match (left.kind, right.kind) {
        (Kind::Punct(left), Kind::Punct(right)) => !stands_alone(left) && !stands_alone(right),
        (Kind::Number, Kind::Punct(Dot)) | (Kind::Punct(Dot), Kind::Number) => true,
        (Kind::Punct(_), _) | (_, Kind::Punct(_)) => false,
        _ => true,
    }
}
