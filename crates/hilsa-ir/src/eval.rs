//! What the pure operations compute. Constant folding and the interpreter share it.

use crate::constant::{float_bits, float_value, signed_value};
use crate::{Class, Constant, Op, Scalar, Type, Typing};
use half::f16;

/// The value of type `ty` that `op` gives for well-typed `args`, or `None` if that takes more than the operands.
pub fn evaluate(op: Op, ty: Type, args: &[Constant]) -> Option<Constant> {
    let first = args.first()?;
    let result = match op {
        Op::Compose => {
            let mut lanes = args.iter().flat_map(Constant::lanes);
            Constant::from_fn(ty, |_| lanes.next().copied().unwrap_or(0))
        }
        Op::Bitcast => bitcast(first, ty),
        Op::Any => Constant::splat(ty, first.lanes().contains(&1).into()),
        Op::All => Constant::splat(ty, (!first.lanes().contains(&0)).into()),
        Op::Dot => {
            let scalar = ty.scalar();
            let round = |value| float_value(scalar, float_bits(scalar, value));
            let products = (0..first.ty.lanes()).map(|lane| round(first.as_float(lane) * args[1].as_float(lane)));
            Constant::float(ty, products.reduce(|sum, product| round(sum + product))?)
        }
        _ if op.is_lanewise() => {
            let mut result = Constant::zero(ty);
            for lane in 0..ty.lanes() {
                let operands = std::array::from_fn(|index| args.get(index).map_or(0, |arg| arg.bits[lane]));
                result.bits[lane] = evaluate_lane(op, first.ty.scalar(), ty.scalar(), operands)?;
            }
            result
        }
        _ => return None,
    };
    Some(result)
}

/// One lane of a lanewise `op` whose first operand has type `from` and whose result has type `to`.
pub fn evaluate_lane(op: Op, from: Scalar, to: Scalar, operands: [u64; 4]) -> Option<u64> {
    let [a, b, c, _] = operands;
    let sign = 1 << (from.bits() - 1);
    let bits = match (op, op.typing()) {
        (Op::Select, _) => [c, b][a as usize & 1],
        (Op::Precise, _) => a,
        // These keep a NaN's payload.
        (Op::FNeg, _) => a ^ sign,
        (Op::FAbs, _) => a & !sign,
        (_, Typing::Same(Class::Float, _)) => float_bits(to, float(op, from, [a, b, c])?),
        (_, Typing::Same(..)) => integer(op, from, operands)?,
        (_, Typing::Test(..)) => test(op, from, a, b)?.into(),
        (_, Typing::Convert(..)) => convert(op, from, to, a)?,
        _ => return None,
    };
    Some(bits & to.ones())
}

fn bitcast(value: &Constant, ty: Type) -> Constant {
    let (from, to) = (value.ty.scalar().bits() as usize, ty.scalar().bits() as usize);
    Constant::from_fn(ty, |lane| {
        let start = lane * to;
        let parts = (0..to.div_ceil(from)).map(|part| value.bits[start / from + part] << (part * from));
        parts.fold(0, |bits, part| bits | part) >> (start % from)
    })
}

