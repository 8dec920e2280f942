//! Engines set Direct3D 9's constants by number, so each uniform must be where FXC puts it. The expected registers
//! are those of FXC 10.1.

use hilsa::{Error, FlowPreference, NoIncludes, Options, Target};

fn listing_with(source: &str, profile: &str, flow: FlowPreference) -> Result<String, Error> {
    let mut options = Options::default();
    (options.target, options.hlsl.profile) = (Target::of_profile(profile), Some(profile.into()));
    options.hlsl.flow = flow;
    hilsa::disassemble(&hilsa::compile(source.as_bytes(), &options, &mut NoIncludes)?.code, &Default::default())
}

fn shader(declarations: &str, body: &str, profile: &str) -> Result<String, Error> {
    let output = if profile.starts_with("ps") { "COLOR" } else { "POSITION" };
    let source = format!("{declarations}\nfloat4 main(float4 v : TEXCOORD) : {output} {{ {body} return v; }}");
    listing_with(&source, profile, FlowPreference::BySize)
}

/// Each uniform's name, first register and size.
fn registers(declarations: &str, body: &str, profile: &str) -> String {
    let listing = shader(declarations, body, profile).unwrap();
    let rows = listing.lines().skip_while(|line| !line.contains("-----")).skip(1);
    let rows = rows.map_while(|line| line.strip_prefix("//   ")).map(|row| row.split_whitespace().collect::<Vec<_>>());
    rows.map(|row| row.join(" ")).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_boolean_takes_the_register_that_it_names() {
    for profile in ["vs_2_0", "vs_3_0", "ps_3_0"] {
        assert_eq!(registers("bool on : register(b5);", "if (on) v *= 3;", profile), "on b5 1");
        assert_eq!(registers("bool on : register(b5);", "if (!on) v *= 3;", profile), "on b5 1");
        assert_eq!(registers("bool on[3] : register(b1);", "if (v.x > 0) { if (on[1]) v *= 3; }", profile), "on b1 2");
        assert_eq!(
            registers("bool on : register(c7);", &format!("if (on) {{ {} }}", "v = exp2(v);".repeat(9)), profile),
            "on c7 1"
        );
    }
}

#[test]
fn a_boolean_without_a_register_is_a_float_if_its_branch_is_cheap() {
    let steps = |count| format!("if (on) {{ {} }}", "v = v * v.yzwx + 1;".repeat(count));
    assert_eq!(registers("bool on;", &steps(24), "ps_3_0"), "on c0 1");
    assert_eq!(registers("bool on;", &steps(25), "ps_3_0"), "on b0 1");
    assert_eq!(registers("bool on;", &steps(25).replace("(on)", "(on == true)"), "ps_3_0"), "on c0 1");
}

#[test]
fn a_uniform_is_not_moved_from_its_bank_in_silence() {
    for (declaration, body) in [("bool u : register(b2);", "v *= u;"), ("int u : register(i2);", "v += u;")] {
        let error = shader(declaration, body, "vs_3_0").unwrap_err().to_string();
        assert!(error.contains("X4509") && error.contains("`u`"), "{error}");
    }
}

#[test]
fn every_number_of_a_variable_has_its_own_integer_or_boolean_register() {
    let count = |limit| format!("for (int i = 0; i < {limit}; i++) v = v * v.yzwx;");
    assert_eq!(registers("int3 n;", &count("n.z"), "vs_2_0"), "n i0 3");
    assert_eq!(registers("struct S { float2 f; int n; }; S s[2];", &count("s[1].n"), "vs_2_0"), "s i0 6");
    assert_eq!(
        registers("struct S { float3 f; bool b; }; S s : register(b2);", "if (s.b) v *= 3;", "ps_3_0"),
        "s b2 4"
    );
}

#[test]
fn a_loop_over_a_short_array_is_unrolled_and_its_count_is_a_float() {
    let body = "for (int i = 0; i < n; i++) v = v * a[i];";
    assert_eq!(registers("int n; float4 a[4];", body, "vs_2_0"), "a c0 4, n c4 1");
    assert_eq!(registers("int n; float4 a[5];", body, "vs_2_0"), "n i0 1, a c0 5");
    assert_eq!(registers("int n; float4 a;", body, "vs_2_0"), "n c0 1, a c1 1");
}

#[test]
fn an_array_ends_where_its_indices_do() {
    let cases = [
        ("[loop] for (int i = 1; i < 5; i++) v = v * a[i + 2];", 7),
        ("v = a[saturate(v.x) * 5];", 6),
        ("v = a[frac(v.x) * 5];", 5),
        ("v = a[v.x];", 20),
    ];
    for (body, size) in cases {
        assert_eq!(
            registers("float4 a[20], k;", &format!("{body} v += k;"), "vs_3_0"),
            format!("a c0 {size}, k c{size} 1")
        );
    }
    assert_eq!(registers("float4x4 m[3];", "v = m[v.x]._m00;", "vs_2_0"), "m c0 12");
}

#[test]
fn a_vertex_shader_may_use_constants_past_256() {
    assert_eq!(registers("float4 far[40] : register(c2100);", "v = far[v.x];", "vs_3_0"), "far c2100 40");
}

#[test]
fn promised_constants_are_read_and_kept_from_uniforms() {
    let declarations = "#pragma def (vs, c0, 0.0f, 1, 4, -0.25)\nfloat4 k;";
    assert_eq!(registers(declarations, "v = v * 0.25 * k;", "vs_2_0"), "k c1 1");
    let listing = shader(declarations, "v = v * 4;", "vs_2_0").unwrap();
    assert!(listing.contains("c0.z") && !listing.contains("def"), "{listing}");
    assert_eq!(registers(declarations, "v = v * k;", "ps_2_0"), "k c0 1");
}

#[test]
fn a_branch_around_a_counted_loop_is_flattened_where_it_cannot_stay() {
    let body = "if (v.x > 0) for (int i = 0; i < n; i++) for (int j = 0; j < 30; j++) v = v * v.yzwx;";
    assert_eq!(registers("int n;", body, "vs_2_0"), "n i0 1");
}

#[test]
fn long_chains_of_exits_fit() {
    let lamps = "float4 sum = 0; for (int i = 0; i < 40; i++) { if (i >= n) break; sum += sqrt(a[i] * v); } v = sum;";
    shader("int n; float4 a[40];", lamps, "ps_3_0").unwrap();
    let march = "float4 sum = 0; for (int i = 0; i < 48; i++) { sum += tex2D(s, v.xy) * (1 - sum.a); if (sum.a > 0.9) break; v.xy += v.zw; } v = sum;";
    shader("sampler s;", march, "ps_3_0").unwrap();
    let chain: String = (0..80).map(|step| format!("if (v.x < {step}) v.y = v.z * {step}; else ")).collect();
    let source = format!("float4 main(float4 v : V) : SV_Target {{ {chain} v = 0; return v; }}");
    listing_with(&source, "ps_5_0", FlowPreference::BySize).unwrap();
}

#[test]
fn flow_control_is_avoided_or_preferred_on_request() {
    let has_flow = |body: &str, flow| {
        let source = format!("Texture2D t; float4 main(float4 v : V) : SV_Target {{ {body} return v; }}");
        let listing = listing_with(&source, "ps_4_0", flow).unwrap();
        ["loop", "if_"].map(|word| listing.contains(word))
    };
    let small = "for (int i = 0; i < 2; i++) v *= v; if (v.x > 0) v += 1;";
    let large = "for (int i = 0; i < 90; i++) v *= t[v.xy]; if (v.x > 0) v += t[v.zw];";
    assert_eq!(has_flow(small, FlowPreference::BySize), [false; 2]);
    assert_eq!(has_flow(small, FlowPreference::Prefer), [true; 2]);
    assert_eq!(has_flow(large, FlowPreference::BySize), [true; 2]);
    assert_eq!(has_flow(large, FlowPreference::Avoid), [false; 2]);
}

#[test]
fn an_integer_counts_a_loop_with_a_continue_or_a_second_test() {
    for profile in ["vs_3_0", "ps_3_0"] {
        for body in [
            "for (int i = 0; i < n; i++) { if (v.x > i) continue; v *= v; }",
            "for (int i = 0; i < 20 && i < n; i++) v *= v;",
        ] {
            assert_eq!(registers("int n;", body, profile), "n i0 1", "{body}");
        }
    }
    for test in ["i < n && v.x < 9", "i < 3 && i < n"] {
        assert_eq!(registers("int n;", &format!("for (int i = 0; {test}; i++) v *= v;"), "ps_3_0"), "n c0 1");
    }
}

#[test]
fn an_array_that_ends_a_loop_reaches_to_its_last_index() {
    let body = "for (int i = 0; i < n * 4; i += 4) v += k[i] * v;";
    assert_eq!(registers("int n; float4 k[40];", body, "vs_3_0"), "k c0 37, n c37 1");
}
