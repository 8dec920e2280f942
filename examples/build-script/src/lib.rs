pub const RINGS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rings.spv"));

#[test]
fn the_shader_is_spirv() {
    assert_eq!(RINGS[..4], 0x0723_0203u32.to_le_bytes());
}
