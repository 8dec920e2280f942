//! Rewriting the operations that DXBC, or the shader model in hand, lacks.

use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::passes::{self, ContinueReach, Rewriter};
use hilsa_ir::{Builder, Flags, Inst, Module, Op, Operand, Scalar};

use super::bit_fields::is_non_negative;
use crate::Result;

pub(super) fn lower(module: &mut Module) -> Result {
    let is_model_4 = module.interface.shader_model.0 < 5;
    let insts = || module.functions.iter().flat_map(|function| function.insts());
    if let Some(inst) = insts().find(|inst| matches!(inst.ty.scalar(), Scalar::U16 | Scalar::F16 | Scalar::U64)) {
        let span = crate::positions::find(module, |other| other == inst);
        return Err(Diagnostic::unsupported(format!("DXBC has no values of type {}", inst.ty)).at_span(span));
    }
    if insts().any(|inst| is_missing(inst.op, is_model_4)) {
        passes::rewrite_functions(module, "lowering for DXBC", |_, function| {
            let mut rewriter = Rewriter::new(function);
            for (id, inst) in function.iter() {
                if is_missing(inst.op, is_model_4) {
                    let args = rewriter.args(id);
                    rewriter.builder.flags = inst.flags;
                    let is_unsigned = || function.args(inst).iter().all(|&arg| is_non_negative(function, arg));
                    let value = match inst.op {
                        Op::SDiv if is_unsigned() => rewriter.builder.op(Op::UDiv, &args),
                        Op::SRem if is_unsigned() => rewriter.builder.op(Op::URem, &args),
                        _ => expand(&mut rewriter.builder, inst, &args),
                    };
                    rewriter.define(id, value);
                } else {
                    rewriter.copy(id);
                }
            }
            rewriter.finish()
        })?;
    }
    passes::lower_long_exits(module, ContinueReach::Switches)
}

fn is_missing(op: Op, is_model_4: bool) -> bool {
    use Op::*;
    matches!(op, FRem | LegacyMul | Tan | IsNan | IsInf | SDiv | SRem | Any | All)
        || matches!(op, Asin | Acos | Atan | Sinh | Cosh | Tanh)
        || is_model_4 && matches!(op, CountBits | ReverseBits | FirstBitLow | UFirstBitHigh | SFirstBitHigh)
        || is_model_4 && matches!(op, UExtract | SExtract | Insert | F16ToF32 | F32ToF16)
}

fn expand(b: &mut Builder, inst: &Inst, args: &[Operand]) -> Operand {
    let x = args[0];
    match inst.op {
        Op::FRem => {
            let quotient = b.binary(Op::FDiv, x, args[1]);
            let whole = b.unary(Op::Trunc, quotient);
            let fraction = b.binary(Op::FSub, quotient, whole);
            b.binary(Op::FMul, fraction, args[1])
        }
        Op::LegacyMul => {
            let [first, second] = [x, args[1]].map(|factor| b.binary_float(Op::FNe, factor, 0.0));
            let (both, product, zero) = (b.binary(Op::And, first, second), b.op(Op::FMul, args), b.zero(inst.ty));
            b.select(both, product, zero)
        }
        Op::Tan | Op::Asin | Op::Acos | Op::Atan | Op::Sinh | Op::Cosh => b.approximate(inst.op, x),
        Op::Tanh => {
            // The formula overflows long after the result has become 1 or -1.
            let above = b.binary_float(Op::FMax, x, -16.0);
            let within = b.binary_float(Op::FMin, above, 16.0);
            b.approximate(Op::Tanh, within)
        }
        Op::IsNan => {
            b.flags |= Flags::PRECISE;
            b.binary(Op::FNe, x, x)
        }
        Op::IsInf => {
            let size = b.unary(Op::FAbs, x);
            b.binary_float(Op::FEq, size, f64::INFINITY)
        }
        Op::SDiv | Op::SRem => signed_division(b, inst.op, x, args[1]),
        Op::Any | Op::All => {
            let op = if inst.op == Op::Any { Op::Or } else { Op::And };
            let x = if x.lanes() == 4 { b.binary(op, x.masked(3), x.masked(12)) } else { x };
            (1..x.lanes()).fold(x.lane(0), |all, lane| b.binary(op, all, x.lane(lane)))
        }
        Op::F16ToF32 => widen_half(b, x),
        Op::F32ToF16 => narrow_to_half(b, x),
        Op::UExtract | Op::SExtract | Op::Insert => bit_field(b, inst.op, args),
        op => count_or_find_bits(b, op, x),
    }
}

fn signed_division(b: &mut Builder, op: Op, x: Operand, y: Operand) -> Operand {
    let [dividend, divisor] = [x, y].map(|value| {
        let negated = b.unary(Op::INeg, value);
        b.binary(Op::SMax, value, negated)
    });
    let is_positive = b.function().constant(y).is_some_and(|y| (0..y.ty.lanes()).all(|lane| y.as_signed(lane) > 0));
    let signs = if op == Op::SDiv && !is_positive { b.binary(Op::Xor, x, y) } else { x };
    let size = b.binary(if op == Op::SDiv { Op::UDiv } else { Op::URem }, dividend, divisor);
    let (is_negative, negated) = (b.binary_int(Op::SLt, signs, 0), b.unary(Op::INeg, size));
    b.select(is_negative, negated, size)
}

