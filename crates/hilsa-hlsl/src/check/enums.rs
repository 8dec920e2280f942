//! Declaring enums.

use super::{Checker, Entity};
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::{Error, Result};
use crate::literal::Number;
use crate::symbol::Symbol;
use crate::token::Token;
use crate::types::{Base, Enum, Numeric, NumericClass, Type};
use hilsa_ir::source::Position;

/// An enum whose enumerators are being read.
pub(crate) struct OpenEnum {
    pub ty: Type,
    /// Its plain type of integer, which the enumerators have until the closing brace.
    underlying: Numeric,
    /// The source names no type, so the values choose it.
    is_inferred: bool,
    enumerators: Vec<(Token, i64)>,
}

impl Checker<'_> {
    /// Declares an enum, unless it has been declared without its enumerators.
    pub fn new_enum(
        &mut self,
        short_name: Symbol,
        is_scoped: bool,
        stated: Option<Type>,
        at: Position,
    ) -> Result<OpenEnum> {
        let Some(underlying) =
            stated.unwrap_or(Type::INT).numeric().filter(|it| it.class == NumericClass::Scalar && !it.base.is_float())
        else {
            return Err(self.messages.error(at, Error::NOT_INTEGER_TYPE));
        };
        let name = self.qualify(short_name);
        let ty = match self.scopes.own_entity(name) {
            Entity::Type(ty, Symbol::EMPTY) if self.program.types.as_enum(ty).is_some() => ty,
            _ => {
                let Some(id) =
                    self.program.types.declare_enum(Enum { name, is_scoped, is_reflected_as_unsigned: false })
                else {
                    return Err(self.messages.error(at, Error::too_many_enums(u16::MAX)));
                };
                let ty = Numeric { enumeration: Some(id), ..underlying }.into();
                self.declare(name, Entity::Type(ty, Symbol::EMPTY), at);
                self.note_parent(name);
                ty
            }
        };
        Ok(OpenEnum { ty, underlying, is_inferred: stated.is_none() && !is_scoped, enumerators: Vec::new() })
    }

    /// Call it inside a scope of the enum's own.
    pub fn add_enumerator(&mut self, open: &mut OpenEnum, name: Token, value: Option<ExprId>) {
        let value = match value {
            Some(value) => self.constant_integer(value).unwrap_or(0),
            None => open.enumerators.last().map_or(0, |last| last.1.wrapping_add(1)),
        };
        if open.is_inferred {
            let values = || open.enumerators.iter().map(|it| it.1).chain([value]);
            let holds = |base: &Base, value: i64| Number::Int(value).to(*base).as_int() == value;
            if !holds(&open.underlying.base, value) {
                let is_unsigned = values().all(|value| holds(&Base::Uint, value));
                open.underlying.base = if is_unsigned { Base::Uint } else { Base::Int64 };
            }
        }
        let value = Number::Int(value).to(open.underlying.base).as_int();
        self.declare(name.symbol, Entity::Constant(value, open.underlying.into()), name.at);
        open.enumerators.push((name, value));
    }

    /// Declares the enumerators for the code after the enum, and gives its type.
    pub fn complete_enum(&mut self, OpenEnum { mut ty, underlying, is_inferred, enumerators }: OpenEnum) -> Type {
        let Some(id) = ty.numeric().and_then(|it| it.enumeration) else { return ty };
        let declared = self.program.types.enum_mut(id);
        declared.is_reflected_as_unsigned = is_inferred && enumerators.iter().all(|it| it.1 >= 0);
        let Enum { name, is_scoped, .. } = *declared;
        if let (Type::Numeric(numeric), true) = (&mut ty, is_inferred && underlying.base != Base::Int) {
            numeric.base = underlying.base;
            if !name.is_empty() {
                self.scopes.rebind(name, Entity::Type(ty, Symbol::EMPTY));
            }
        }
        for (token, value) in enumerators {
            let inner = (!name.is_empty()).then(|| self.join(name, token.symbol));
            let outer = (!is_scoped).then(|| self.qualify(token.symbol));
            for name in inner.into_iter().chain(outer) {
                self.declare(name, Entity::Constant(value, ty), token.at);
            }
        }
        ty
    }

    pub(super) fn named_constant(&mut self, value: i64, ty: Type, at: Position) -> ExprId {
        self.add(ExprKind::Number(Number::Int(value)), ty, at, true)
    }
}
