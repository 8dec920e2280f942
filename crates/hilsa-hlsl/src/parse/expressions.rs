//! Expressions.

use super::scope::Path;
use super::{Entity, Parser};
use crate::ast::*;
use crate::diagnostics::{Error, Result};
use crate::literal::{self, Number};
use crate::token::{Keyword, Kind, Punct};
use crate::types::{Base, ObjectKind, Type};
use smallvec::SmallVec;

pub(crate) type Arguments = SmallVec<[ExprId; 6]>;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<ExprId> {
        let mut left = self.assignment()?;
        while self.peek().is(Punct::Comma) {
            let comma = self.advance();
            self.warn_of_comma(left, comma.at);
            let right = self.assignment()?;
            let Expr { ty, at, is_constant, .. } = self.program[right];
            left = self.add(ExprKind::Comma(left, right), ty, at, is_constant && self.program[left].is_constant);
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
                return Ok(parser.conditional(left, if_true, if_false, token.at));
            }
            let operator = Binary::of_assignment(token.kind);
            if operator.is_none() && !token.is(Punct::Assign) {
                return Ok(left);
            }
            parser.advance();
            let value = parser.assignment()?;
            Ok(match operator {
                Some(operator) => parser.update(operator, left, value, false, token.at),
                None => parser.assign(left, value, token.at),
            })
        })
    }

    /// An expression that a `>` ends.
    pub(super) fn template_argument(&mut self) -> Result<ExprId> {
        const ABOVE_SHIFTS: u8 = 8;
        self.binary_expression(ABOVE_SHIFTS)
    }

    fn binary_expression(&mut self, least: u8) -> Result<ExprId> {
        let mut left = self.unary_expression()?;
        while let Some((operator, precedence)) = Binary::of(self.peek().kind)
            && precedence >= least
        {
            let at = self.advance().at;
            let right = self.nested(|parser| parser.binary_expression(precedence + 1))?;
            left = self.binary(operator, left, right, at);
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
            return Ok(self.cast(value, ty, token.at));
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
            Punct::Minus => self.unary(Unary::Negate, value, token.at),
            Punct::Bang => self.unary(Unary::Not, value, token.at),
            Punct::Tilde => self.unary(Unary::Complement, value, token.at),
            Punct::Plus => value,
            _ => self.increment(value, punct == Punct::Increment, false, token.at),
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
        let mut ty = self.array_suffix(specifier.ty)?;
        if self.is_open_array(ty) {
            self.messages.error(specifier.at, Error::UNSIZED_CAST);
            ty = Type::Error;
        }
        self.expect(Punct::CloseParen).map(|()| Some(ty))
    }

    /// After the `(`, up to and with the `)`.
    pub(super) fn arguments(&mut self) -> Result<Arguments> {
        let mut arguments = Arguments::new();
        while !self.eat(Punct::CloseParen) {
            if !arguments.is_empty() {
                self.expect(Punct::Comma)?;
            }
            arguments.push(self.assignment()?);
        }
        Ok(arguments)
    }

    fn subscript(&mut self) -> Result<ExprId> {
        self.expect(Punct::OpenBracket)?;
        let index = self.expression()?;
        self.expect(Punct::CloseBracket).map(|()| index)
    }

    fn postfix_expression(&mut self) -> Result<ExprId> {
        let mut value = self.primary_expression()?;
        loop {
            let token = self.peek();
            value = match token.kind {
                Kind::Punct(Punct::OpenBracket) => {
                    let index = self.subscript()?;
                    self.index(value, index, token.at)
                }
                Kind::Punct(Punct::Dot) => self.member_expression(value)?,
                Kind::Punct(punct @ (Punct::Increment | Punct::Decrement)) => {
                    self.advance();
                    self.increment(value, punct == Punct::Increment, true, token.at)
                }
                _ => return Ok(value),
            };
        }
    }

    fn member_expression(&mut self, object: ExprId) -> Result<ExprId> {
        self.advance();
        let Some(path) = self.path_at(0) else { return Err(self.unexpected("a name")) };
        self.next += path.tokens;
        let object = match self.look_up_name(path.qualifier, false) {
            Entity::Type(base, _) => self.coerce(object, base),
            _ => object,
        };
        if self.eat(Punct::OpenParen) {
            let arguments = self.arguments()?;
            return Ok(self.method_call(object, path.last, &arguments, path.at));
        }
        if let Some(ObjectKind::Typed(dimension, _)) = self.program.types.object_kind(self.program[object].ty)
            && self.symbols[path.last] == *if dimension.is_multisampled() { "sample" } else { "mips" }
        {
            let (level, address) = (self.subscript()?, self.subscript()?);
            return Ok(self.element(object, address, Some(level), path.at));
        }
        Ok(self.member_of(object, path.last, path.at))
    }

    fn primary_expression(&mut self) -> Result<ExprId> {
        if let Some(word) = self.state_word() {
            return Ok(word);
        }
        let token = self.peek();
        let text = token.text(self.symbols);
        let literal = match token.kind {
            Kind::Number => (self.dialect.numbers.literal)(text),
            Kind::Character => literal::character(text).map(|value| (Number::Int(value), Base::LiteralInt)),
            Kind::Keyword(keyword @ (Keyword::True | Keyword::False)) => {
                Some((Number::Int((keyword == Keyword::True).into()), Base::Bool))
            }
            Kind::String => return self.string(),
            Kind::Keyword(Keyword::Null) => {
                self.advance();
                return Ok(self.add(ExprKind::Null, Type::Null, token.at, true));
            }

            Kind::Punct(Punct::OpenParen) => {
                self.advance();
                let value = self.expression()?;
                return self.expect(Punct::CloseParen).map(|()| value);
            }
            _ => return self.named_expression(),
        };
        let Some((number, base)) = literal else { return Err(self.unexpected("a well-formed literal")) };
        self.advance();
        Ok(self.number(number, base, token.at))
    }

    /// Adjacent strings are one.
    fn string(&mut self) -> Result<ExprId> {
        let (at, mut text) = (self.peek().at, String::new());
        while self.peek().kind == Kind::String {
            let token = self.advance();
            let part = literal::unquote(&self.symbols[token.symbol]);
            text += &part.ok_or_else(|| self.messages.error(token.at, Error::UNTERMINATED_STRING))?;
        }
        let (text, ty) = (self.symbols.intern(&text), self.program.types.plain_object(ObjectKind::String));
        Ok(self.add(ExprKind::String(text), ty, at, true))
    }

    fn named_expression(&mut self) -> Result<ExprId> {
        let path = self.path_at(0);
        let entity = path.map_or(Entity::Unknown, |path| self.look_up(path));
        if matches!(entity, Entity::Unknown)
            && self.body.is_none()
            && let Some(shader) = self.shader_value()?
        {
            return Ok(shader);
        }
        let is_call = path.is_some_and(|path| self.peek_at(path.tokens).is(Punct::OpenParen));
        let is_type = matches!(entity, Entity::Type(..) | Entity::Builtin(_));
        let names_function = is_type && is_call && path.is_some_and(|path| self.look_up_function(path).is_some());
        if is_type && !names_function || self.peek().kind == Kind::Keyword(Keyword::Unsigned) {
            let specifier = self.bare_specifier()?;
            self.expect(Punct::OpenParen)?;
            let arguments = self.arguments()?;
            return Ok(self.constructor(specifier.ty, &arguments, specifier.at));
        }
        let Some(path) = path else { return Err(self.unexpected("an expression")) };
        self.next += path.tokens + usize::from(is_call);
        if is_call {
            let arguments = self.arguments()?;
            return Ok(self.named_call(path, &arguments));
        }
        Ok(match (entity, self.this(path)) {
            (Entity::Variable(variable), _) => self.variable_expression(variable, path.at),
            (Entity::Field(field), Some(this)) => self.field(this, field, path.at),
            (_, Some(this)) if self.symbols[path.name] == *"this" => this,
            (_, Some(this)) if !path.qualifier.is_empty() => self.member_of(this, path.last, path.at),
            _ => self.fault(path.at, Error::undeclared(&self.symbols[path.name])),
        })
    }

    /// The object of the method being read.
    fn this(&mut self, path: Path) -> Option<ExprId> {
        let this = self.program[self.body.as_ref()?.function].this?;
        Some(self.variable_expression(this, path.at))
    }

    fn named_call(&mut self, path: Path, arguments: &[ExprId]) -> ExprId {
        let owner = match self.look_up_name(path.qualifier, false) {
            Entity::Type(Type::Struct(owner), _) => Some(owner),
            _ => self.body.as_ref().and_then(|body| self.program[body.function].owner).filter(|_| path.tokens == 1),
        };
        let methods = owner.map(|owner| self.methods_named(owner, path.last)).unwrap_or_default();
        if !methods.is_empty() {
            let this = self.this(path);
            let intrinsic = self.look_up_intrinsic(path.name);
            return self.call(&methods, intrinsic, this, path.last, arguments, path.at);
        }
        let last = self.look_up_function(path);
        let functions: SmallVec<[FunctionId; 4]> =
            std::iter::successors(last, |&id| self.program[id].overloads).collect();
        let intrinsic = self.look_up_intrinsic(path.name);
        if functions.is_empty() && intrinsic.is_none() {
            return self.fault(path.at, Error::undeclared(&self.symbols[path.name]));
        }
        self.call(&functions, intrinsic, None, path.name, arguments, path.at)
    }
}
