//! Listings, with the signatures in front where a caller asks for them.

use super::outcome::Failure;
use super::types::{CompileInfo, option};
use hilsa::ListingOptions;
use hilsa_formats::container::Container;
use hilsa_formats::signature::{self, Element, MinPrecision, SignatureKind, SystemValue};
use hilsa_formats::sm4::{Decoder, ProgramType};

const FORMAT_SIGNATURES: u32 = 32;

pub fn list(info: &CompileInfo, code: &[u8]) -> Result<Vec<u8>, Failure> {
    let listing = hilsa::disassemble(code, &ListingOptions::default())?;
    let wants_signatures = info.option(option::FORMATTING).unwrap_or(0) & FORMAT_SIGNATURES != 0;
    let container = Container::parse(code).ok().filter(|_| wants_signatures);
    let Some((program, container)) = container.as_ref().and_then(|it| it.code().zip(Some(it))) else {
        return Ok(listing.into_bytes());
    };
    let version = Decoder::new(program)?.version();
    let mut text = format!("{version}\n");
    let is_domain = version.program == ProgramType::Domain;
    for (kind, title, prefix) in [
        (SignatureKind::Input, "input", if is_domain { "vicp" } else { "v" }),
        (SignatureKind::Output, "output", "o"),
        (SignatureKind::PatchConstant, "patch_constant", if is_domain { "vpc" } else { "o" }),
    ] {
        let elements = signature::find(container, kind)?;
        if !elements.is_empty() {
            text += &format!(".{title}\n");
        }
        let is_target = kind == SignatureKind::Output && version.program == ProgramType::Pixel;
        text.extend(elements.iter().map(|element| parameter(element, prefix, is_target)));
    }
    Ok(format!("{text}.text\n{listing}").into_bytes())
}

fn lanes(mask: u8) -> String {
    let letters = "xyzw".chars().zip(0..).filter(|(_, lane)| mask >> lane & 1 != 0).map(|(letter, _)| letter);
    (mask != 0).then_some('.').into_iter().chain(letters).collect()
}

fn parameter(element: &Element, prefix: &str, is_pixel_output: bool) -> String {
    let system_value = if is_pixel_output { element.pixel_output() } else { element.system_value };
    let index = if element.index == 0 { String::new() } else { element.index.to_string() };
    let used = if prefix == "o" { element.mask & !element.usage_mask } else { element.usage_mask };
    let place = match (element.register, system_value) {
        (Element::NO_REGISTER, SystemValue::Depth) => ", oDepth".into(),
        (Element::NO_REGISTER, SystemValue::DepthGreaterEqual) => ", oDepthGE".into(),
        (Element::NO_REGISTER, SystemValue::DepthLessEqual) => ", oDepthLE".into(),
        (Element::NO_REGISTER, SystemValue::Coverage) => ", oMask".into(),
        (Element::NO_REGISTER, SystemValue::StencilRef) => ", oStencilRef".into(),
        (Element::NO_REGISTER, _) => ", primID".into(),
        (register, _) => format!("{}, {prefix}{register}{}", lanes(element.mask), lanes(used)),
    };
    let precision = match element.precision {
        MinPrecision::Float16 => "FLOAT_16",
        MinPrecision::Float10 => "FIXED_8_2",
        MinPrecision::Int16 => "INT_16",
        MinPrecision::Uint16 => "UINT_16",
        _ => "NONE",
    };
    let stream = format!("m{}", element.stream);
    let mut fields = vec![element.component_type.name(), system_value.name(), precision, &stream];
    while fields.pop_if(|field| matches!(*field, "NONE" | "m0")).is_some() {}
    format!(".param {}{index}{place}, {}\n", element.name, fields.join(", "))
}
