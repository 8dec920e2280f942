//! Arithmetic as a device does it: 32-bit denormals become zeros of the same sign, on the way in and on the way out.
//!
//! Moves keep them, and so do floats of other widths (Direct3D 11.3, section 3.1.3).

use hilsa_ir::{Constant, Denormals, Op, Scalar, Type, eval};

#[inline]
pub(crate) fn flush(value: f32) -> f32 {
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}

/// As [`eval::evaluate`], which keeps denormals.
#[inline]
pub(crate) fn evaluate(op: Op, ty: Type, operands: &[Constant], denormals: Denormals) -> Option<Constant> {
    let is_move = matches!(op, Op::Compose | Op::Bitcast | Op::Select | Op::Precise | Op::FNeg | Op::FAbs);
    if is_move || denormals == Denormals::Preserve {
        return eval::evaluate(op, ty, operands);
    }
    let number = |operand: usize, lane: usize| flush(f32::from_bits(operands[operand].bits[lane] as u32));
    let product = |lane: usize| flush(number(0, lane) * number(1, lane));
    let result = match op {
        Op::Mad if ty.scalar() == Scalar::F32 => {
            Constant::from_fn(ty, |lane| (product(lane) + number(2, lane)).to_bits().into())
        }
        Op::Dot if ty.scalar() == Scalar::F32 => {
            let sum = (0..operands[0].ty.lanes()).map(product).reduce(|sum, product| flush(sum + product))?;
            Constant::splat(ty, sum.to_bits().into())
        }
        _ if operands.iter().any(has_denormal) => {
            eval::evaluate(op, ty, &Vec::from_iter(operands.iter().map(flushed)))?
        }
        _ => eval::evaluate(op, ty, operands)?,
    };
    Some(if has_denormal(&result) { flushed(&result) } else { result })
}

#[inline]
fn has_denormal(value: &Constant) -> bool {
    let is_denormal = |bits: u64| (bits as u32 & !(1 << 31)).wrapping_sub(1) < f32::MIN_POSITIVE.to_bits() - 1;
    let [x, y, z, w] = value.bits;
    value.ty.scalar() == Scalar::F32 && is_denormal(x) | is_denormal(y) | is_denormal(z) | is_denormal(w)
}

#[cold]
fn flushed(value: &Constant) -> Constant {
    Constant::from_fn(value.ty, |lane| flush(f32::from_bits(value.bits[lane] as u32)).to_bits().into())
}
