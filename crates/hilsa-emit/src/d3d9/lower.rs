//! Making every number a float, and rewriting the operations that Direct3D 9 lacks. Booleans stay.

use hilsa_ir::diagnostic::{Code, Diagnostic};
use hilsa_ir::passes::{self, Rewriter};
use hilsa_ir::{
    Builder, ComponentType, Constant, Flags, Function, Inst, Module, Op, Operand, Sampling, Scalar, SystemValue, Type,
};
use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::Profile;
use super::ranges::Ranges;
use crate::Result;

/// From the tenth power down.
const COSINE_TERMS: [f32; 6] = [-2.523_985e-7, 2.476_09e-5, -1.388_839_7e-3, 4.166_664e-2, -0.5, 1.0];
const BYTE_SCALE: f32 = 255.001_95;

pub(super) fn lower(module: &mut Module, profile: &Profile) -> Result {
    let interface = &mut module.interface;
    interface
        .inputs
        .iter_mut()
        .chain(&mut interface.outputs)
        .for_each(|element| element.component_type = ComponentType::Float);
    for array in &mut module.arrays {
        array.element = float_type(array.element);
        array.contents.iter_mut().flatten().for_each(|row| *row = as_floats(*row));
    }
    passes::rewrite_functions(module, "lowering for Direct3D 9", |module, function| {
        let ranges = Ranges::of(function, &module.interface);
        let mut rewriter = Rewriter::new(function);
        if !module.interface.properties.ieee_strict {
            rewriter.builder.relax();
        }
        for (id, inst) in function.iter() {
            if matches!(inst.ty.scalar(), Scalar::F64 | Scalar::U64 | Scalar::F16 | Scalar::U16) {
                return Err(Diagnostic::unsupported(format!("{} has no values of type {}", profile.name, inst.ty))
                    .at_span(function.span(id)));
            }
            let is_position = inst.op == Op::StoreOutput
                && module.interface.outputs[inst.imm as usize].system_value == SystemValue::Position;
            if inst.op == Op::Const && inst.ty.scalar().is_int() {
                let ints = function.constant(Operand::whole(id, inst.ty.lanes())).unwrap_or(Constant::zero(inst.ty));
                let value = rewriter.builder.constant(as_floats(ints));
                rewriter.define(id, value);
            } else if is_position && profile.is_level9() && inst.mask == 15 {
                let position = rewriter.args(id)[0];
                store_position(&mut rewriter.builder, inst.imm, position);
            } else if inst.ty == Type::VOID || matches!(inst.op, Op::Const | Op::Param | Op::Result) {
                rewriter.copy(id);
            } else {
                let args = rewriter.args(id);
                rewriter.builder.flags = inst.flags;
                let is_strict = module.interface.properties.ieee_strict || inst.flags.contains(Flags::PRECISE);
                let mut lowering =
                    Lowering { b: &mut rewriter.builder, profile, old: function, ranges: &ranges, is_strict };
                let value = lowering
                    .shortcut(inst, &args)
                    .map_or_else(|| lowering.operation(inst, &args), Ok)
                    .map_err(crate::positions::blame(function.span(id)))?;
                rewriter.define(id, value);
            }
        }
        rewriter.finish()
    })?;
    passes::remove_dead_code(module)
}

fn as_floats(constant: Constant) -> Constant {
    if !constant.ty.scalar().is_int() {
        return constant;
    }
    Constant::from_fn(float_type(constant.ty), |lane| (constant.as_signed(lane) as f32).to_bits().into())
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
    /// The function before lowering, which the ranges describe.
    old: &'a Function,
    ranges: &'a Ranges,
    is_strict: bool,
}

