//! Pixel shaders that run once for each sample.

use crate::Result;
use hilsa_ir::diagnostic::Diagnostic;
use hilsa_ir::{Builtin, Element, Function, Inst, InterpolationPoint, Module, Op, Operand, Stage, SystemValue};

/// Whether an input makes a pixel shader run for each sample.
pub(crate) fn is_per_sample(input: &Element) -> bool {
    input.interpolation_point == InterpolationPoint::Sample || input.system_value == SystemValue::SampleIndex
}

fn is_builtin(inst: &Inst, builtin: Builtin) -> bool {
    inst.op == Op::Builtin && inst.imm == builtin as u32
}

pub(crate) fn runs_per_sample(module: &Module) -> bool {
    let reads_index = || module.function(module.entry).insts().iter().any(|it| is_builtin(it, Builtin::SampleIndex));
    module.interface.stage == Stage::Pixel && (module.interface.inputs.iter().any(is_per_sample) || reads_index())
}

/// Whether a shader runs for each sample and reads the coverage of its whole pixel.
pub fn needs_sample_passes(module: &Module) -> bool {
    check_coverage(module).is_err()
}

/// Direct3D gives each sample the coverage of its whole pixel. Vulkan and OpenGL give only the sample's own bit, and
/// have no way to learn the others.
pub(crate) fn check_coverage(module: &Module) -> Result {
    let function = module.function(module.entry);
    let is_coverage = |inst: &Inst| is_builtin(inst, Builtin::InputCoverage);
    if !function.insts().iter().any(is_coverage) || !runs_per_sample(module) {
        return Ok(());
    }
    let reads_other_bits = |inst: &Inst| {
        let args = function.args(inst);
        args.iter().any(|&arg| is_coverage(function.def(arg)))
            && !(inst.op == Op::And && args.iter().any(|&arg| is_own_bit(module, function, arg)))
    };
    if let Some((id, _)) = function.iter().find(|(_, inst)| reads_other_bits(inst)) {
        return Err(Diagnostic::unsupported(
            "a shader that runs for each sample cannot read the whole pixel's SV_Coverage in Vulkan or OpenGL; \
             for SPIR-V, `--sample-pass` shades one sample in each draw; `--own-coverage` gives it only its own bit",
        )
        .at_span(function.span(id)));
    }
    Ok(())
}

/// Whether a value is `1 << SV_SampleIndex`.
fn is_own_bit(module: &Module, function: &Function, value: Operand) -> bool {
    function.match_op(value, Op::Shl).is_some_and(|[one, count]| {
        // HLSL and DXIL keep only the low five bits of a count.
        let masked = function.match_op(count, Op::And).filter(|&[_, mask]| function.constant_u32(mask) == Some(31));
        let index = function.def(masked.map_or(count, |[index, _]| index));
        let is_input = index.op == Op::LoadInput
            && module.interface.inputs[index.imm as usize].system_value == SystemValue::SampleIndex;
        function.constant_u32(one) == Some(1) && (is_input || is_builtin(index, Builtin::SampleIndex))
    })
}
