//! What FXC accepts though it looks wrong, and what it refuses on request.

use super::{compile, expect, options, pixel, summary};
use hilsa::{FileIncludes, NoIncludes};

#[test]
fn what_a_profile_cannot_do_is_an_error_only_in_live_code() {
    let with_ids = |body: &str| format!("Texture2D<uint> ids; {}", pixel(body));
    expect(
        "ps_5_0",
        with_ids,
        &[
            ("uint id = ids.Sample(s, a.xy); float z = noise(a); return a;", ""),
            ("return ids.Sample(s, a.xy);", "E4582"),
            ("return noise(a);", "E4532"),
            ("tex2D(s, a.xy); EvaluateAttributeCentroid(a * 2); return a;", ""),
            ("return tex2D(s, a.xy);", "E3523"),
        ],
    );
    let load = |result: &str| pixel(&format!("uint status; a = t.Load(0, 0, status); return {result};"));
    expect("ps_4_0", load, &[("a", ""), ("status", "E4532")]);
    expect("ps_3_0", pixel, &[("asint(a); return asfloat(a) + countbits(3);", ""), ("return asint(a);", "E4532")]);
}

#[test]
fn an_integer_texture_can_be_gathered_with_a_comparison() {
    let source = "Texture2D<int4> t; SamplerComparisonState s;
        float4 main(float2 uv : T) : SV_Target { return t.GatherCmpRed(s, uv, 0); }";
    let code = compile("ps_5_0", source).unwrap().code;
    hilsa::compile(&code, &hilsa::Options::default(), &mut NoIncludes).unwrap();
}

#[test]
fn a_uniform_may_lie_in_the_padding_of_another() {
    let with =
        |buffer: &str| format!("struct S {{ float x; float4 y; }}; {buffer} float4 main() : SV_Target {{ return g; }}");
    expect(
        "ps_5_0",
        with,
        &[
            ("cbuffer c { float3x3 a : packoffset(c0); float g : packoffset(c0.w); }", ""),
            ("cbuffer c { float2 a[2] : packoffset(c0); float g : packoffset(c0.z); }", ""),
            ("cbuffer c { S a : packoffset(c0); float g : packoffset(c0.y); }", ""),
            ("tbuffer c { float4 a : packoffset(c0); float g : packoffset(c0.y); }", ""),
            ("cbuffer c { float2 a[2] : packoffset(c0); float g : packoffset(c1.y); }", "E4019"),
        ],
    );
}

#[test]
fn only_direct3d_9_reads_one_input_at_two_lengths() {
    let source = "float4 main(float2 a : TEXCOORD, float4 b : TEXCOORD) : SV_Target { return a.xyxy + b; }";
    assert_eq!(compile("ps_2_0", source).unwrap().reflection.inputs()[0].lanes, 4);
    assert!(compile("ps_5_0", source).is_err());
}

#[test]
fn modifiers_of_functions_and_scopes_without_braces() {
    let calling = |modifier: &str| format!("{modifier} float f() {{ return 1; }} {}", pixel("return f();"));
    expect("ps_5_0", calling, &[("shared", ""), ("volatile", ""), ("groupshared", ""), ("extern", "E3006")]);
    expect("ps_5_0", pixel, &[("if (u) float x = 1; x = 2; return x;", "")]);
}

#[test]
fn an_interface_must_be_one_object_on_every_path() {
    let with = |body: &str| {
        format!(
            "interface I {{ float f(); }}; class A : I {{ float k; float f() {{ return k; }} }}; A p, q; {}",
            pixel(body)
        )
    };
    expect(
        "ps_5_0",
        with,
        &[
            ("I x; x = p; for (int i = 0; i < n; i++) a *= x.f(); return a;", ""),
            ("I x; x = p; a *= x.f(); for (int i = 0; i < n; i++) { a *= x.f(); x = q; } return a;", "E3104"),
        ],
    );
}

#[test]
fn a_folder_before_two_dots_need_not_exist() {
    let mut includes = FileIncludes::new([env!("CARGO_MANIFEST_DIR")]);
    let source = b"#include \"absent/deeper/../../tests/hlsl/main.rs\"";
    _ = hilsa::preprocess(source, &options("ps_5_0"), &mut includes);
    assert!(includes.opened()[0].ends_with("tests/hlsl/main.rs"));
}

#[test]
fn strict_mode_refuses_old_spellings() {
    let outcome = |declaration: &str| {
        let (mut options, source) =
            (options("ps_5_0"), format!("{declaration} float4 main() : SV_Target {{ return 1; }}"));
        assert_eq!(summary(compile("ps_5_0", &source)), "");
        options.hlsl.strict = true;
        summary(hilsa::compile(source.as_bytes(), &options, &mut NoIncludes))
    };
    for old in [
        "sampler2D s;",
        "texture t;",
        "texture2D t;",
        "pixelshader p;",
        "sampler s = sampler_state {};",
        "Technique t {}",
    ] {
        assert_eq!(outcome(old), "E3086", "{old}");
    }
    assert_eq!(outcome("sampler s; Texture2D t; DWORD d; PixelShader p; technique n { pass o {} }"), "");
}

#[test]
fn libraries_are_refused_as_hilsas_own_lack() {
    let outcomes = ["lib_4_0", "lib_4_0_level_9_1_ps_only", "lib_5_0", "lib_5_1"].map(|it| summary(compile(it, "")));
    assert_eq!(outcomes, ["E9001", "E9001", "E9001", "E3506"]);
}
