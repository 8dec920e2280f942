//! Intrinsics.

use super::arithmetic::by_kind;
use super::needs::Culprit;
use super::sites::Subject;
use super::{Lowerer, Value};
use crate::ast::ExprId;
use crate::intrinsic::Intrinsic;
use crate::source::Result;
use crate::types::{Base, Numeric, Type};
use hilsa_ir::{Barrier, Constant, Effect, Inst, Op, Operand, Scalar, Stage, Typing};
use smallvec::SmallVec;
use std::f64::consts::{LN_2, LOG2_E, LOG10_2, PI};

fn works_on_bits(intrinsic: Intrinsic) -> bool {
    match intrinsic {
        Intrinsic::Lanewise(op) => matches!(op.typing(), Typing::Convert(..) | Typing::Same(hilsa_ir::Class::Int, _)),
        _ => matches!(intrinsic, Intrinsic::Reinterpret | Intrinsic::FirstBitHigh | Intrinsic::Msad4),
    }
}

impl Lowerer<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[ExprId], ty: Type) -> Result<Value> {
        let inputs = match intrinsic {
            Intrinsic::Atomic(interlocked) => {
                return self.atomic_on_place(interlocked, arguments).map(|()| Value::new());
            }
            Intrinsic::Texture(dimension, lookup) => return self.texture_lookup(dimension, lookup, arguments),
            Intrinsic::Sincos | Intrinsic::Modf | Intrinsic::Frexp | Intrinsic::SplitDouble => 1,
            Intrinsic::TessFactors(_) => 2,
            _ => arguments.len(),
        };
        let values: SmallVec<[Value; 3]> =
            arguments[..inputs].iter().map(|&argument| self.value(argument)).collect::<Result<_>>()?;
        let numeric = |index: usize| arguments.get(index).and_then(|&argument| self.program[argument].ty.numeric());
        let (first, second) = (numeric(0).unwrap_or(Numeric::scalar(Base::Uint)), numeric(1));
        self.check_intrinsic(intrinsic)?;
        if let Some(result) = ty.numeric().filter(|_| self.profile.is_legacy() && works_on_bits(intrinsic)) {
            if intrinsic == Intrinsic::Reinterpret && result.base.is_float() {
                // An integer is a float already.
                return self.convert(&values[0], first.into(), ty);
            }
            if intrinsic == Intrinsic::Reinterpret || !values.iter().flatten().all(|&row| self.is_constant(row)) {
                let row = self.invalid(result.row_type(), 4532, "this intrinsic needs shader model 4.0");
                return Ok(Value::from_elem(row, result.rows.into()));
            }
        }
        self.work_in(first.base);
        let one = |operand| Value::from_elem(operand, 1);
        Ok(match intrinsic {
            Intrinsic::Mul => self.product((&values[0], first), (&values[1], second.unwrap_or(first))),
            // FXC folds a constant expression as Direct3D 9 rounds, under every profile.
            Intrinsic::Round if self.profile.is_legacy() || self.program[arguments[0]].is_constant => {
                let raised: Value =
                    values[0].iter().map(|&row| self.builder.binary_float(Op::FAdd, row, 0.5)).collect();
                raised.into_iter().map(|row| self.builder.unary(Op::Floor, row)).collect()
            }
            Intrinsic::Pow => {
                let site = self.site(Subject::Operation);
                values[0].iter().zip(&values[1]).map(|(&x, &y)| self.power(x, y, first.count(), site)).collect()
            }
            Intrinsic::Noise => one(self.invalid(hilsa_ir::Type::F32, 4532, "'noise' is only for texture shaders")),
            Intrinsic::Transpose => self.transpose(&values[0]),
            Intrinsic::Determinant => one(self.determinant(&values[0])),
            Intrinsic::Any => one(self.reduce(Op::Any, Op::Or, &values[0])),
            Intrinsic::All => one(self.reduce(Op::All, Op::And, &values[0])),
            Intrinsic::Sincos | Intrinsic::Modf | Intrinsic::Frexp | Intrinsic::SplitDouble => {
                self.two_results(intrinsic, &values[0], first, &arguments[1..])?
            }
            Intrinsic::TessFactors(factors) => {
                self.tess_factors(factors, values[0][0], values[1][0], &arguments[2..]).map(|()| Value::new())?
            }
            Intrinsic::Evaluate(op) => {
                let extra = values.get(1).map_or(&[][..], |extra| extra);
                values[0].iter().map(|&row| self.evaluate_attribute(op, row, extra)).collect::<Result<_>>()?
            }
            Intrinsic::SampleCount => {
                one(self.builder.emit(Inst::new(Op::SampleCount, hilsa_ir::Type::U32), &[Operand::NONE]))
            }
            Intrinsic::Clip if self.profile.is_legacy() => {
                if first.count() > 4 {
                    return self.fail(4500, "Direct3D 9's clip takes at most four numbers");
                }
                let lanes = self.builder.compose(&values[0]);
                self.effect(intrinsic, &[lanes]);
                Value::new()
            }
            Intrinsic::Clip | Intrinsic::Barrier(_) | Intrinsic::Debug => {
                self.effect(intrinsic, values.first().map_or(&[], |value| value));
                Value::new()
            }
            _ => {
                let result = ty.numeric().map_or(first.base, |numeric| numeric.base);
                let row = |row: usize| {
                    std::array::from_fn(|index| values.get(index).map_or(Operand::NONE, |value| value[row]))
                };
                (0..values[0].len()).map(|index| self.on_vectors(intrinsic, first.base, result, row(index))).collect()
            }
        })
    }

    fn check_intrinsic(&mut self, intrinsic: Intrinsic) -> Result {
        use Op::{DdxCoarse, DdxFine, DdyCoarse, DdyFine, Fma};
        let op = match intrinsic {
            Intrinsic::Lanewise(op @ (DdxCoarse | DdxFine | DdyCoarse | DdyFine | Fma)) | Intrinsic::Evaluate(op) => {
                Some((op, (5, 0)))
            }
            Intrinsic::SampleCount => Some((Op::SampleCount, (4, 1))),
            Intrinsic::SamplePosition => Some((Op::SamplePosition, (4, 1))),
            _ => None,
        };
        if let Some((op, model)) = op {
            self.need_model(Culprit::Op(op), model, "this intrinsic");
            if op != Fma {
                self.need_stage(Culprit::Op(op), Stage::Pixel, "this intrinsic");
            }
        }
        let model = match intrinsic {
            Intrinsic::AsDouble | Intrinsic::SplitDouble => (5, 0),
            Intrinsic::FullyMapped | Intrinsic::TessFactors(_) => (5, 0),
            Intrinsic::Barrier(_) => (4, 0),
            _ => (1, 0),
        };
        self.require_model(model, "this intrinsic")?;
        match intrinsic {
            Intrinsic::Clip => {
                self.need_stage(Culprit::Op(Op::DemoteIf), Stage::Pixel, "'clip'");
                Ok(())
            }
            Intrinsic::Barrier(barrier) if barrier != Barrier::UAV_DEVICE && self.profile.stage != Stage::Compute => {
                self.fail(3664, "this barrier is only for compute shaders")
            }
            Intrinsic::TessFactors(_) => self.require_stage(Stage::Hull, "this intrinsic"),
            _ => Ok(()),
        }
    }

    fn reduce(&mut self, lanes: Op, rows: Op, value: &[Operand]) -> Operand {
        let combined = value[1..].iter().fold(value[0], |combined, &row| self.builder.binary(rows, combined, row));
        self.builder.unary(lanes, combined)
    }

    fn effect(&mut self, intrinsic: Intrinsic, value: &[Operand]) {
        match intrinsic {
            Intrinsic::Clip => {
                for &row in value {
                    let is_below = self.builder.binary_float(Op::FLt, row, 0.0);
                    let any = self.builder.unary(Op::Any, is_below);
                    self.builder.demote_if(any);
                }
            }
            // Such a shader has nothing to write to, and so nothing to order.
            Intrinsic::Barrier(_) if self.profile.model < (5, 0) && self.profile.stage != Stage::Compute => {}
            Intrinsic::Barrier(barrier) => self.builder.store(Op::Barrier, barrier.bits(), 0, &[]),
            _ => self.messages.warn(
                self.at,
                hilsa_ir::diagnostic::Code::UNSUPPORTED.0,
                "printf, errorf and abort are left out of the shader",
            ),
        }
    }

    /// An intrinsic whose result's rows each depend on one row of each argument.
    fn on_vectors(&mut self, intrinsic: Intrinsic, base: Base, result: Base, [a, b, c]: [Operand; 3]) -> Operand {
        let [min, max] = [[Op::FMin, Op::SMin, Op::UMin], [Op::FMax, Op::SMax, Op::UMax]].map(|ops| by_kind(base, ops));
        let builder = &mut self.builder;
        match intrinsic {
            Intrinsic::Lanewise(op) if matches!(op.typing(), Typing::Convert(..)) => {
                builder.convert(op, a, result.scalar())
            }
            Intrinsic::Lanewise(Op::Fma) => builder.op(Op::Fma, &[a, b, c]),
            Intrinsic::Lanewise(op)
                if op.effect() == Effect::Derivative && builder.function().constant(a).is_some() =>
            {
                self.like(a, 0.0)
            }
            Intrinsic::Lanewise(op) if op.effect() == Effect::Derivative => {
                let site = self.gradient_site();
                self.at_site(op, site, 0, &[a])
            }
            Intrinsic::Lanewise(op) => builder.unary(op, a),
            Intrinsic::Min => builder.binary(min, a, b),
            Intrinsic::Max => builder.binary(max, a, b),
            Intrinsic::Clamp => {
                let raised = builder.binary(max, a, b);
                builder.binary(min, raised, c)
            }
            Intrinsic::Abs if base.is_float() => builder.unary(Op::FAbs, a),
            Intrinsic::Abs if base.is_unsigned() => {
                self.messages.warn(self.at, 3581, "the abs of an unsigned number is that number");
                a
            }
            Intrinsic::Abs => {
                let negated = builder.unary(Op::INeg, a);
                builder.binary(Op::SMax, a, negated)
            }
            Intrinsic::Mad => self.multiply_add(base, a, b, c),
            Intrinsic::Sign => self.sign(base, a),
            Intrinsic::FirstBitHigh => {
                builder.unary(if base.is_unsigned() { Op::UFirstBitHigh } else { Op::SFirstBitHigh }, a)
            }
            Intrinsic::Reinterpret => builder.bitcast(a, result.scalar()),
            Intrinsic::AsDouble => {
                let join = |lane| {
                    let words = builder.compose(&[a.lane(lane), b.lane(lane)]);
                    builder.bitcast(words, Scalar::F64)
                };
                let lanes: Value = (0..a.lanes()).map(join).collect();
                builder.compose(&lanes)
            }
            Intrinsic::Msad4 => self.sums_of_differences(a, b, c),
            Intrinsic::SamplePosition => {
                builder.emit(Inst::new(Op::SamplePosition, Scalar::F32.vector(2)), &[Operand::NONE, a])
            }
            Intrinsic::FullyMapped => builder.binary_int(Op::INe, a, 0),
            Intrinsic::NonUniform => self.mark_non_uniform(a),
            _ => self.geometric(intrinsic, base, [a, b, c]).unwrap_or_else(|| self.on_floats(intrinsic, [a, b, c])),
        }
    }

    fn on_floats(&mut self, intrinsic: Intrinsic, [a, b, c]: [Operand; 3]) -> Operand {
        match intrinsic {
            Intrinsic::Exp => {
                let exponent = self.scaled(a, LOG2_E);
                self.builder.unary(Op::Exp2, exponent)
            }
            Intrinsic::Log | Intrinsic::Log10 => {
                let logarithm = self.builder.unary(Op::Log2, a);
                self.scaled(logarithm, if intrinsic == Intrinsic::Log { LN_2 } else { LOG10_2 })
            }
            Intrinsic::Degrees => self.scaled(a, 180.0 / PI),
            Intrinsic::Radians => self.scaled(a, PI / 180.0),
            Intrinsic::Expanded(op) => self.expanded(op, a),
            Intrinsic::Atan2 => self.arc_tangent(a, b),
            Intrinsic::Ldexp => {
                let scale = self.builder.unary(Op::Exp2, b);
                self.builder.binary(Op::FMul, scale, a)
            }
            Intrinsic::Fmod => self.modulo(a, b),

            Intrinsic::Round => self.builder.unary(Op::RoundEven, a),
            Intrinsic::Step => {
                let (is_past, one) = (self.builder.binary(Op::FGe, b, a), self.like(a, 1.0));
                self.or_zero(is_past, one)
            }
            Intrinsic::Smoothstep => self.smoothstep(a, b, c),
            Intrinsic::Lerp => {
                let span = self.builder.binary(Op::FSub, b, a);
                self.builder.op(Op::Mad, &[c, span, a])
            }
            Intrinsic::Fwidth => {
                let [x, y] = [Op::Ddx, Op::Ddy].map(|op| {
                    let slope = self.on_vectors(Intrinsic::Lanewise(op), Base::Float, Base::Float, [a, b, c]);
                    self.builder.unary(Op::FAbs, slope)
                });
                self.builder.binary(Op::FAdd, x, y)
            }
            Intrinsic::IsFinite => {
                let magnitude = self.builder.unary(Op::FAbs, a);
                self.builder.binary_float(Op::FLt, magnitude, f64::INFINITY)
            }
            _ => {
                debug_assert_eq!(intrinsic, Intrinsic::ColorToBytes);
                let bytes = self.scaled(a.swizzle([2, 1, 0, 3]), 255.001_953);
                self.builder.convert(Op::FToS, bytes, Scalar::U32)
            }
        }
    }

    fn modulo(&mut self, a: Operand, b: Operand) -> Operand {
        if self.is_literal && self.is_constant(a) && self.is_constant(b) {
            return self.builder.binary(Op::FRem, a, b);
        }
        let quotient = self.builder.binary(Op::FDiv, a, b);
        let magnitude = self.builder.unary(Op::FAbs, quotient);
        let fraction = self.builder.unary(Op::Fract, magnitude);
        let fraction = self.with_sign_of(fraction, quotient);
        self.builder.binary(Op::FMul, fraction, b)
    }

    fn smoothstep(&mut self, low: Operand, high: Operand, x: Operand) -> Operand {
        let (span, past) = (self.builder.binary(Op::FSub, high, low), self.builder.binary(Op::FSub, x, low));
        let scale = self.reciprocal(span);
        let part = self.builder.binary(Op::FMul, scale, past);
        let part = self.builder.unary(Op::Saturate, part);
        let (factor, square) = (self.linear(part, -2.0, 3.0), self.builder.binary(Op::FMul, part, part));
        self.builder.binary(Op::FMul, square, factor)
    }

    fn sign(&mut self, base: Base, value: Operand) -> Operand {
        let (less, zero) = (by_kind(base, [Op::FLt, Op::SLt, Op::ULt]), self.builder.zero(self.builder.type_of(value)));
        let [above, below] = [(zero, value), (value, zero)].map(|(a, b)| {
            let holds = self.builder.binary(less, a, b);
            self.word_from_bool(holds)
        });
        self.builder.binary(Op::ISub, below, above)
    }

    /// `msad4`: the source is eight bytes, of which each lane takes four.
    fn sums_of_differences(&mut self, reference: Operand, source: Operand, sums: Operand) -> Operand {
        let bits = |bits: [u64; 3]| Constant::from_fn(Scalar::U32.vector(3), |lane| bits[lane]);
        let (shifts, offsets) = (self.builder.constant(bits([8, 16, 24])), self.builder.constant(bits([24, 16, 8])));
        let low = self.builder.binary(Op::UShr, source.lane(0), shifts);
        let windows = self.builder.op(Op::Insert, &[shifts, offsets, source.lane(1), low]);
        let windows = self.builder.compose(&[source.lane(0), windows]);
        self.builder.op(Op::Msad, &[reference, windows, sums])
    }

    /// The intrinsics that make two values of one, and write one or both.
    fn two_results(
        &mut self,
        intrinsic: Intrinsic,
        value: &[Operand],
        ty: Numeric,
        outputs: &[ExprId],
    ) -> Result<Value> {
        let (first, second): (Value, Value) = value.iter().map(|&row| self.split(intrinsic, row)).unzip();
        let ty = if intrinsic == Intrinsic::SplitDouble { ty.with_base(Base::Uint) } else { ty };
        if let [first_output, _] = *outputs {
            self.write_out(first_output, &first, ty.into())?;
        }
        self.write_out(outputs[outputs.len() - 1], &second, ty.into())?;
        Ok(if outputs.len() == 1 { first } else { Value::new() })
    }

    fn split(&mut self, intrinsic: Intrinsic, x: Operand) -> (Operand, Operand) {
        let builder = &mut self.builder;
        match intrinsic {
            Intrinsic::Sincos => (builder.unary(Op::Sin, x), builder.unary(Op::Cos, x)),
            Intrinsic::Modf => {
                let whole = builder.unary(Op::Trunc, x);
                (builder.binary(Op::FSub, x, whole), whole)
            }
            Intrinsic::Frexp => self.mantissa_and_exponent(x),
            _ => {
                let words: Value = (0..x.lanes()).map(|lane| builder.bitcast(x.lane(lane), Scalar::U32)).collect();
                let halves = self.transpose(&words);
                (halves[0], halves[1])
            }
        }
    }

    /// As in FXC, the mantissa has no sign.
    fn mantissa_and_exponent(&mut self, x: Operand) -> (Operand, Operand) {
        let is_not_zero = self.builder.binary_float(Op::FNe, x, 0.0);
        let builder = &mut self.builder;
        let (mantissa, exponent) = if self.profile.is_legacy() {
            let magnitude = builder.unary(Op::FAbs, x);
            let logarithm = builder.unary(Op::Log2, magnitude);
            let exponent = builder.unary(Op::Ceil, logarithm);
            let negated = builder.unary(Op::FNeg, exponent);
            let scale = builder.unary(Op::Exp2, negated);
            (builder.binary(Op::FMul, x, scale), exponent)
        } else {
            const HALF: u32 = 0.5f32.to_bits();
            let bits = builder.bitcast(x, Scalar::U32);
            let (fraction, biased) =
                (builder.binary_int(Op::And, bits, 0x007f_ffff), builder.binary_int(Op::And, bits, 0x7f80_0000));
            let (mantissa, shifted) =
                (builder.binary_int(Op::Or, fraction, HALF.into()), builder.binary_int(Op::ISub, biased, HALF.into()));
            let exponent = builder.binary_int(Op::SShr, shifted, 23);
            (builder.bitcast(mantissa, Scalar::F32), builder.convert(Op::SToF, exponent, Scalar::F32))
        };
        (self.or_zero(is_not_zero, mantissa), self.or_zero(is_not_zero, exponent))
    }

    fn evaluate_attribute(&mut self, op: Op, value: Operand, extra: &[Operand]) -> Result<Operand> {
        let mut lanes = Value::new();
        for lane in 0..value.lanes() {
            let source = self.origin(value.lane(lane));
            let def = *self.builder.function().def(source);
            let (inputs, index) = if def.op == Op::ArrayLoad {
                let elements = (0..self.module.arrays[def.imm as usize].length)
                    .map(|element| self.private.inputs.get(&(def.imm, element)));
                (elements.map(|input| Some(source.over(*input?))).collect(), self.builder.function().args(&def)[0])
            } else {
                ((def.op == Op::LoadInput).then(|| Value::from_elem(source, 1)), Operand::NONE)
            };
            let Some(mut inputs): Option<Value> = inputs.filter(|_| self.builder.is_visible(index)) else {
                return Ok(self.invalid(
                    self.builder.type_of(value),
                    3673,
                    "only an input of the shader can be interpolated again",
                ));
            };
            for lane in &mut inputs {
                let input = *self.builder.function().def(*lane);
                *lane = lane.over(self.builder.emit(Inst::new(op, input.ty).with_imm(input.imm), extra));
            }
            lanes.push(self.choose(&inputs, index));
        }
        Ok(self.join(&lanes))
    }

    fn mark_non_uniform(&mut self, index: Operand) -> Operand {
        self.resources.non_uniform.insert(index.inst());
        index
    }

    /// Whether an index is worked out from a value that `NonUniformResourceIndex` has seen.
    pub(super) fn is_non_uniform(&self, index: Operand) -> bool {
        const MOST_VISITS: usize = 256;
        let function = self.builder.function();
        let mut pending = Value::from_elem(index, usize::from(!self.resources.non_uniform.is_empty()));
        for _ in 0..MOST_VISITS {
            let Some(value) = pending.pop() else { return false };
            let def = function.def(value);
            // What a variable holds is not known here, and the mark does no harm.
            if self.resources.non_uniform.contains(&value.inst()) || matches!(def.op, Op::LocalGet | Op::ArrayLoad) {
                return true;
            }
            pending.extend(function.args(def).iter().copied().filter(|arg| arg.is_some()));
        }
        true
    }
}
