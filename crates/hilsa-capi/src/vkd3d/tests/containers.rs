//! Containers and root signatures, taken apart and put together again.

use super::*;

#[repr(C)]
struct Section {
    tag: [u8; 4],
    data: Code,
}

#[repr(C)]
struct ContainerDescription {
    tag: [u8; 4],
    checksum: [u32; 4],
    version: u32,
    size: usize,
    section_count: usize,
    sections: *mut Section,
}

#[repr(C)]
union RootContents {
    /// The register, the space and the count.
    constants: [u32; 3],
    table: [Pointer; 2],
}

#[repr(C)]
struct RootParameter {
    kind: u32,
    contents: RootContents,
    visibility: u32,
}

#[repr(C)]
struct RootSignature {
    version: u32,
    /// What follows is a structure of its own.
    aligned_as_pointer: [Pointer; 0],
    parameter_count: u32,
    parameters: *const RootParameter,
    sampler_count: u32,
    samplers: *const [u32; 13],
    flags: u32,
}

#[test]
fn a_container_is_its_sections() {
    let mut dxbc = bytecode(TEXTURED, c"ps_4_0");
    let parse = |dxbc: &[u8], flags| unsafe {
        let mut description: ContainerDescription = std::mem::zeroed();
        (
            vkd3d_shader_parse_dxbc(pointer(&mut code_of(dxbc)), flags, pointer(&mut description), null_mut()),
            description,
        )
    };
    let (result, mut parsed) = parse(&dxbc, 0);
    assert_eq!((result, &parsed.tag, parsed.version, parsed.size), (OK, b"DXBC", 1, dxbc.len()));
    let (count, sections) = (parsed.section_count, parsed.sections);
    let tags: Vec<_> = unsafe { crate::ffi::slice(sections, count) }.iter().map(|section| &section.tag).collect();
    assert_eq!(tags, [b"RDEF", b"ISGN", b"OSGN", b"SHDR", b"STAT"]);
    let again =
        outcome(|code, messages| unsafe { vkd3d_shader_serialize_dxbc(count, sections.cast(), code, messages) });
    assert_eq!(again.unwrap(), dxbc);
    unsafe { vkd3d_shader_free_dxbc(pointer(&mut parsed)) };

    dxbc[4] ^= 1;
    const IGNORE_CHECKSUM: u32 = 1;
    let (result, mut parsed) = parse(&dxbc, IGNORE_CHECKSUM);
    assert_eq!([parse(&dxbc, 0).0, result], [INVALID_ARGUMENT, OK]);
    unsafe { vkd3d_shader_free_dxbc(pointer(&mut parsed)) };
}

#[test]
fn a_root_signature_is_parsed_converted_and_serialised() {
    use hilsa::root_signature::{Version, compile};
    let text = "RootFlags(DENY_VERTEX_SHADER_ROOT_ACCESS), RootConstants(b1, space = 2, num32BitConstants = 3), UAV(u4), \
                DescriptorTable(SRV(t5, numDescriptors = 6), CBV(b7, offset = 8)), StaticSampler(s9, maxAnisotropy = 4)";
    let [old, new] = [Version::V1_0, Version::V1_1].map(|version| compile(text, "", version).unwrap());
    let serialised = |signature: &mut RootSignature| {
        outcome(|code, messages| unsafe { vkd3d_shader_serialize_root_signature(pointer(signature), code, messages) })
    };
    unsafe {
        let [mut parsed, mut converted]: [RootSignature; 2] = std::mem::zeroed();
        assert_eq!(
            vkd3d_shader_parse_root_signature(pointer(&mut code_of(&new)), pointer(&mut parsed), null_mut()),
            OK
        );
        assert_eq!((parsed.version, parsed.parameter_count, parsed.sampler_count, parsed.flags), (2, 3, 1, 2));
        assert_eq!(((*parsed.parameters).kind, (*parsed.parameters).contents.constants), (1, [1, 2, 3]));
        assert_eq!(((*parsed.samplers)[5], (*parsed.samplers)[10]), (4, 9));
        assert_eq!(serialised(&mut parsed).unwrap(), new);

        let mut convert =
            |version| vkd3d_shader_convert_root_signature(pointer(&mut converted), version, pointer(&mut parsed));
        assert_eq!([convert(2), convert(7), convert(1)], [INVALID_ARGUMENT, INVALID_ARGUMENT, OK]);
        assert_eq!(serialised(&mut converted).unwrap(), old);
        vkd3d_shader_free_root_signature(pointer(&mut parsed));
        vkd3d_shader_free_root_signature(pointer(&mut converted));
    }
}
