//! Arithmetic on 32-bit lanes and on masks. Other widths go to the runtime.

use super::Lowering;
use crate::jit::builder::{ONES, ZERO};
use crate::jit::lanes::{Binary, Unary, Val};
use hilsa_ir::{Denormals, Inst, Op, Operand, Scalar};

const SIGN: u32 = 1 << 31;
/// The largest float below 2^31.
const BELOW_2_31: f32 = 2_147_483_520.0;
const TWO_TO_31: f32 = 2_147_483_648.0;

/// For each lane of a quad, the lane that it reads.
const fn quad(lanes: [u8; 4]) -> Unary {
    Unary::Quad(lanes[0] | lanes[1] << 2 | lanes[2] << 4 | lanes[3] << 6)
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, inst: &Inst, args: &[Operand]) -> Option<[Val; 4]> {
        let is_word = |scalar| matches!(scalar, Scalar::F32 | Scalar::U32 | Scalar::Bool);
        let is_arithmetic = inst.op.is_lanewise() || matches!(inst.op, Op::Any | Op::All | Op::Dot | Op::QuadSwap);
        if !is_arithmetic || !is_word(inst.ty.scalar()) || !is_word(self.function.type_of(args[0]).scalar()) {
            return None;
        }
        let operands: [_; 4] = std::array::from_fn(|index| args.get(index).map_or([ZERO; 4], |&arg| self.lanes(arg)));
        let mut lanes = [ZERO; 4];
        if let Op::Any | Op::All | Op::Dot = inst.op {
            let (mut parts, count) = (operands[0], args[0].lanes());
            if inst.op == Op::Dot {
                (0..count).for_each(|lane| parts[lane] = self.b.binary(Binary::FMul, parts[lane], operands[1][lane]));
            }
            let op = match inst.op {
                Op::Any => Binary::Or,
                Op::All => Binary::And,
                _ => Binary::FAdd,
            };
            lanes[0] = parts[1..count].iter().fold(parts[0], |total, &part| self.b.binary(op, total, part));
            return Some(lanes);
        }
        for (lane, result) in lanes.iter_mut().enumerate().take(inst.ty.lanes()) {
            let operands = operands.map(|operand| operand[lane]);
            *result = (self.float_lane(inst.op, operands))
                .or_else(|| self.integer_lane(inst.op, operands))
                .or_else(|| self.quad_lane(inst, operands[0]))?;
        }
        Some(lanes)
    }

    pub(super) fn mad(&mut self, a: Val, b: Val, c: Val) -> Val {
        let product = self.b.binary(Binary::FMul, a, b);
        self.b.binary(Binary::FAdd, product, c)
    }

    fn reciprocal(&mut self, value: Val) -> Val {
        let one = self.b.float(1.0);
        self.b.binary(Binary::FDiv, one, value)
    }

    /// The operand that is not NaN wins.
    fn extreme(&mut self, op: Binary, a: Val, b: Val) -> Val {
        let is_number = |value| self.b.constant(value).is_some_and(|bits| !f32::from_bits(bits).is_nan());
        match (is_number(a), is_number(b)) {
            (_, true) => self.b.binary(op, a, b),
            (true, _) => self.b.binary(op, b, a),
            _ => {
                let (is_nan, chosen) = (self.b.binary(Binary::FNe, b, b), self.b.binary(op, a, b));
                self.b.select(is_nan, a, chosen)
            }
        }
    }

    fn float_lane(&mut self, op: Op, [x, y, z, _]: [Val; 4]) -> Option<Val> {
        let b = &mut self.b;
        Some(match op {
            Op::FAdd => b.binary(Binary::FAdd, x, y),
            Op::FSub => b.binary(Binary::FSub, x, y),
            Op::FMul => b.binary(Binary::FMul, x, y),
            Op::FDiv => b.binary(Binary::FDiv, x, y),
            Op::FNeg => b.with_int(Binary::Xor, x, SIGN),
            Op::FAbs => b.with_int(Binary::And, x, !SIGN),
            Op::FMin => self.extreme(Binary::FMin, x, y),
            Op::FMax => self.extreme(Binary::FMax, x, y),
            Op::Saturate => {
                let positive = b.binary(Binary::FMax, x, ZERO);
                b.with_float(Binary::FMin, positive, 1.0)
            }
            Op::Mad => self.mad(x, y, z),
            Op::LegacyMul => {
                let [is_x, is_y] = [x, y].map(|value| b.binary(Binary::FNe, value, ZERO));
                let (are_both, product) = (b.and(is_x, is_y), b.binary(Binary::FMul, x, y));
                b.and(are_both, product)
            }
            Op::Rcp => self.reciprocal(x),
            Op::Sqrt => b.unary(Unary::Sqrt, x),
            Op::Rsqrt => {
                let root = b.unary(Unary::Sqrt, x);
                self.reciprocal(root)
            }
            Op::Exp2 | Op::Log2 if self.module.interface.properties.denormals == Denormals::Preserve => return None,
            Op::Exp2 => self.exp2(x),
            Op::Log2 => self.log2(x),
            Op::Sin => self.sine(x, 0),
            Op::Cos => self.sine(x, 1),
            Op::Floor => b.unary(Unary::Floor, x),
            Op::Ceil => b.unary(Unary::Ceil, x),
            Op::Trunc => b.unary(Unary::Trunc, x),
            Op::RoundEven => b.unary(Unary::Nearest, x),
            Op::Fract => {
                let floor = b.unary(Unary::Floor, x);
                let (fraction, below_one) = (b.binary(Binary::FSub, x, floor), b.float(1f32.next_down()));
                b.binary(Binary::FMin, below_one, fraction)
            }
            Op::FEq => b.binary(Binary::FEq, x, y),
            Op::FNe => b.binary(Binary::FNe, x, y),
            Op::FLt => b.binary(Binary::FLt, x, y),
            Op::FGe => b.binary(Binary::FLe, y, x),
            Op::IsNan => b.binary(Binary::FNe, x, x),
            Op::IsInf => {
                let size = b.with_int(Binary::And, x, !SIGN);
                b.with_float(Binary::Eq, size, f32::INFINITY)
            }
            Op::FToS => self.signed_from_float(x),
            Op::FToU => {
                let (low, high) = (b.binary(Binary::FMax, x, ZERO), b.with_float(Binary::FSub, x, TWO_TO_31));
                let (limit, high) = (b.float(TWO_TO_31), self.signed_from_float(high));
                let b = &mut self.b;
                let (is_high, high) = (b.binary(Binary::FLe, limit, x), b.with_int(Binary::Or, high, SIGN));
                let low = b.unary(Unary::ToInt, low);
                b.select(is_high, high, low)
            }
            Op::SToF => b.unary(Unary::ToFloat, x),
            Op::UToF => {
                // Both halves convert exactly, so only the sum rounds.
                let halves = [b.unary(Unary::ShiftRight(16), x), b.with_int(Binary::And, x, 0xffff)];
                let ([high, low], scale) = (halves.map(|half| b.unary(Unary::ToFloat, half)), b.float(65536.0));
                self.mad(high, scale, low)
            }
            _ => return None,
        })
    }

    fn signed_from_float(&mut self, x: Val) -> Val {
        let b = &mut self.b;
        let not_too_low = b.with_float(Binary::FMax, x, -TWO_TO_31);
        let (in_range, limit) = (b.with_float(Binary::FMin, not_too_low, BELOW_2_31), b.float(TWO_TO_31));
        let (is_too_high, is_number) = (b.binary(Binary::FLe, limit, x), b.binary(Binary::FEq, x, x));
        let (whole, largest) = (b.unary(Unary::ToInt, in_range), b.int(!SIGN));
        let clamped = b.select(is_too_high, largest, whole);
        b.and(is_number, clamped)
    }

    fn integer_lane(&mut self, op: Op, [x, y, z, w]: [Val; 4]) -> Option<Val> {
        let b = &mut self.b;
        Some(match op {
            Op::INe | Op::SGe | Op::UGe => {
                let opposite = if op == Op::INe {
                    Op::IEq
                } else if op == Op::SGe {
                    Op::SLt
                } else {
                    Op::ULt
                };
                self.integer_lane(opposite, [x, y, z, w]).map(|value| self.b.not(value))?
            }
            Op::IEq => b.binary(Binary::Eq, x, y),
            Op::SLt => b.binary(Binary::Gt, y, x),
            Op::ULt => b.below(x, y),
            Op::IAdd => b.binary(Binary::Add, x, y),
            Op::ISub => b.binary(Binary::Sub, x, y),
            Op::IMul => b.binary(Binary::Mul, x, y),
            Op::INeg => b.binary(Binary::Sub, ZERO, x),
            Op::SMin => b.binary(Binary::SMin, x, y),
            Op::SMax => b.binary(Binary::SMax, x, y),
            Op::UMin => b.binary(Binary::UMin, x, y),
            Op::UMax => b.binary(Binary::UMax, x, y),
            Op::And => b.and(x, y),
            Op::Or => b.or(x, y),
            Op::Xor => b.binary(Binary::Xor, x, y),
            Op::Not => b.not(x),
            Op::Shl => self.shift(Binary::ShiftLeft, x, y),
            Op::UShr => self.shift(Binary::ShiftRight, x, y),
            Op::SShr => self.shift(Binary::ShiftRightSigned, x, y),
            Op::UMulHigh => self.high_product(x, y),
            Op::UDiv => b.constant(y).and_then(|divisor| self.quotient(x, divisor))?,
            Op::URem => {
                let quotient = b.constant(y).and_then(|divisor| self.quotient(x, divisor))?;
                let whole = self.b.binary(Binary::Mul, quotient, y);
                self.b.binary(Binary::Sub, x, whole)
            }
            Op::UExtract => {
                let (above, shifted) = (self.shift(Binary::ShiftLeft, ONES, x), self.shift(Binary::ShiftRight, z, y));
                self.b.binary(Binary::NotAnd, above, shifted)
            }
            Op::Insert => {
                let above = self.shift(Binary::ShiftLeft, ONES, x);
                let low_bits = self.b.not(above);
                let [field, bits] = [low_bits, z].map(|value| self.shift(Binary::ShiftLeft, value, y));
                let (new, old) = (self.b.and(field, bits), self.b.binary(Binary::NotAnd, field, w));
                self.b.or(new, old)
            }
            _ => return None,
        })
    }

    fn shift(&mut self, op: Binary, value: Val, count: Val) -> Val {
        let count = self.b.with_int(Binary::And, count, 31);
        self.b.binary(op, value, count)
    }

    /// The upper half of a product, from those of 16-bit halves.
    fn high_product(&mut self, x: Val, y: Val) -> Val {
        let [[x0, x1], [y0, y1]] =
            [x, y].map(|it| [self.b.with_int(Binary::And, it, 0xffff), self.shift_right(it, 16)]);
        let product_plus = |this: &mut Self, a, b, carry| {
            let product = this.b.binary(Binary::Mul, a, b);
            let sum = this.b.binary(Binary::Add, product, carry);
            (this.b.with_int(Binary::And, sum, 0xffff), this.shift_right(sum, 16), sum)
        };
        let (_, carry, _) = product_plus(self, x0, y0, ZERO);
        let (middle, first_carry, _) = product_plus(self, x1, y0, carry);
        let (_, second_carry, _) = product_plus(self, x0, y1, middle);
        let (.., high) = product_plus(self, x1, y1, first_carry);
        self.b.binary(Binary::Add, high, second_carry)
    }

    /// After Granlund and Montgomery, "Division by Invariant Integers using Multiplication", 1994.
    fn quotient(&mut self, x: Val, divisor: u32) -> Option<Val> {
        let bits = divisor.checked_ilog2()? as u8;
        if divisor.is_power_of_two() {
            return Some(self.shift_right(x, bits));
        }
        let factor = self.b.int(((((2u64 << bits) - u64::from(divisor)) << 32) / u64::from(divisor) + 1) as u32);
        let high = self.high_product(x, factor);
        let rest = self.b.binary(Binary::Sub, x, high);
        let half = self.shift_right(rest, 1);
        let sum = self.b.binary(Binary::Add, half, high);
        Some(self.shift_right(sum, bits))
    }

    fn quad_lane(&mut self, inst: &Inst, x: Val) -> Option<Val> {
        let (from, to) = match inst.op {
            Op::Ddx | Op::DdxCoarse => ([0; 4], [1; 4]),
            Op::Ddy | Op::DdyCoarse => ([0; 4], [2; 4]),
            Op::DdxFine => ([0, 0, 2, 2], [1, 1, 3, 3]),
            Op::DdyFine => ([0, 1, 0, 1], [2, 3, 2, 3]),
            Op::QuadSwap => return Some(self.b.unary(quad([0, 1, 2, 3].map(|it| it ^ (inst.imm as u8 + 1))), x)),
            _ => return None,
        };
        let [from, to] = [from, to].map(|lanes| self.b.unary(quad(lanes), x));
        Some(self.b.binary(Binary::FSub, to, from))
    }
}
