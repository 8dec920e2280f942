//! The structures and options that shape SPIR-V output.

use super::outcome::Failure;
use super::types::*;
use crate::ffi;
use hilsa::Diagnostic;
use hilsa::glsl::{Partitioning, TessellatorOutput};
use hilsa::interface::{ResourceClass, Stage};
use hilsa::spirv::{
    self, Bindings, Capture, CombinedSampler, DescriptorTable, Discard, MapEntry, OpenGl, PushConstants, Role,
    SpirvOptions, VulkanVersion,
};

const ENVIRONMENT_OPENGL: u32 = 1;
const ENVIRONMENT_VULKAN_1_1: u32 = 3;
const EXTENSION_DEMOTE: u32 = 1;
const EXTENSION_DESCRIPTOR_INDEXING: u32 = 2;
const EXTENSION_STENCIL_EXPORT: u32 = 3;
const EXTENSION_VIEWPORT_INDEX_LAYER: u32 = 4;
const EXTENSION_INTERLOCK: u32 = 5;
const FEATURE_INT64: u32 = 1;
const FEATURE_FLOAT64: u32 = 2;
const FEATURE_WAVE_OPS: u32 = 4;
/// Callers of older versions of the interface have no way to state features.
const FIRST_VERSION_WITH_FEATURES: u32 = 11;
const PARAMETER_SAMPLE_COUNT: u32 = 1;
pub const DUMMY_SAMPLER: u32 = u32::MAX;

fn has_extension(info: &CompileInfo, extension: u32) -> bool {
    info.find::<SpirvTargetInfo>().is_some_and(|target| target.extensions.as_slice().contains(&extension))
}

pub fn options(info: &CompileInfo, stage: Option<Stage>) -> Result<SpirvOptions, Failure> {
    let mut options = SpirvOptions::like_vkd3d();
    let (target, mut opengl) = (info.find::<SpirvTargetInfo>(), OpenGl::default());
    opengl.lower_left_origin = info.option(option::FRAGMENT_COORDINATE_ORIGIN).is_some_and(|origin| origin != 0);
    match target.map(|target| target.environment) {
        Some(ENVIRONMENT_OPENGL) => options.opengl = Some(opengl),
        _ if opengl.lower_left_origin => {
            return Err(Failure::invalid_argument("Vulkan's pixel coordinates always start at the upper left"));
        }
        Some(ENVIRONMENT_VULKAN_1_1) => options.vulkan = VulkanVersion::V1_1,
        _ => {}
    }
    options.discard = if has_extension(info, EXTENSION_DEMOTE) { Discard::Demote } else { Discard::Emulate };
    options.layer_without_geometry = has_extension(info, EXTENSION_VIEWPORT_INDEX_LAYER);
    options.debug_names = info.option(option::STRIP_DEBUG) == Some(0);
    options.write_point_size =
        stage == Some(Stage::Vertex) || info.option(option::WRITE_TESS_GEOM_POINT_SIZE) != Some(0);
    options.single_channel_uav_reads = info.option(option::TYPED_UAV).unwrap_or(0) == 0;
    options.tessellator = tessellator(info);
    options.texel_buffers.writable = info.option(option::BUFFER_UAV).unwrap_or(0) == 0;
    options.texel_buffers.counters = options.texel_buffers.writable;
    if let Some(target) = target {
        options.entry_point = target.entry_point.get().map(Into::into);
        options.dual_source_blending = target.dual_source_blending != 0;
        let swizzles = target.output_swizzles.as_slice().iter();
        options.output_swizzles = swizzles.map(|swizzle| swizzle.to_le_bytes().map(|lane| lane & 3)).collect();
    }
    if let Some(count) = parameter(info, PARAMETER_SAMPLE_COUNT, [1, 0, 0, 0], |words| words[0])? {
        options.sample_count = count;
    }
    if let Some(interface) = info.find::<InterfaceInfo>() {
        bind(interface, info.find(), stage, &mut options);
    }
    if let Some(feedback) = info.find::<TransformFeedbackInfo>() {
        options.captures = captures(feedback);
    }
    Ok(options)
}

