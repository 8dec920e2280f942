use crate::*;
use hilsa::Target;
use hilsa::glsl::GlslVersion::{self, Desktop, Es};

fn try_glsl(source: &str, profile: &str, entry: &str, version: GlslVersion) -> Result<Output, String> {
    try_hlsl(source, profile, entry, |options| (options.target, options.glsl.version) = (Target::Glsl, version))
}

fn glsl(source: &str, profile: &str, entry: &str) -> Output {
    try_glsl(source, profile, entry, Desktop(450)).unwrap()
}

/// Each uniform as `name=binding`, in order. The text must say the same as the reflection.
fn uniforms(output: Output) -> Vec<String> {
    let (reflection, text) = (output.reflection.clone(), text(output));
    let describe = |uniform: &hilsa::glsl::Uniform| {
        let binding = format!("binding = {})", uniform.binding);
        assert!(
            text.lines().any(|line| line.contains(&binding) && line.contains(&format!(" {}", uniform.name))),
            "{text}"
        );
        format!("{}={}", uniform.name, uniform.binding)
    };
    let mut uniforms: Vec<_> = reflection.uniforms().iter().map(describe).collect();
    uniforms.sort();
    uniforms
}

#[test]
fn stages_share_a_binding_and_not_a_block() {
    assert_eq!(uniforms(glsl(TWO_STAGES, "vs_5_0", "vs")), ["Frame_b1_vs_block=1", "Object_b0_vs_block=0"]);
    assert_eq!(uniforms(glsl(TWO_STAGES, "ps_5_0", "ps")), ["Frame_b1_block=1"]);
}

#[test]
fn direct3d_9_stages_have_their_own_constants() {
    let source = "float4 c; float4 vs() : POSITION { return c; } float4 ps() : COLOR { return c; }";
    assert_eq!(uniforms(glsl(source, "vs_2_0", "vs")), ["Floats_b0_vs_block=0"]);
    assert_eq!(uniforms(glsl(source, "ps_2_0", "ps")), ["Floats_b0_block=4"]);
}

#[test]
fn a_texture_has_the_unit_of_its_register_and_a_spare_one_for_a_second_sampler() {
    let source = "Texture2D t : register(t3); SamplerState a : register(s1), b : register(s2);
        ByteAddressBuffer raw : register(t0); RWStructuredBuffer<uint> items : register(u2);
        float4 main() : SV_Target { items.IncrementCounter(); items[0] = raw.Load(0); return t.Sample(b, 0) + t.Sample(a, 0) + t.Load(0); }";
    let expected = ["items_u2_block=2", "items_u2_counter_block=26", "raw_t0_block=8", "t_t3_s1=3", "t_t3_s2=0"];
    assert_eq!(uniforms(glsl(source, "ps_5_0", "main")), expected);
}

#[test]
fn names_do_not_depend_on_whether_reflection_is_wanted() {
    let dxbc = try_hlsl(TWO_STAGES, "ps_5_0", "ps", |options| options.target = Target::Dxbc).unwrap().code;
    let output = try_compile(dxbc, |options| (options.target, options.skip_reflection) = (Target::Glsl, true));
    assert_eq!(uniforms(output.unwrap()), ["Frame_b1_block=1"]);
}

#[test]
fn a_register_has_the_type_of_its_first_element() {
    assert!(text(glsl(NARROW_INPUTS, "vs_5_0", "vs")).contains("layout(location = 2) flat out vec4 varying2;"));
    assert!(text(glsl(NARROW_INPUTS, "ps_5_0", "flat")).contains("layout(location = 2) flat in vec4 varying2;"));
}

#[test]
fn precise_is_kept_or_refused_and_the_position_is_invariant() {
    let source = "float4 a; float4 main(float4 p : P) : SV_Position { precise float4 r = (p + a) - a; return r; }";
    for version in [Desktop(330), Desktop(450), Es(310), Es(320)] {
        let text = text(try_glsl(source, "vs_5_0", "main", version).unwrap());
        assert!(text.contains("precise vec4") && text.contains("invariant gl_Position;"), "{text}");
    }
    assert!(try_glsl(source, "vs_5_0", "main", Es(300)).unwrap_err().contains("precise"));
}

#[test]
fn an_integer_uniform_never_is_a_float() {
    let text = text(glsl("uint4 n; float4 x; float4 main() : SV_Target { return x * (n >> 1); }", "ps_5_0", "main"));
    assert!(text.contains("uvec4 rows[2]") && !text.contains("floatBitsToUint"), "{text}");
}

#[test]
fn a_fraction_is_kept_below_one() {
    assert!(text(glsl(FRACTION, "ps_5_0", "main")).contains("fract(a) == 1.0 ? 0.99999994"));
}

#[test]
fn a_domain_shader_does_not_guess_the_tessellator() {
    assert!(try_glsl(TESSELLATION, "ds_5_0", "ds", Desktop(450)).unwrap_err().contains("--partitioning"));
}

#[test]
fn the_base_vertex_is_taken_off_in_every_version() {
    let source = "float4 main(uint v : SV_VertexID) : SV_Position { return v; }";
    for (version, base) in
        [(Desktop(460), "- gl_BaseVertex"), (Desktop(450), "gl_BaseVertexARB"), (Es(300), "uniform int base_vertex")]
    {
        assert!(text(try_glsl(source, "vs_4_0", "main", version).unwrap()).contains(base));
    }
}

#[test]
fn precise_arithmetic_spells_out_the_nan_that_drivers_fold_away() {
    let source = "float a; float2 main() : SV_Target { precise float2 r = float2(a - a, a * 0); return r; }";
    assert_eq!(text(glsl(source, "ps_5_0", "main")).matches("isnan(a) || isinf(a)").count(), 2);
}

#[test]
fn an_input_at_each_sample_needs_no_qualifier_on_the_output() {
    let text = text(glsl("float4 main(sample float4 c : C) : SV_Target { return c; }", "ps_5_0", "main"));
    assert!(text.contains("interpolateAtSample(varying0, gl_SampleID)") && !text.contains("sample in"), "{text}");
}

#[test]
fn two_stages_never_give_one_number_to_two_things() {
    let source = "Texture2D t : register(t0), high : register(t90); SamplerState a, b;
        ByteAddressBuffer raw : register(t24); RWByteAddressBuffer items : register(u1);
        cbuffer Low : register(b12) { float4 low; }; cbuffer Far : register(b0, space1) { float4 far; };
        float4 vs() : SV_Position { return t.SampleLevel(a, 0, 0) + high[(uint2)0] + raw.Load(0) + far; }
        float4 ps() : SV_Target { return t.Sample(b, 0) + t.Sample(a, 1) + items.Load(0) + low; }";
    let stages = [("vs_5_1", "vs"), ("ps_5_1", "ps")].map(|(profile, entry)| glsl(source, profile, entry).reflection);
    let numbers: Vec<_> = stages.iter().flat_map(|it| it.uniforms()).map(|it| (it.kind, it.binding)).collect();
    assert_eq!(numbers.iter().collect::<std::collections::HashSet<_>>().len(), 8, "{numbers:?}");
}