// Working in f64 and rounding once more is exact for the basic operations on narrower floats.
fn float(op: Op, scalar: Scalar, operands: [u64; 3]) -> Option<f64> {
    let [a, b, c] = operands.map(|bits| float_value(scalar, bits));
    Some(match op {
        Op::FAdd => a + b,
        Op::FSub => a - b,
        Op::FMul => a * b,
        Op::FDiv => a / b,
        Op::FRem => a % b,
        Op::Pow => a.powf(b),
        Op::FMin => a.min(b),
        Op::FMax => a.max(b),
        Op::Saturate if a > 0.0 => a.min(1.0),
        Op::Saturate => 0.0,
        Op::Mad => float_value(scalar, float_bits(scalar, a * b)) + c,
        Op::Fma if scalar == Scalar::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        Op::Fma => a.mul_add(b, c),
        Op::LegacyMul if a == 0.0 || b == 0.0 => 0.0,
        Op::LegacyMul => a * b,
        Op::Rcp => a.recip(),
        Op::Sqrt => a.sqrt(),
        Op::Rsqrt => a.sqrt().recip(),
        Op::Exp2 => a.exp2(),
        Op::Log2 => a.log2(),
        Op::Sin => a.sin(),
        Op::Cos => a.cos(),
        Op::Tan => a.tan(),
        Op::Asin => a.asin(),
        Op::Acos => a.acos(),
        Op::Atan => a.atan(),
        Op::Sinh => a.sinh(),
        Op::Cosh => a.cosh(),
        Op::Tanh => a.tanh(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Trunc => a.trunc(),
        Op::RoundEven => a.round_ties_even(),
        Op::Fract => (a - a.floor()).clamp(0.0, float_value(scalar, float_bits(scalar, 1.0) - 1)),
        _ => return None,
    })
}

fn integer(op: Op, scalar: Scalar, [a, b, c, d]: [u64; 4]) -> Option<u64> {
    let width = scalar.bits();
    let (signed_a, signed_b) = (signed_value(scalar, a), signed_value(scalar, b));
    let (magnitude_a, magnitude_b) = (signed_a.unsigned_abs(), signed_b.unsigned_abs());
    let negate_if = |negative: bool, value: u64| if negative { value.wrapping_neg() } else { value };
    let count = b as u32 & (width - 1);
    let highest_bit = |value: u64| value.checked_ilog2().map_or(u64::MAX, u64::from);
    Some(match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::INeg => a.wrapping_neg(),
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> width) as u64,
        Op::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
        Op::URem => a.checked_rem(b).unwrap_or(u64::MAX),
        Op::SDiv => negate_if((signed_a ^ signed_b) < 0, magnitude_a.checked_div(magnitude_b).unwrap_or(u64::MAX)),
        Op::SRem => negate_if(signed_a < 0, magnitude_a.checked_rem(magnitude_b).unwrap_or(u64::MAX)),
        Op::SMin => signed_a.min(signed_b) as u64,
        Op::SMax => signed_a.max(signed_b) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << count,
        Op::UShr => a >> count,
        Op::SShr => (signed_a >> count) as u64,
        Op::CountBits => a.count_ones().into(),
        Op::ReverseBits => a.reverse_bits() >> (64 - width),
        Op::FirstBitLow => highest_bit(a & a.wrapping_neg()),
        Op::UFirstBitHigh => highest_bit(a),
        Op::SFirstBitHigh => highest_bit((signed_a ^ signed_a >> 63) as u64),
        Op::UExtract => c >> count & ((1 << (a & 31)) - 1),
        Op::SExtract if a & 31 == 0 => 0,
        Op::SExtract => {
            let unused = 64 - (a & 31);
            (signed_value(scalar, c) >> count << unused >> unused) as u64
        }
        Op::Insert => {
            let field = ((1 << (a & 31)) - 1) << count;
            c << count & field | d & !field
        }
        Op::Msad => {
            let bytes = (a as u32).to_le_bytes().into_iter().zip((b as u32).to_le_bytes());
            let differences = bytes.filter(|&(reference, _)| reference != 0).map(|(x, y)| u64::from(x.abs_diff(y)));
            (c + differences.sum::<u64>()).min(u32::MAX.into())
        }
        _ => return None,
    })
}

fn test(op: Op, scalar: Scalar, a: u64, b: u64) -> Option<bool> {
    let float = |bits| float_value(scalar, bits);
    Some(match op {
        Op::FEq => float(a) == float(b),
        Op::FNe => float(a) != float(b),
        Op::FLt => float(a) < float(b),
        Op::FGe => float(a) >= float(b),
        Op::IsNan => float(a).is_nan(),
        Op::IsInf => float(a).is_infinite(),
        Op::IEq => a == b,
        Op::INe => a != b,
        Op::SLt => signed_value(scalar, a) < signed_value(scalar, b),
        Op::SGe => signed_value(scalar, a) >= signed_value(scalar, b),
        Op::ULt => a < b,
        Op::UGe => a >= b,
        _ => return None,
    })
}

fn convert(op: Op, from: Scalar, to: Scalar, bits: u64) -> Option<u64> {
    let largest_signed = (to.ones() >> 1) as i64;
    Some(match op {
        Op::FToS => (float_value(from, bits) as i64).clamp(-largest_signed - 1, largest_signed) as u64,
        Op::FToU => (float_value(from, bits) as u64).min(to.ones()),
        // Going through f64 would round a 64-bit integer twice.
        Op::SToF if to == Scalar::F32 => (signed_value(from, bits) as f32).to_bits().into(),
        Op::UToF if to == Scalar::F32 => (bits as f32).to_bits().into(),
        Op::SToF => float_bits(to, signed_value(from, bits) as f64),
        Op::UToF => float_bits(to, bits as f64),
        Op::FConvert => float_bits(to, float_value(from, bits)),
        Op::SConvert => signed_value(from, bits) as u64,
        Op::UConvert => bits,
        Op::F32ToF16 => {
            let value = f32::from_bits(bits as u32);
            let nearest = f16::from_f32(value);
            u64::from(nearest.to_bits()) - u64::from(nearest.to_f32().abs() > value.abs())
        }
        Op::F32ToNearestF16 => f16::from_f32(f32::from_bits(bits as u32)).to_bits().into(),
        Op::F16ToF32 => f16::from_bits(bits as u16).to_f32().to_bits().into(),
        _ => return None,
    })
}

/// Direct3D's standard patterns for 1, 2, 4, 8 and 16 samples, in sixteenths of a pixel from its centre. The pattern
/// for `count` samples starts at `count - 1`.
#[rustfmt::skip]
pub const STANDARD_SAMPLE_POSITIONS: [[i8; 2]; 31] = [
    [0, 0],
    [4, 4], [-4, -4],
    [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];
