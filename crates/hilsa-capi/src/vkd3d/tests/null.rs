//! Null pointers, where the header asks for real ones.

use super::*;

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
