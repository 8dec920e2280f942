//! FXC's identities that hold for real numbers, but not for every float. What they fold away takes no register, so
//! they decide what reflection reports.

use super::{Builder, Level};
use crate::{Constant, Inst, Op, Operand, Scalar, range};

/// How many instructions are looked at to bound an operation's operands.
const RANGE_FUEL: u32 = 10;

impl Builder {
    pub(super) fn fold_relaxed(&mut self, inst: &Inst, args: &[Operand]) -> Option<Operand> {
        let cancelled = match *args {
            [a] => self.undo_inner(inst, a),
            [a, b] => self.cancel(inst, a, b),
            _ => None,
        };
        cancelled.or_else(|| self.fold_by_range(inst, args))
    }

    /// An operation on the result of its inverse.
    fn undo_inner(&mut self, inst: &Inst, a: Operand) -> Option<Operand> {
        let def = *self.function.def(a);
        if !def.op.is_lanewise() {
            return None;
        }
        let inner = |index: usize| a.over(self.function.args(&def)[index]);
        let is_round_trip = self.type_of(inner(0)) == inst.ty;
        match (inst.op, def.op) {
            (Op::Exp2, Op::Log2) | (Op::Log2, Op::Exp2) | (Op::Rcp, Op::Rcp) => Some(inner(0)),
            (Op::FToU, Op::UToF) | (Op::FToS, Op::SToF) if is_round_trip && self.level == Level::Fxc => Some(inner(0)),
            (Op::FConvert, Op::FConvert) if is_round_trip && def.ty.scalar() == Scalar::F64 => Some(inner(0)),
            (Op::SToF, Op::FToS) if is_round_trip && inst.ty.scalar() == Scalar::F32 => {
                Some(self.unary(Op::Trunc, inner(0)))
            }
            (Op::Sqrt, Op::FMul) if inner(0) == inner(1) => Some(self.unary(Op::FAbs, inner(0))),
            (Op::FToU | Op::FToS, Op::Select) if self.level == Level::Fxc => {
                let (condition, arms) = (inner(0), [inner(1), inner(2)]);
                let inverse = if inst.op == Op::FToU { Op::UToF } else { Op::SToF };
                let was_integer = |&arm: &Operand| self.is_constant(arm) || self.function.def(arm).op == inverse;
                arms.iter().all(was_integer).then(|| {
                    let [a, b] = arms.map(|arm| self.emit(*inst, &[arm]));
                    self.select(condition, a, b)
                })
            }
            _ => None,
        }
    }

    fn cancel(&mut self, inst: &Inst, a: Operand, b: Operand) -> Option<Operand> {
        let function = &self.function;
        let parts = |value, op| function.match_op::<2>(value, op);
        // `(x - y) + y`
        let restored = |difference, y| parts(difference, Op::FSub).filter(|parts| parts[1] == y).map(|parts| parts[0]);
        match inst.op {
            Op::FSub | Op::FLt | Op::FNe if a == b => Some(self.zero(inst.ty)),
            Op::FEq | Op::FGe if a == b => Some(self.int(inst.ty, 1)),
            Op::FDiv if a == b => Some(self.float(inst.ty, 1.0)),
            Op::FDiv => match self.float_splat(a)? {
                0.0 => Some(a),
                1.0 => parts(b, Op::FDiv).filter(|parts| self.float_splat(parts[0]) == Some(1.0)).map(|parts| parts[1]),
                _ => None,
            },
            Op::FAdd => restored(a, b).or_else(|| restored(b, a)),
            Op::FSub => match (parts(a, Op::FAdd), parts(b, Op::FSub)) {
                (Some([x, y]), _) if x == b || y == b => Some(if x == b { y } else { x }),
                (_, Some([x, y])) if x == a => Some(y),
                _ => None,
            },
            _ => None,
        }
    }

    /// A comparison, a clamp or a rounding that has one outcome for all that its operands can be.
    fn fold_by_range(&mut self, inst: &Inst, args: &[Operand]) -> Option<Operand> {
        let is_test = inst.ty.scalar() == Scalar::Bool && matches!(inst.op.typing(), crate::Typing::Test(..));
        if !is_test && !matches!(inst.op, Op::FMin | Op::FMax | Op::Saturate | Op::Floor | Op::Trunc) {
            return None;
        }
        // A range leaves out NaN, which a precise operand must keep.
        if args.iter().any(|&arg| self.function.def(arg).flags.contains(crate::Flags::PRECISE)) {
            return None;
        }
        let mut bits = [0; 4];
        for (lane, bits) in bits.iter_mut().enumerate().take(inst.ty.lanes()) {
            let mut of = |arg| range::nearby(&self.function, arg, &mut { RANGE_FUEL });
            let value = range::of_operation(&self.function, inst, args, lane, &mut of).only_value()?;
            *bits = if is_test { value as u64 } else { (value as f32).to_bits().into() };
        }
        Some(self.constant(Constant::from_fn(inst.ty, |lane| bits[lane])))
    }
}
