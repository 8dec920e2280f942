//! `#pragma pack_matrix`, `#pragma def` and `#pragma warning`. Other pragmas have no effect.

use super::Parser;
use crate::ShaderProfile;
use crate::diagnostics::{Warning, WarningAction};
use crate::source::Position;
use crate::symbol::Symbol;
use crate::token::{Kind, Token};
use crate::types::Order;
use hilsa_ir::{Interface, Stage};
use std::collections::BTreeMap;

pub(crate) struct Pragma {
    /// The number of the token after it.
    before: usize,
    text: Symbol,
    at: Position,
}

/// `#pragma def (vs, c0, 0, 1, 2, 0.5)`: the application fills a Direct3D 9 register with these values.
pub(crate) struct DefinedConstant {
    stage: Stage,
    /// `None` for all shader models.
    model: Option<(u8, u8)>,
    register: u16,
    values: [f32; 4],
}

impl DefinedConstant {
    /// As in FXC, one of any other form is passed over.
    fn parse(text: &str) -> Option<Self> {
        let list = text.split_once('(')?.1.trim_end().strip_suffix(')')?.replace(char::is_whitespace, "");
        let [target, register, x, y, z, w] = list.split(',').collect::<Vec<_>>()[..] else { return None };
        let profile = ShaderProfile::named(target);
        let number = |text: &str| text.trim_end_matches(['f', 'F', 'h', 'H']).parse::<f32>().ok();
        Some(Self {
            stage: profile.map(|it| it.stage).or(ShaderProfile::stage_named(target))?,
            model: profile.map(|it| it.model),
            register: register.strip_prefix(['c', 'C'])?.parse().ok().filter(|&register| register < 8192)?,
            values: [number(x)?, number(y)?, number(z)?, number(w)?],
        })
    }

    /// The registers and values that hold for a shader. The last promise for a register wins.
    pub fn for_shader(defined_constants: &[Self], shader: &Interface) -> Vec<(u16, [f32; 4])> {
        let holds = |it: &&Self| it.stage == shader.stage && it.model.is_none_or(|model| model == shader.shader_model);
        let by_register: BTreeMap<_, _> =
            defined_constants.iter().filter(holds).map(|it| (it.register, it.values)).collect();
        by_register.into_iter().collect()
    }
}

/// Takes the pragmas out from among the tokens.
pub(crate) fn take_pragmas(tokens: &mut Vec<Token>) -> Vec<Pragma> {
    let (mut pragmas, mut kept) = (Vec::new(), 0);
    tokens.retain(|token| {
        if token.kind == Kind::Directive {
            pragmas.push(Pragma { before: kept, text: token.symbol, at: token.at });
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
                Some("def") => {
                    self.program.defined_constants.extend(DefinedConstant::parse(&self.symbols[pragma.text]))
                }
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
                Some("message" | "ruledisable") => {}
                Some(word) if !word.starts_with(|first: char| first.is_ascii_digit()) => {
                    self.messages.warn(pragma.at, Warning::unknown_pragma(word))
                }
                _ => {}
            }
        }
    }
}
