//! Direct3D and Vulkan name most state alike, so each conversion is checked against the other's name.

use super::convert;
use ash::vk;
use hilsa_cpu::{Address, Blend, BlendFactor, BlendOp, Comparison, Filter, Format, Sampler, Topology, Viewport};
use std::fmt::Debug;

/// The letters and digits of a name, in lower case.
fn letters(value: impl Debug) -> String {
    format!("{value:?}").to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "")
}

#[test]
fn formats() {
    let widths = ["r8", "r8g8", "r8g8b8a8", "r16", "r16g16", "r16g16b16a16", "r32", "r32g32", "r32g32b32a32"];
    let kinds = [("uint", "uint"), ("sint", "sint"), ("float", "sfloat"), ("unorm", "unorm"), ("snorm", "snorm")];
    let mut count = 0;
    for (channels, (kind, theirs)) in widths.into_iter().flat_map(|channels| kinds.map(|kind| (channels, kind))) {
        if let Some(format) = Format::from_name(&format!("{channels}-{kind}")) {
            assert_eq!(letters(convert::format(format)), format!("{channels}{theirs}"));
            count += 1;
        }
    }
    assert_eq!(count, 36);
    let others = ["r10g10b10a2-unorm", "r11g11b10-float", "r8g8b8a8-unorm-srgb"];
    use vk::Format as F;
    let expected = [F::A2B10G10R10_UNORM_PACK32, F::B10G11R11_UFLOAT_PACK32, F::R8G8B8A8_SRGB];
    assert_eq!(others.map(|name| convert::format(Format::from_name(name).unwrap())), expected);
    assert_eq!(convert::format(Format::DEPTH32), F::D32_SFLOAT);
}

#[test]
fn topologies_and_comparisons() {
    use Topology::*;
    let adjacent = [LineListAdjacency, LineStripAdjacency, TriangleListAdjacency, TriangleStripAdjacency];
    for topology in [PointList, LineList, LineStrip, TriangleList, TriangleStrip].into_iter().chain(adjacent) {
        assert_eq!(letters(convert::topology(topology)).replace("with", ""), letters(topology));
    }
    use Comparison::*;
    for comparison in [Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always] {
        assert_eq!(letters(convert::comparison(comparison)).replace("orequal", "equal"), letters(comparison));
    }
}

#[test]
fn a_viewport_is_turned_upside_down() {
    let viewport = convert::viewport(&Viewport::new(1.0, 2.0, 30.0, 40.0));
    assert_eq!([viewport.x, viewport.y, viewport.width, viewport.height], [1.0, 42.0, 30.0, -40.0]);
}

#[test]
fn samplers() {
    let mut sampler = Sampler::default();
    (sampler.minify, sampler.magnify, sampler.between_levels) = (Filter::Linear, Filter::Point, Filter::Linear);
    (sampler.address, sampler.comparison) = ([Address::Mirror, Address::Border, Address::Wrap], Some(Comparison::Less));
    let info = convert::sampler(&sampler);
    assert_eq!(letters((info.min_filter, info.mag_filter, info.mipmap_mode)), "linearnearestlinear");
    assert_eq!(
        letters([info.address_mode_u, info.address_mode_v, info.address_mode_w]),
        "mirroredrepeatclamptoborderrepeat"
    );
    assert_eq!((info.compare_enable, info.compare_op), (vk::TRUE, vk::CompareOp::LESS));
}

#[test]
fn blending() {
    use BlendFactor::*;
    assert_eq!(convert::blend(None).blend_enable, vk::FALSE);
    let ours = |factor: vk::BlendFactor| {
        letters(factor).replace("src", "source").replace("dst", "target").replace("color", "")
    };
    let sources = [Zero, One, Source, OneMinusSource, SourceAlpha, OneMinusSourceAlpha, SourceAlphaSaturate];
    let targets = [Target, OneMinusTarget, TargetAlpha, OneMinusTargetAlpha, Constant, OneMinusConstant, One];
    for (source, target) in sources.into_iter().zip(targets) {
        let state = convert::blend(Some([Blend::new(source, BlendOp::Max, target), Blend::OVER]));
        assert_eq!(
            [state.src_color_blend_factor, state.dst_color_blend_factor].map(ours),
            [source, target].map(letters)
        );
        assert_eq!([state.color_blend_op, state.alpha_blend_op], [vk::BlendOp::MAX, vk::BlendOp::ADD]);
    }
}
