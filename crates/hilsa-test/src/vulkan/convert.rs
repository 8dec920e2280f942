//! Direct3D state in Vulkan's terms.

use crate::script::Stage;
use ash::vk;
use hilsa_cpu::{Address, Blend, BlendFactor, Comparison, Filter, Format, Numeric, Sampler, Topology, Viewport};

pub(super) fn format(format: Format) -> vk::Format {
    use vk::Format as F;
    const NONE: F = F::UNDEFINED;
    // Float, unsigned, signed, unsigned normalised, signed normalised.
    let family = match format.widths() {
        [8, 0, ..] => [NONE, F::R8_UINT, F::R8_SINT, F::R8_UNORM, F::R8_SNORM],
        [8, 8, 0, _] => [NONE, F::R8G8_UINT, F::R8G8_SINT, F::R8G8_UNORM, F::R8G8_SNORM],
        [8, ..] => [NONE, F::R8G8B8A8_UINT, F::R8G8B8A8_SINT, F::R8G8B8A8_UNORM, F::R8G8B8A8_SNORM],
        [10, ..] => [NONE, F::A2B10G10R10_UINT_PACK32, NONE, F::A2B10G10R10_UNORM_PACK32, NONE],
        [11, ..] => [F::B10G11R11_UFLOAT_PACK32, NONE, NONE, NONE, NONE],
        [16, 0, ..] => [F::R16_SFLOAT, F::R16_UINT, F::R16_SINT, F::R16_UNORM, F::R16_SNORM],
        [16, 16, 0, _] => [F::R16G16_SFLOAT, F::R16G16_UINT, F::R16G16_SINT, F::R16G16_UNORM, F::R16G16_SNORM],
        [16, ..] => [
            F::R16G16B16A16_SFLOAT,
            F::R16G16B16A16_UINT,
            F::R16G16B16A16_SINT,
            F::R16G16B16A16_UNORM,
            F::R16G16B16A16_SNORM,
        ],
        [_, 0, ..] => [F::R32_SFLOAT, F::R32_UINT, F::R32_SINT, NONE, NONE],
        [_, _, 0, _] => [F::R32G32_SFLOAT, F::R32G32_UINT, F::R32G32_SINT, NONE, NONE],
        [_, _, _, 0] => [F::R32G32B32_SFLOAT, F::R32G32B32_UINT, F::R32G32B32_SINT, NONE, NONE],
        _ => [F::R32G32B32A32_SFLOAT, F::R32G32B32A32_UINT, F::R32G32B32A32_SINT, NONE, NONE],
    };
    match format.numeric() {
        Numeric::Float => family[0],
        Numeric::Uint => family[1],
        Numeric::Sint => family[2],
        Numeric::Unorm => family[3],
        Numeric::Snorm => family[4],
        Numeric::Srgb => F::R8G8B8A8_SRGB,
        Numeric::Depth => F::D32_SFLOAT,
    }
}

pub(super) fn stage(stage: Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::Hull => vk::ShaderStageFlags::TESSELLATION_CONTROL,
        Stage::Domain => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
        Stage::Geometry => vk::ShaderStageFlags::GEOMETRY,
        Stage::Amplification => vk::ShaderStageFlags::TASK_EXT,
        Stage::Mesh => vk::ShaderStageFlags::MESH_EXT,
        Stage::Pixel => vk::ShaderStageFlags::FRAGMENT,
        Stage::Compute => vk::ShaderStageFlags::COMPUTE,
    }
}

pub(super) fn topology(topology: Topology) -> vk::PrimitiveTopology {
    match topology {
        Topology::PointList => vk::PrimitiveTopology::POINT_LIST,
        Topology::LineList => vk::PrimitiveTopology::LINE_LIST,
        Topology::LineStrip => vk::PrimitiveTopology::LINE_STRIP,
        Topology::TriangleList => vk::PrimitiveTopology::TRIANGLE_LIST,
        Topology::TriangleStrip => vk::PrimitiveTopology::TRIANGLE_STRIP,
        Topology::LineListAdjacency => vk::PrimitiveTopology::LINE_LIST_WITH_ADJACENCY,
        Topology::LineStripAdjacency => vk::PrimitiveTopology::LINE_STRIP_WITH_ADJACENCY,
        Topology::TriangleListAdjacency => vk::PrimitiveTopology::TRIANGLE_LIST_WITH_ADJACENCY,
        Topology::TriangleStripAdjacency => vk::PrimitiveTopology::TRIANGLE_STRIP_WITH_ADJACENCY,
        Topology::PatchList(_) => vk::PrimitiveTopology::PATCH_LIST,
    }
}

