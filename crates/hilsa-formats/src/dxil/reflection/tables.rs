//! The comments with which DXC starts a listing.

use super::{Class, Field, FieldType, Reflection, Resource, ResourceKind, Shape};
use crate::Result;
use crate::container::{Container, Tag};
use crate::dxil::ShaderFlags;
use crate::features::Features;
use crate::listing::tables::FEATURES;
use crate::signature::{self, Element, MinPrecision, SystemValue};

/// The features of shader model 6, which follow those of [`FEATURES`].
const LATER_FEATURES: [&str; 19] = [
    "Wave level operations",
    "64-Bit integer",
    "View Instancing",
    "Barycentrics",
    "Use native low precision",
    "Shading Rate",
    "Raytracing tier 1.1 features",
    "Sampler feedback",
    "64-bit Atomics on Typed Resources",
    "64-bit Atomics on Group Shared",
    "Derivatives in mesh and amplification shaders",
    "Resource descriptor heap indexing",
    "Sampler descriptor heap indexing",
    "Reserved",
    "64-bit Atomics on Heap Resources",
    "Advanced Texture Ops",
    "Writeable MSAA Textures",
    "SampleCmp with gradient or bias",
    "Extended command info",
];

/// By component type.
const FORMATS: [&str; 19] = [
    "invalid",
    "i1",
    "i16",
    "u16",
    "i32",
    "u32",
    "i64",
    "u64",
    "f16",
    "f32",
    "f64",
    "snorm_f16",
    "unorm_f16",
    "snorm_f32",
    "unorm_f32",
    "snorm_f64",
    "unorm_f64",
    "p32i8",
    "p32u8",
];

/// Where the comment on a member starts.
const OFFSET_COLUMN: usize = 52;

/// What a container of DXIL needs of a device, its signatures, its names, and its buffers and bindings.
pub fn comment_tables(container: &Container) -> Result<String> {
    let mut out = String::new();
    let features = container.chunk(Tag::SFI0).map(Features::read).transpose()?.unwrap_or_default();
    let needs = FEATURES.iter().chain(&LATER_FEATURES).zip(0..).filter(|(_, bit)| features.bits() >> bit & 1 != 0);
    let needs: String = needs.map(|(need, _)| format!(";       {need}\n")).collect();
    if !needs.is_empty() {
        put!(out, ";\n; Note: shader requires additional functionality:\n{needs};\n");
    }
    for (tag, title) in [(Tag::ISG1, "Input"), (Tag::OSG1, "Output"), (Tag::PSG1, "Patch Constant")] {
        if let Some(chunk) = container.chunk(tag) {
            signature_table(&mut out, title, &signature::read(chunk)?, tag == Tag::ISG1);
        }
    }
    if let Some(name) = container.debug_name() {
        put!(out, "; shader debug name: {}\n", name.escape_debug());
    }
    if let Some(hash) = container.shader_hash() {
        put!(out, "; shader hash: {:032x}\n", u128::from_be_bytes(hash));
    }
    let reflection = Reflection::of_container(container)?;
    buffers(&mut out, &reflection);
    bindings(&mut out, &reflection);
    Ok(out)
}

