//! Identities of arithmetic and logic.

use super::{Builder, Level};
use crate::{Constant, Flags, Inst, Op, Operand, Scalar, Type};

impl Builder {
    pub(super) fn fold_algebra(&mut self, inst: &Inst, args: &[Operand]) -> Option<Operand> {
        let outer_flags = std::mem::replace(&mut self.flags, inst.flags);
        let is_float = inst.ty.scalar().is_float();
        let relaxed = if self.may_relax(inst) { self.fold_relaxed(inst, args) } else { None };
        let value = match *args {
            _ if relaxed.is_some() => relaxed,
            [a] => self.fold_unary(inst, a),
            [a, b] if inst.op.is_commutative() && self.is_constant(a) => Some(self.emit(*inst, &[b, a])),
            [a, b] if is_float => self.fold_float(inst, a, b),
            [a, b] => self.fold_integer(inst, a, b),
            [a, b, c] if inst.op == Op::Mad && self.may_relax(inst) => self.fold_mad(a, b, c),
            _ => None,
        };
        self.flags = outer_flags;
        value
    }

    fn may_relax(&self, inst: &Inst) -> bool {
        self.level >= Level::Relaxed && !inst.flags.contains(Flags::PRECISE)
    }

    pub(super) fn float_splat(&self, operand: Operand) -> Option<f64> {
        self.function.constant(operand).filter(|value| value.as_splat().is_some()).map(|value| value.as_float(0))
    }

    fn fold_unary(&mut self, inst: &Inst, a: Operand) -> Option<Operand> {
        let def = *self.function.def(a);
        let inner = |index: usize| a.over(self.function.args(&def)[index]);
        let inverse = match (inst.op, def.op) {
            (Op::Not, Op::Not) | (Op::FNeg, Op::FNeg) | (Op::INeg, Op::INeg) => return Some(inner(0)),
            (Op::FAbs, Op::FNeg) => return Some(self.unary(Op::FAbs, inner(0))),
            (Op::FAbs, Op::FAbs | Op::Saturate) | (Op::Saturate, Op::Saturate) => return Some(a),
            (Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven, Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven) => {
                return Some(a);
            }
            (Op::Floor | Op::Ceil | Op::Trunc | Op::RoundEven, Op::SToF | Op::UToF) => return Some(a),
            (Op::FToS | Op::FToU, Op::Trunc) => return Some(self.emit(*inst, &[inner(0)])),
            (Op::Rcp, Op::Sqrt) if self.may_relax(inst) => return Some(self.unary(Op::Rsqrt, inner(0))),
            (Op::Not, Op::IEq) => Op::INe,
            (Op::Not, Op::INe) => Op::IEq,
            (Op::Not, Op::FEq) => Op::FNe,
            (Op::Not, Op::FNe) => Op::FEq,
            (Op::Not, Op::SLt) => Op::SGe,
            (Op::Not, Op::SGe) => Op::SLt,
            (Op::Not, Op::ULt) => Op::UGe,
            (Op::Not, Op::UGe) => Op::ULt,
            _ => return None,
        };
        Some(self.emit(Inst::new(inverse, inst.ty).with_flags(def.flags), &[inner(0), inner(1)]))
    }

    /// The booleans that `operand` is the all-ones mask of.
    fn mask_condition(&self, operand: Operand) -> Option<Operand> {
        let [condition, ones, zero] = self.function.match_op(operand, Op::Select)?;
        let is_mask = self.function.constant_splat(ones)? == self.type_of(operand).scalar().ones()
            && self.function.constant_splat(zero)? == 0;
        is_mask.then_some(condition)
    }

    fn fold_integer(&mut self, inst: &Inst, a: Operand, b: Operand) -> Option<Operand> {
        if !inst.op.is_lanewise() {
            return None;
        }
        if let Some(value) = self.function.constant(b) {
            return self.fold_integer_constant(inst, a, b, value);
        }
        match inst.op {
            Op::And | Op::Or | Op::SMin | Op::SMax | Op::UMin | Op::UMax if a == b => Some(a),
            Op::ISub | Op::Xor | Op::INe | Op::SLt | Op::ULt if a == b => Some(self.zero(inst.ty)),
            Op::IEq | Op::SGe | Op::UGe if a == b => Some(self.int(inst.ty, 1)),
            Op::IAdd => {
                let (kept, [negated]) = self.either_matches(a, b, Op::INeg)?;
                Some(self.binary(Op::ISub, kept, negated))
            }
            Op::ISub if self.function.constant_splat(a) == Some(0) => Some(self.unary(Op::INeg, b)),
            Op::Or if let Some(words) = self.words_of_wide(a, b).or_else(|| self.words_of_wide(b, a)) => {
                let pair = self.compose(&words);
                Some(self.bitcast(pair, Scalar::U64))
            }
            Op::And | Op::Or | Op::Xor => {
                let (condition, value) = match (self.mask_condition(a), self.mask_condition(b)) {
                    (Some(a), Some(b)) => (self.binary(inst.op, a, b), self.int(inst.ty, u64::MAX)),
                    (Some(a), None) if inst.op == Op::And => (a, b),
                    (None, Some(b)) if inst.op == Op::And => (b, a),
                    _ => return None,
                };
                let zero = self.zero(inst.ty);
                Some(self.select(condition, value, zero))
            }
            _ => None,
        }
    }

