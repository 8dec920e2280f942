//! Operators, on one vector at a time.

use super::Emitter;
use crate::ast::{Binary, Unary};
use crate::diagnostics::{Error, Result, Warning};
use crate::lower::requirements::Feature;
use crate::lower::sites::SiteKind;
use crate::types::{Base, BitRange};
use hilsa_ir::{Op, Operand};

impl Emitter<'_> {
    pub fn unary(&mut self, operator: Unary, base: Base, value: Operand) -> Operand {
        self.set_precision(base);
        // Direct3D 9's integers are floats, and FXC negates a constant one as such.
        if operator == Unary::Negate
            && base == Base::Int
            && self.dialect.numbers.integers_are_floats
            && (self.is_constant(value) || self.is_wide(value))
        {
            let float = self.convert_numbers(value, base, Base::Float);
            let negated = self.builder.unary(Op::FNeg, float);
            return self.convert_numbers(negated, Base::Float, base);
        }
        self.builder
            .unary(if operator == Unary::Negate { base.pick([Op::FNeg, Op::INeg, Op::INeg]) } else { Op::Not }, value)
    }

    pub fn binary(&mut self, operator: Binary, base: Base, a: Operand, b: Operand) -> Result<Operand> {
        use Op::*;
        self.set_precision(base);
        if matches!(operator, Binary::Divide | Binary::Remainder) {
            self.check_divisor(base, b)?;
        }
        if let Some(word) = self.boolean_compared_with_true(operator, a, b) {
            return Ok(self.builder.binary_int(if operator == Binary::Equal { IEq } else { INe }, word, 1));
        }
        if base == Base::Int
            && self.dialect.numbers.integers_are_floats
            && let Some(result) = self.binary_wide(operator, a, b)?
        {
            return Ok(result);
        }
        if operator == Binary::Remainder && base.is_float() && !self.dialect.is_dxc {
            return Ok(self.remainder(a, b));
        }
        if operator == Binary::Divide
            && base == Base::Int
            && self.builder.function().constant_splat(b) == Some(u32::MAX.into())
        {
            return Ok(self.unary(Unary::Negate, base, a));
        }
        let op = operator.op(base);
        let (a, b) = if operator.swaps_operands() { (b, a) } else { (a, b) };
        Ok(match op {
            SDiv | SRem => self.signed_division(op, a, b),
            And | Or | IEq | INe if base == Base::Bool => self.logic(op, a, b),
            _ => self.builder.binary(op, a, b),
        })
    }

    /// FXC warns of a signed division that it cannot fold. At that point it has unrolled only the loops with
    /// `[unroll]`, so in any other loop the warning is certain.
    fn signed_division(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        if self.dialect.is_dxc || self.dialect.numbers.integers_are_floats || self.is_constant(a) && self.is_constant(b)
        {
            return self.builder.binary(op, a, b);
        }
        if self.flow.loops.are_kept && !self.flow.loops.are_unrolled && self.builder.is_reachable() {
            self.messages.warn(self.at, Warning::SIGNED_DIVISION);
        }
        let site = self.site(SiteKind::Warning(&Warning::SIGNED_DIVISION));
        self.at_site(op, site, 0, &[a, b])
    }

    /// The word of a Direct3D 9 uniform in `uniform == true`. FXC compares that as a number, so it takes no `b` register.
    fn boolean_compared_with_true(&self, operator: Binary, a: Operand, b: Operand) -> Option<Operand> {
        (!self.boolean_uniforms.is_empty() && matches!(operator, Binary::Equal | Binary::NotEqual)).then_some(())?;
        let function = self.builder.function();
        let (uniform, _) = [(a, b), (b, a)].into_iter().find(|it| function.constant_splat(it.1) == Some(1))?;
        let is_number =
            |[_, one, zero]: &[Operand; 3]| [*one, *zero].map(|it| function.constant_splat(it)) == [Some(1), Some(0)];
        let test = function.match_op(uniform, Op::Select).filter(is_number).map_or(uniform, |it| it[0]);
        let [word, _] = function.match_op(test, Op::INe)?;
        self.boolean_uniforms.contains(&test.inst()).then_some(word)
    }

    fn check_divisor(&mut self, base: Base, divisor: Operand) -> Result {
        let is_zero = self.builder.function().constant(divisor).is_some_and(|constant| constant.lanes().contains(&0));
        if !is_zero || !self.builder.is_reachable() {
            return Ok(());
        }
        if base.is_float() && self.dialect.is_dxc {
            return Ok(());
        }
        if base.is_float() || self.flow.is_conditional() || self.dialect.is_dxc {
            self.messages.warn(self.at, Warning::DIVISION_BY_ZERO);
            if base.is_float() && self.dialect.numbers.refuses_infinity {
                self.requirements.refuse(Feature::Infinity, self.at, || Error::INFINITE_CONSTANT);
            }
            return Ok(());
        }
        self.fail(Error::INTEGER_DIVISION_BY_ZERO)
    }

    /// FXC's `%` of floats, which rounds otherwise than its `fmod`.
    fn remainder(&mut self, a: Operand, b: Operand) -> Operand {
        if self.is_literal && self.is_constant(a) && self.is_constant(b) {
            return self.builder.binary(Op::FRem, a, b);
        }
        let product = self.builder.binary(Op::FMul, a, b);
        let divisor = self.with_sign_of(b, product);
        let one = self.builder.float(self.builder.type_of(b), 1.0);
        let reciprocal = self.builder.binary(Op::FDiv, one, divisor);
        let quotient = self.builder.binary(Op::FMul, reciprocal, a);
        let fraction = self.builder.unary(Op::Fract, quotient);
        self.builder.binary(Op::FMul, fraction, divisor)
    }

    /// `value`, negated where `sign` is below zero.
    pub fn with_sign_of(&mut self, value: Operand, sign: Operand) -> Operand {
        let is_positive = self.builder.binary_float(Op::FGe, sign, 0.0);
        let negated = self.builder.unary(Op::FNeg, value);
        self.builder.select(is_positive, value, negated)
    }

    pub fn multiply(&mut self, base: Base, a: Operand, b: Operand) -> Operand {
        self.builder.binary(base.pick([Op::FMul, Op::IMul, Op::IMul]), a, b)
    }

    /// `a * b + c`
    pub fn multiply_add(&mut self, base: Base, a: Operand, b: Operand, c: Operand) -> Operand {
        if base.is_float() && base != Base::Double {
            return self.builder.op(Op::Mad, &[a, b, c]);
        }
        let product = self.multiply(base, a, b);
        self.builder.binary(base.pick([Op::FAdd, Op::IAdd, Op::IAdd]), product, c)
    }

    /// The value of a bit field whose type is `base`.
    pub fn extract_bits(&mut self, integer: Operand, BitRange { offset, width }: BitRange, base: Base) -> Operand {
        self.set_precision(Base::Uint);
        let total = u64::from(self.builder.type_of(integer).scalar().bits());
        if base.is_unsigned() || base == Base::Bool {
            let shifted = self.builder.binary_int(Op::UShr, integer, offset.into());
            let value = self.builder.binary_int(Op::And, shifted, u64::MAX >> (64 - width));
            return self.bool_from_word(value, base);
        }
        let top = self.builder.binary_int(Op::Shl, integer, total - u64::from(offset + width));
        self.builder.binary_int(Op::SShr, top, total - u64::from(width))
    }

    /// `integer`, with the low bits of `value` in a bit field.
    pub fn insert_bits(&mut self, integer: Operand, BitRange { offset, width }: BitRange, value: Operand) -> Operand {
        self.set_precision(Base::Uint);
        let (mask, builder) = (u64::MAX >> (64 - width) << offset, &mut self.builder);
        let shifted = builder.binary_int(Op::Shl, value, offset.into());
        let (kept, new) = (builder.binary_int(Op::And, integer, !mask), builder.binary_int(Op::And, shifted, mask));
        builder.binary(Op::Or, kept, new)
    }
}
