//! Booleans that come from buffers and from earlier stages.
//!
//! FXC takes true to be all ones there, and works on the bits as they are. If a program writes 1, a branch sees true,
//! but a copy stays 1 and a conversion to `float` gives 0. A boolean keeps its bits here until a branch or a loop
//! merges it with another.

use super::Emitter;
use crate::lower::Value;
use crate::types::Base;
use hilsa_ir::{Op, Operand, Scalar};

impl Emitter<'_> {
    /// Tests `words` against zero, and records them as the bits of the result.
    pub fn bool_with_bits(&mut self, words: Operand) -> Operand {
        let booleans = self.builder.binary_int(Op::INe, words, 0);
        if !self.is_constant(booleans) && !self.dialect.is_dxc {
            self.bool_bits.insert(booleans.inst(), words);
        }
        booleans
    }

    fn bits_of_bool(&mut self, booleans: Operand) -> Option<Operand> {
        let bits = |lane| {
            let source = self.builder.function().lane_source(booleans.lane(lane));
            self.bool_bits.get(&source.inst()).map(|&words| source.over(words))
        };
        let lanes: Value = (0..booleans.lanes()).map(bits).collect::<Option<_>>()?;
        Some(self.join(&lanes))
    }

    /// FXC stores true as all ones, and DXC as 1.
    pub fn word_from_bool(&mut self, value: Operand) -> Operand {
        let ty = self.builder.type_of(value);
        if ty.scalar() != Scalar::Bool {
            return value;
        }
        self.bits_of_bool(value).unwrap_or_else(|| {
            let words = ty.with_scalar(Scalar::U32);
            let truth = if self.dialect.is_dxc { 1 } else { u64::MAX };
            let (ones, zero) = (self.builder.int(words, truth), self.builder.zero(words));
            self.builder.select(value, ones, zero)
        })
    }

    /// 1 or 0, for a boolean that has kept its bits.
    pub fn number_from_bits(&mut self, booleans: Operand, to: Base) -> Option<Operand> {
        let words = self.bits_of_bool(booleans).filter(|_| to != Base::Double)?;
        let masked = self.builder.binary_int(Op::And, words, if to.is_float() { 1f32.to_bits().into() } else { 1 });
        Some(self.builder.bitcast(masked, to.scalar()))
    }

    /// `And`, `Or`, `IEq` or `INe` of booleans.
    pub fn logic(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        if self.bits_of_bool(a).or(self.bits_of_bool(b)).is_some() {
            let (a, b) = (self.word_from_bool(a), self.word_from_bool(b));
            let result = self.builder.binary(op, a, b);
            return if matches!(op, Op::And | Op::Or) { self.bool_with_bits(result) } else { result };
        }
        // Seeing now that a constant decides spares the branch that it guards, and its warnings.
        let decides = |&side: &Operand| {
            matches!((op, self.builder.function().constant_splat(side)), (Op::And, Some(0)) | (Op::Or, Some(1)))
        };
        [a, b].into_iter().find(decides).unwrap_or_else(|| self.builder.binary(op, a, b))
    }

    pub fn bool_from_word(&mut self, value: Operand, base: Base) -> Operand {
        if base == Base::Bool { self.builder.binary_int(Op::INe, value, 0) } else { value }
    }
}
