//! Operators and assignments.

use super::Checker;
use crate::ast::*;
use crate::diagnostics::{Error, Warning};
use crate::intrinsic::Intrinsic;
use crate::literal::Number;
use crate::symbol::Symbol;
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

/// Operators on DXC's integers, which may have 64 bits. The result is not yet cut to the width of `base`.
fn fold_wide(operator: Binary, a: Number, b: Number, base: Base) -> Option<Number> {
    let (Number::Int(x), Number::Int(y)) = (a, b) else { return fold(operator, a, b) };
    let bits = if base == Base::LiteralInt { 64 } else { 8 * base.bytes() };
    operator.on_integers(x, y, base.is_unsigned(), bits).map(Number::Int)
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

/// DXC takes an enum of `uint` for an `int` when it meets another type.
fn as_operand(numeric: Numeric) -> Numeric {
    if numeric.enumeration.is_some() && numeric.base == Base::Uint { numeric.with_base(Base::Int) } else { numeric }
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

    /// `+value`
    pub fn plus(&mut self, value: ExprId, at: Position) -> ExprId {
        if !self.dialect.is_dxc {
            return value;
        }
        match self.operand(value) {
            Some(numeric) => self.with_base(value, promoted(numeric.base)),
            None => self.error_node(at),
        }
    }

    pub fn unary(&mut self, operator: Unary, value: ExprId, at: Position) -> ExprId {
        if operator != Unary::Not
            && let ty @ Type::Numeric(numeric @ Numeric { enumeration: Some(_), .. }) = self.program[value].ty
        {
            let integer = self.cast(value, Numeric::scalar(numeric.base).into(), at);
            let result = self.unary(operator, integer, at);
            return self.cast(result, ty, at);
        }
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
            (Unary::Negate, Some(number)) => {
                ExprKind::Number(self.fitted(Number::Int(number.as_int().wrapping_neg()), base))
            }
            (Unary::Not, Some(number)) => ExprKind::Number(Number::Int(number.as_int() ^ 1)),
            (Unary::Complement, Some(number)) => ExprKind::Number(self.fitted(Number::Int(!number.as_int()), base)),
            (_, None) => ExprKind::Unary(operator, value),
        };
        let result = self.add(kind, numeric.with_base(base).into(), at, self.program[value].is_constant);
        self.last_negation = Some(result).filter(|_| operator == Unary::Negate).or(self.last_negation);
        result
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
        let (a, b) = (as_operand(a?), as_operand(b?));
        if operator.is_bitwise() {
            self.allows_bits([a.base, b.base], at)?;
        }
        let base = match operator {
            Binary::And | Binary::Or => Base::Bool,
            Binary::ShiftLeft | Binary::ShiftRight
                if a.base == Base::LiteralInt && b.base == Base::Uint && self.dialect.is_dxc =>
            {
                Base::Uint
            }
            Binary::ShiftLeft | Binary::ShiftRight if a.base == Base::LiteralInt && b.base != a.base => Base::Int,
            Binary::ShiftLeft | Binary::ShiftRight => promoted(a.base),
            Binary::Equal | Binary::NotEqual => self.common_base(a.base, b.base),
            // FXC makes integers of these, but Direct3D 9 has none to work on.
            _ if operator.is_bitwise() && self.dialect.numbers.integers_are_floats => self.common_base(a.base, b.base),
            _ if self.dialect.is_dxc => promoted(self.common_base(a.base, b.base)),
            _ => self.common_base(promoted(a.base), promoted(b.base)),
        };
        if operator == Binary::Remainder && base == Base::Double {
            self.messages.error(at, Error::REMAINDER_OF_DOUBLES);
            return None;
        }
        let divides = matches!(operator, Binary::Divide | Binary::Remainder);
        if divides && matches!(base, Base::Min16Int | Base::Min12Int) && !self.dialect.numbers.integers_are_floats {
            if self.dialect.is_dxc {
                self.messages.error(at, Error::MIN_PRECISION_DIVISION);
            }
            self.error_if_called(at, &Error::MIN_PRECISION_DIVISION);
        }
        Some(self.common_shape(a, b, at)?.with_base(base))
    }

    pub fn binary(&mut self, operator: Binary, left: ExprId, right: ExprId, at: Position) -> ExprId {
        if matches!(operator, Binary::And | Binary::Or) && self.dialect.numbers.short_circuits {
            return self.short_circuit(operator, left, right, at);
        }
        // Two values of one enum give that enum.
        if let ty @ Type::Numeric(numeric @ Numeric { enumeration: Some(_), .. }) = self.program[left].ty
            && self.program[right].ty == ty
        {
            let [left, right] = [left, right].map(|side| self.cast(side, Numeric::scalar(numeric.base).into(), at));
            let result = self.lanewise(operator, left, right, at);
            return if self.program[result].ty == Type::BOOL { result } else { self.cast(result, ty, at) };
        }
        self.lanewise(operator, left, right, at)
    }

    fn short_circuit(&mut self, operator: Binary, left: ExprId, right: ExprId, at: Position) -> ExprId {
        let is_and = operator == Binary::And;
        if [left, right].iter().any(|&side| self.numeric(side).is_some_and(|numeric| numeric.count() > 1)) {
            return self.reject(
                at,
                if is_and { Error::vector_condition("&&", "and") } else { Error::vector_condition("||", "or") },
            );
        }
        if self.is_harmless(right) && self.as_number(left).is_none() {
            return self.lanewise(operator, left, right, at);
        }
        let (right, decided) =
            (self.coerce(right, Type::BOOL), self.number(Number::Int((!is_and).into()), Base::Bool, at));
        if is_and { self.ternary(left, right, decided, at) } else { self.ternary(left, decided, right, at) }
    }

    /// Whether an expression can be evaluated when the source does not ask for it: it is cheap, and touches no resource.
    pub(super) fn is_harmless(&self, id: ExprId) -> bool {
        const MOST_OPERATIONS: usize = 24;
        let mut pending = smallvec::SmallVec::<[ExprId; 8]>::from_elem(id, 1);
        for _ in 0..MOST_OPERATIONS {
            let Some(id) = pending.pop() else { return true };
            match self.program[id].kind {
                _ if self.program[id].is_constant => {}
                ExprKind::Variable(variable) if self.program[variable].storage != StorageClass::GroupShared => {}
                ExprKind::Field(inner, _)
                | ExprKind::Swizzle(inner, _)
                | ExprKind::Convert(inner)
                | ExprKind::Unary(_, inner)
                | ExprKind::Bits(inner, _)
                | ExprKind::Contents(inner) => pending.push(inner),
                ExprKind::Index(whole, index) if self.program[index].is_constant => pending.push(whole),
                ExprKind::Binary(_, a, b) => pending.extend([a, b]),
                ExprKind::Conditional(condition, a, b) => pending.extend([condition, a, b]),
                ExprKind::Construct(parts) => pending.extend_from_slice(&self.program[parts]),
                ExprKind::Intrinsic(
                    Intrinsic::Abs
                    | Intrinsic::Min
                    | Intrinsic::Max
                    | Intrinsic::Clamp
                    | Intrinsic::Dot
                    | Intrinsic::Any
                    | Intrinsic::All,
                    parts,
                ) => pending.extend_from_slice(&self.program[parts]),
                _ => return false,
            }
        }
        false
    }

    /// `condition ? if_true : if_false`
    pub fn ternary(&mut self, condition: ExprId, if_true: ExprId, if_false: ExprId, at: Position) -> ExprId {
        if !self.dialect.numbers.short_circuits {
            return self.conditional(condition, if_true, if_false, at);
        }
        if self.numeric(condition).is_some_and(|numeric| numeric.count() > 1) {
            return self.reject(at, Error::vector_condition("?:", "select"));
        }
        let choice = self.conditional(condition, if_true, if_false, at);
        if let ExprKind::Conditional(condition, a, b) = self.program[choice].kind {
            match self.as_number(condition).map(|number| if number.as_int() != 0 { a } else { b }) {
                Some(chosen) if self.program[chosen].is_constant => return chosen,
                None if self.is_harmless(a) && self.is_harmless(b) => {}
                _ => self.program[choice].kind = ExprKind::ShortCircuit(condition, a, b),
            }
        }
        choice
    }

    /// An operator that evaluates both sides, and works component by component.
    pub(super) fn lanewise(&mut self, operator: Binary, left: ExprId, right: ExprId, at: Position) -> ExprId {
        let Some(operands) = self.operands(operator, left, right, at) else { return self.error_node(at) };
        let start = self.start_of(left);
        if operator.is_comparison() {
            self.warn_of_mixed_signs(left, right, at);
        }
        let [left, right] = [left, right].map(|side| self.coerce_at(start, side, operands.into()));
        let result = if operator.is_comparison() { operands.with_base(Base::Bool) } else { operands };
        let folded = self.as_number(left).zip(self.as_number(right)).and_then(|(a, b)| {
            if self.dialect.is_dxc { fold_wide(operator, a, b, operands.base) } else { fold(operator, a, b) }
        });
        // Literal integers that overflow give the least one.
        let overflows = |number: Number| {
            !self.dialect.is_dxc
                && operands.base == Base::LiteralInt
                && !operator.is_bitwise()
                && number.to(Base::Int) != number
        };
        let folded = folded.map(|number| if overflows(number) { Number::Int(i32::MIN.into()) } else { number });
        let kind = folded.map_or(ExprKind::Binary(operator, left, right), |number| {
            ExprKind::Number(self.fitted(number, result.base))
        });
        self.add(kind, result.into(), at, self.all_are_constant(&[left, right]))
    }

    pub fn comma(&mut self, left: ExprId, right: ExprId) -> ExprId {
        let Expr { ty, at, .. } = self.program[right];
        self.add(ExprKind::Comma(left, right), ty, at, self.all_are_constant(&[left, right]))
    }

    /// `select`, `and` and `or`, which are the operators that do not short-circuit.
    pub(super) fn logical_intrinsic(
        &mut self,
        operator: Option<Binary>,
        name: Symbol,
        arguments: &[ExprId],
        at: Position,
    ) -> ExprId {
        match (operator, arguments) {
            (Some(operator), &[a, b]) => self.lanewise(operator, a, b, at),
            (None, &[condition, a, b]) => self.conditional(condition, a, b, at),
            _ => self.no_overload(name, arguments, at),
        }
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
            (Type::Numeric(a), Type::Numeric(b)) if a == b && a.enumeration.is_some() && condition.count() == 1 => {
                return Some(a.into());
            }
            (Type::Numeric(a), Type::Numeric(b)) => {
                let shape = self.common_shape(a, b, at)?;
                let base = self.common_base(a.base, b.base);
                if condition.count() == 1 || (shape.rows, shape.columns) == (condition.rows, condition.columns) {
                    return Some(shape.with_base(base).into());
                }
                if shape.count() == 1 {
                    return Some(condition.with_base(base).into());
                }
                if let Some(shorter) = shape.common_shape(condition).filter(|_| self.dialect.is_dxc) {
                    return Some(shorter.with_base(base).into());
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
        if let (ExprKind::Contents(buffer), true) = (self.program[target].kind, self.dialect.is_dxc) {
            return self.assign(buffer, value, at);
        }
        let ty = self.program[target].ty;
        match self.program[target].kind {
            ExprKind::Construct(parts) if !self.dialect.is_dxc => {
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
        let is_logical = matches!(operator, Binary::BitAnd | Binary::BitOr | Binary::BitXor);
        if self.dialect.is_dxc && !is_logical && ty.numeric().is_some_and(|it| it.base == Base::Bool) {
            return self.reject(at, Error::BOOL_UPDATED);
        }
        let is_one_enum = self.program.types.as_enum(ty).is_some() && self.program[value].ty == ty;
        let value = if is_one_enum { self.cast(value, operands.into(), at) } else { value };
        if !is_one_enum && !self.program.types.converts(operands.into(), ty) {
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
        if self.program.types.as_enum(self.program[target].ty).is_some() {
            return self.reject(at, Error::ENUM_INCREMENTED);
        }
        let one = self.number(Number::Int(1), Base::LiteralInt, at);
        self.update(if is_up { Binary::Add } else { Binary::Subtract }, target, one, gives_old, at)
    }
}
