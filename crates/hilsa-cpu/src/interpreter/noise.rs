//! Deliberate error, to find out which results depend on rounding or on values that Direct3D leaves open.

use hilsa_ir::{Constant, Flags, Inst, Op, Scalar, Type};

/// Disturbs each rounded float result, and makes up each unspecified value.
#[derive(Clone, Debug)]
pub struct Noise {
    random: fastrand::Rng,
    /// The largest error, in units in the last place.
    ulps: f64,
    pub(super) invents_values: bool,
}

impl Noise {
    pub fn new(seed: u64, ulps: f64) -> Self {
        Self { random: fastrand::Rng::with_seed(seed), ulps, invents_values: true }
    }

    /// Leaves unspecified values as they are without noise.
    pub fn rounding_only(self) -> Self {
        Self { invents_values: false, ..self }
    }

    pub(super) fn anything(&mut self, ty: Type) -> Constant {
        match ty.scalar().is_float() {
            true => Constant::from_fn(ty, |_| Constant::float(ty, self.any_float()).bits[0]),
            false => Constant::from_fn(ty, |_| self.random.u64(..) >> self.random.u32(..64)),
        }
    }

    fn any_float(&mut self) -> f64 {
        (self.random.f64() * 8.0 - 4.0) * [1.0, 1.0, 1e2, 1e4][self.random.usize(..4)]
    }

    /// What another correct device or compiler might give in place of `exact`.
    pub(super) fn round(&mut self, inst: &Inst, args: &[Constant], exact: Constant) -> Constant {
        let (op, ty) = (inst.op, exact.ty);
        let epsilon = match ty.scalar() {
            Scalar::F16 => 1.0 / 1024.0,
            Scalar::F32 if inst.flags.contains(Flags::MIN_PRECISION) => 1.0 / 1024.0,
            Scalar::F32 => f32::EPSILON.into(),
            Scalar::F64 => f64::EPSILON,
            _ => return exact,
        };
        Constant::from_fn(ty, |lane| {
            let value = exact.as_float(lane);
            let scale = error_scale(op, args, lane, value);
            // Compilers rewrite arithmetic that is not precise as if it never met an infinity or a NaN.
            if scale != 0.0 && !value.is_finite() && !inst.flags.contains(Flags::PRECISE) && self.random.bool() {
                return Constant::float(ty, self.any_float()).bits[0];
            }
            let error = scale * epsilon * self.ulps * (2.0 * self.random.f64() - 1.0);
            if error == 0.0 || !error.is_finite() {
                exact.bits[lane]
            } else {
                Constant::float(ty, value + error).bits[0]
            }
        })
    }
}

/// The size of the number whose last place an operation's error is measured in; 0 where the result is exact.
fn error_scale(op: Op, args: &[Constant], lane: usize, value: f64) -> f64 {
    let arg = |index: usize| args[index].as_float(lane);
    let unless_exact = |ideal: f64, scale: f64| if ideal == value && is_short(value) { 0.0 } else { scale };
    let products = || (0..args[0].ty.lanes()).map(|lane| args[0].as_float(lane) * args[1].as_float(lane));
    match op {
        Op::FAdd => unless_exact(arg(0) + arg(1), value.abs()),
        Op::FSub => unless_exact(arg(0) - arg(1), value.abs()),
        Op::FMul | Op::LegacyMul => unless_exact(arg(0) * arg(1), value.abs()),
        Op::FDiv => unless_exact(arg(0) / arg(1), value.abs()),
        Op::Mad | Op::Fma => unless_exact(arg(0) * arg(1) + arg(2), value.abs().max((arg(0) * arg(1)).abs())),
        Op::Dot => unless_exact(products().sum(), products().map(f64::abs).sum()),
        Op::Rcp | Op::Sqrt | Op::Rsqrt | Op::Exp2 | Op::FConvert => unless_exact(value, value.abs()),
        Op::Log2 | Op::Sin | Op::Cos => unless_exact(value, value.abs().max(1.0)),
        // FXC makes these from other operations, so their errors follow the operands.
        Op::FRem => arg(0).abs(),
        Op::Tan => 1.0 + value * value,
        Op::Sinh | Op::Cosh | Op::Tanh => value.abs().max(1.0) * arg(0).abs().max(1.0),
        // And these from polynomials that are good to four or five places.
        Op::Asin | Op::Acos | Op::Atan => 512.0,
        _ => 0.0,
    }
}

/// Whether a number has so few digits that it is surely meant exactly, like 3 or 0.25, and not a rounded result.
fn is_short(value: f64) -> bool {
    value.is_finite() && value.to_bits().trailing_zeros() >= 52 - 16
}
