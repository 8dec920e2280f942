//! Intrinsics.

use super::formulas::{geometry, tessellation, transcendental};
use super::requirements::Feature;
use super::sites::SiteKind;
use super::{Lowerer, Value, formulas};
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::{Error, Result, Warning};
use crate::intrinsic::Intrinsic;
use crate::types::{Base, Numeric, Type};
use hilsa_ir::{Barrier, Inst, Op, Operand, Stage, Typing};
use smallvec::SmallVec;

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
                return self.atomic_on_lvalue(interlocked, arguments).map(|()| Value::new());
            }
            Intrinsic::Texture(dimension, lookup) => return self.texture_lookup(dimension, lookup, arguments),
            Intrinsic::Print if self.code.keeps_prints => return self.print(arguments).map(|()| Value::new()),
            Intrinsic::AtAddress => {
                return self.at_address(arguments[0], ty).and_then(|path| self.storage.load(&mut self.code, path));
            }
            Intrinsic::ReadClock => return self.read_clock(arguments[0]),
            Intrinsic::Wave(function) => return self.wave(function, arguments),
            Intrinsic::Packed(function) => return self.packed(function, arguments),
            Intrinsic::Ray(function) => return self.ray_function(function, arguments),
            Intrinsic::SetMeshSize => return self.set_mesh_size(arguments).map(|()| Value::new()),
            Intrinsic::DispatchMesh => return self.dispatch_mesh(arguments).map(|()| Value::new()),
            Intrinsic::ScopedBarrier => return self.scoped_barrier(arguments).map(|()| Value::new()),
            Intrinsic::RemainingRecursionLevels => {
                return self.node_step(hilsa_ir::NodeStep::RemainingRecursionLevels, &[], Type::UINT);
            }
            Intrinsic::NewQuery => return Ok(Value::from_elem(self.new_query(), 1)),
            Intrinsic::Heap => {
                self.code.require_model((6, 6), "a descriptor heap")?;
                return arguments
                    .first()
                    .map_or_else(|| self.code.fail(Error::HEAP_WITHOUT_INDEX), Ok)
                    .and_then(|&index| self.value(index));
            }
            Intrinsic::Sincos | Intrinsic::Modf | Intrinsic::Frexp | Intrinsic::SplitDouble => 1,
            Intrinsic::TessFactors(_) => 2,
            _ => arguments.len(),
        };
        let mut values = SmallVec::<[Value; 3]>::from_elem(Value::new(), inputs);
        for index in self.argument_order(inputs) {
            values[index] = self.value(arguments[index])?;
        }
        let numeric = |index: usize| arguments.get(index).and_then(|&argument| self.program[argument].ty.numeric());
        let (first, second) = (numeric(0).unwrap_or(Numeric::scalar(Base::Uint)), numeric(1));
        self.check_intrinsic(intrinsic)?;
        if let Some(result) =
            ty.numeric().filter(|_| self.code.dialect.numbers.integers_are_floats && works_on_bits(intrinsic))
        {
            if intrinsic == Intrinsic::Reinterpret && result.base.is_float() {
                // An integer is a float already.
                return self.code.convert(&values[0], first.into(), ty);
            }
            if intrinsic == Intrinsic::Reinterpret || !values.iter().flatten().all(|&row| self.code.is_constant(row)) {
                let row = self.code.invalid(result.row_type(), &Error::BIT_INTRINSIC_IN_DIRECT3D9);
                return Ok(Value::from_elem(row, result.rows.into()));
            }
        }
        self.code.set_precision(first.base);
        let one = |operand| Value::from_elem(operand, 1);
        Ok(match intrinsic {
            Intrinsic::Mul => {
                geometry::product(&mut self.code, (&values[0], first), (&values[1], second.unwrap_or(first)))
            }
            // FXC folds a constant expression as Direct3D 9 rounds, under every profile.
            Intrinsic::Round
                if self.code.dialect.intrinsics.follows_direct3d9
                    || self.program[arguments[0]].is_constant && !self.code.dialect.is_dxc =>
            {
                let raised: Value =
                    values[0].iter().map(|&row| self.code.builder.binary_float(Op::FAdd, row, 0.5)).collect();
                raised.into_iter().map(|row| self.code.builder.unary(Op::Floor, row)).collect()
            }
            // HLSL 2016 multiplies where FXC does.
            Intrinsic::Pow
                if !self.code.dialect.is_dxc || self.code.dialect.version == 2016 && first.base == Base::Float =>
            {
                let site = self.code.site(SiteKind::Operation);
                values[0]
                    .iter()
                    .zip(&values[1])
                    .map(|(&x, &y)| transcendental::power(&mut self.code, x, y, first.count(), site))
                    .collect()
            }
            Intrinsic::Noise => one(self.code.invalid(hilsa_ir::Type::F32, &Error::NOISE)),
            Intrinsic::Transpose => self.code.transpose(&values[0]),
            Intrinsic::Determinant => one(geometry::determinant(&mut self.code, &values[0])),
            Intrinsic::Any => one(formulas::reduce(&mut self.code, Op::Any, Op::Or, &values[0])),
            Intrinsic::All => one(formulas::reduce(&mut self.code, Op::All, Op::And, &values[0])),
            Intrinsic::Sincos | Intrinsic::Modf | Intrinsic::Frexp | Intrinsic::SplitDouble => {
                self.two_results(intrinsic, &values[0], first, &arguments[1..])?
            }
            Intrinsic::TessFactors(factors) => {
                let results = tessellation::tess_factors(&mut self.code, factors, values[0][0], values[1][0]);
                for (&output, result) in arguments[2..].iter().zip(results) {
                    self.write_out(output, &[result], Numeric::lanes(Base::Float, result.lanes()).into())?;
                }
                Value::new()
            }
            Intrinsic::Evaluate(op) => {
                let extra = values.get(1).map_or(&[][..], |extra| extra);
                values[0].iter().map(|&row| self.evaluate_attribute(op, row, extra)).collect::<Result<_>>()?
            }
            Intrinsic::NonUniform => {
                self.storage.private.non_uniform.extend(values[0].iter().map(|row| row.inst()));
                values[0].clone()
            }
            Intrinsic::SampleCount => {
                one(self.code.builder.emit(Inst::new(Op::SampleCount, hilsa_ir::Type::U32), &[Operand::NONE]))
            }
            Intrinsic::Clip if self.code.dialect.intrinsics.follows_direct3d9 => {
                if first.count() > 4 {
                    return self.code.fail(Error::CLIP_TOO_WIDE);
                }
                let lanes = self.code.builder.compose(&values[0]);
                self.effect(intrinsic, &[lanes]);
                Value::new()
            }
            Intrinsic::Clip | Intrinsic::Barrier(_) | Intrinsic::Print | Intrinsic::Abort => {
                self.effect(intrinsic, values.first().map_or(&[], |value| value));
                Value::new()
            }
            _ => {
                let result = ty.numeric().map_or(first.base, |numeric| numeric.base);
                let row = |row: usize| {
                    std::array::from_fn(|index| values.get(index).map_or(Operand::NONE, |value| value[row]))
                };
                (0..values[0].len())
                    .map(|index| formulas::on_vectors(&mut self.code, intrinsic, first.base, result, row(index)))
                    .collect()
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
        if matches!(intrinsic, Intrinsic::SampleCount | Intrinsic::SamplePosition)
            && self.code.dialect.bindings.is_for_vulkan
        {
            return self.code.fail(Error::SAMPLES_OF_TARGET_IN_VULKAN);
        }
        if let Some((op, model)) = op {
            self.code.requirements.need_model(Feature::Op(op), self.code.at, model, "this intrinsic");
            if op == Op::LoadInput {
                self.code.require_stage(Stage::Pixel, "'GetAttributeAtVertex'")?;
            } else if op != Fma && !(self.code.dialect.is_dxc && op.effect() == hilsa_ir::Effect::Derivative) {
                self.code.requirements.need_stage(Feature::Op(op), self.code.at, Stage::Pixel, "this intrinsic");
            }
        }
        let model = match intrinsic {
            Intrinsic::AsDouble | Intrinsic::SplitDouble => (5, 0),
            Intrinsic::FullyMapped | Intrinsic::TessFactors(_) => (5, 0),
            Intrinsic::Barrier(_) => (4, 0),
            _ => (1, 0),
        };
        self.code.require_model(model, "this intrinsic")?;
        match intrinsic {
            Intrinsic::Clip => {
                self.code.requirements.need_stage(Feature::Op(Op::DemoteIf), self.code.at, Stage::Pixel, "'clip'");
                Ok(())
            }
            Intrinsic::Barrier(barrier)
                if barrier != Barrier::UAV_DEVICE && !self.code.module.interface.stage.has_thread_group() =>
            {
                self.code.fail(Error::BARRIER_OUTSIDE_COMPUTE)
            }
            Intrinsic::TessFactors(_) if !self.code.dialect.is_dxc => {
                self.code.require_stage(Stage::Hull, "this intrinsic")
            }
            _ => Ok(()),
        }
    }

    fn effect(&mut self, intrinsic: Intrinsic, value: &[Operand]) {
        match intrinsic {
            Intrinsic::Clip => {
                for &row in value {
                    let is_below = self.code.builder.binary_float(Op::FLt, row, 0.0);
                    let any = self.code.builder.unary(Op::Any, is_below);
                    self.code.builder.demote_if(any);
                }
            }
            // Before shader model 5 only compute shaders write memory, so the others have nothing to order.
            Intrinsic::Barrier(_)
                if !self.code.requirements.has_model((5, 0)) && self.code.module.interface.stage != Stage::Compute => {}
            Intrinsic::Barrier(barrier) => self.code.builder.store(Op::Barrier, barrier.bits(), 0, &[]),
            _ => self.code.messages.warn(self.code.at, Warning::DEBUG_INTRINSIC_IGNORED),
        }
    }

    fn print(&mut self, arguments: &[ExprId]) -> Result {
        let program = self.program;
        let spelled = |first: ExprId| match program[first].kind {
            ExprKind::Variable(id) if self.code.dialect.is_dxc && !program[id].is_assigned => {
                program[id].initializer.unwrap_or(first)
            }
            _ => first,
        };
        let Some(ExprKind::String(format)) = arguments.first().map(|&first| program[spelled(first)].kind) else {
            return self.code.fail(Error::bad_print("the format must be a string"));
        };
        let mut values = Vec::new();
        for &argument in &arguments[1..] {
            let Some(numeric) = program[argument].ty.numeric() else {
                return self.code.fail(Error::bad_print("only scalars, vectors and matrices can be printed"));
            };
            values.extend(self.value(argument)?.into_iter().map(|row| (row, !numeric.base.is_unsigned())));
        }
        let printed = self.code.builder.print(&mut self.code.module.interface, &self.code.symbols[format], &values);
        // Microsoft's compilers take any format, so one that cannot be printed does not stop the shader.
        if let Err(fault) = printed {
            self.code.messages.warn(self.code.at, Warning::print_left_out(&fault));
        }
        Ok(())
    }

    /// The intrinsics that make two values of one, and write one or both.
    fn two_results(
        &mut self,
        intrinsic: Intrinsic,
        value: &[Operand],
        ty: Numeric,
        outputs: &[ExprId],
    ) -> Result<Value> {
        let (first, second): (Value, Value) =
            value.iter().map(|&row| formulas::split(&mut self.code, intrinsic, row)).unzip();
        let ty = if intrinsic == Intrinsic::SplitDouble { ty.with_base(Base::Uint) } else { ty };
        if let [first_output, _] = *outputs {
            self.write_out(first_output, &first, ty.into())?;
        }
        self.write_out(outputs[outputs.len() - 1], &second, ty.into())?;
        Ok(if outputs.len() == 1 { first } else { Value::new() })
    }

    fn evaluate_attribute(&mut self, op: Op, value: Operand, extra: &[Operand]) -> Result<Operand> {
        let mut lanes = Value::new();
        for lane in 0..value.lanes() {
            let source = self.storage.private.origin(&self.code, value.lane(lane));
            let def = *self.code.builder.function().def(source);
            let (inputs, index) = if def.op == Op::ArrayLoad {
                let elements = (0..self.code.module.arrays[def.imm as usize].length)
                    .map(|element| self.storage.private.inputs.get(&(def.imm, element)));
                (elements.map(|input| Some(source.over(*input?))).collect(), self.code.builder.function().args(&def)[0])
            } else {
                ((def.op == Op::LoadInput).then(|| Value::from_elem(source, 1)), Operand::NONE)
            };
            let Some(mut inputs): Option<Value> = inputs.filter(|_| self.code.builder.is_visible(index)) else {
                return Ok(self.code.invalid(self.code.builder.type_of(value), &Error::EVALUATED_NON_INPUT));
            };
            for lane in &mut inputs {
                let input = *self.code.builder.function().def(*lane);
                if op == Op::LoadInput
                    && self.code.module.interface.inputs[input.imm as usize].interpolation
                        != hilsa_ir::Interpolation::Flat
                {
                    return self.code.fail(Error::INTERPOLATED_ATTRIBUTE_AT_VERTEX);
                }
                *lane = lane.over(self.code.builder.emit(Inst::new(op, input.ty).with_imm(input.imm), extra));
            }
            lanes.push(self.code.choose(&inputs, index));
        }
        Ok(self.code.join(&lanes))
    }
}