pub(super) fn comparison(comparison: Comparison) -> vk::CompareOp {
    match comparison {
        Comparison::Never => vk::CompareOp::NEVER,
        Comparison::Less => vk::CompareOp::LESS,
        Comparison::Equal => vk::CompareOp::EQUAL,
        Comparison::LessEqual => vk::CompareOp::LESS_OR_EQUAL,
        Comparison::Greater => vk::CompareOp::GREATER,
        Comparison::NotEqual => vk::CompareOp::NOT_EQUAL,
        Comparison::GreaterEqual => vk::CompareOp::GREATER_OR_EQUAL,
        Comparison::Always => vk::CompareOp::ALWAYS,
    }
}

/// A negative height turns Vulkan's downward y into Direct3D's upward one.
pub(super) fn viewport(&Viewport { x, y, width, height, .. }: &Viewport) -> vk::Viewport {
    vk::Viewport { x, y: y + height, width, height: -height, min_depth: 0.0, max_depth: 1.0 }
}

pub(super) fn sampler(sampler: &Sampler) -> vk::SamplerCreateInfo<'static> {
    let filter = |filter| if filter == Filter::Linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
    let [u, v, w] = sampler.address.map(|mode| match mode {
        Address::Wrap => vk::SamplerAddressMode::REPEAT,
        Address::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
        Address::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        Address::Border => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        Address::MirrorOnce => vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE,
    });
    let between_levels = match sampler.between_levels {
        Filter::Point => vk::SamplerMipmapMode::NEAREST,
        Filter::Linear => vk::SamplerMipmapMode::LINEAR,
    };
    vk::SamplerCreateInfo::default()
        .min_filter(filter(sampler.minify))
        .mag_filter(filter(sampler.magnify))
        .mipmap_mode(between_levels)
        .address_mode_u(u)
        .address_mode_v(v)
        .address_mode_w(w)
        .compare_enable(sampler.comparison.is_some())
        .compare_op(comparison(sampler.comparison.unwrap_or(Comparison::Never)))
        .max_lod(vk::LOD_CLAMP_NONE)
}

pub(super) fn blend(blend: Option<[Blend; 2]>) -> vk::PipelineColorBlendAttachmentState {
    let Some([colour, alpha]) = blend else { return Default::default() };
    let factor = |factor| match factor {
        BlendFactor::Zero => vk::BlendFactor::ZERO,
        BlendFactor::One => vk::BlendFactor::ONE,
        BlendFactor::Source => vk::BlendFactor::SRC_COLOR,
        BlendFactor::OneMinusSource => vk::BlendFactor::ONE_MINUS_SRC_COLOR,
        BlendFactor::SourceAlpha => vk::BlendFactor::SRC_ALPHA,
        BlendFactor::OneMinusSourceAlpha => vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
        BlendFactor::SourceAlphaSaturate => vk::BlendFactor::SRC_ALPHA_SATURATE,
        BlendFactor::Target => vk::BlendFactor::DST_COLOR,
        BlendFactor::OneMinusTarget => vk::BlendFactor::ONE_MINUS_DST_COLOR,
        BlendFactor::TargetAlpha => vk::BlendFactor::DST_ALPHA,
        BlendFactor::OneMinusTargetAlpha => vk::BlendFactor::ONE_MINUS_DST_ALPHA,
        BlendFactor::Constant => vk::BlendFactor::CONSTANT_COLOR,
        BlendFactor::OneMinusConstant => vk::BlendFactor::ONE_MINUS_CONSTANT_COLOR,
    };
    // The operations are in Vulkan's order.
    vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(true)
        .src_color_blend_factor(factor(colour.source))
        .dst_color_blend_factor(factor(colour.target))
        .color_blend_op(vk::BlendOp::from_raw(colour.op as i32))
        .src_alpha_blend_factor(factor(alpha.source))
        .dst_alpha_blend_factor(factor(alpha.target))
        .alpha_blend_op(vk::BlendOp::from_raw(alpha.op as i32))
}
