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
        let mut reader = Reader { rest: &tokens, symbols: &self.symbols, is_defined: &is_defined, is_dxc: self.is_dxc };
        match reader.conditional(0) {
            Some(value) if reader.rest.is_empty() || !self.is_dxc => Ok(value.bits != 0),
            _ => Err(self.messages.error(at, Error::MALFORMED_CONDITION)),
        }
    }
}

/// DXC's conditions have 64 bits and signs, as in C. FXC's have 32 bits and are unsigned.
#[derive(Clone, Copy)]
struct Integer {
    bits: i64,
    is_unsigned: bool,
}

struct Reader<'a> {
    is_dxc: bool,
    rest: &'a [Token],
    symbols: &'a Symbols,
    is_defined: &'a dyn Fn(&Token) -> bool,
}

impl Reader<'_> {
    fn integer(&self, bits: i64, is_unsigned: bool) -> Integer {
        if self.is_dxc {
            Integer { bits, is_unsigned }
        } else {
            Integer { bits: (bits as u32).into(), is_unsigned: true }
        }
    }

    fn eat(&mut self, punct: Punct) -> Option<()> {
        self.rest.first().filter(|token| token.is(punct))?;
        self.rest.split_off_first().map(drop)
    }

    fn conditional(&mut self, depth: u32) -> Option<Integer> {
        let condition = self.binary(0, depth)?;
        if self.eat(Punct::Question).is_none() {
            return Some(condition);
        }
        let if_true = self.conditional(depth + 1)?;
        self.eat(Punct::Colon)?;
        let if_false = self.conditional(depth + 1)?;
        Some(self.integer(
            if condition.bits != 0 { if_true } else { if_false }.bits,
            if_true.is_unsigned || if_false.is_unsigned,
        ))
    }

    fn binary(&mut self, least: u8, depth: u32) -> Option<Integer> {
        let mut left = self.unary(depth)?;
        while let Some((operator, precedence)) = self.rest.first().and_then(|token| Binary::of(token.kind))
            && precedence >= least
        {
            self.rest.split_off_first();
            let right = self.binary(precedence + 1, depth + 1)?;
            left = self.apply(operator, left, right);
        }
        Some(left)
    }

    fn unary(&mut self, depth: u32) -> Option<Integer> {
        let token = self.rest.split_off_first().filter(|_| depth <= limits::MACRO_DEPTH)?;
        let text = token.text(self.symbols);
        let (bits, is_unsigned) = match token.kind {
            Kind::Name if text == "defined" => {
                let is_bracketed = self.eat(Punct::OpenParen).is_some();
                let name = self.rest.split_off_first().filter(|name| name.kind == Kind::Name)?;
                if is_bracketed {
                    self.eat(Punct::CloseParen)?;
                }
                ((self.is_defined)(name).into(), false)
            }
            Kind::Name => ((self.is_dxc && text == "true").into(), false),
            Kind::Number => match if self.is_dxc { literal::conforming_number(text) } else { literal::number(text) }?.0
            {
                Number::Int(value) => (value, text.contains(['u', 'U'])),
                Number::Float(_) => return None,
            },
            Kind::Character => (literal::character(text)?, false),
            Kind::Punct(Punct::Plus) => return self.unary(depth + 1),
            Kind::Punct(Punct::Minus) => self.unary(depth + 1).map(|it| (it.bits.wrapping_neg(), it.is_unsigned))?,
            Kind::Punct(Punct::Tilde) => self.unary(depth + 1).map(|it| (!it.bits, it.is_unsigned))?,
            Kind::Punct(Punct::Bang) => ((self.unary(depth + 1)?.bits == 0).into(), false),
            Kind::Punct(Punct::OpenParen) => {
                let value = self.conditional(depth + 1)?;
                return self.eat(Punct::CloseParen).map(|()| value);
            }
            _ => return None,
        };
        Some(self.integer(bits, is_unsigned))
    }

    fn apply(&self, operator: Binary, a: Integer, b: Integer) -> Integer {
        let is_shift = matches!(operator, Binary::ShiftLeft | Binary::ShiftRight);
        let is_unsigned = a.is_unsigned || b.is_unsigned && !is_shift;
        let bits = match operator {
            Binary::And => (a.bits != 0 && b.bits != 0).into(),
            Binary::Or => (a.bits != 0 || b.bits != 0).into(),
            _ => operator.on_integers(a.bits, b.bits, is_unsigned, if self.is_dxc { 64 } else { 32 }).unwrap_or(0),
        };
        self.integer(bits, is_unsigned && !operator.is_comparison() && !matches!(operator, Binary::And | Binary::Or))
    }
}
