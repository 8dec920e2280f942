//! `#pragma pack_matrix` and `#pragma warning`. Other pragmas have no effect.

use super::Parser;
use crate::source::Treatment;
use crate::symbol::Symbol;
use crate::token::{Kind, Token};
use crate::types::Order;

pub(crate) struct Pragma {
    /// The number of the token after it.
    before: usize,
    text: Symbol,
}

/// Takes the pragmas out from among the tokens.
pub(crate) fn take_pragmas(tokens: &mut Vec<Token>) -> Vec<Pragma> {
    let (mut pragmas, mut kept) = (Vec::new(), 0);
    tokens.retain(|token| {
        if token.kind == Kind::Directive {
            pragmas.push(Pragma { before: kept, text: token.symbol });
            return false;
        }
        kept += 1;
        true
    });
    pragmas
}

impl Parser<'_> {
    /// Obeys the pragmas that stand before the next token.
    pub(super) fn obey_pragmas(&mut self) {
        while let [pragma, rest @ ..] = self.pragmas
            && pragma.before <= self.next
        {
            self.pragmas = rest;
            let is_separator = |character: char| !character.is_ascii_alphanumeric() && character != '_';
            let mut words = self.symbols[pragma.text].split(is_separator).filter(|word| !word.is_empty()).skip(1);
            match words.next() {
                // FXC passes over any other spelling, even one with a semicolon after it.
                Some("pack_matrix") => match self.symbols[pragma.text].replace(char::is_whitespace, "").as_str() {
                    "pragmapack_matrix(row_major)" => self.default_order = Order::Rows,
                    "pragmapack_matrix(column_major)" => self.default_order = Order::Columns,
                    "pragmapack_matrix()" => self.default_order = Order::Unstated,
                    _ => {}
                },
                Some("warning") => {
                    let mut treatment = Treatment::Default;
                    for word in words {
                        match (word, word.parse()) {
                            (_, Ok(code)) => self.messages.treat(code, treatment),
                            ("disable", _) => treatment = Treatment::Disable,
                            ("error", _) => treatment = Treatment::Error,
                            ("once", _) => treatment = Treatment::Once,
                            _ => treatment = Treatment::Default,
                        }
                    }
                }
                _ => {}
            }
        }
    }
}
