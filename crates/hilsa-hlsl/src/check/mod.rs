//! The rules of types. Each function makes one checked expression, or reports why it cannot and makes an error.

mod access;
mod calls;
mod convert;
mod intrinsics;
mod methods;
mod operators;
mod warnings;

pub(crate) use calls::conversion_cost;

use crate::ast::{Expr, ExprId, ExprKind};
use crate::diagnostics::Error;
use crate::literal::Number;
use crate::parse::Parser;
use crate::source::Position;
use crate::types::{Base, Numeric, Type};

impl Parser<'_> {
    pub fn add(&mut self, kind: ExprKind, ty: Type, at: Position, is_constant: bool) -> ExprId {
        self.program.add(Expr { kind, ty, at, is_constant })
    }

    #[cold]
    pub fn fault(&mut self, at: Position, error: Error) -> ExprId {
        self.messages.error(at, error);
        self.error(at)
    }

    /// Stands for what has been reported already.
    fn error(&mut self, at: Position) -> ExprId {
        self.add(ExprKind::Error, Type::Error, at, true)
    }

    fn any_is_error(&self, expressions: &[ExprId]) -> bool {
        expressions.iter().any(|&expression| self.program[expression].ty == Type::Error)
    }

    fn all_are_constant(&self, expressions: &[ExprId]) -> bool {
        expressions.iter().all(|&expression| self.program[expression].is_constant)
    }

    pub fn number(&mut self, value: Number, base: Base, at: Position) -> ExprId {
        self.add(ExprKind::Number(value), Numeric::scalar(base).into(), at, true)
    }

    fn as_number(&self, expression: ExprId) -> Option<Number> {
        if let ExprKind::Number(number) = self.program[expression].kind { Some(number) } else { None }
    }

    fn numeric(&self, expression: ExprId) -> Option<Numeric> {
        self.program[expression].ty.numeric()
    }

    pub fn type_name(&self, ty: Type) -> String {
        self.program.types.name(ty, self.symbols)
    }

    /// The value of a length, a label or the like. `None` once a fault is reported.
    pub fn constant_count(&mut self, expression: ExprId) -> Option<u32> {
        let Expr { ty, at, is_constant, .. } = self.program[expression];
        if ty == Type::Error {
            return None;
        }
        if is_constant && ty.numeric().is_some_and(|numeric| numeric.count() == 1) {
            let expression = self.coerce(expression, Type::INT);
            if let Some(number) = self.as_number(expression) {
                return Some(number.as_int() as u32);
            }
            let constants = crate::constant::evaluate(&self.program, self.messages, self.nesting, expression).ok()?;
            return constants.first().map(|constant| constant.bits[0] as u32);
        }
        self.messages.error(at, Error::NOT_CONSTANT_SCALAR);
        None
    }
}
