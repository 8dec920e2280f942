//! The expressions of `#if` and `#elif`.

use super::Preprocessor;
use crate::ast::Binary;
use crate::diagnostics::{Error, Result};
use crate::limits;
use crate::literal::{self, Number};
use crate::symbol::Symbols;
use crate::token::{Kind, Punct, Token};
use hilsa_ir::source::Position;

impl Preprocessor<'_, '_> {
    /// Reads the rest of the line, and says whether it holds.
    pub(super) fn condition(&mut self, at: Position, depth: u32) -> Result<bool> {
        let tokens = self.expanded_line(at, depth)?;
        let is_defined = |token: &Token| self.macros.position_of(token.symbol).is_some();
        let mut reader = Reader { rest: &tokens, symbols: &self.symbols, is_defined: &is_defined };
        match reader.conditional(0) {
            Some(value) => Ok(value != 0),
            None => Err(self.messages.error(at, Error::MALFORMED_CONDITION)),
        }
    }
}

struct Reader<'a> {
    rest: &'a [Token],
    symbols: &'a Symbols,
    is_defined: &'a dyn Fn(&Token) -> bool,
}

impl Reader<'_> {
    fn eat(&mut self, punct: Punct) -> Option<()> {
        self.rest.first().filter(|token| token.is(punct))?;
        self.rest.split_off_first().map(drop)
    }

    fn conditional(&mut self, depth: u32) -> Option<u32> {
        let condition = self.binary(0, depth)?;
        if self.eat(Punct::Question).is_none() {
            return Some(condition);
        }
        let if_true = self.conditional(depth + 1)?;
        self.eat(Punct::Colon)?;
        let if_false = self.conditional(depth + 1)?;
        Some(if condition != 0 { if_true } else { if_false })
    }

    fn binary(&mut self, least: u8, depth: u32) -> Option<u32> {
        let mut left = self.unary(depth)?;
        while let Some((operator, precedence)) = self.rest.first().and_then(|token| Binary::of(token.kind))
            && precedence >= least
        {
            self.rest.split_off_first();
            left = apply(operator, left, self.binary(precedence + 1, depth + 1)?);
        }
        Some(left)
    }

    fn unary(&mut self, depth: u32) -> Option<u32> {
        let token = self.rest.split_off_first().filter(|_| depth <= limits::MACRO_DEPTH)?;
        let text = token.text(self.symbols);
        match token.kind {
            Kind::Name if text == "defined" => {
                let is_bracketed = self.eat(Punct::OpenParen).is_some();
                let name = self.rest.split_off_first().filter(|name| name.kind == Kind::Name)?;
                (!is_bracketed || self.eat(Punct::CloseParen).is_some()).then(|| (self.is_defined)(name).into())
            }
            Kind::Name => Some(0),
            Kind::Number => match literal::number(text)?.0 {
                Number::Int(value) => Some(value as u32),
                Number::Float(_) => None,
            },
            Kind::Character => Some(literal::character(text)? as u32),
            Kind::Punct(Punct::Plus) => self.unary(depth + 1),
            Kind::Punct(Punct::Minus) => Some(self.unary(depth + 1)?.wrapping_neg()),
            Kind::Punct(Punct::Tilde) => Some(!self.unary(depth + 1)?),
            Kind::Punct(Punct::Bang) => Some((self.unary(depth + 1)? == 0).into()),
            Kind::Punct(Punct::OpenParen) => {
                let value = self.conditional(depth + 1)?;
                self.eat(Punct::CloseParen).map(|()| value)
            }
            _ => None,
        }
    }
}

/// FXC's conditions are unsigned.
fn apply(operator: Binary, a: u32, b: u32) -> u32 {
    match operator {
        Binary::Add => a.wrapping_add(b),
        Binary::Subtract => a.wrapping_sub(b),
        Binary::Multiply => a.wrapping_mul(b),
        Binary::Divide => a.checked_div(b).unwrap_or(0),
        Binary::Remainder => a.checked_rem(b).unwrap_or(0),
        Binary::ShiftLeft => a.wrapping_shl(b),
        Binary::ShiftRight => a.wrapping_shr(b),
        Binary::BitAnd => a & b,
        Binary::BitOr => a | b,
        Binary::BitXor => a ^ b,
        Binary::Less => (a < b).into(),
        Binary::Greater => (a > b).into(),
        Binary::LessEqual => (a <= b).into(),
        Binary::GreaterEqual => (a >= b).into(),
        Binary::Equal => (a == b).into(),
        Binary::NotEqual => (a != b).into(),
        Binary::And => (a != 0 && b != 0).into(),
        Binary::Or => (a != 0 || b != 0).into(),
    }
}
