//! Running a per-sample pixel shader at pixel frequency, in one draw for each sample.
//!
//! Direct3D shows each sample the coverage of its whole pixel. Vulkan shows that only to a shader that runs once for the
//! pixel. So the shader is made to run once, to interpolate at one given sample, and to write only that sample.

use super::{Result, Rewriter, remove_dead_code, rewrite_functions};
use crate::diagnostic::Diagnostic;
use crate::{Builder, Builtin, ComponentType, Constant, Element, Inst, InterpolationPoint, Module, Op, Operand};
use crate::{Parameter, Scalar, SystemValue, Type};

/// Makes a pixel shader shade only `sample`. Afterwards nothing in it asks to run for each sample, but for an input of
/// the sample's index that it no longer reads.
pub fn shade_one_sample(module: &mut Module, sample: &Parameter<u32>) -> Result {
    if module.interface.properties.early_depth_stencil {
        return Err(Diagnostic::unsupported("an early depth test would write all samples in each sample's pass"));
    }
    let outputs = &mut module.interface.outputs;
    let coverage = outputs.iter().position(|it| it.system_value == SystemValue::Coverage).unwrap_or_else(|| {
        let mut coverage = Element::new("SV_Coverage", 0, ComponentType::Uint, 1);
        coverage.system_value = SystemValue::Coverage;
        outputs.push(coverage);
        outputs.len() - 1
    }) as u32;
    rewrite_functions(module, "shading one sample", |module, function| {
        let mut rewriter = Rewriter::new(function);
        let b = &mut rewriter.builder;
        let sample = b.parameter(&mut module.interface, sample.map(|&it| Constant::splat(Type::U32, it.into())));
        let inputs: Vec<_> =
            (0..).zip(&module.interface.inputs).map(|(it, input)| at_sample(b, it, input, sample)).collect();
        let (one, covered) = (b.u32(1), b.builtin(Builtin::InputCoverage));
        let own_bit = b.binary(Op::Shl, one, sample);
        let own_coverage = b.binary(Op::And, covered, own_bit);
        let is_outside = b.binary_int(Op::IEq, own_coverage, 0);
        b.demote_if(is_outside);
        b.store(Op::StoreOutput, coverage, 1, &[own_bit]);
        for (id, inst) in function.iter() {
            match inst.op {
                Op::Builtin if inst.imm == Builtin::SampleIndex as u32 => rewriter.define(id, sample),
                Op::LoadInput if inputs[inst.imm as usize].is_some() => rewriter.define(id, inputs[inst.imm as usize]),
                Op::StoreOutput if inst.imm == coverage => {
                    let (mask, b) = (rewriter.args(id)[0], &mut rewriter.builder);
                    let mask = b.binary(Op::And, mask, own_bit);
                    b.store(Op::StoreOutput, coverage, 1, &[mask]);
                }
                _ => rewriter.copy(id),
            }
        }
        rewriter.finish()
    })?;
    let per_sample =
        module.interface.inputs.iter_mut().filter(|it| it.interpolation_point == InterpolationPoint::Sample);
    per_sample.for_each(|input| input.interpolation_point = InterpolationPoint::Center);
    remove_dead_code(module)
}

/// An input's value at the sample, or nothing if that is the same as at the pixel.
fn at_sample(b: &mut Builder, index: u32, input: &Element, sample: Operand) -> Operand {
    let of_input = |op| Inst::new(op, input.ty()).with_imm(index);
    match input.system_value {
        SystemValue::SampleIndex => sample,
        _ if input.interpolation_point != InterpolationPoint::Sample => Operand::NONE,
        SystemValue::Position => {
            // x, y, z and 1/w are linear on the screen.
            let offset = b.emit(Inst::new(Op::SamplePosition, Scalar::F32.vector(2)), &[Operand::NONE, sample]);
            let centre = b.emit(of_input(Op::LoadInput), &[Operand::NONE]);
            let linear = with_inverse_w(b, centre);
            let moved = [Op::DdxFine, Op::DdyFine].into_iter().enumerate().fold(linear, |moved, (axis, derivative)| {
                let slope = b.unary(derivative, linear);
                b.op(Op::Mad, &[slope, offset.lane(axis), moved])
            });
            with_inverse_w(b, moved)
        }
        _ => b.emit(of_input(Op::EvalSample), &[sample]),
    }
}

fn with_inverse_w(b: &mut Builder, position: Operand) -> Operand {
    if position.lanes() < 4 {
        return position;
    }
    let inverse = b.unary(Op::Rcp, position.lane(3));
    b.compose(&[position.truncate(3), inverse])
}