impl Lowering<'_> {
    /// What an operation comes to, if that is less than usual because of what its operands are.
    fn shortcut(&mut self, inst: &Inst, args: &[Operand]) -> Option<Operand> {
        use Op::*;
        let (old, x) = (self.old.args(inst), *args.first()?);
        let range = |index: usize| self.ranges.get(old[index]);
        let is = |value, number: f32| self.b.function().constant_splat(value) == Some(number.to_bits().into());
        let tested = |condition| self.old.match_op::<2>(condition, INe).or(self.old.match_op(condition, FNe));
        Some(match inst.op {
            FToS | FToU | Trunc | Floor | Ceil | RoundEven if range(0).is_whole => x,
            // `D3DCOLORtoUBYTE4` takes what were bytes, and gives just over their values.
            FToS if self
                .old
                .match_op(old[0], FMul)
                .is_some_and(|[_, scale]| self.old.constant_splat(scale) == Some(BYTE_SCALE.to_bits().into())) =>
            {
                x
            }
            FToS | Trunc if range(0).low >= 0.0 => self.floor(x),
            FAbs if range(0).low >= 0.0 => x,
            Saturate if range(0).is_within(0.0, 1.0) && !self.is_strict => x,
            FMax | SMax if range(0).low >= range(1).high && !self.is_strict => x,
            FMin | SMin if range(0).high <= range(1).low && !self.is_strict => x,
            SDiv | SRem if range(0).low >= 0.0 && range(1).low > 0.0 => {
                self.division(if inst.op == SDiv { UDiv } else { URem }, x, args[1])
            }
            SMax if self.old.match_op(old[1], INeg) == Some([old[0]]) => self.b.unary(FAbs, x),
            // Like Microsoft's compiler, it takes numbers to be finite.
            IsNan if !self.is_strict => self.b.zero(inst.ty),
            FLt if !self.is_strict && is(args[1], f32::INFINITY) => self.b.int(inst.ty, 1),
            Any if x.lanes() > 2 && !self.is_strict => {
                let [vector, zero] = self.b.function().match_op(x, FNe)?;
                is(zero, 0.0).then_some(())?;
                let square = self.b.binary(Dot, vector, vector);
                self.b.binary_float(FNe, square, 0.0)
            }
            Select if is(args[1], 1.0) && is(args[2], 0.0) => {
                tested(old[0]).filter(|sides| self.ranges.get(sides[0]).is_zero_or_one())?;
                let [value, zero] = self.b.function().match_op(x, FNe)?;
                is(zero, 0.0).then_some(value)?
            }
            Select if is(args[1], -1.0) && is(args[2], 0.0) && !self.profile.is_pixel() => {
                let one = self.b.f32(1.0);
                let holds = self.b.select(x, one, args[2]);
                self.b.unary(FNeg, holds)
            }
            _ => return None,
        })
    }

    fn operation(&mut self, inst: &Inst, args: &[Operand]) -> Result<Operand> {
        let old = self.old.args(inst);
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
            ArrayLoad => {
                let index = self.b.bitcast(x, Scalar::U32);
                return Ok(self.b.emit(inst.with_type(float_type(inst.ty)), &[index]));
            }
            Handle => return Ok(self.b.emit(*inst, &[Operand::NONE])),
            Shl | UShr | SShr | And | Or | Xor | Not => {
                return self.bits(inst.op, x, old.get(1).and_then(|&it| self.old.constant(it)));
            }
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
            Sin | Cos => return Ok(self.wave(inst.op, x, old[0])),
            Rcp => return Ok(self.reciprocal(x)),
            Dot if x.lanes() == 2 && !self.profile.is_pixel() => {
                let products = self.b.op(FMul, args);
                return Ok(self.b.binary(FAdd, products.lane(0), products.lane(1)));
            }
            Dot if !self.profile.has_any_swizzle => return Ok(self.dot_in_place(x, args[1])),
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
        let mut new = inst.with_type(float_type(inst.ty)).with_mask(if inst.op == IEq { 0 } else { inst.mask });
        new.op = op;
        Ok(self.b.emit(new, args))
    }

    fn lacks(&self, op: Op) -> Diagnostic {
        Diagnostic::error(Code(4532), format!("{} has no instruction for `{}`", self.profile.name, op.name()))
    }

    /// Where swizzles are few, weights of zero are cheaper than moving the other lanes together.
    fn dot_in_place(&mut self, x: Operand, weights: Operand) -> Operand {
        let function = self.b.function();
        let (x, weights) = if function.constant(x).is_some() { (weights, x) } else { (x, weights) };
        let (mask, ty) = (x.source_mask(), function.def(x).ty);
        let width = (mask.ilog2() as usize + 1).max(3);
        match function.constant(weights) {
            Some(given) if !x.is_in_order() && mask.count_ones() as usize == x.lanes() && width <= ty.lanes() => {
                let weight = |lane| x.source_lanes().position(|it| it == lane).map_or(0, |place| given.bits[place]);
                let weights = self.b.constant(Constant::from_fn(ty.with_lanes(width), weight));
                self.b.binary(Op::Dot, Operand::whole(x.inst(), width), weights)
            }
            _ => self.b.binary(Op::Dot, x, weights),
        }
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
        let size = self.b.unary(Op::FAbs, x);
        let whole = self.floor(size);
        self.with_sign_of(whole, x)
    }

    fn reciprocal(&mut self, x: Operand) -> Operand {
        self.b.function().match_op(x, Op::Rcp).map_or_else(|| self.b.unary(Op::Rcp, x), |[inner]| inner)
    }

    fn divide(&mut self, x: Operand, divisor: Operand) -> Operand {
        let inverse = self.reciprocal(divisor);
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

    /// `sincos` takes one angle within half a turn of zero. For several angles, and in `vs_1_1`, Microsoft's compiler
    /// uses the cosine's series instead.
    fn wave(&mut self, op: Op, x: Operand, old: Operand) -> Operand {
        let takes_both =
            |other: &Inst| matches!(other.op, Op::Sin | Op::Cos) && other.op != op && self.old.args(other) == [old];
        let has_sincos = self.profile.version.major >= 2 && (x.lanes() == 1 || self.old.insts().iter().any(takes_both));
        let shift = if op == Op::Sin && !has_sincos { PI - FRAC_PI_2 } else { PI };
        let angle = if shift == PI && self.ranges.get(old).is_within(-PI as f32, PI as f32) {
            x
        } else {
            let turns = self.linear(x, 1.0 / TAU, shift / TAU);
            let fraction = self.b.unary(Op::Fract, turns);
            self.linear(fraction, TAU, -PI)
        };
        if has_sincos {
            return self.b.unary(op, angle);
        }
        let square = self.b.binary(Op::FMul, angle, angle);
        let terms = COSINE_TERMS.map(|term| self.b.f32(term));
        terms[1..].iter().fold(terms[0], |sum, &term| self.b.op(Op::Mad, &[square, sum, term]))
    }
}
