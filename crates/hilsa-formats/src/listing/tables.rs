//! The comments about features, signatures and stage settings.

use crate::Result;
use crate::container::Container;
use crate::features::Features;
use crate::signature::{self, Element, MinPrecision, SignatureKind, SystemValue};
use crate::sm4::{Program, ProgramType, control};
use crate::statistics::{Statistic, Statistics};

/// What the listing says of each feature, in the order of their bits.
pub(crate) const FEATURES: [&str; 14] = [
    "Double-precision floating point",
    "Raw and Structured buffers",
    "UAVs at every shader stage",
    "64 UAV slots",
    "Minimum-precision data types",
    "Double-precision extensions for 11.1",
    "Shader extensions for 11.1",
    "Comparison filtering for feature level 9",
    "Tiled resources",
    "PS Output Stencil Ref",
    "PS Inner Coverage",
    "Typed UAV Load Additional Formats",
    "Raster Ordered UAVs",
    "SV_RenderTargetArrayIndex or SV_ViewportArrayIndex from any shader feeding rasterizer",
];

pub(crate) const SIGNATURES: [(SignatureKind, &str); 3] = [
    (SignatureKind::PatchConstant, "Patch Constant"),
    (SignatureKind::Input, "Input"),
    (SignatureKind::Output, "Output"),
];

pub(super) fn notes(out: &mut String, features: Features, program: &Program, needs_debug_layer: bool) {
    let shown = features - Features::RAW_AND_STRUCTURED_BUFFERS;
    let mut needs: Vec<&str> =
        (0..FEATURES.len()).filter(|bit| shown.bits() >> bit & 1 != 0).map(|bit| FEATURES[bit]).collect();
    if program.global_flags() & control::EARLY_DEPTH_STENCIL != 0 {
        needs.insert(usize::from(features.contains(Features::DOUBLES)), "Early depth-stencil");
    }
    if !needs.is_empty() {
        out.push_str("// Note: shader requires additional functionality:\n");
        needs.iter().for_each(|need| put!(out, "//       {need}\n"));
        out.push_str("//\n//\n");
    }
    if needs_debug_layer {
        out.push_str("// Note: SHADER WILL ONLY WORK WITH THE DEBUG SDK LAYER ENABLED.\n//\n//\n");
    }
}

pub(super) fn signatures(out: &mut String, container: &Container, program: ProgramType) -> Result<()> {
    for (kind, title) in SIGNATURES {
        let elements = signature::find(container, kind)?;
        if kind == SignatureKind::PatchConstant && !matches!(program, ProgramType::Hull | ProgramType::Domain) {
            continue;
        }
        put!(out, "// {title} signature:\n//\n");
        out.push_str("// Name                 Index   Mask Register SysValue  Format   Used\n");
        out.push_str("// -------------------- ----- ------ -------- -------- ------- ------\n");
        let streams = elements.iter().any(|element| element.stream != 0);
        for element in &elements {
            signature_row(out, element, kind, program, streams);
        }
        if elements.is_empty() {
            put!(out, "// no {title}\n");
        } else {
            out.push_str("//\n");
        }
        if kind != SignatureKind::Output {
            out.push_str("//\n");
        }
    }
    Ok(())
}

/// Whether the signature's usage masks tell what is never written, not what is read.
pub(crate) fn is_written(kind: SignatureKind, program: ProgramType) -> bool {
    kind == SignatureKind::Output || (kind == SignatureKind::PatchConstant && program == ProgramType::Hull)
}

fn signature_row(out: &mut String, element: &Element, kind: SignatureKind, program: ProgramType, streams: bool) {
    let written = is_written(kind, program);
    let value = if written && program == ProgramType::Pixel { element.pixel_output() } else { element.system_value };
    let used = if written { element.mask & !element.usage_mask } else { element.usage_mask };
    let letters =
        |mask: u8| String::from_iter((0..4).map(|i| if mask >> i & 1 != 0 { b"xyzw"[i] as char } else { ' ' }));
    let (mask, register, used) = if element.register == Element::NO_REGISTER {
        let register = match value {
            SystemValue::Depth => "oDepth",
            SystemValue::DepthGreaterEqual => "oDepthGE",
            SystemValue::DepthLessEqual => "oDepthLE",
            SystemValue::Coverage => "oMask",
            SystemValue::StencilRef => "   oStencilRef",
            SystemValue::PrimitiveId => "primID",
            _ => "special",
        };
        ("N/A".into(), register.into(), if used != 0 { "YES" } else { "NO" }.into())
    } else {
        (letters(element.mask), element.register.to_string(), letters(used))
    };
    let name = if streams { format!("m{}:{}", element.stream, element.name) } else { element.name.into() };
    let format =
        if element.precision == MinPrecision::Full { element.component_type.name() } else { element.precision.name() };
    put!(out, "// {name:<20} {:>5} {mask:>6} {register:>8} {:>8} {format:>7} {used:>6}\n", element.index, value.name());
}

pub(super) fn stage(out: &mut String, statistics: &Statistics, program: ProgramType) {
    let name = |names: &[&'static str], statistic: Statistic| {
        names.get((statistics[statistic] as usize).wrapping_sub(1)).copied().unwrap_or("Undefined")
    };
    if program == ProgramType::Pixel && statistics[Statistic::SampleFrequency] != 0 {
        out.push_str("// Pixel Shader runs at sample frequency\n//\n");
    }
    if matches!(program, ProgramType::Hull | ProgramType::Domain) {
        let domain = name(&["Isoline", "Triangle", "Quadrilateral"], Statistic::TessDomain);
        out.push_str("// Tessellation Domain   # of control points\n// -------------------- --------------------\n");
        put!(out, "// {domain:<20} {:>20}\n//\n", statistics[Statistic::ControlPoints]);
    }
    if program == ProgramType::Hull {
        let output =
            name(&["Point", "Line", "Clockwise Triangles", "Counter-Clockwise Triangles"], Statistic::TessOutput);
        let partitioning =
            name(&["Integer", "Integer Power of 2", "Odd Fractional", "Even Fractional"], Statistic::TessPartitioning);
        out.push_str("// Tessellation Output Primitive  Partitioning Type \n");
        out.push_str("// ------------------------------ ------------------\n");
        put!(out, "// {output:<30} {partitioning:<18}\n//\n");
    }
}
