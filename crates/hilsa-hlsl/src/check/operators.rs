//! Operators and assignments.

use super::Checker;
use crate::ast::*;
use crate::diagnostics::{Error, Warning};
use crate::literal::Number;
use crate::types::{Base, Numeric, Type};
use hilsa_ir::source::Position;

fn fold(operator: Binary, a: Number, b: Number) -> Option<Number> {
    let (x, y) = (a.as_float(), b.as_float());
    let truth = |holds: bool| Some(Number::Int(holds.into()));
    match (operator, a, b) {
        (Binary::Less, ..) => truth(x < y),
        (Binary::Greater, ..) => truth(x > y),
        (Binary::LessEqual, ..) => truth(x <= y),
        (Binary::GreaterEqual, ..) => truth(x >= y),
        (Binary::Equal, ..) => truth(x == y),
        (Binary::NotEqual, ..) => truth(x != y),
        (_, Number::Int(a), Number::Int(b)) => Some(Number::Int(match operator {
            Binary::Add => a + b,
            Binary::Subtract => a - b,
            Binary::Multiply => a.wrapping_mul(b),
            Binary::Divide => a.checked_div(b)?,
            Binary::Remainder => a.checked_rem(b)?,
            Binary::ShiftLeft => a << (b & 31),
            Binary::ShiftRight => a >> (b & 31),
            Binary::BitAnd | Binary::And => a & b,
            Binary::BitOr | Binary::Or => a | b,
            _ => a ^ b,
        })),
        (Binary::Add, ..) => Some(Number::Float(x + y)),
        (Binary::Subtract, ..) => Some(Number::Float(x - y)),
        (Binary::Multiply, ..) => Some(Number::Float(x * y)),
        (Binary::Divide, ..) if y != 0.0 => Some(Number::Float(x / y)),
        (Binary::Remainder, ..) if y != 0.0 => Some(Number::Float(x % y)),
        _ => None,
    }
}

/// FXC turns `!(a < b)` into `a >= b`, though NaN tells them apart.
fn opposite(comparison: Binary) -> Option<Binary> {
    let pairs = [(Binary::Less, Binary::GreaterEqual), (Binary::Greater, Binary::LessEqual)];
    pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == comparison).map(|pair| pair.1)
}

/// Booleans count as integers in arithmetic.
fn promoted(base: Base) -> Base {
    if base == Base::Bool { Base::Int } else { base }
}

