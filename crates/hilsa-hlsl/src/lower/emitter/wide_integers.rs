//! Direct3D 9 keeps integers as floats, so a constant one may lie beyond 32 bits.
//!
//! The IR has no such integer. It stands there as an invalid value, and whatever knows it works on its float instead.

use super::Emitter;
use crate::ast::Binary;
use crate::diagnostics::{Error, Result};
use crate::lower::Value;
use crate::types::Base;
use hilsa_ir::{Constant, Op, Operand, Scalar};

fn fits_int(value: f64) -> bool {
    (-2_147_483_648.0..2_147_483_648.0).contains(&value)
}

impl Emitter<'_> {
    /// Whether some lane is such an integer.
    pub fn is_wide(&self, value: Operand) -> bool {
        let source = |lane| self.builder.function().lane_source(value.lane(lane)).inst();
        !self.wide_integers.is_empty() && (0..value.lanes()).any(|lane| self.wide_integers.contains_key(&source(lane)))
    }

    /// A conversion to or from such an integer.
    pub fn convert_wide(&mut self, value: Operand, from: Base, to: Base) -> Option<Operand> {
        if from == Base::Int && to != from && self.is_wide(value) {
            let as_float = |lane| {
                let source = self.builder.function().lane_source(value.lane(lane));
                match self.wide_integers.get(&source.inst()) {
                    Some(&floats) => source.over(floats),
                    None => self.builder.convert(Op::SToF, source, Scalar::F32),
                }
            };
            let floats: Value = (0..value.lanes()).map(as_float).collect();
            let floats = self.join(&floats);
            return Some(self.convert_numbers(floats, Base::Float, to));
        }
        let constant = self.builder.function().constant(value).filter(|_| to == Base::Int)?;
        let number = |lane: usize| match from {
            Base::Uint => constant.bits[lane] as f64,
            _ if from.is_float() => constant.as_float(lane).trunc(),
            _ => 0.0,
        };
        if (0..value.lanes()).map(number).all(|it| fits_int(it) || !it.is_finite()) {
            return None;
        }
        let bits = |lane| (number(lane) as f32).to_bits().into();
        let floats = self.builder.constant(Constant::from_fn(Scalar::F32.vector(value.lanes()), bits));

        let wide = self.invalid(Scalar::U32.vector(value.lanes()), &Error::WIDE_INTEGER_NOT_FOLDED);
        if !self.is_constant(wide) {
            self.wide_integers.insert(wide.inst(), floats);
        }
        Some(wide)
    }

    /// An operator on `int`s, if an operand or the result is such an integer.
    pub fn binary_wide(&mut self, operator: Binary, a: Operand, b: Operand) -> Result<Option<Operand>> {
        let function = self.builder.function();
        let overflows = function.constant(a).zip(function.constant(b)).is_some_and(|(a, b)| {
            (0..a.ty.lanes()).map(|lane| (a.as_signed(lane) as f64, b.as_signed(lane) as f64)).any(|(a, b)| {
                match operator {
                    Binary::Add => !fits_int(a + b),
                    Binary::Subtract => !fits_int(a - b),
                    Binary::Multiply => !fits_int(a * b),
                    _ => false,
                }
            })
        });
        if !(overflows || self.is_wide(a) || self.is_wide(b)) || operator.is_bitwise() {
            return Ok(None);
        }
        let [a, b] = [a, b].map(|side| self.convert_numbers(side, Base::Int, Base::Float));
        let result = match operator {
            Binary::Remainder => self.builder.binary(Op::FRem, a, b),
            _ => self.binary(operator, Base::Float, a, b)?,
        };
        Ok(Some(if operator.is_comparison() { result } else { self.convert_numbers(result, Base::Float, Base::Int) }))
    }
}
