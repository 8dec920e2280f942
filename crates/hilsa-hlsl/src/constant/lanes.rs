//! Single operations on constant scalars and vectors.

use crate::literal::Number;
use crate::types::{Base, Numeric};
use hilsa_ir::eval::evaluate;
use hilsa_ir::{Constant, Op, Scalar, Typing};

/// One row of `ty`, with `value` in every lane.
pub(super) fn number(value: Number, ty: Numeric) -> Constant {
    match value.to(ty.base) {
        Number::Float(value) => Constant::float(ty.row_type(), value),
        Number::Int(value) => Constant::splat(ty.row_type(), value as u64),
    }
}

pub(super) fn lane(vector: Constant, lane: usize) -> Constant {
    Constant::splat(vector.ty.with_lanes(1), vector.bits[lane])
}

/// One to four scalars side by side.
pub(super) fn join(scalars: impl IntoIterator<Item = Constant>) -> Constant {
    let mut vector = Constant::zero(hilsa_ir::Type::U32);
    for (lane, scalar) in (0..4).zip(scalars) {
        (vector.ty, vector.bits[lane]) = (scalar.ty.with_lanes(lane + 1), scalar.bits[0]);
    }
    vector
}

/// `op` with a result of type `to`. The checker has made sure that the operation applies to these types.
pub(super) fn apply_as(op: Op, to: hilsa_ir::Type, operands: &[Constant]) -> Constant {
    let result = evaluate(op, to, operands);
    debug_assert!(result.is_some(), "{op:?} does not take {operands:?}");
    result.unwrap_or(Constant::zero(to))
}

/// Arithmetic, a test or a choice, lane by lane. A scalar among vectors is repeated.
pub(super) fn apply(op: Op, operands: &[Constant]) -> Constant {
    let lanes = operands.iter().map(|operand| operand.ty.lanes()).max().unwrap_or(1);
    let widen = |it: &Constant| Constant::from_fn(it.ty.with_lanes(lanes), |lane| it.bits[lane.min(it.ty.lanes() - 1)]);
    let operands: smallvec::SmallVec<[Constant; 4]> = operands.iter().map(widen).collect();
    let ty = operands[operands.len() - 1].ty;
    apply_as(op, if matches!(op.typing(), Typing::Test(..)) { ty.with_scalar(Scalar::Bool) } else { ty }, &operands)
}

pub(super) fn convert(value: Constant, from: Base, to: Base) -> Constant {
    let (ty, zero) = (value.ty.with_scalar(to.scalar()), Constant::zero(value.ty));
    match (from.scalar(), to.scalar()) {
        (source, target) if source == target => value,
        (Scalar::Bool, _) => {
            apply(Op::Select, &[value, number(Number::Int(1), Numeric::scalar(to)), Constant::zero(ty)])
        }
        (_, Scalar::Bool) => apply(from.pick([Op::FNe, Op::INe, Op::INe]), &[value, zero]),
        _ => apply_as(from.conversion_to(to), ty, &[value]),
    }
}