fn bit_field(b: &mut Builder, op: Op, args: &[Operand]) -> Operand {
    let (width, offset, value) = (args[0], args[1], args[2]);
    let one = b.int(b.type_of(value), 1);
    let limit = b.binary(Op::Shl, one, width);
    let mask = b.binary(Op::ISub, limit, one);
    if op == Op::Insert {
        let [mask, value] = [mask, value].map(|bits| b.binary(Op::Shl, bits, offset));
        let changes = b.binary(Op::Xor, value, args[3]);
        let changes = b.binary(Op::And, changes, mask);
        return b.binary(Op::Xor, args[3], changes);
    }
    let shifted = b.binary(if op == Op::UExtract { Op::UShr } else { Op::SShr }, value, offset);
    let field = b.binary(Op::And, shifted, mask);
    if op == Op::UExtract {
        return field;
    }
    let sign = b.binary(Op::UShr, limit, one);
    let flipped = b.binary(Op::Xor, field, sign);
    b.binary(Op::ISub, flipped, sign)
}

/// Each step's shift, and the low half of each group of twice that many bits.
const HALVES: [(u64, u64); 5] = [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0xffff)];

fn count_or_find_bits(b: &mut Builder, op: Op, x: Operand) -> Operand {
    let halves = |b: &mut Builder, x, (shift, mask)| {
        let high = b.binary_int(Op::UShr, x, shift);
        (b.binary_int(Op::And, x, mask), b.binary_int(Op::And, high, mask))
    };
    match op {
        Op::CountBits => HALVES.into_iter().fold(x, |x, step| {
            let (low, high) = halves(b, x, step);
            b.binary(Op::IAdd, low, high)
        }),
        Op::ReverseBits => HALVES.into_iter().fold(x, |x, step| {
            let (low, high) = halves(b, x, step);
            let low = b.binary_int(Op::Shl, low, step.0);
            b.binary(Op::Or, low, high)
        }),
        Op::FirstBitLow => {
            let negated = b.unary(Op::INeg, x);
            let lowest = b.binary(Op::And, x, negated);
            count_or_find_bits(b, Op::UFirstBitHigh, lowest)
        }
        Op::SFirstBitHigh => {
            let sign = b.binary_int(Op::SShr, x, 31);
            let differing = b.binary(Op::Xor, x, sign);
            count_or_find_bits(b, Op::UFirstBitHigh, differing)
        }
        _ => {
            // Without the bit below the highest, the conversion cannot round up to the next power of two.
            let below = b.binary_int(Op::UShr, x, 1);
            let others = b.unary(Op::Not, below);
            let top = b.binary(Op::And, x, others);
            let float = b.convert(Op::UToF, top, Scalar::F32);
            let bits = b.bitcast(float, Scalar::U32);
            let biased = b.binary_int(Op::UShr, bits, 23);
            let exponent = b.binary_int(Op::ISub, biased, 127);
            b.binary_int(Op::SMax, exponent, u64::MAX)
        }
    }
}

/// The difference between the exponent biases of the two formats, in a float's exponent field.
const REBIAS: u64 = (127 - 15) << 23;

fn widen_half(b: &mut Builder, half: Operand) -> Operand {
    let size = b.binary_int(Op::And, half, 0x7fff);
    let shifted = b.binary_int(Op::Shl, size, 13);
    let (normal, special) = (b.binary_int(Op::IAdd, shifted, REBIAS), b.binary_int(Op::Or, shifted, 0x7f80_0000));
    let steps = b.convert(Op::UToF, size, Scalar::F32);
    let tiny = b.binary_float(Op::FMul, steps, 0.5f64.powi(24));
    let tiny = b.bitcast(tiny, Scalar::U32);
    let (is_tiny, is_special) = (b.binary_int(Op::ULt, size, 0x400), b.binary_int(Op::UGe, size, 0x7c00));
    let large = b.select(is_special, special, normal);
    let magnitude = b.select(is_tiny, tiny, large);
    let sign = b.binary_int(Op::And, half, 0x8000);
    let sign = b.binary_int(Op::Shl, sign, 16);
    let bits = b.binary(Op::Or, magnitude, sign);
    b.bitcast(bits, Scalar::F32)
}

fn narrow_to_half(b: &mut Builder, value: Operand) -> Operand {
    let bits = b.bitcast(value, Scalar::U32);
    let size = b.binary_int(Op::And, bits, 0x7fff_ffff);
    let rebiased = b.binary_int(Op::ISub, size, REBIAS);
    let normal = b.binary_int(Op::UShr, rebiased, 13);
    let normal = b.binary_int(Op::UMin, normal, 0x7bff);
    let absolute = b.unary(Op::FAbs, value);
    let steps = b.binary_float(Op::FMul, absolute, 2f64.powi(24));
    let tiny = b.convert(Op::FToU, steps, Scalar::U32);
    let (infinity, nan, is_infinite) = (b.u32(0x7c00), b.u32(0x7e00), b.binary_int(Op::IEq, size, 0x7f80_0000));
    let special = b.select(is_infinite, infinity, nan);
    let is_tiny = b.binary_int(Op::ULt, size, REBIAS + (1 << 23));
    let is_special = b.binary_int(Op::UGe, size, 0x7f80_0000);
    let large = b.select(is_special, special, normal);
    let magnitude = b.select(is_tiny, tiny, large);
    let high = b.binary_int(Op::UShr, bits, 16);
    let sign = b.binary_int(Op::And, high, 0x8000);
    b.binary(Op::Or, magnitude, sign)
}