    /// The two words, if `low | high` joins them into one number of 64 bits. DXIL has no other way to say that.
    fn words_of_wide(&self, low: Operand, high: Operand) -> Option<[Operand; 2]> {
        let function = &self.function;
        let [high, count] =
            function.match_op(high, Op::Shl).filter(|_| function.type_of(low) == Scalar::U64.vector(1))?;
        let word = |wide| function.match_op(wide, Op::UConvert).filter(|&[it]| function.type_of(it) == Type::U32);
        (function.constant_splat(count)? == 32).then_some([word(low)?[0], word(high)?[0]])
    }

    /// The other operand, and the operands of whichever is an `op`.
    fn either_matches<const N: usize>(&self, a: Operand, b: Operand, op: Op) -> Option<(Operand, [Operand; N])> {
        let with = |kept, matched| self.function.match_op(matched, op).map(|args| (kept, args));
        with(a, b).or_else(|| with(b, a))
    }

    fn fold_integer_constant(&mut self, inst: &Inst, a: Operand, b: Operand, value: Constant) -> Option<Operand> {
        let (op, ones) = (inst.op, value.ty.scalar().ones());
        let is_bool = ones == 1;
        let splat = value.as_splat();
        match (op, splat) {
            (Op::IAdd | Op::ISub | Op::Or | Op::Xor | Op::Shl | Op::UShr | Op::SShr | Op::UMax, Some(0)) => Some(a),
            (Op::IMul | Op::UDiv | Op::SDiv, Some(1)) => Some(a),
            (Op::IMul | Op::And | Op::UMin, Some(0)) => Some(b),
            (Op::And | Op::UMin, Some(bits)) if bits == ones => Some(a),
            (Op::Or, Some(bits)) if bits == ones => Some(b),
            (Op::Xor, Some(bits)) if bits == ones => Some(self.unary(Op::Not, a)),
            (Op::IMul, Some(bits)) if bits == ones => Some(self.unary(Op::INeg, a)),
            (Op::ULt, Some(0)) | (Op::URem | Op::SRem, Some(1)) => Some(self.zero(inst.ty)),
            (Op::ULt, Some(1)) => Some(self.binary_int(Op::IEq, a, 0)),
            (Op::UGe, Some(1)) => Some(self.binary_int(Op::INe, a, 0)),
            (Op::UGe, Some(0)) => Some(self.int(inst.ty, 1)),
            (Op::INe, Some(0)) | (Op::IEq, Some(1)) if is_bool => Some(a),
            (Op::INe, Some(1)) | (Op::IEq, Some(0)) if is_bool => Some(self.unary(Op::Not, a)),
            (Op::UDiv | Op::URem, _) if value.lanes().iter().all(|bits| bits.is_power_of_two()) => {
                let is_quotient = op == Op::UDiv;
                let lane =
                    |lane: usize| if is_quotient { value.bits[lane].ilog2().into() } else { value.bits[lane] - 1 };
                let b = self.constant(Constant::from_fn(inst.ty, lane));
                Some(self.binary(if is_quotient { Op::UShr } else { Op::And }, a, b))
            }
            (Op::ISub, _) => {
                let negated = self.unary(Op::INeg, b);
                Some(self.binary(Op::IAdd, a, negated))
            }
            (Op::And, Some(mask)) if let Some(kept) = self.without_masked_part(a, mask) => {
                Some(self.binary(op, kept, b))
            }
            (Op::IAdd | Op::IMul | Op::And | Op::Or | Op::Xor, _) => self.merge_constants(op, a, b),
            _ => None,
        }
    }

    /// Of `x | y`, the `x` if `y` has no bit of `mask`. That frees a field that is packed and never unpacked.
    fn without_masked_part(&self, value: Operand, mask: u64) -> Option<Operand> {
        let [x, y] = self.function.match_op(value, Op::Or)?;
        [(x, y), (y, x)].into_iter().find(|it| self.possible_bits(it.1, 3) & mask == 0).map(|it| it.0)
    }

    /// The bits that may be set in any lane, by a look at most `depth` operations back.
    fn possible_bits(&self, value: Operand, depth: u32) -> u64 {
        let (function, of) = (&self.function, |part| self.possible_bits(part, depth - 1));
        let count =
            |count| function.constant_splat(count).filter(|&it| it < function.type_of(value).scalar().bits().into());
        match function.constant(value) {
            Some(constant) => constant.lanes().iter().fold(0, |all, bits| all | bits),
            None if depth == 0 => u64::MAX,
            None if let Some([x, y]) = function.match_op(value, Op::And) => of(x) & of(y),
            None if let Some([_, x, y]) = function.match_op(value, Op::Select) => of(x) | of(y),
            None if let Some([x, y]) = function.match_op(value, Op::Shl) => {
                count(y).map_or(u64::MAX, |count| of(x) << count)
            }
            None => u64::MAX,
        }
    }