impl Checker<'_> {
    fn operand(&mut self, value: ExprId) -> Option<Numeric> {
        let Expr { ty, at, .. } = self.program[value];
        if !matches!(ty, Type::Numeric(_) | Type::Error) {
            self.messages.error(at, Error::operand_not_numeric(self.type_name(ty)));
        }
        ty.numeric()
    }

    fn common_base(&self, a: Base, b: Base) -> Base {
        (self.dialect.numbers.common_base)(a, b)
    }

    fn allows_bits(&mut self, bases: [Base; 2], at: Position) -> Option<()> {
        if bases.iter().any(|base| base.is_float()) {
            self.messages.error(at, Error::BITWISE_ON_FLOATS);
            return None;
        }
        Some(())
    }

    pub fn unary(&mut self, operator: Unary, value: ExprId, at: Position) -> ExprId {
        let Some(numeric) = self.operand(value) else { return self.error_node(at) };
        if operator == Unary::Complement && self.allows_bits([numeric.base; 2], at).is_none() {
            return self.error_node(at);
        }
        if let (Unary::Not, ExprKind::Binary(comparison, left, right)) = (operator, self.program[value].kind)
            && let Some(opposite) = opposite(comparison).filter(|_| self.dialect.numbers.inverts_comparisons)
        {
            return self.add(
                ExprKind::Binary(opposite, left, right),
                numeric.into(),
                at,
                self.program[value].is_constant,
            );
        }
        if operator == Unary::Negate && numeric.base.is_unsigned() {
            self.messages.warn(at, Warning::NEGATED_UNSIGNED);
        }
        let base = if operator == Unary::Not { Base::Bool } else { promoted(numeric.base) };
        let value = self.with_base(value, base);
        let kind = match (operator, self.as_number(value)) {
            (Unary::Negate, Some(Number::Float(number))) => ExprKind::Number(Number::Float(-number)),
            (Unary::Negate, Some(number)) => ExprKind::Number(Number::Int(-number.as_int()).to(base)),
            (Unary::Not, Some(number)) => ExprKind::Number(Number::Int(number.as_int() ^ 1)),
            (Unary::Complement, Some(number)) => ExprKind::Number(Number::Int(!number.as_int()).to(base)),
            (_, None) => ExprKind::Unary(operator, value),
        };
        self.add(kind, numeric.with_base(base).into(), at, self.program[value].is_constant)
    }

    fn common_shape(&mut self, a: Numeric, b: Numeric, at: Position) -> Option<Numeric> {
        let shape = a.common_shape(b);
        if shape.is_none() {
            self.messages.error(at, Error::mismatched_operands(a.name(), b.name()));
        }
        shape
    }

    /// The type that an operator works in.
    fn operands(&mut self, operator: Binary, left: ExprId, right: ExprId, at: Position) -> Option<Numeric> {
        let (a, b) = (self.operand(left), self.operand(right));
        let (a, b) = (a?, b?);
        if operator.is_bitwise() {
            self.allows_bits([a.base, b.base], at)?;
        }
        let base = match operator {
            Binary::And | Binary::Or => Base::Bool,
            Binary::ShiftLeft | Binary::ShiftRight if a.base == Base::LiteralInt && b.base != a.base => Base::Int,
            Binary::ShiftLeft | Binary::ShiftRight => promoted(a.base),
            Binary::Equal | Binary::NotEqual => self.common_base(a.base, b.base),
            // FXC makes integers of these, but Direct3D 9 has none to work on.
            _ if operator.is_bitwise() && self.dialect.numbers.integers_are_floats => self.common_base(a.base, b.base),
            _ => self.common_base(promoted(a.base), promoted(b.base)),
        };
        if operator == Binary::Remainder && base == Base::Double {
            self.messages.error(at, Error::REMAINDER_OF_DOUBLES);
            return None;
        }
        let divides = matches!(operator, Binary::Divide | Binary::Remainder);
        if divides && matches!(base, Base::Min16Int | Base::Min12Int) && !self.dialect.numbers.integers_are_floats {
            self.error_if_called(at, &Error::MIN_PRECISION_DIVISION);
        }
        Some(self.common_shape(a, b, at)?.with_base(base))
    }

    pub fn binary(&mut self, operator: Binary, left: ExprId, right: ExprId, at: Position) -> ExprId {
        let Some(operands) = self.operands(operator, left, right, at) else { return self.error_node(at) };
        let start = self.start_of(left);
        if operator.is_comparison() {
            self.warn_of_mixed_signs(left, right, at);
        }
        let [left, right] = [left, right].map(|side| self.coerce_at(start, side, operands.into()));
        let result = if operator.is_comparison() { operands.with_base(Base::Bool) } else { operands };
        let folded = self.as_number(left).zip(self.as_number(right)).and_then(|(a, b)| fold(operator, a, b));
        // Literal integers that overflow give the least one.
        let overflows = |number: Number| {
            operands.base == Base::LiteralInt && !operator.is_bitwise() && number.to(Base::Int) != number
        };
        let folded = folded.map(|number| if overflows(number) { Number::Int(i32::MIN.into()) } else { number });
        let kind =
            folded.map_or(ExprKind::Binary(operator, left, right), |number| ExprKind::Number(number.to(result.base)));
        self.add(kind, result.into(), at, self.all_are_constant(&[left, right]))
    }

    pub fn comma(&mut self, left: ExprId, right: ExprId) -> ExprId {
        let Expr { ty, at, .. } = self.program[right];
        self.add(ExprKind::Comma(left, right), ty, at, self.all_are_constant(&[left, right]))
    }

    pub fn conditional(&mut self, condition: ExprId, if_true: ExprId, if_false: ExprId, at: Position) -> ExprId {
        let Some(ty) = self.conditional_type(condition, if_true, if_false, at) else { return self.error_node(at) };
        let is_scalar = self.numeric(condition).is_some_and(|numeric| numeric.count() == 1);
        let condition_type =
            ty.numeric().filter(|_| !is_scalar).map_or(Type::BOOL, |ty| ty.with_base(Base::Bool).into());
        let parts = [self.coerce(condition, condition_type), self.coerce(if_true, ty), self.coerce(if_false, ty)];
        let kind = match parts.map(|part| self.as_number(part)) {
            [Some(condition), Some(a), Some(b)] => ExprKind::Number(if condition.as_int() != 0 { a } else { b }),
            _ => ExprKind::Conditional(parts[0], parts[1], parts[2]),
        };
        self.add(kind, ty, at, self.all_are_constant(&parts))
    }

    fn conditional_type(&mut self, condition: ExprId, if_true: ExprId, if_false: ExprId, at: Position) -> Option<Type> {
        let condition = self.operand(condition)?;
        match (self.program[if_true].ty, self.program[if_false].ty) {
            (Type::Error, _) | (_, Type::Error) => return None,
            (Type::Numeric(a), Type::Numeric(b)) => {
                let shape = self.common_shape(a, b, at)?;
                let base = self.common_base(a.base, b.base);
                if condition.count() == 1 || (shape.rows, shape.columns) == (condition.rows, condition.columns) {
                    return Some(shape.with_base(base).into());
                }
                if shape.count() == 1 {
                    return Some(condition.with_base(base).into());
                }
            }
            (a @ (Type::Object(_) | Type::Array(_)), b) if condition.count() == 1 && self.program.types.same(a, b) => {
                return Some(a);
            }
            _ => {}
        }
        self.messages.error(at, Error::MISMATCHED_CONDITIONAL);
        None
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId, at: Position) -> ExprId {
        let ty = self.program[target].ty;
        match self.program[target].kind {
            ExprKind::Construct(parts) => {
                let parts = self.program[parts].to_vec();
                parts.iter().for_each(|&it| self.mark_written(it, false))
            }
            _ => self.mark_written(target, false),
        }
        let value = self.coerce_at(self.start_of(target), value, ty);
        self.add(ExprKind::Assign(target, value), ty, at, false)
    }

    pub fn update(&mut self, operator: Binary, target: ExprId, value: ExprId, gives_old: bool, at: Position) -> ExprId {
        let Some(operands) = self.operands(operator, target, value, at) else { return self.error_node(at) };
        let ty = self.program[target].ty;
        if !self.program.types.converts(operands.into(), ty) {
            return self.cannot_convert(operands.into(), ty, at);
        }
        if let Type::Numeric(to) = ty {
            self.warn_of_loss(None, operands, to, self.start_of(target));
        }
        self.mark_written(target, false);
        let value = self.coerce_at(self.start_of(target), value, operands.into());
        self.add(ExprKind::Update { operator, target, value, operands, gives_old }, ty, at, false)
    }

    pub fn increment(&mut self, target: ExprId, is_up: bool, gives_old: bool, at: Position) -> ExprId {
        let one = self.number(Number::Int(1), Base::LiteralInt, at);
        self.update(if is_up { Binary::Add } else { Binary::Subtract }, target, one, gives_old, at)
    }
}
