//! Making every number a float, and rewriting the operations that Direct3D 9 lacks. Booleans stay.

use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::passes::{self, Rewriter};
use hilsa_ir::{Builder, ComponentType, Constant, Inst, Module, Op, Operand, Sampling, Scalar, SystemValue, Type};
use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::Profile;
use crate::Result;

pub(super) fn lower(module: &mut Module, profile: &Profile) -> Result {
    let interface = &mut module.interface;
    interface
        .inputs
        .iter_mut()
        .chain(&mut interface.outputs)
        .for_each(|element| element.component_type = ComponentType::Float);
    passes::rewrite_functions(module, "lowering for Direct3D 9", |module, function| {
        let mut rewriter = Rewriter::new(function);
        for (id, inst) in function.iter() {
            if matches!(inst.ty.scalar(), Scalar::F64 | Scalar::U64 | Scalar::F16 | Scalar::U16) {
                return Err(Diagnostic::unsupported(format!("{} has no values of type {}", profile.name, inst.ty)));
            }
            let is_position = inst.op == Op::StoreOutput
                && module.interface.outputs[inst.imm as usize].system_value == SystemValue::Position;
            if inst.op == Op::Const && inst.ty.scalar().is_int() {
                let ints = function.constant(Operand::whole(id, inst.ty.lanes())).unwrap_or(Constant::zero(inst.ty));
                let floats =
                    Constant::from_fn(float_type(inst.ty), |lane| (ints.as_signed(lane) as f32).to_bits().into());
                let value = rewriter.builder.constant(floats);
                rewriter.define(id, value);
            } else if is_position && profile.is_level9() && inst.mask == 15 {
                let position = rewriter.args(inst)[0];
                store_position(&mut rewriter.builder, inst.imm, position);
            } else if inst.ty == Type::VOID || matches!(inst.op, Op::Const | Op::Param | Op::Result) {
                rewriter.copy(id);
            } else {
                let (args, old) = (rewriter.args(inst), function.args(inst));
                let second = old.get(1).and_then(|&arg| function.constant(arg));
                rewriter.builder.flags = inst.flags;
                let value = Lowering { b: &mut rewriter.builder, profile }.operation(inst, &args, second)?;
                rewriter.define(id, value);
            }
        }
        rewriter.finish()
    })?;
    passes::remove_dead_code(module)
}

fn float_type(ty: Type) -> Type {
    if ty.scalar().is_int() { ty.with_scalar(Scalar::F32) } else { ty }
}

/// The runtime supplies the half pixel by which Direct3D 9's centres differ.
fn store_position(b: &mut Builder, output: u32, position: Operand) {
    let offset = b.emit(Inst::new(Op::Parameter, Scalar::F32.vector(2)), &[]);
    let moved = b.op(Op::Mad, &[position.lane(3), offset, position.truncate(2)]);
    b.store(Op::StoreOutput, output, 0b0011, &[moved]);
    b.store(Op::StoreOutput, output, 0b1100, &[position.masked(0b1100)]);
}

struct Lowering<'a> {
    b: &'a mut Builder,
    profile: &'a Profile,
}

