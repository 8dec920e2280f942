//! The exported functions, called by their names as C calls them.

use super::outcome::{INVALID_ARGUMENT, OK};
use super::types::{Chained, Code, CompileInfo, Link, source, target};
use crate::ffi::Text;
use std::ffi::{c_int, c_void};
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

#[test]
fn a_null_pointer_is_an_invalid_argument() {
    let (none, mut room) = (null_mut(), [0u64; 16]);
    let zeros: Pointer = room.as_mut_ptr().cast();
    // SAFETY: each pointer is null, or leads to zeros that are larger than any of the structures, and a valid one.
    unsafe {
        for (input, out) in [(none, none), (none, zeros), (zeros, none)] {
            let results = [
                vkd3d_shader_compile(input, out, none),
                vkd3d_shader_preprocess(input, out, none),
                vkd3d_shader_parse_dxbc(input, 0, out, none),
                vkd3d_shader_serialize_dxbc(1, input, out, none),
                vkd3d_shader_parse_root_signature(input, out, none),
                vkd3d_shader_serialize_root_signature(input, out, none),
                vkd3d_shader_convert_root_signature(out, 2, input),
                vkd3d_shader_parse_input_signature(input, out, none),
                vkd3d_shader_scan(none, none),
            ];
            assert_eq!(results, [INVALID_ARGUMENT; 9]);
            vkd3d_shader_build_varying_map(input, input, out, none);
        }
        assert!(vkd3d_shader_find_signature_element(none, none, 0, 0).is_null());
        assert!(!vkd3d_shader_get_supported_source_types(none).is_null());
        assert!(!vkd3d_shader_get_supported_target_types(source::DXBC, none).is_null());
        let frees = [
            vkd3d_shader_free_dxbc,
            vkd3d_shader_free_messages,
            vkd3d_shader_free_root_signature,
            vkd3d_shader_free_scan_combined_resource_sampler_info,
            vkd3d_shader_free_scan_descriptor_info,
            vkd3d_shader_free_scan_signature_info,
            vkd3d_shader_free_shader_code,
            vkd3d_shader_free_shader_signature,
        ];
        frees.into_iter().for_each(|free| free(none));
    }
}

#[test]
fn spirv_text_has_vkd3ds_bindings() {
    let hlsl = "float4 tint; Texture2D t; SamplerState s; float4 main() : SV_Target { return tint * t.Sample(s, 0); }";
    let mut options = hilsa::Options::default();
    (options.target, options.hlsl.profile) = (hilsa::Target::Dxbc, Some("ps_4_0".into()));
    let dxbc = hilsa::compile(hlsl.as_bytes(), &options, &mut hilsa::NoIncludes).unwrap().code;
    let mut info = CompileInfo {
        link: Link { kind: CompileInfo::KIND, next: null_mut() },
        source: Code { code: dxbc.as_ptr(), size: dxbc.len() },
        source_type: source::DXBC,
        target_type: target::SPIRV_TEXT,
        options: null(),
        option_count: 0,
        log_level: 0,
        source_name: Text(null()),
    };
    let mut code = Code::EMPTY;
    // SAFETY: both structures are valid, and the text is copied before it is freed.
    let text = unsafe {
        assert_eq!(vkd3d_shader_compile((&raw mut info).cast(), (&raw mut code).cast(), null_mut()), OK);
        let text = String::from_utf8_lossy(code.as_slice()).into_owned();
        vkd3d_shader_free_shader_code((&raw mut code).cast());
        text
    };
    // The variables are declared as the code first uses them: the texture, the sampler, and then the constants.
    let bindings: Vec<_> = text.lines().filter_map(|line| line.split_once(" Binding ")).map(|it| it.1).collect();
    assert!(text.contains("OpEntryPoint Fragment") && bindings == ["2", "1", "0"], "{text}");
}