    /// `(x op k1) op k2` is `x op (k1 op k2)`.
    fn merge_constants(&mut self, op: Op, a: Operand, b: Operand) -> Option<Operand> {
        let [x, inner] = self.function.match_op(a, op)?;
        if !self.is_constant(inner) || self.function.def(a).flags.contains(Flags::PRECISE) {
            return None;
        }
        let merged = self.binary(op, inner, b);
        let value = self.function.constant(merged)?;
        let is_lost = |lane| value.ty.scalar().is_float() && !(1e-30..1e30).contains(&value.as_float(lane).abs());
        (op == Op::FAdd || !(0..value.ty.lanes()).any(is_lost)).then(|| self.binary(op, x, merged))
    }

    fn fold_float(&mut self, inst: &Inst, a: Operand, b: Operand) -> Option<Operand> {
        if !inst.op.is_lanewise() && inst.op != Op::Dot {
            return None;
        }
        let relaxed = self.may_relax(inst);
        if !relaxed && !matches!(inst.op, Op::FMin | Op::FMax | Op::FAdd) {
            return None;
        }
        match (inst.op, self.float_splat(b)) {
            (Op::FMin | Op::FMax, _) if a == b => Some(a),
            (Op::FAdd, None) if !self.is_constant(b) => {
                let (kept, [negated]) = self.either_matches(a, b, Op::FNeg)?;
                Some(self.binary(Op::FSub, kept, negated))
            }
            (Op::FMin, Some(1.0)) => {
                let [x, zero] = self.function.match_op(a, Op::FMax)?;
                (self.function.constant_splat(zero)? == 0).then(|| self.unary(Op::Saturate, x))
            }
            _ if !relaxed => None,
            (Op::FAdd | Op::FSub, Some(0.0)) | (Op::FMul | Op::FDiv | Op::LegacyMul, Some(1.0)) => Some(a),
            (Op::FMul | Op::FDiv | Op::LegacyMul, Some(-1.0)) => Some(self.unary(Op::FNeg, a)),
            (Op::FMul | Op::LegacyMul, Some(0.0)) => Some(self.zero(inst.ty)),
            (Op::FSub, None) if self.float_splat(a) == Some(0.0) => Some(self.unary(Op::FNeg, b)),
            (Op::FSub, _) if self.is_constant(b) => {
                let negated = self.unary(Op::FNeg, b);
                Some(self.binary(Op::FAdd, a, negated))
            }
            (Op::FDiv, None) if self.float_splat(a) == Some(1.0) && self.function.def(b).op == Op::Sqrt => {
                Some(self.unary(Op::Rcp, b))
            }
            (Op::FDiv, _) => {
                let divisor = self.function.constant(b)?;
                let is_tame = (0..inst.ty.lanes()).all(|lane| (1e-30..1e30).contains(&divisor.as_float(lane).abs()));
                (is_tame && inst.ty.scalar() == crate::Scalar::F32).then(|| {
                    let reciprocal = self.unary(Op::Rcp, b);
                    self.binary(Op::FMul, a, reciprocal)
                })
            }
            (Op::FAdd | Op::FMul, _) if self.is_constant(b) => self.merge_constants(inst.op, a, b),
            (Op::Dot, _) => self.fold_dot(a, b),
            _ => None,
        }
    }

    /// Leaves out the lanes where either side is a constant zero.
    fn fold_dot(&mut self, a: Operand, b: Operand) -> Option<Operand> {
        let is_zero = |side: Operand, lane| self.float_splat(self.function.lane_source(side.lane(lane))) == Some(0.0);
        let kept =
            (0..a.lanes()).filter(|&lane| !is_zero(a, lane) && !is_zero(b, lane)).fold(0, |m, lane| m | 1 << lane);
        match kept {
            0 => Some(self.zero(self.type_of(a).with_lanes(1))),
            _ if kept == self.type_of(a).lane_mask() => None,
            _ => Some(self.binary(Op::Dot, a.masked(kept), b.masked(kept))),
        }
    }

    fn fold_mad(&mut self, a: Operand, b: Operand, c: Operand) -> Option<Operand> {
        let is_trivial = |factor| matches!(self.float_splat(factor), Some(0.0 | 1.0 | -1.0));
        let splits = is_trivial(a) || is_trivial(b) || self.is_constant(a) && self.is_constant(b);
        (splits || self.float_splat(c) == Some(0.0)).then(|| {
            let product = self.binary(Op::FMul, a, b);
            self.binary(Op::FAdd, product, c)
        })
    }
}
