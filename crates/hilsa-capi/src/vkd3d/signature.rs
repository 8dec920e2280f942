//! Signatures, and the map between those of two stages.

use super::null::{present, required};
use super::outcome::{Failure, LOG_INFO, report};
use super::types::{Code, Text};
use crate::ffi;
use hilsa::interface::{self, Stage, SystemValue as System};
use hilsa_formats::container::Container;
use hilsa_formats::d3d9::{self, Usage};
use hilsa_formats::signature::{self, ComponentType, Element, MinPrecision, SignatureKind, SystemValue};
use std::ffi::{c_char, c_int};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct SignatureElement {
    semantic: Text,
    semantic_index: u32,
    stream: u32,
    system_value: u32,
    component_type: u32,
    register: u32,
    mask: u32,
    used_mask: u32,
    precision: u32,
}

#[repr(C)]
pub struct Signature {
    elements: *mut SignatureElement,
    count: u32,
}

/// The register numbers that vkd3d reports for `oPos` and `oPts`, which have no number in the bytecode.
const EARLY_POSITION: u32 = 10;
const EARLY_POINT_SIZE: u32 = 12;

/// The semantic and lanes of each declaration of an input, or of an output.
fn declared_masks(code: &[u8], is_output: bool) -> Vec<((Usage, u8), u8)> {
    let Ok(mut decoder) = d3d9::Decoder::new(code, 0) else { return Vec::new() };
    let declarations = std::iter::from_fn(|| decoder.read().ok()?).filter(|it| it.opcode == d3d9::Opcode::Dcl);
    let file = if is_output { d3d9::File::Output } else { d3d9::File::Input };
    declarations
        .filter_map(|it| Some((it.usage()?, it.destination.filter(|to| to.register.file == file)?.mask)))
        .collect()
}

impl Signature {
    pub const EMPTY: Self = Self { elements: std::ptr::null_mut(), count: 0 };

