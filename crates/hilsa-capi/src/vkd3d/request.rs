//! A `vkd3d_shader_compile_info` as Hilsa's options.

use super::outcome::Failure;
use super::types::{CompileInfo, HlslSourceInfo, PreprocessInfo, option, source};
use hilsa::interface::Stage;
use hilsa::{Diagnostic, Format, Options};
use hilsa_formats::container::{Container, Tag};

const ROW_MAJOR: u32 = 1;
const MAP_SEMANTIC_NAMES: u32 = 1;

/// The options that do not depend on the target.
pub fn source_options(info: &CompileInfo) -> Options {
    let mut options = Options::default();
    // Messages about a binary give offsets, and no name.
    if !matches!(info.source_type, source::DXBC | source::DXIL | source::D3DBC) {
        options.name = info.source_name.get().map_or("<anonymous>".into(), Into::into);
    }
    options.skip_reflection = true;
    options.d3d9.declared_registers = true;
    options.d3d9.skip_preshader = true;
    let hlsl = &mut options.hlsl;
    // Callers use one chain for every source type, and its entry point must not choose a DXIL library's shader.
    if let Some(source) = info.find::<HlslSourceInfo>().filter(|_| info.source_type == source::HLSL) {
        hlsl.entry = source.entry_point.get().map(Into::into);
        hlsl.profile = source.profile.get().map(Into::into);
    }
    for definition in info.find::<PreprocessInfo>().map_or(&[][..], |it| it.macros.as_slice()) {
        let [name, value] = [&definition.name, &definition.value].map(|text| text.get().unwrap_or_default().into());
        hlsl.defines.push((name, value));
    }
    hlsl.defines.retain(|(name, _)| crate::is_macro_name(name));
    hlsl.child_effect = info.option(option::CHILD_EFFECT).is_some_and(|value| value != 0);
    hlsl.unbounded_tables = true;
    hlsl.row_major = info.option(option::PACK_MATRIX_ORDER) == Some(ROW_MAJOR);
    hlsl.backwards_compatible = info.option(option::BACKWARD_COMPATIBILITY).unwrap_or(0) & MAP_SEMANTIC_NAMES != 0;
    options
}

/// Direct3D 9 takes shaders without a size, so its translation layers may not know one.
///
/// # Safety
/// `start` must point to a program that has its end token, and outlives `'a`.
unsafe fn up_to_end_token<'a>(start: *const u8) -> &'a [u8] {
    const END: u32 = 0xffff;
    const COMMENT: u32 = 0xfffe;
    const DEF: u32 = 81;
    // SAFETY: the caller's promise, since the walk stops at the end token.
    let word = |index: usize| unsafe { start.cast::<u32>().add(index).read_unaligned() };
    let (has_lengths, mut at) = (word(0) & 0xff00 >= 0x200, 1);
    while word(at) != END {
        // Before shader model 2, only a parameter's top bit tells it from an instruction.
        let operands = match word(at) & 0x8000_ffff {
            COMMENT => word(at) >> 16,
            _ if has_lengths => word(at) >> 24 & 15,
            DEF => 5,
            _ => 0,
        };
        at += 1 + operands as usize;
    }
    // SAFETY: as above.
    unsafe { crate::ffi::slice(start, 4 * (at + 1)) }
}

/// The input, if it is in the format that the caller says.
pub fn checked_source(info: &CompileInfo) -> Result<&[u8], Failure> {
    let is_unmeasured =
        info.source_type == source::D3DBC && info.source.size > isize::MAX as usize && !info.source.code.is_null();
    // SAFETY: a caller who gives no size promises a whole program.
    let input = if is_unmeasured { unsafe { up_to_end_token(info.source.code) } } else { info.source.as_slice() };
    match (info.source_type, Format::of(input)) {
        (source::HLSL, _) if info.find::<HlslSourceInfo>().is_none() => {
            Err(Failure::invalid_argument("HLSL needs a vkd3d_shader_hlsl_source_info"))
        }
        (source::DXBC | source::DXIL, Format::Container) | (source::D3DBC, Format::D3dbc) => Ok(input),
        (source::HLSL, Format::Hlsl) | (source::EFFECT, Format::Container | Format::Effect) => Ok(input),
        (source::DXBC | source::DXIL, _) => Err(Failure::invalid_argument("the source is not a DXBC container")),
        (source::HLSL | source::D3DBC | source::EFFECT, _) => {
            Err(Diagnostic::bad_binary(0, "the source is in another format").into())
        }
        (other, _) => Err(Failure::invalid_argument(format!("source type {other} is not supported"))),
    }
}

/// The stage of an input that has not been read yet, which chooses among the caller's bindings.
pub fn stage(input: &[u8], options: &Options) -> Option<Stage> {
    const STAGES: [(&str, Stage); 6] = [
        ("ps", Stage::Pixel),
        ("vs", Stage::Vertex),
        ("gs", Stage::Geometry),
        ("hs", Stage::Hull),
        ("ds", Stage::Domain),
        ("cs", Stage::Compute),
    ];
    let number = match Format::of(input) {
        Format::Hlsl => {
            STAGES.iter().position(|(prefix, _)| options.hlsl.profile.iter().any(|it| it.starts_with(prefix)))?
        }
        Format::D3dbc => usize::from(input[2] == 0xfe),
        _ => {
            let container = Container::parse(input).ok()?;
            usize::from(*container.first_of(&[Tag::SHDR, Tag::SHEX, Tag::DXIL])?.data.get(2)?)
        }
    };
    STAGES.get(number).map(|&(_, stage)| stage)
}