/// What a domain shader is told about its hull shader.
pub fn tessellator(info: &CompileInfo) -> Option<(Partitioning, TessellatorOutput)> {
    use {Partitioning::*, TessellatorOutput::*};
    let it = info.find::<DomainShaderInfo>()?;
    let partitioning = [Integer, Pow2, FractionalOdd, FractionalEven].get(it.partitioning.wrapping_sub(1) as usize)?;
    let output =
        [Point, Line, TriangleClockwise, TriangleCounterClockwise].get(it.output_primitive.wrapping_sub(1) as usize)?;
    Some((*partitioning, *output))
}

/// The name, type and value of each parameter, from both lists that may hold some.
pub fn parameters(info: &CompileInfo) -> impl Iterator<Item = (u32, u32, [u32; 4])> {
    let wide = info.find::<ParameterInfo>().map_or(&[][..], |it| it.parameters.as_slice());
    // SAFETY: the caller has promised that the structure is valid.
    let narrow =
        info.find::<SpirvTargetInfo>().map(|it| unsafe { ffi::slice(it.parameters, it.parameter_count as usize) });
    let wide = wide.iter().map(|it| (it.name, it.kind, it.value.words));
    let narrow = narrow.unwrap_or_default().iter().map(|it| (it.name, it.kind, [it.value, 0, 0, 0]));
    wide.chain(narrow)
}

pub fn parameter<T>(
    info: &CompileInfo,
    name: u32,
    default: [u32; 4],
    from_words: impl Fn([u32; 4]) -> T,
) -> Result<Option<spirv::Parameter<T>>, Failure> {
    let Some((_, kind, words)) = parameters(info).find(|it| it.0 == name) else { return Ok(None) };
    Ok(Some(match kind {
        1 => spirv::Parameter::Constant(from_words(words)),
        2 => spirv::Parameter::Specialization { id: words[0], default: from_words(default) },
        3 => spirv::Parameter::Buffer { set: words[0], binding: words[1], offset: words[2] },
        _ => return Err(Failure::invalid_argument(format!("parameter {name} has the unknown type {kind}"))),
    }))
}

pub fn is_visible(visibility: u32, stage: Option<Stage>) -> bool {
    let only = match visibility {
        0 => return true,
        1 => Stage::Vertex,
        2 => Stage::Hull,
        3 => Stage::Domain,
        4 => Stage::Geometry,
        5 => Stage::Pixel,
        _ => Stage::Compute,
    };
    stage == Some(only)
}

fn bind(
    interface: &InterfaceInfo,
    offsets: Option<&DescriptorOffsetInfo>,
    stage: Option<Stage>,
    options: &mut SpirvOptions,
) {
    let table = |binding: DescriptorBinding, list: Option<*const DescriptorOffset>, index: usize| {
        // SAFETY: an array of offsets is null, or as long as the array of bindings that it belongs to.
        let offset = list.and_then(|list| unsafe { ffi::slice(list, index + 1) }.last());
        let mut table = DescriptorTable::new(binding.count);
        if let (Some(offset), Some(offsets)) = (offset, offsets) {
            table.first_element = offset.static_offset;
            let pushed = Some(offset.dynamic_offset_index).filter(|&index| index < offsets.table_count);
            table.pushed_offset = pushed.map(|index| offsets.table_offset.wrapping_add(index.wrapping_mul(4)));
        }
        Some(table).filter(|table| binding.count != 0 && *table != DescriptorTable::new(1))
    };
    let mut entries = Vec::new();
    for (index, it) in
        interface.bindings.as_slice().iter().enumerate().filter(|(_, it)| is_visible(it.visibility, stage))
    {
        let classes = [ResourceClass::Srv, ResourceClass::Uav, ResourceClass::ConstantBuffer, ResourceClass::Sampler];
        let Some(&class) = classes.get(it.descriptor_type as usize) else { continue };
        let mut entry = MapEntry::new(class, it.space, it.register, it.binding.set, it.binding.binding);
        entry.for_buffers = Some(it.flags & 1 != 0).filter(|_| it.descriptor_type < 2 && matches!(it.flags & 3, 1 | 2));
        entry.table = table(it.binding, offsets.map(|offsets| offsets.binding_offsets), index);
        entries.push(entry);
    }
    for (index, it) in
        interface.uav_counters.as_slice().iter().enumerate().filter(|(_, it)| is_visible(it.visibility, stage))
    {
        let mut entry = MapEntry::new(ResourceClass::Uav, it.space, it.register, it.binding.set, it.binding.binding);
        (entry.role, entry.counter_offset) = (Role::Counter, it.offset);
        entry.table = table(it.binding, offsets.map(|offsets| offsets.uav_counter_offsets), index);
        entries.push(entry);
    }
    let pushed = interface.push_constant_buffers.as_slice().iter().filter(|it| is_visible(it.visibility, stage));
    options.push_constants = pushed.map(|it| PushConstants::new(it.space, it.register, it.offset, it.size)).collect();
    for it in interface.combined_samplers.as_slice().iter().filter(|it| is_visible(it.visibility, stage)) {
        let sampler = (it.sampler_index != DUMMY_SAMPLER).then_some((it.sampler_space, it.sampler_index));
        let texture = (it.resource_space, it.resource_index);
        options.combined_samplers.push(CombinedSampler::new(texture, sampler, it.binding.set, it.binding.binding));
    }
    if interface.bindings.count != 0 || interface.uav_counters.count != 0 {
        options.bindings = Bindings::Map(entries);
    }
}