    /// One allocation, with the names after the elements.
    fn give(elements: &[Element], kind: SignatureKind, is_output: bool) -> Self {
        if elements.is_empty() {
            return Self::EMPTY;
        }
        let names: Vec<u8> = elements.iter().flat_map(|element| element.name.bytes().chain([0])).collect();
        let (start, mut name) = ffi::give_with_text(&names, elements.len());
        for (index, element) in elements.iter().enumerate() {
            let system_value =
                if kind == SignatureKind::Output { element.pixel_output() } else { element.system_value };
            let is_named = element.name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("SV_"));
            let converted = SignatureElement {
                semantic: Text(name),
                semantic_index: element.index,
                stream: element.stream,
                system_value: if is_named { system_value } else { element.system_value } as u32,
                component_type: [0, 1, 2, 3, 9, 10, 8, 6, 7, 5][element.component_type as usize],
                register: element.register,
                mask: element.mask.into(),
                used_mask: if is_output { element.mask & !element.usage_mask } else { element.usage_mask }.into(),
                precision: element.precision as u32,
            };
            // SAFETY: there is room for every element, and for every name with its zero.
            unsafe {
                ffi::write(start, index, converted);
                name = name.add(element.name.len() + 1);
            }
        }
        Self { elements: start, count: elements.len() as u32 }
    }

    pub fn of_container(bytes: &[u8], kind: SignatureKind, stage: Option<Stage>) -> Result<Self, Failure> {
        let elements = signature::find(&Container::parse(bytes)?, kind)?;
        let is_output =
            kind == SignatureKind::Output || kind == SignatureKind::PatchConstant && stage != Some(Stage::Domain);
        Ok(Self::give(&elements, kind, is_output))
    }

    /// Direct3D 9 bytecode has no signatures, so these are what the lifter made of its registers.
    pub fn of_legacy(elements: &[interface::Element], code: &[u8], is_output: bool) -> Self {
        let (declared, is_early) = (declared_masks(code, is_output), code.get(1) < Some(&3));
        let convert = |element: &interface::Element| {
            let is_same = |((usage, index), _): &&((Usage, u8), u8)| {
                usage.name().eq_ignore_ascii_case(&element.semantic) && u32::from(*index) == element.semantic_index
            };
            let (system_value, register) = match element.system_value {
                System::Position => (SystemValue::Position, if is_output { EARLY_POSITION } else { 0 }),
                System::PointSize => (SystemValue::None, EARLY_POINT_SIZE),
                System::Target => (SystemValue::Target, 0),
                System::Depth => (SystemValue::Depth, 0),
                System::IsFrontFace => (SystemValue::IsFrontFace, 1),
                _ => (SystemValue::None, 0),
            };
            let usage_mask =
                if is_early && is_output && element.semantic == "FOG" { 1 } else { element.register_mask() };
            let mask = declared.iter().find(is_same).filter(|_| !is_early).map_or(usage_mask, |&(_, mask)| mask);
            let (index, register, usage_mask) =
                (element.semantic_index, element.register.unwrap_or(register), usage_mask & mask);
            let (component_type, precision) = (ComponentType::F32, MinPrecision::Full);
            Element {
                name: "",
                index,
                system_value,
                component_type,
                register,
                mask,
                usage_mask,
                padding: 0,
                stream: 0,
                precision,
            }
        };
        let elements: Vec<_> =
            elements.iter().map(|element| Element { name: &element.semantic, ..convert(element) }).collect();
        Self::give(&elements, SignatureKind::Input, false)
    }

    fn as_slice(&self) -> &[SignatureElement] {
        // SAFETY: the caller has promised that the structure is valid.
        unsafe { ffi::slice(self.elements, self.count as usize) }
    }

    fn position(&self, semantic: &str, index: u32, stream: u32) -> Option<usize> {
        self.as_slice().iter().position(|element| {
            (element.semantic_index, element.stream) == (index, stream)
                && element.semantic.get().is_some_and(|own| own.eq_ignore_ascii_case(semantic))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_parse_input_signature(
    code: Option<&Code>,
    out: *mut Signature,
    messages: Option<&mut *mut c_char>,
) -> c_int {
    report(messages, LOG_INFO, || {
        let out = present(out)?;
        // SAFETY: the header asks for room for a signature, which need not be initialised.
        let put = |signature| unsafe { out.write(signature) };
        put(Signature::EMPTY);
        let code = required(code)?;
        super::container::check_hash(code.as_slice())?;
        put(Signature::of_container(code.as_slice(), SignatureKind::Input, None)?);
        Ok(Vec::new())
    })
}

#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_find_signature_element(
    signature: Option<&Signature>,
    semantic: Text,
    index: u32,
    stream: u32,
) -> *mut SignatureElement {
    let Some(signature) = signature else { return std::ptr::null_mut() };
    let found = semantic.get().and_then(|semantic| signature.position(&semantic, index, stream));
    found.map_or(std::ptr::null_mut(), |position| signature.elements.wrapping_add(position))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn vkd3d_shader_free_shader_signature(signature: Option<&mut Signature>) {
    let Some(signature) = signature else { return };
    // SAFETY: the header asks for a signature that this library gave.
    unsafe { ffi::release(&mut signature.elements) };
    signature.count = 0;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_build_varying_map(
    outputs: Option<&Signature>,
    inputs: Option<&Signature>,
    count: *mut u32,
    map: *mut [u32; 3],
) {
    if count.is_null() {
        return;
    }
    let (empty, mut written) = (Signature::EMPTY, 0);
    let (outputs, inputs) = (outputs.unwrap_or(&empty), inputs.filter(|_| !map.is_null()).unwrap_or(&empty));
    for input in inputs.as_slice().iter().filter(|input| input.system_value == 0) {
        let output = outputs.position(&input.semantic.get().unwrap_or_default(), input.semantic_index, 0);
        // SAFETY: the header asks for room for an entry for each input.
        unsafe { ffi::write(map, written, [output.map_or(outputs.count, |it| it as u32), input.register, input.mask]) };
        written += 1;
    }
    // SAFETY: the header asks for room for the count.
    unsafe { count.write(written as u32) }
}