impl Lowering<'_> {
    /// `second` is the second operand as it was, if that is a constant.
    fn operation(&mut self, inst: &Inst, args: &[Operand], second: Option<Constant>) -> Result<Operand> {
        use Op::*;
        let x = args.first().copied().unwrap_or_default();
        let is_logic = x.is_some() && self.b.type_of(x).scalar() == Scalar::Bool;
        let op = match inst.op {
            IEq | INe | And | Or | Xor | Not if is_logic => inst.op,
            Bitcast | SToF | UToF => return Ok(x),
            Sample | SampleLevel | SampleGrad => {
                let given = Sampling::from_args(args);
                if given.least_level.is_some()
                    || given.offset.get().is_some_and(|it| self.b.function().constant_splat(it) != Some(0))
                {
                    return Err(Diagnostic::error(
                        Code(4532),
                        format!("{} has no texel offset or least level", self.profile.name),
                    ));
                }
                return Ok(self.b.emit(
                    inst.with_type(float_type(inst.ty)),
                    &Sampling { offset: Operand::NONE, ..given }.to_args(),
                ));
            }
            TexelLoad | Gather | BufferLoad | SamplePosition | EvalSample | EvalSnapped => {
                return Err(self.lacks(inst.op));
            }
            Handle => return Ok(self.b.emit(*inst, &[Operand::NONE])),
            Shl | UShr | SShr | And | Or | Xor | Not => return self.bits(inst.op, x, second),
            FToS | Trunc => return Ok(self.truncate(x)),
            FToU | Floor => return Ok(self.floor(x)),
            Ceil => {
                let negated = self.b.unary(FNeg, x);
                let rest = self.b.unary(Fract, negated);
                return Ok(self.b.binary(FAdd, x, rest));
            }
            RoundEven => {
                let raised = self.b.binary_float(FAdd, x, 0.5);
                return Ok(self.floor(raised));
            }
            FDiv => return Ok(self.divide(x, args[1])),
            UDiv | SDiv | URem | SRem | FRem => return Ok(self.division(inst.op, x, args[1])),
            Sqrt => {
                let inverse = self.b.unary(Rsqrt, x);
                return Ok(self.b.unary(Rcp, inverse));
            }
            Sin | Cos => return Ok(self.wave(inst.op, x)),
            Dot if x.lanes() == 2 && !self.profile.is_pixel() => {
                let products = self.b.op(FMul, args);
                return Ok(self.b.binary(FAdd, products.lane(0), products.lane(1)));
            }
            IsNan => return Ok(self.b.binary(FNe, x, x)),
            IsInf => {
                let inverse = self.b.unary(Rcp, x);
                return Ok(self.b.binary_float(FEq, inverse, 0.0));
            }
            IAdd => FAdd,
            ISub => FSub,
            IMul | LegacyMul => FMul,
            INeg => FNeg,
            SMin | UMin => FMin,
            SMax | UMax => FMax,
            IEq => FEq,
            INe => FNe,
            SLt | ULt => FLt,
            SGe | UGe => FGe,
            DdxCoarse | DdxFine => Ddx,
            DdyCoarse | DdyFine => Ddy,
            op if inst.ty.scalar().is_int() && !matches!(op, Select | Compose | LoadInput) => {
                return Err(self.lacks(op));
            }
            op => op,
        };
        let mut new = inst.with_type(float_type(inst.ty));
        new.op = op;
        Ok(self.b.emit(new, args))
    }

    fn lacks(&self, op: Op) -> Diagnostic {
        Diagnostic::error(Code(4532), format!("{} has no instruction for `{}`", self.profile.name, op.name()))
    }

    fn floor(&mut self, x: Operand) -> Operand {
        let fraction = self.b.unary(Op::Fract, x);
        self.b.binary(Op::FSub, x, fraction)
    }

    fn with_sign_of(&mut self, size: Operand, sign: Operand) -> Operand {
        let (is_positive, negated) = (self.b.binary_float(Op::FGe, sign, 0.0), self.b.unary(Op::FNeg, size));
        self.b.select(is_positive, size, negated)
    }

    fn truncate(&mut self, x: Operand) -> Operand {
        if matches!(self.b.function().def(x).op, Op::FAbs | Op::Saturate) {
            return self.floor(x);
        }
        let size = self.b.unary(Op::FAbs, x);
        let whole = self.floor(size);
        self.with_sign_of(whole, x)
    }

    fn divide(&mut self, x: Operand, divisor: Operand) -> Operand {
        let inverse = self.b.unary(Op::Rcp, divisor);
        if self.b.function().constant_splat(x) == Some(1f32.to_bits().into()) {
            inverse
        } else {
            self.b.binary(Op::FMul, x, inverse)
        }
    }

    fn division(&mut self, op: Op, x: Operand, y: Operand) -> Operand {
        let is_signed = !matches!(op, Op::UDiv | Op::URem);
        let [dividend, divisor] = [x, y].map(|value| if is_signed { self.b.unary(Op::FAbs, value) } else { value });
        // Half a unit more keeps a rounded reciprocal from leaving an exact quotient just short.
        let raised = if op == Op::FRem { dividend } else { self.b.binary_float(Op::FAdd, dividend, 0.5) };
        let quotient = self.divide(raised, divisor);
        let mut size = self.floor(quotient);
        if !matches!(op, Op::UDiv | Op::SDiv) {
            let negated = self.b.unary(Op::FNeg, size);
            size = self.b.op(Op::Mad, &[negated, divisor, dividend]);
        }
        let sign = if op == Op::SDiv && y != divisor { self.b.binary(Op::FMul, x, y) } else { x };
        if is_signed { self.with_sign_of(size, sign) } else { size }
    }

    /// Shifts by a constant, and masks of the low bits, are arithmetic.
    fn bits(&mut self, op: Op, x: Operand, constant: Option<Constant>) -> Result<Operand> {
        let is_arithmetic = |it: &Constant| {
            matches!(op, Op::Shl | Op::UShr | Op::SShr)
                || op == Op::And && it.lanes().iter().all(|mask| (mask + 1).is_power_of_two())
        };
        let constant = constant
            .filter(is_arithmetic)
            .ok_or_else(|| Diagnostic::error(Code(3535), format!("{} has no bitwise operations", self.profile.name)))?;
        let power = |lane: usize| if op == Op::And { constant.bits[lane] + 1 } else { 1 << (constant.bits[lane] & 31) };
        let powers =
            self.b.constant(Constant::from_fn(float_type(constant.ty), |lane| (power(lane) as f32).to_bits().into()));
        if op == Op::Shl {
            return Ok(self.b.binary(Op::FMul, x, powers));
        }
        let quotient = self.divide(x, powers);
        if op != Op::And {
            return Ok(self.floor(quotient));
        }
        let fraction = self.b.unary(Op::Fract, quotient);
        Ok(self.b.binary(Op::FMul, fraction, powers))
    }

    fn linear(&mut self, x: Operand, scale: f64, offset: f64) -> Operand {
        let [scale, offset] = [scale, offset].map(|value| self.b.float(Type::F32, value));
        self.b.op(Op::Mad, &[x, scale, offset])
    }

    /// `sincos` takes an angle within half a turn of zero. `vs_1_1` lacks it, and gets the cosine's series.
    fn wave(&mut self, op: Op, x: Operand) -> Operand {
        let has_sincos = self.profile.version.major >= 2;
        let shift = if op == Op::Sin && !has_sincos { PI - FRAC_PI_2 } else { PI };
        let turns = self.linear(x, 1.0 / TAU, shift / TAU);
        let fraction = self.b.unary(Op::Fract, turns);
        let angle = self.linear(fraction, TAU, -PI);
        if has_sincos {
            return self.b.unary(op, angle);
        }
        let square = self.b.binary(Op::FMul, angle, angle);
        let coefficient = |power: i32| {
            (1..=2 * power).fold(f64::from((-1i32).pow(power as u32)), |term, factor| term / f64::from(factor))
        };
        (0..6).rev().fold(self.b.float(Type::F32, coefficient(6)), |sum, power| {
            let term = self.b.float(Type::F32, coefficient(power));
            self.b.op(Op::Mad, &[square, sum, term])
        })
    }
}