/// An element without a name is a gap.
fn captures(feedback: &TransformFeedbackInfo) -> Vec<Capture> {
    let (mut captures, mut sizes) = (Vec::new(), [0u32; 256]);
    for element in feedback.elements.as_slice() {
        let size = &mut sizes[usize::from(element.output_slot)];
        if let Some(semantic) = element.semantic.get() {
            let lanes = element.first_component..element.first_component.saturating_add(element.component_count);
            let mut capture = Capture::new(semantic, element.semantic_index, lanes);
            (capture.stream, capture.buffer, capture.offset) =
                (element.stream as u8, element.output_slot.into(), *size);
            captures.push(capture);
        }
        *size = size.wrapping_add(4 * u32::from(element.component_count));
    }
    for capture in &mut captures {
        let buffer = capture.buffer as usize;
        capture.stride = feedback.buffer_strides.as_slice().get(buffer).copied().unwrap_or(sizes[buffer]);
    }
    captures
}

/// Refuses a module that needs something which the caller has not said that the device has.
pub fn check_capabilities(info: &CompileInfo, module: &[u8]) -> Result<(), Failure> {
    const OP_CAPABILITY: [u8; 4] = [17, 0, 2, 0];
    let is_old = info.option(option::API_VERSION).unwrap_or(0) < FIRST_VERSION_WITH_FEATURES;
    let features = info.option(option::FEATURE).unwrap_or(0) | if is_old { FEATURE_FLOAT64 } else { 0 };
    let instructions = module.as_chunks::<4>().0[5..].chunks_exact(2).take_while(|words| words[0] == OP_CAPABILITY);
    for capability in instructions.map(|words| u32::from_le_bytes(words[1])) {
        let (is_offered, what) = match capability {
            10 => (features & FEATURE_FLOAT64 != 0, "64-bit floats"),
            11 => (features & FEATURE_INT64 != 0, "64-bit integers"),
            61..=68 => (features & FEATURE_WAVE_OPS != 0, "wave operations"),
            5013 => (has_extension(info, EXTENSION_STENCIL_EXPORT), "stencil export"),
            5301..=5312 => (has_extension(info, EXTENSION_DESCRIPTOR_INDEXING), "descriptor indexing"),
            5363 | 5378 => (has_extension(info, EXTENSION_INTERLOCK), "fragment shader interlock"),
            _ => continue,
        };
        if !is_offered {
            let message = format!("the shader needs {what}, which the target environment lacks");
            return Err(Diagnostic::error(hilsa::Code::BAD_BINARY, message).into());
        }
    }
    Ok(())
}

pub fn as_text(module: &[u8]) -> Result<Vec<u8>, Failure> {
    let unreadable = |error| Diagnostic::error(hilsa::Code::INTERNAL, format!("the SPIR-V cannot be listed: {error}"));
    Ok(hilsa_formats::spirv_listing::list(module).map_err(unreadable)?.into_bytes())
}
