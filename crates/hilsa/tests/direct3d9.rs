//! Direct3D 9's profiles and its linking of stages.

use hilsa::{NoIncludes, Options, Target};

fn compile(source: &str, profile: &str) -> Vec<u8> {
    let mut options = Options::default();
    (options.target, options.hlsl.profile) = (Target::D3dbc, Some(profile.into()));
    hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap().code
}

#[test]
fn ps_1_1_spreads_a_component_with_one_dot_product() {
    let code = compile("float4 main(float4 c : COLOR) : COLOR { return c + c.x; }", "ps_1_1");
    assert_eq!(hilsa::disassemble(&code, &Default::default()).unwrap().matches("dp3").count(), 1);
}

#[test]
fn linking_keeps_fog_for_the_fixed_function() {
    let source = "float4 main(float4 p : POSITION, out float f : FOG, out float2 uv : TEXCOORD1) : POSITION
                  { f = p.z; uv = p.xy; return p; }";
    let mut options = Options::default();
    options.varyings = Some(Vec::new());
    let reflection = hilsa::reflect(&compile(source, "vs_2_0"), &options, &mut NoIncludes).unwrap();
    let has = |semantic| reflection.outputs().iter().any(|output| output.semantic == semantic);
    assert!(has("FOG") && !has("TEXCOORD"));
}

/// The tokens of a `ps_3_0` program.
fn pixel_shader(body: &[u32]) -> Vec<u8> {
    [&[0xffff_0300], body, &[0xffff]].concat().iter().flat_map(|token: &u32| token.to_le_bytes()).collect()
}

#[test]
fn texkill_of_an_integer_register_is_refused() {
    let code = pixel_shader(&[0x0100_0041, 0xf00f_0000]);
    let error = hilsa::compile(&code, &Options::default(), &mut NoIncludes).unwrap_err();
    assert!(error.to_string().contains("`texkill` needs"), "{error}");
}

#[test]
fn a_coissued_texldd_can_be_listed() {
    let code = pixel_shader(&[0x4500_005d, 0x800f_0000, 0x80e4_0000, 0xa0e4_0800, 0x80e4_0000, 0x80e4_0000]);
    assert!(hilsa::disassemble(&code, &Default::default()).unwrap().contains("texldd"));
}
