//! `vkd3d_shader_compile`.

use super::includes::Callbacks;
use super::outcome::{Failure, report};
use super::types::{Chained, Code, CompileInfo, source, target};
use super::{request, spirv};
use crate::ffi;
use hilsa::{Diagnostic, ListingOptions, Target};
use std::ffi::{c_char, c_int};

pub fn supported_targets(source_type: u32) -> &'static [u32] {
    match source_type {
        source::DXBC | source::DXIL | source::D3DBC => &[target::SPIRV, target::LISTING],
        source::HLSL => &[target::SPIRV, target::LISTING, target::D3DBC, target::DXBC],
        _ => &[],
    }
}

fn compile(info: &CompileInfo) -> Result<(Vec<u8>, Vec<Diagnostic>), Failure> {
    if info.link.kind != CompileInfo::KIND || !supported_targets(info.source_type).contains(&info.target_type) {
        let (source, target) = (info.source_type, info.target_type);
        return Err(Failure::invalid_argument(format!("source type {source} cannot become target type {target}")));
    }
    let (input, mut options) = (request::checked_source(info)?, request::source_options(info));
    let list = |code: &[u8]| hilsa::disassemble(code, &ListingOptions::default()).map(String::into_bytes);
    match info.target_type {
        target::LISTING if info.source_type != source::HLSL => return Ok((list(input)?, Vec::new())),
        target::SPIRV => options.spirv = spirv::options(info, request::stage(input, &options))?,
        target::D3DBC => options.target = Target::D3dbc,
        target::LISTING
            if options.hlsl.profile.iter().any(|it| matches!(it.as_bytes(), [_, _, _, b'1'..=b'3', ..])) =>
        {
            options.target = Target::D3dbc;
        }
        _ => options.target = Target::Dxbc,
    }
    super::fixed_function::apply(info, &mut options)?;
    let output = hilsa::compile(input, &options, &mut Callbacks::new(info.find()))?;
    if info.target_type == target::SPIRV {
        spirv::check_capabilities(info, &output.code)?;
    }
    Ok((if info.target_type == target::LISTING { list(&output.code)? } else { output.code }, output.warnings))
}

#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_compile(info: &CompileInfo, out: *mut Code, messages: Option<&mut *mut c_char>) -> c_int {
    report(messages, info.log_level, || {
        let (code, warnings) = compile(info)?;
        // SAFETY: the header asks for room for a `Code`, which need not be initialised.
        unsafe { out.write(Code::give(&code)) };
        Ok(warnings)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_shader_code(code: Option<&mut Code>) {
    if let Some(code) = code {
        // SAFETY: the header asks for code that this library gave.
        unsafe { ffi::free(code.code) }
    }
}
