//! The exported functions, called by their names as C calls them. Numbers are those of `vkd3d_shader.h`.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each call passes what the header asks for")]

mod compile;
mod containers;
mod null;
mod scan;

use super::outcome::{INVALID_ARGUMENT, INVALID_SHADER, LOG_INFO, OK};
use super::types::*;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};

type Pointer = *mut c_void;

unsafe extern "C" {
    fn vkd3d_shader_compile(info: Pointer, out: Pointer, messages: Pointer) -> c_int;
    fn vkd3d_shader_preprocess(info: Pointer, out: Pointer, messages: Pointer) -> c_int;
    fn vkd3d_shader_scan(info: Pointer, messages: Pointer) -> c_int;
    fn vkd3d_shader_parse_dxbc(code: Pointer, flags: u32, out: Pointer, messages: Pointer) -> c_int;
    fn vkd3d_shader_serialize_dxbc(count: usize, sections: Pointer, out: Pointer, messages: Pointer) -> c_int;
    fn vkd3d_shader_parse_root_signature(code: Pointer, out: Pointer, messages: Pointer) -> c_int;
    fn vkd3d_shader_serialize_root_signature(signature: Pointer, out: Pointer, messages: Pointer) -> c_int;
    fn vkd3d_shader_convert_root_signature(out: Pointer, version: u32, source: Pointer) -> c_int;
    fn vkd3d_shader_parse_input_signature(code: Pointer, out: Pointer, messages: Pointer) -> c_int;
    fn vkd3d_shader_find_signature_element(signature: Pointer, semantic: Pointer, index: u32, stream: u32) -> Pointer;
    fn vkd3d_shader_build_varying_map(outputs: Pointer, inputs: Pointer, count: Pointer, map: Pointer);
    fn vkd3d_shader_get_version(major: Pointer, minor: Pointer) -> *const c_char;
    fn vkd3d_shader_get_supported_source_types(count: Pointer) -> Pointer;
    fn vkd3d_shader_get_supported_target_types(source_type: u32, count: Pointer) -> Pointer;
    fn vkd3d_shader_free_dxbc(description: Pointer);
    fn vkd3d_shader_free_messages(messages: Pointer);
    fn vkd3d_shader_free_root_signature(signature: Pointer);
    fn vkd3d_shader_free_scan_combined_resource_sampler_info(info: Pointer);
    fn vkd3d_shader_free_scan_descriptor_info(info: Pointer);
    fn vkd3d_shader_free_scan_signature_info(info: Pointer);
    fn vkd3d_shader_free_shader_code(code: Pointer);
    fn vkd3d_shader_free_shader_signature(signature: Pointer);
}

fn pointer<T>(value: &mut T) -> Pointer {
    std::ptr::from_mut(value).cast()
}

fn code_of(bytes: &[u8]) -> Code {
    Code { code: bytes.as_ptr(), size: bytes.len() }
}

fn list<T>(items: &[T]) -> List<T> {
    List { start: items.as_ptr(), count: items.len() as u32 }
}

fn text(text: &CStr) -> Text {
    Text(text.as_ptr())
}

/// A structure whose fields are all zero but for its kind.
fn chained<T: Chained>() -> T {
    let mut structure: T = unsafe { std::mem::zeroed() };
    unsafe { (*pointer(&mut structure).cast::<Link>()).kind = T::KIND };
    structure
}

/// The code that a call gives, or else its result and messages.
type Outcome = Result<Vec<u8>, (c_int, String)>;

/// Runs a call that takes room for code and for messages, and frees both.
fn outcome(call: impl FnOnce(Pointer, Pointer) -> c_int) -> Outcome {
    let (mut code, mut messages) = (Code::EMPTY, null_mut::<c_char>());
    let result = call(pointer(&mut code), pointer(&mut messages));
    let (bytes, printed) = (code.as_slice().to_vec(), Text(messages).get().unwrap_or_default().into_owned());
    unsafe {
        vkd3d_shader_free_shader_code(pointer(&mut code));
        vkd3d_shader_free_messages(messages.cast());
    }
    if result == OK { Ok(bytes) } else { Err((result, printed)) }
}

/// A `vkd3d_shader_compile_info` and the structures chained to it.
struct Request<'a> {
    source: &'a [u8],
    source_type: u32,
    options: Vec<CompileOption>,
    chain: *mut Link,
}

impl<'a> Request<'a> {
    fn new(source: &'a [u8], source_type: u32) -> Self {
        Self { source, source_type, options: Vec::new(), chain: null_mut() }
    }

    fn with<T: Chained>(mut self, structure: &'a mut T) -> Self {
        let link = pointer(structure).cast::<Link>();
        unsafe { (*link).next = std::mem::replace(&mut self.chain, link) };
        self
    }

    fn option(mut self, name: u32, value: u32) -> Self {
        self.options.push(CompileOption { name, value });
        self
    }

    fn info(&self, target_type: u32) -> CompileInfo {
        CompileInfo {
            link: Link { kind: CompileInfo::KIND, next: self.chain },
            source: code_of(self.source),
            source_type: self.source_type,
            target_type,
            options: self.options.as_ptr(),
            option_count: self.options.len() as u32,
            log_level: LOG_INFO,
            source_name: text(c"test.hlsl"),
        }
    }

    fn compile(self, target_type: u32) -> Outcome {
        outcome(|code, messages| unsafe { vkd3d_shader_compile(pointer(&mut self.info(target_type)), code, messages) })
    }

    fn text(self, target_type: u32) -> String {
        String::from_utf8(self.compile(target_type).unwrap()).unwrap()
    }
}

fn profile(name: &CStr) -> HlslSourceInfo {
    HlslSourceInfo { profile: text(name), ..chained() }
}

fn bytecode(hlsl: &str, name: &CStr) -> Vec<u8> {
    let target = if name.to_bytes()[3] < b'4' { target::D3DBC } else { target::DXBC };
    Request::new(hlsl.as_bytes(), source::HLSL).with(&mut profile(name)).compile(target).unwrap()
}

const TEXTURED: &str = "float4 tint; Texture2D t : register(t2); SamplerState s : register(s1);
    float4 main(float2 uv : UV) : SV_Target { return tint * t.Sample(s, uv); }";
