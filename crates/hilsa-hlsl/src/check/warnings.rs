//! FXC's warnings about expressions. Each is given only where FXC gives it, since a build may take it for an error.

use super::Checker;
use crate::ast::{Binary, Expr, ExprId, ExprKind};
use crate::diagnostics::Warning;
use crate::literal::Number;
use crate::types::{Base, Numeric};
use hilsa_ir::source::Position;

/// `None` for the types that FXC converts from and to without a word.
fn bits(base: Base) -> Option<u8> {
    match base {
        Base::Bool | Base::LiteralInt | Base::LiteralFloat => None,
        Base::Min10Float => Some(10),
        Base::Min12Int => Some(12),
        Base::Min16Int | Base::Min16Uint | Base::Min16Float | Base::Int16 | Base::Uint16 | Base::Float16 => Some(16),
        Base::Int | Base::Uint | Base::Half | Base::Float => Some(32),
        Base::Double | Base::Int64 | Base::Uint64 => Some(64),
    }
}

impl Checker<'_> {
    /// About where an expression starts: a long chain of operators is followed only part of the way.
    pub(super) fn start_of(&self, id: ExprId) -> Position {
        const MOST_LINKS: usize = 16;
        let first_part = |&id: &ExprId| match self.program[id].kind {
            ExprKind::Binary(_, first, _) | ExprKind::Field(first, _) | ExprKind::Index(first, _) => Some(first),
            ExprKind::Swizzle(first, _) | ExprKind::Convert(first) => Some(first),
            _ => None,
        };
        self.program[std::iter::successors(Some(id), first_part).take(MOST_LINKS).last().unwrap_or(id)].at
    }

    /// Warns if an implicit conversion drops components or precision.
    pub(super) fn warn_of_loss(&mut self, value: Option<ExprId>, from: Numeric, to: Numeric, at: Position) {
        if to.count() < from.count() {
            self.messages.warn(at, Warning::TRUNCATION);
        }
        if bits(from.base).zip(bits(to.base)).is_some_and(|(from, to)| to < from)
            && !value.is_some_and(|value| self.is_typed_by_context(value))
        {
            self.messages.warn(at, Warning::NARROWING);
        }
    }

    pub(super) fn warn_of_mixed_signs(&mut self, left: ExprId, right: ExprId, at: Position) {
        let base = |id| self.numeric(id).map_or(Base::Float, |numeric| numeric.base);
        let is_signed = |id| !base(id).is_unsigned() && !self.is_typed_by_context(id);
        let is_unsigned = |id| base(id).is_unsigned() && self.as_number(id) != Some(Number::Int(0));
        if is_signed(left) && is_unsigned(right) || is_signed(right) && is_unsigned(left) {
            self.messages.warn(at, Warning::MIXED_SIGNS);
        }
    }

    /// Whether FXC leaves an expression of literals without a type of its own, as it does `1 << n` and `min(1, 2)`.
    fn is_typed_by_context(&self, id: ExprId) -> bool {
        const DEPTH: u32 = 8;
        let Expr { kind, ty, .. } = self.program[id];
        ty.numeric().is_some_and(|numeric| numeric.base.is_literal())
            || !matches!(kind, ExprKind::Number(_)) && self.is_of_literals(id, DEPTH)
    }

    fn is_of_literals(&self, id: ExprId, depth: u32) -> bool {
        let holds = |inner| depth == 0 || self.is_of_literals(inner, depth - 1);
        match self.program[id].kind {
            ExprKind::Number(_) => true,
            ExprKind::Binary(Binary::ShiftLeft | Binary::ShiftRight, inner, _) | ExprKind::Unary(_, inner) => {
                holds(inner)
            }
            ExprKind::Binary(_, a, b) | ExprKind::Conditional(_, a, b) => holds(a) && holds(b),
            ExprKind::Intrinsic(..) => self.program[id].is_constant,
            _ => false,
        }
    }

    /// `(x, y)` is most likely a constructor that has lost its type.
    pub fn warn_of_comma(&mut self, left: ExprId, at: Position) {
        let is_plain = |kind| matches!(kind, ExprKind::Number(_) | ExprKind::Variable(_));
        let kind = self.program[left].kind;
        if is_plain(kind) || matches!(kind, ExprKind::Swizzle(whole, _) if is_plain(self.program[whole].kind)) {
            self.messages.warn(at, Warning::USELESS_COMMA);
        }
    }
}
