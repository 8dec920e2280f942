//! Deliberate error, to find out which results depend on rounding or on values that Direct3D leaves open.

use fastrand::Rng;
use hilsa_ir::{Constant, Flags, Function, Inst, Op, Scalar, Type};

/// The largest error that noise adds to an operation, in units in the last place.
const ULPS: f64 = 4.0;

/// What a run does unlike the exact one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Disturbance {
    /// Each rounded result is a little off.
    Rounding,
    /// Each value that Direct3D leaves open is made up.
    Invention,
    /// Arithmetic that is not precise takes the liberties with zeros and infinities that compilers take.
    Liberties,
}

pub(super) struct Noise {
    pub disturbance: Disturbance,
    pub random: Rng,
    /// Compilers turn `a <= b` into `!(b < a)`, so the order of a NaN is open. That excuses nothing unless both shaders
    /// compare one: a NaN that only one has is the very fault to find.
    pub is_nan_order_open: bool,
    /// The size of made-up floats. It holds for a whole run, or the largest would always swamp the others.
    pub scale: f64,
}

impl Noise {
    pub fn anything(&mut self, ty: Type) -> Constant {
        Constant::from_fn(ty, |_| match (ty.scalar(), self.random.u8(..4)) {
            // Registers have no type, so an integer may end up as a float.
            (Scalar::U32, 0) => (self.any_float(Scalar::F32) as f32).to_bits().into(),
            (scalar, _) if scalar.is_float() => Constant::float(ty, self.any_float(scalar)).bits[0],
            (_, 1) => self.random.u64(..4),
            _ => self.random.u64(..) >> self.random.u32(..64),
        })
    }

    fn any_float(&mut self, scalar: Scalar) -> f64 {
        let largest = if scalar == Scalar::F64 { f64::MAX } else { 1e36 };
        (self.random.f64() * 2.0 - 1.0) * self.scale.min(largest)
    }

    /// What another correct device or compiler might give in place of `exact`.
    pub fn disturb(&mut self, function: &Function, inst: &Inst, args: &[Constant], exact: Constant) -> Constant {
        let is_precise = inst.flags.contains(Flags::PRECISE);
        match self.disturbance {
            Disturbance::Invention if matches!(inst.op, Op::FLt | Op::FGe) && self.is_nan_order_open && !is_precise => {
                let is_open = |lane| args.iter().any(|arg| arg.as_float(lane).is_nan());
                Constant::from_fn(exact.ty, |lane| if is_open(lane) { self.random.u64(..) } else { exact.bits[lane] })
            }
            _ if !exact.ty.scalar().is_float() => exact,
            // IEEE 754 fixes these to the last bit.
            _ if is_precise && matches!(inst.op, Op::FAdd | Op::FSub | Op::FMul) && !is_reduced(inst) => exact,
            Disturbance::Invention
                if !is_precise && (0..exact.ty.lanes()).any(|lane| overflows(inst.op, args, exact, lane)) =>
            {
                let invented = self.anything(exact.ty);
                Constant::from_fn(
                    exact.ty,
                    |lane| if overflows(inst.op, args, exact, lane) { invented } else { exact }.bits[lane],
                )
            }
            Disturbance::Rounding => self.round(inst, args, exact),
            Disturbance::Liberties if !is_precise => self.take_liberties(function, inst, args, exact),
            _ => exact,
        }
    }

    fn round(&mut self, inst: &Inst, args: &[Constant], exact: Constant) -> Constant {
        let epsilon = match exact.ty.scalar() {
            Scalar::F64 => f64::EPSILON,
            Scalar::F32 if !is_reduced(inst) => f32::EPSILON.into(),
            _ => 1.0 / 1024.0,
        };
        Constant::from_fn(exact.ty, |lane| {
            let value = exact.as_float(lane);
            let error = error_scale(inst.op, args, lane, value) * epsilon * ULPS * (2.0 * self.random.f64() - 1.0);
            if error == 0.0 || !error.is_finite() {
                exact.bits[lane]
            } else {
                Constant::float(exact.ty, value + error).bits[0]
            }
        })
    }

    fn take_liberties(&mut self, function: &Function, inst: &Inst, args: &[Constant], exact: Constant) -> Constant {
        use Op::*;
        if !matches!(inst.op, FAdd | FSub | FMul | FDiv | FNeg | Mad | Dot | LegacyMul | FMin | FMax | Saturate) {
            return exact;
        }
        // A product with a literal zero may be dropped, and with it a NaN.
        let is_literal_zero = |index: usize, lane: usize| {
            function
                .constant(function.lane_source(function.args(inst)[index].lane(lane)))
                .is_some_and(|it| it.as_float(0) == 0.0)
        };
        let is_dropped = |lane| is_literal_zero(0, lane) || is_literal_zero(1, lane);
        let product = |lane| if is_dropped(lane) { 0.0 } else { args[0].as_float(lane) * args[1].as_float(lane) };
        Constant::from_fn(exact.ty, |lane| {
            let value = match (exact.as_float(lane), inst.op) {
                (value, _) if value == 0.0 && self.random.bool() => -value,
                (value, FMul) if value.is_nan() => product(lane),
                (value, Mad) if value.is_nan() => product(lane) + args[2].as_float(lane),
                (value, Dot) if value.is_nan() => (0..args[0].ty.lanes()).map(product).sum(),
                _ => return exact.bits[lane],
            };
            Constant::float(exact.ty, value).bits[0]
        })
    }
}

/// Whether a sum or a product of finite numbers is too large, which another grouping of them may not be.
fn overflows(op: Op, args: &[Constant], result: Constant, lane: usize) -> bool {
    let lanes = if op == Op::Dot { 0..args[0].ty.lanes() } else { lane..lane + 1 };
    let are_finite = || args.iter().all(|arg| lanes.clone().all(|lane| arg.as_float(lane).is_finite()));
    matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::LegacyMul | Op::Mad | Op::Dot)
        && !result.as_float(lane).is_finite()
        && are_finite()
}

fn is_reduced(inst: &Inst) -> bool {
    inst.flags.contains(Flags::MIN_PRECISION)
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
