//! What the library says about itself, and its log.

use super::types::{source, target};
use std::ffi::{CString, c_char, c_void};
use std::sync::RwLock;

/// The second argument is a `va_list`, which every platform's C passes as a pointer.
type Log = unsafe extern "C" fn(*const c_char, *mut c_void);

static LOG: RwLock<Option<Log>> = RwLock::new(None);

pub fn supported_targets(source_type: u32) -> &'static [u32] {
    match source_type {
        source::DXBC | source::DXIL | source::D3DBC => {
            &[target::SPIRV, target::SPIRV_TEXT, target::LISTING, target::GLSL]
        }
        source::HLSL => &[
            target::SPIRV,
            target::SPIRV_TEXT,
            target::LISTING,
            target::D3DBC,
            target::DXBC,
            target::GLSL,
            target::EFFECT,
        ],
        source::EFFECT => &[target::LISTING],
        _ => &[],
    }
}

pub fn log(message: &str) {
    let callback = LOG.read().ok().and_then(|callback| *callback);
    if let Some((callback, format)) =
        callback.zip(CString::new(format!("hilsa: {}\n", message.replace('%', "%%"))).ok())
    {
        let mut no_arguments = [0u64; 4];
        // SAFETY: the format takes no arguments, so the list is at most copied, and none is larger than this.
        unsafe { callback(format.as_ptr(), no_arguments.as_mut_ptr().cast()) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_set_log_callback(callback: Option<Log>) {
    if let Ok(mut log) = LOG.write() {
        *log = callback;
    }
}

#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_get_version(major: Option<&mut u32>, minor: Option<&mut u32>) -> *const c_char {
    major.into_iter().for_each(|major| *major = 1);
    minor.into_iter().for_each(|minor| *minor = 17);
    concat!("vkd3d-shader 1.17 (Hilsa ", env!("CARGO_PKG_VERSION"), ")\0").as_ptr().cast()
}

fn listed(list: &'static [u32], count: Option<&mut u32>) -> *const u32 {
    count.into_iter().for_each(|count| *count = list.len() as u32);
    if list.is_empty() { std::ptr::null() } else { list.as_ptr() }
}

#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_get_supported_source_types(count: Option<&mut u32>) -> *const u32 {
    listed(&[source::DXBC, source::HLSL, source::D3DBC, source::DXIL, source::EFFECT], count)
}

#[unsafe(no_mangle)]
extern "C" fn vkd3d_shader_get_supported_target_types(source_type: u32, count: Option<&mut u32>) -> *const u32 {
    listed(supported_targets(source_type), count)
}
