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
