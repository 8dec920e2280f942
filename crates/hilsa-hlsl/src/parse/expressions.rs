//! Expressions.

use super::Parser;
use crate::ast::*;
use crate::check::{Arguments, Entity, QualifiedName};
use crate::diagnostics::{Error, Result};
use crate::literal::{self, Number};
use crate::symbol::Symbol;
use crate::token::{Keyword, Kind, Punct, Token};
use crate::types::{Base, TemplateArgument, Type};
use hilsa_ir::source::Position;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<ExprId> {
        let mut left = self.assignment()?;
        while self.peek().is(Punct::Comma) {
            let comma = self.advance();
            self.check.warn_of_comma(left, comma.at);
            let right = self.assignment()?;
            left = self.overloaded(",", left, &[right], comma.at).unwrap_or_else(|| self.check.comma(left, right));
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
                return Ok(parser.check.ternary(left, if_true, if_false, token.at));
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
        loop {
            let token = self.peek();
            let is_split = token.has(Token::STARTS_SHIFT);
            let Kind::Punct(punct) = (if is_split { Kind::Punct(Punct::ShiftRight) } else { token.kind }) else {
                return Ok(left);
            };
            let Some((operator, precedence)) = Binary::of(Kind::Punct(punct)).filter(|it| it.1 >= least) else {
                return Ok(left);
            };
            if self.is_in_angles && token.is(Punct::Greater) {
                return Ok(left);
            }
            self.next += 1 + usize::from(is_split);
            let right = self.nested(|parser| parser.binary_expression(precedence + 1))?;
            left = self
                .overloaded(punct.text(), left, &[right], token.at)
                .unwrap_or_else(|| self.check.binary(operator, left, right, token.at));
        }
    }

    /// The call of the method that `object` has for an operator, if it has one.
    fn overloaded(&mut self, operator: &str, object: ExprId, arguments: &[ExprId], at: Position) -> Option<ExprId> {
        let ty = Some(self.check.type_of(object))
            .filter(|ty| matches!(ty, Type::Struct(_)) && self.check.dialect.version >= 2021)?;
        let name = self.operator_name(operator);
        (!self.check.methods_of(ty, name).is_empty()).then(|| self.method_call(object, name, None, arguments, at))
    }

    fn method_call(
        &mut self,
        object: ExprId,
        name: Symbol,
        explicit: Option<&[TemplateArgument]>,
        arguments: &[ExprId],
        at: Position,
    ) -> ExprId {
        let mut methods = self.check.methods_of(self.check.type_of(object), name);
        if let Some(refusal) = self.check.drop_template_operators(&mut methods, name, at) {
            return refusal;
        }
        self.instantiate_overloads(&mut methods, explicit, arguments, at);
        self.check.method_call(object, name, &methods, explicit.unwrap_or_default(), arguments, at)
    }

    /// `sizeof(type)` or `sizeof value`
    fn size_of(&mut self) -> Result<ExprId> {
        let at = self.advance().at;
        let named = if self.peek().is(Punct::OpenParen) { self.cast_type()? } else { None };
        let ty = match named {
            Some(ty) => ty,
            None => self.nested(Self::unary_expression).map(|value| self.check.type_of(value))?,
        };
        Ok(self.check.size_of(ty, at))
    }

    fn unary_expression(&mut self) -> Result<ExprId> {
        let token = self.peek();
        if token.kind == Kind::Keyword(Keyword::Sizeof) {
            return self.size_of();
        }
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
        if matches!(self.check.type_of(value), Type::Struct(_)) {
            let name = self.operator_name(punct.text());
            if let Some(refusal) = self.check.refuse_unary_method(value, name, token.at) {
                return Ok(refusal);
            }
        }
        Ok(match punct {
            Punct::Minus => self.check.unary(Unary::Negate, value, token.at),
            Punct::Bang => self.check.unary(Unary::Not, value, token.at),
            Punct::Tilde => self.check.unary(Unary::Complement, value, token.at),
            Punct::Plus => self.check.plus(value, token.at),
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
                    self.overloaded("[]", value, &[index], token.at)
                        .unwrap_or_else(|| self.check.index(value, index, token.at))
                }
                Kind::Punct(Punct::OpenParen)
                    if self.check.dialect.is_dxc
                        && matches!(self.check.type_of(value), Type::Struct(_) | Type::Error) =>
                {
                    self.advance();
                    let (arguments, name) = (self.arguments()?, self.operator_name("()"));
                    self.method_call(value, name, None, &arguments, token.at)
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
        self.eat_keyword(Keyword::Template);
        let path = match self.component_at(0).filter(|name| !self.peek_at(name.tokens).is(Punct::Scope)) {
            Some(name) => {
                self.next += name.tokens;
                name
            }
            None if self.eat_keyword(Keyword::Operator) => {
                let specifier = self.specifier()?;
                QualifiedName::simple(self.conversion_name(specifier.ty), 0, specifier.at)
            }
            None => self.path()?,
        };
        let object = self.check.qualified_object(object, path);
        let is_template = self.peek().is(Punct::Less) && self.check.may_be_method_template(object, path.last);
        let explicit = if is_template { Some(self.template_arguments()?) } else { None };
        if (is_template || self.peek().is(Punct::OpenParen)) && !self.check.is_callable_field(object, path.last) {
            self.expect(Punct::OpenParen)?;
            let arguments = self.arguments()?;
            return Ok(self.method_call(object, path.last, explicit.as_deref(), &arguments, path.at));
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
            // DXC's characters are signed bytes.
            Kind::Character => literal::character(text).map(|value| {
                let is_byte = self.check.dialect.is_dxc && value < 256;
                (Number::Int(if is_byte { (value as i8).into() } else { value }), Base::LiteralInt)
            }),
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

    /// `<A, B>::value`, after the name of DXC's built-in `std::is_same`.
    fn is_same(&mut self, at: Position) -> Result<ExprId> {
        let arguments = self.template_arguments()?;
        self.expect(Punct::Scope)?;
        if self.check.symbols[self.peek().symbol] != *"value" {
            return Err(self.unexpected("'value'"));
        }
        self.advance();
        Ok(self.check.is_same(&arguments, at))
    }

    /// `__decltype(value)`. The value is not evaluated.
    pub(super) fn type_of_expression(&mut self) -> Result<Type> {
        self.advance();
        self.expect(Punct::OpenParen)?;
        let value = self.bracketed(Self::expression)?;
        self.expect(Punct::CloseParen).map(|()| self.check.type_of(value))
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
        if let Some(path) =
            path.filter(|_| matches!(entity, Entity::Type(Type::Error, _)) && !is_call && self.check.dialect.is_dxc)
        {
            self.next += path.tokens;
            return Ok(self.check.named_value(path, entity));
        }
        if is_type && !names_function
            || matches!(self.peek().kind, Kind::Keyword(Keyword::Unsigned | Keyword::Decltype))
        {
            let specifier = self.bare_specifier()?;
            self.expect(Punct::OpenParen)?;
            let arguments = self.arguments()?;
            return Ok(self.check.constructor(specifier.ty, &arguments, specifier.at));
        }
        let Some(path) = path else { return Err(self.unexpected("an expression")) };
        self.next += path.tokens;
        if matches!(entity, Entity::Unknown)
            && self.check.dialect.is_dxc
            && self.check.symbols[path.name] == *"std::is_same"
        {
            return self.is_same(path.at);
        }
        let is_template = self.peek().is(Punct::Less)
            && matches!(entity, Entity::Unknown)
            && self.check.may_be_function_template(path);
        let explicit = if is_template { Some(self.template_arguments()?) } else { None };
        if is_call && !self.check.is_callable_value(entity) || is_template {
            self.expect(Punct::OpenParen)?;
            let arguments = self.arguments()?;
            let mut overloads = self.check.overloads_of(path, &arguments);
            self.instantiate_overloads(&mut overloads, explicit.as_deref(), &arguments, path.at);
            // A template that is past a limit is not worth a second message.
            self.check_work()?;
            return Ok(self.check.named_call(path, &overloads, &explicit.unwrap_or_default(), &arguments));
        }
        Ok(self.check.named_value(path, entity))
    }
}
