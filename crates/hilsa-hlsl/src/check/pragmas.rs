//! `#pragma pack_matrix`, `#pragma def`, `#pragma warning` and `#pragma dxc diagnostic`. Other pragmas have no effect.

use super::Checker;
use crate::diagnostics::{Warning, WarningAction};
use crate::pragma::{DefinedConstant, Pragma};
use crate::types::Order;

impl Checker<'_> {
    pub fn obey_pragma(&mut self, pragma: &Pragma) {
        let is_separator = |character: char| !character.is_ascii_alphanumeric() && character != '_';
        let mut words = self.symbols[pragma.text].split(is_separator).filter(|word| !word.is_empty()).skip(1);
        match words.next() {
            // FXC passes over any other spelling, even one with a semicolon after it.
            Some("pack_matrix") => match self.symbols[pragma.text].replace(char::is_whitespace, "").as_str() {
                "pragmapack_matrix(row_major)" => self.pragma_order = Order::Rows,
                "pragmapack_matrix(column_major)" => self.pragma_order = Order::Columns,
                "pragmapack_matrix()" => self.pragma_order = Order::Unstated,
                _ => {}
            },
            Some("def") => self.program.defined_constants.extend(DefinedConstant::parse(&self.symbols[pragma.text])),
            Some("warning") => {
                let mut treatment = WarningAction::Default;
                for word in words {
                    match (word, word.parse()) {
                        (_, Ok(code)) => self.messages.treat(code, treatment),
                        ("disable", _) => treatment = WarningAction::Disable,
                        ("error", _) => treatment = WarningAction::Error,
                        ("once", _) => treatment = WarningAction::Once,
                        _ => treatment = WarningAction::Default,
                    }
                }
            }
            Some("dxc") if self.dialect.is_dxc && words.next() == Some("diagnostic") => {
                let group = self.symbols[pragma.text].split('"').nth(1).and_then(|it| it.strip_prefix("-W"));
                self.messages.treat_group(words.next().unwrap_or_default(), group.unwrap_or_default());
            }
            Some("message" | "ruledisable") => {}
            Some(word) if !word.starts_with(|first: char| first.is_ascii_digit()) => {
                self.messages.warn(pragma.at, Warning::unknown_pragma(word))
            }
            _ => {}
        }
    }
}
