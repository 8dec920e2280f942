//! The optional hardware features that a program needs.

use hilsa_formats::CompileFlags;
use hilsa_formats::features::Features;
use hilsa_formats::sm4::{File, Instruction, Opcode, control};
use hilsa_ir::{
    BaseType, Flags, Op, Resource, ResourceClass, ResourceFlags, ResourceKind, Stage, SystemValue, Variable,
    VariableType,
};

use super::DxbcOptions;
use super::resources::Binding;
use super::select::Shader;

fn of_instruction(inst: &Instruction) -> Features {
    use Opcode::*;
    let by_opcode = match inst.opcode {
        DDiv | DFma | DRcp | DtoI | DtoU | ItoD | UtoD => Features::DOUBLES | Features::DOUBLE_EXTENSIONS,
        Msad => Features::SHADER_EXTENSIONS,
        opcode if (DAdd..=FtoD).contains(&opcode) => Features::DOUBLES,
        opcode if opcode >= Gather4S => Features::TILED_RESOURCES,
        _ => Features::empty(),
    };
    inst.operands.iter().fold(by_opcode, |all, operand| match operand.file {
        File::StencilRef => all | Features::STENCIL_REF,
        File::InnerCoverage => all | Features::INNER_COVERAGE,
        _ => all,
    })
}

fn of_resource(resource: &Resource, shader: &Shader) -> Features {
    let (is_uav, stage) = (resource.class == ResourceClass::Uav, shader.module.interface.stage);
    let is_untyped = matches!(resource.kind, ResourceKind::Raw | ResourceKind::Structured { .. });
    let is_high = resource.register.saturating_add(resource.count) > 8 && !shader.version.has_ranges();
    let mut features = Features::empty();
    features
        .set(Features::RAW_AND_STRUCTURED_BUFFERS, is_untyped && shader.version.major < 5 && stage != Stage::Compute);
    features.set(Features::UAVS_AT_EVERY_STAGE, is_uav && !matches!(stage, Stage::Pixel | Stage::Compute));
    features.set(Features::UAV_SLOTS_64, is_uav && is_high);
    features.set(Features::RASTERIZER_ORDERED_VIEWS, resource.flags.contains(ResourceFlags::RASTERIZER_ORDERED));
    let is_reduced = |variable: &Variable| variable.used && has_min_precision(&variable.ty);
    features.set(Features::MIN_PRECISION, resource.variables.iter().any(is_reduced));
    features
}

fn has_min_precision(ty: &VariableType) -> bool {
    use BaseType::*;
    matches!(ty.base, Min16Float | Min10Float | Min16Int | Min12Int | Min16Uint)
        || ty.members.iter().any(|member| has_min_precision(&member.ty))
}

pub(super) fn required<'a>(shader: &Shader, code: impl Iterator<Item = &'a Instruction>) -> Features {
    let interface = &shader.module.interface;
    let resources =
        shader.bindings.list.iter().map(|binding| of_resource(interface.resource(binding.resource), shader));
    let mut features: Features = code.map(of_instruction).chain(resources).collect();
    let mut elements = interface.inputs.iter().chain(&interface.outputs).chain(&interface.patch_constants);
    if interface.properties.min_precision
        || elements.any(|element| element.min_precision)
        || has_flag(shader, Flags::MIN_PRECISION)
    {
        features |= Features::MIN_PRECISION;
    }
    let is_index = |value| matches!(value, SystemValue::RenderTargetArrayIndex | SystemValue::ViewportArrayIndex);
    let early = if interface.stage == Stage::Geometry { &interface.inputs } else { &interface.outputs };
    features.set(Features::ARRAY_INDEX_FROM_ANY_STAGE, early.iter().any(|element| is_index(element.system_value)));
    let is_uav = |binding: &&Binding| interface.resource(binding.resource).class == ResourceClass::Uav;
    if shader.bindings.list.iter().filter(is_uav).count() > 8 {
        features |= Features::UAV_SLOTS_64;
    }
    for function in &shader.module.functions {
        let reads_texels =
            |op| matches!(op, Op::TexelLoad | Op::Sample | Op::SampleLevel | Op::SampleGrad | Op::Gather);
        for load in function.insts().iter().filter(|inst| reads_texels(inst.op)) {
            let resource = &interface.resources[function.def(function.args(load)[0]).imm as usize];
            if resource.flags.contains(ResourceFlags::MIN_PRECISION) {
                features |= Features::MIN_PRECISION;
            }
            let is_basic = matches!(resource.kind, ResourceKind::Typed { lanes: 1, .. });
            if resource.class == ResourceClass::Uav && !is_basic {
                features |= Features::TYPED_UAV_LOAD_FORMATS;
            }
        }
    }
    features
}

fn has_flag(shader: &Shader, flag: Flags) -> bool {
    shader.module.functions.iter().flat_map(|it| it.insts()).any(|inst| inst.flags.contains(flag))
}

/// The controls of `dcl_globalFlags`.
pub(super) fn global_flags(shader: &Shader, options: &DxbcOptions, features: Features) -> u32 {
    let (properties, version) = (&shader.module.interface.properties, shader.version);
    let is_flagged = (version.major, version.minor) > (4, 0)
        || shader.module.interface.stage == Stage::Compute
        || properties.early_depth_stencil
        || !features.is_empty();
    // Shader model 4 cannot mark single instructions.
    let may_refactor =
        is_flagged && !properties.ieee_strict && (version.major >= 5 || !has_flag(shader, Flags::PRECISE));
    let flags = [
        (may_refactor, control::REFACTORING_ALLOWED),
        (features.contains(Features::DOUBLES), control::DOUBLES),
        (properties.early_depth_stencil, control::EARLY_DEPTH_STENCIL),
        (features.contains(Features::RAW_AND_STRUCTURED_BUFFERS), control::RAW_AND_STRUCTURED_BUFFERS),
        (options.flags.contains(CompileFlags::SKIP_OPTIMIZATION) && is_flagged, control::SKIP_OPTIMIZATION),
        (features.contains(Features::MIN_PRECISION), control::MIN_PRECISION),
        (features.contains(Features::DOUBLE_EXTENSIONS), control::DOUBLE_EXTENSIONS),
        (features.contains(Features::SHADER_EXTENSIONS), control::SHADER_EXTENSIONS),
        (
            options.flags.contains(CompileFlags::ALL_RESOURCES_BOUND) && version.has_ranges(),
            control::ALL_RESOURCES_BOUND,
        ),
    ];
    flags.into_iter().filter(|flag| flag.0).fold(0, |all, flag| all | flag.1)
}
