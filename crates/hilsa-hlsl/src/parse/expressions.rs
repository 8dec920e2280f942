//! Expressions.

use super::Parser;
use crate::ast::*;
use crate::check::{Arguments, Entity};
use crate::diagnostics::{Error, Result};
use crate::literal::{self, Number};
use crate::token::{Keyword, Kind, Punct};
use crate::types::{Base, Type};

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<ExprId> {
        let mut left = self.assignment()?;
        while self.peek().is(Punct::Comma) {
            let comma = self.advance();
            self.check.warn_of_comma(left, comma.at);
            let right = self.assignment()?;
            left = self.check.comma(left, right);
        }
        Ok(left)
    }

    pub(super) fn assignment(&mut self) -> Result<ExprId> {
        self.nested(|parser| {
            let left = parser.binary_expression(0)?;
            let token = parser.peek();
            if parser.eat(Punct::Question) {
                let if_true = parser.expression()?;
                parser.expect(Punct::Colon)?;
                let if_false = parser.assignment()?;
                return Ok(parser.check.conditional(left, if_true, if_false, token.at));
            }
            let operator = Binary::of_assignment(token.kind);
            if operator.is_none() && !token.is(Punct::Assign) {
                return Ok(left);
            }
            parser.advance();
            let value = parser.assignment()?;
            Ok(match operator {
                Some(operator) => parser.check.update(operator, left, value, false, token.at),
                None => parser.check.assign(left, value, token.at),
            })
        })
    }

    /// An expression that a `>` ends.
    pub(super) fn template_argument(&mut self) -> Result<ExprId> {
        const ABOVE_SHIFTS: u8 = 8;
        if !self.check.dialect.is_dxc {
            return self.binary_expression(ABOVE_SHIFTS);
        }
        let outer = std::mem::replace(&mut self.is_in_angles, true);
        let value = self.assignment();
        self.is_in_angles = outer;
        value
    }

    /// Runs a rule inside brackets, where `>` is an operator again.
    fn bracketed(&mut self, rule: fn(&mut Self) -> Result<ExprId>) -> Result<ExprId> {
        let outer = std::mem::take(&mut self.is_in_angles);
        let value = rule(self);
        self.is_in_angles = outer;
        value
    }

    fn binary_expression(&mut self, least: u8) -> Result<ExprId> {
        let mut left = self.unary_expression()?;
        while let Some((operator, precedence)) = Binary::of(self.peek().kind)
            && precedence >= least
            && !(self.is_in_angles && matches!(operator, Binary::Greater | Binary::ShiftRight))
        {
            let at = self.advance().at;
            let right = self.nested(|parser| parser.binary_expression(precedence + 1))?;
            left = self.check.binary(operator, left, right, at);
        }
        Ok(left)
    }

    fn unary_expression(&mut self) -> Result<ExprId> {
        let token = self.peek();
        let Kind::Punct(punct) = token.kind else { return self.postfix_expression() };
        if punct == Punct::OpenParen
            && let Some(ty) = self.cast_type()?
        {
            let value = self.nested(Self::unary_expression)?;
            return Ok(self.check.cast(value, ty, token.at));
        }
        if !matches!(
            punct,
            Punct::Plus | Punct::Minus | Punct::Bang | Punct::Tilde | Punct::Increment | Punct::Decrement
        ) {
            return self.postfix_expression();
        }
        self.advance();
        let value = self.nested(Self::unary_expression)?;
        Ok(match punct {
            Punct::Minus => self.check.unary(Unary::Negate, value, token.at),
            Punct::Bang => self.check.unary(Unary::Not, value, token.at),
            Punct::Tilde => self.check.unary(Unary::Complement, value, token.at),
            Punct::Plus => value,
            _ => self.check.increment(value, punct == Punct::Increment, false, token.at),
        })
    }

    /// Reads `(type)`, if that is what comes next and not `(type(...)...)`.
    fn cast_type(&mut self) -> Result<Option<Type>> {
        if !self.starts_type(1) {
            return Ok(None);
        }
        let start = self.next;
        self.advance();
        let specifier = self.bare_specifier()?;
        if self.peek().is(Punct::OpenParen) {
            self.next = start;
            return Ok(None);
        }
        let ty = self.array_suffix(specifier.ty)?;
        let ty = self.check.cast_target(ty, specifier.at);
        self.expect(Punct::CloseParen).map(|()| Some(ty))
    }

    /// After the `(`, up to and with the `)`.
    pub(super) fn arguments(&mut self) -> Result<Arguments> {
        let mut arguments = Arguments::new();
        while !self.eat(Punct::CloseParen) {
            if !arguments.is_empty() {
                self.expect(Punct::Comma)?;
            }
            arguments.push(self.bracketed(Self::assignment)?);
        }
        Ok(arguments)
    }

    fn subscript(&mut self) -> Result<ExprId> {
        self.expect(Punct::OpenBracket)?;
        let index = self.bracketed(Self::expression)?;
        self.expect(Punct::CloseBracket).map(|()| index)
    }

    fn postfix_expression(&mut self) -> Result<ExprId> {
        let mut value = self.primary_expression()?;
        loop {
            let token = self.peek();
            value = match token.kind {
                Kind::Punct(Punct::OpenBracket) => {
                    let index = self.subscript()?;
                    self.check.index(value, index, token.at)
                }
                Kind::Punct(Punct::Dot) => self.member_expression(value)?,
                Kind::Punct(punct @ (Punct::Increment | Punct::Decrement)) => {
                    self.advance();
                    self.check.increment(value, punct == Punct::Increment, true, token.at)
                }
                _ => return Ok(value),
            };
        }
    }

    fn member_expression(&mut self, object: ExprId) -> Result<ExprId> {
        self.advance();
        let Some(path) = self.path_at(0) else { return Err(self.unexpected("a name")) };
        self.next += path.tokens;
        let object = self.check.qualified_object(object, path);
        let is_template = self.peek().is(Punct::Less) && self.check.may_be_method_template(object, path.last);
        let explicit = if is_template { self.template_arguments()? } else { Vec::new() };
        if self.eat(Punct::OpenParen) {
            let arguments = self.arguments()?;
            return Ok(self.check.method_call(object, path.last, &explicit, &arguments, path.at));
        }
        if self.check.takes_two_subscripts(object, path.last) {
            let (level, address) = (self.subscript()?, self.subscript()?);
            return Ok(self.check.element(object, address, Some(level), path.at));
        }
        Ok(self.check.member_of(object, path.last, path.at))
    }

    fn primary_expression(&mut self) -> Result<ExprId> {
        if let Some(word) = self.state_word() {
            return Ok(word);
        }
        let token = self.peek();
        let text = token.text(self.check.symbols);
        let literal = match token.kind {
            Kind::Number => (self.check.dialect.numbers.literal)(text),
            Kind::Character => literal::character(text).map(|value| (Number::Int(value), Base::LiteralInt)),
            Kind::Keyword(keyword @ (Keyword::True | Keyword::False)) => {
                Some((Number::Int((keyword == Keyword::True).into()), Base::Bool))
            }
            Kind::String => return self.string(),
            Kind::Keyword(Keyword::Null) => {
                self.advance();
                return Ok(self.check.null(token.at));
            }
            Kind::Punct(Punct::OpenParen) => {
                self.advance();
                let value = self.bracketed(Self::expression)?;
                return self.expect(Punct::CloseParen).map(|()| value);
            }
            _ => return self.named_expression(),
        };
        let Some((number, base)) = literal else { return Err(self.unexpected("a well-formed literal")) };
        self.advance();
        Ok(self.check.number(number, base, token.at))
    }

    /// Adjacent strings are one.
    fn string(&mut self) -> Result<ExprId> {
        let (at, mut text) = (self.peek().at, String::new());
        while self.peek().kind == Kind::String {
            let token = self.advance();
            let part = literal::unquote(&self.check.symbols[token.symbol]);
            text += &part.ok_or_else(|| self.check.messages.error(token.at, Error::UNTERMINATED_STRING))?;
        }
        Ok(self.check.string_literal(&text, at))
    }

    fn named_expression(&mut self) -> Result<ExprId> {
        let path = self.path_at(0);
        let entity = path.map_or(Entity::Unknown, |path| self.check.look_up(path));
        if matches!(entity, Entity::Unknown)
            && !self.check.is_in_function()
            && let Some(shader) = self.shader_value()?
        {
            return Ok(shader);
        }
        let is_call = path.is_some_and(|path| self.peek_at(path.tokens).is(Punct::OpenParen));
        let is_type = matches!(entity, Entity::Type(..) | Entity::Builtin(_));
        let names_function = is_type && is_call && path.is_some_and(|path| self.check.look_up_function(path).is_some());
        if is_type && !names_function || self.peek().kind == Kind::Keyword(Keyword::Unsigned) {
            let specifier = self.bare_specifier()?;
            self.expect(Punct::OpenParen)?;
            let arguments = self.arguments()?;
            return Ok(self.check.constructor(specifier.ty, &arguments, specifier.at));
        }
        let Some(path) = path else { return Err(self.unexpected("an expression")) };
        self.next += path.tokens;
        let is_template = self.check.dialect.is_dxc && self.peek().is(Punct::Less) && matches!(entity, Entity::Unknown);
        let explicit = if is_template { self.template_arguments()? } else { Vec::new() };
        if is_call || is_template {
            self.expect(Punct::OpenParen)?;
            let arguments = self.arguments()?;
            return Ok(self.check.named_call(path, &explicit, &arguments));
        }
        Ok(self.check.named_value(path, entity))
    }
}