fn signature_table(out: &mut String, title: &str, elements: &[Element], is_input: bool) {
    put!(out, ";\n; {title} signature:\n;\n");
    out.push_str("; Name                 Index   Mask Register SysValue  Format   Used\n");
    out.push_str("; -------------------- ----- ------ -------- -------- ------- ------\n");
    let has_streams = elements.iter().any(|element| element.stream != 0);
    let letters =
        |mask: u8| String::from_iter((0..4).map(|i| if mask >> i & 1 != 0 { b"xyzw"[i] as char } else { ' ' }));
    for element in elements {
        let used = if is_input { element.usage_mask } else { !element.usage_mask & 15 };
        let (mask, register, used) = if element.register == Element::NO_REGISTER {
            let register = match element.system_value {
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
        let name = if has_streams { format!("m{}:{}", element.stream, element.name) } else { element.name.into() };
        let format = match element.precision {
            MinPrecision::Float16 => "fp16",
            MinPrecision::Int16 => "int16",
            MinPrecision::Uint16 => "uint16",
            _ => element.component_type.name(),
        };
        let (index, value) = (element.index, element.system_value.name());
        put!(out, "; {name:<20} {index:>5} {mask:>6} {register:>8} {value:>8} {format:>7} {used:>6}\n");
    }
    out.push_str(if elements.is_empty() { "; no parameters\n" } else { ";\n" });
}

fn buffers(out: &mut String, reflection: &Reflection) {
    out.push_str(";\n; Buffer Definitions:\n;\n");
    let has_native_16_bit = reflection.flags.contains(ShaderFlags::NATIVE_16_BIT);
    for resource in reflection.listed_resources() {
        let (title, name) = match resource.kind {
            ResourceKind::ConstantBuffer | ResourceKind::TextureBuffer => (resource.kind.name(), &*resource.name),
            ResourceKind::StructuredBuffer => ("Resource bind info for", "$Element"),
            _ => continue,
        };
        put!(out, "; {title} {}\n; {{\n;\n", resource.name);
        match &resource.contents {
            Some(contents) => {
                member(out, contents, name, 0, 2, has_native_16_bit);
                put!(out, " Size: {:>5}\n", resource.size);
            }
            None => put!(out, ";   [{} x i8] (type annotation not present)\n", resource.size),
        }
        out.push_str(";\n; }\n;\n");
    }
}

/// A member's declaration and its offset, without the end of the line.
fn member(out: &mut String, field: &Field, name: &str, start: u32, indent: usize, has_native_16_bit: bool) {
    let (offset, margin) = (start.saturating_add(field.offset), " ".repeat(indent));
    let array = field.elements.map(|count| format!("[{count}]")).unwrap_or_default();
    let declaration = match &field.ty {
        &FieldType::Numbers { component_type, shape, .. } => {
            let order = match shape {
                Shape::Matrix { is_row_major: true, .. } => "row_major ",
                Shape::Matrix { .. } => "column_major ",
                _ => "",
            };
            let norm = match component_type {
                11 | 13 | 15 => "snorm_",
                12 | 14 | 16 => "unorm_",
                _ => "",
            };
            format!("{margin}{order}{norm}{} {name}{array};", field.ty.name_and_code(has_native_16_bit).0)
        }
        FieldType::Struct { name: type_name, fields } => {
            put!(out, "; {margin}struct {type_name}\n; {margin}{{\n;\n");
            for own in fields {
                member(out, own, &own.name, offset, indent + 4, has_native_16_bit);
                out.push_str(if matches!(own.ty, FieldType::Struct { .. }) { "\n;\n" } else { "\n" });
            }
            if fields.is_empty() {
                put!(out, "; {margin}    /* empty struct */\n");
            }
            put!(out, "; {margin}\n");
            format!("{margin}}} {name}{array}{};", if field.elements.is_some() { ";" } else { "" })
        }
    };
    put!(out, "; {declaration:<width$}; Offset: {offset:>4}", width = OFFSET_COLUMN);
}

fn bindings(out: &mut String, reflection: &Reflection) {
    out.push_str(";\n; Resource Bindings:\n;\n");
    out.push_str("; Name                                 Type  Format         Dim      ID      HLSL Bind  Count\n");
    out.push_str("; ------------------------------ ---------- ------- ----------- ------- -------------- ------\n");
    for resource in reflection.listed_resources() {
        let Resource { ref name, class, kind, id, space, register, count, samples, .. } = *resource;
        let access = match class {
            Class::Uav if resource.has_counter => "r/w+cnt",
            Class::Uav => "r/w",
            _ => "r/o",
        };
        let format = FORMATS.get(resource.component_type as usize).unwrap_or(&FORMATS[0]);
        let (format, dimension) = match kind {
            ResourceKind::ConstantBuffer | ResourceKind::Sampler => ("NA", "NA".into()),
            ResourceKind::RawBuffer => ("byte", access.into()),
            ResourceKind::StructuredBuffer => ("struct", access.into()),
            _ if samples != 0 => (*format, format!("{}{samples}", kind.name())),
            _ => (*format, kind.name().to_owned()),
        };
        let letter = ["t", "u", "cb", "s"][class as usize];
        let id = format!("{}{id}", letter.to_uppercase());
        let place = if space == 0 { format!("{letter}{register}") } else { format!("{letter}{register},space{space}") };
        let count = if count == Resource::UNBOUNDED { "unbounded".into() } else { count.to_string() };
        put!(out, "; {name:<31}{:>10}{format:>8}{dimension:>12}{id:>8}{place:>15}{count:>6}\n", class.name());
    }
    out.push_str(";\n");
}
