//! `vkd3d_shader_compile` and `vkd3d_shader_preprocess`.

use super::includes::Callbacks;
use super::library::supported_targets;
use super::null::{present, required};
use super::outcome::{Failure, LOG_ERROR, report};
use super::types::{Chained, Code, CompileInfo, option, source, target};
use super::{fixed_function, glsl, listing, request, scan, spirv};
use crate::ffi;
use hilsa::{Diagnostic, Target};
use std::ffi::{c_char, c_int};

const IMPLICIT_TRUNCATION: hilsa::Code = hilsa::Code(3206);

type Outcome = Result<(Vec<u8>, Vec<Diagnostic>), Failure>;

fn compile(info: &CompileInfo) -> Outcome {
    if info.link.kind != CompileInfo::KIND || !supported_targets(info.source_type).contains(&info.target_type) {
        let (source, target) = (info.source_type, info.target_type);
        return Err(Failure::invalid_argument(format!("source type {source} cannot become target type {target}")));
    }
    let input = request::checked_source(info)?;
    let mut options = request::source_options(info);
    let list = |code: &[u8]| listing::list(info, code);
    let (profile, stage) = (options.hlsl.profile.clone().unwrap_or_default(), request::stage(input, &options));
    match info.target_type {
        target::LISTING if info.source_type != source::HLSL => return Ok((list(input)?, Vec::new())),
        target::SPIRV | target::SPIRV_TEXT => options.spirv = spirv::options(info, stage)?,
        target::GLSL => (options.target, options.glsl) = (Target::Glsl, glsl::options(info, stage)),
        asked => {
            options.target = Target::of_fxc_profile(&profile)?;
            let own = if profile.starts_with("fx_") {
                target::EFFECT
            } else if options.target == Target::Dxbc {
                target::DXBC
            } else {
                target::D3DBC
            };
            if asked != own && asked != target::LISTING {
                return Err(Failure::invalid_argument(format!(
                    "the profile {profile} does not give target type {asked}"
                )));
            }
        }
    }
    fixed_function::apply(info, &mut options)?;
    let mut output = hilsa::compile(input, &options, &mut Callbacks::new(info.find()))?;
    if info.option(option::WARN_IMPLICIT_TRUNCATION) == Some(0) {
        output.warnings.retain(|warning| warning.code != IMPLICIT_TRUNCATION);
    }
    if matches!(info.target_type, target::SPIRV | target::SPIRV_TEXT) {
        spirv::check_capabilities(info, &output.code)?;
    }
    let code = match info.target_type {
        target::LISTING => list(&output.code)?,
        target::SPIRV_TEXT => spirv::as_text(&output.code)?,
        _ => output.code,
    };
    Ok((code, output.warnings))
}

/// # Safety
/// `out` must be null or have room for a `Code`, which need not be initialised.
unsafe fn deliver(
    info: Option<&CompileInfo>,
    out: *mut Code,
    messages: Option<&mut *mut c_char>,
    make: impl FnOnce(&CompileInfo) -> Outcome,
) -> c_int {
    report(messages, info.map_or(LOG_ERROR, |info| info.log_level), || {
        // SAFETY: the caller's promise. Some callers free the result of a failed call.
        unsafe { present(out)?.write(Code::EMPTY) };
        let (code, warnings) = make(required(info)?)?;
        // SAFETY: the caller's promise.
        unsafe { out.write(Code::give(&code)) };
        Ok(warnings)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_compile(
    info: Option<&CompileInfo>,
    out: *mut Code,
    messages: Option<&mut *mut c_char>,
) -> c_int {
    let make = |info: &CompileInfo| {
        let (is_scanned, made) = (scan::clear(info), compile(info)?);
        if is_scanned {
            scan::scan(info)?;
        }
        Ok(made)
    };
    // SAFETY: the header asks for the same.
    unsafe { deliver(info, out, messages, make) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_preprocess(
    info: Option<&CompileInfo>,
    out: *mut Code,
    messages: Option<&mut *mut c_char>,
) -> c_int {
    let make = |info: &CompileInfo| {
        let done = hilsa::preprocess(
            info.source.as_slice(),
            &request::source_options(info),
            &mut Callbacks::new(info.find()),
        )?;
        Ok((done.text.into_bytes(), done.warnings))
    };
    // SAFETY: the header asks for the same.
    unsafe { deliver(info, out, messages, make) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_shader_code(code: Option<&mut Code>) {
    if let Some(code) = code {
        // SAFETY: the header asks for code that this library gave.
        unsafe { ffi::free(code.code) }
    }
}
