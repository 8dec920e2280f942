//! Shapes of source whose code must stay short. `tests/matrix-blending.shader_test` checks their values.

use hilsa::{NoIncludes, Options, Target};

/// The mnemonic of each instruction, and the number of temporaries.
fn code(source: &str, profile: &str) -> (Vec<String>, usize) {
    let mut options = Options::default();
    (options.target, options.hlsl.profile) = (Target::of_profile(profile), Some(profile.into()));
    let code = hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap().code;
    let listing = hilsa::disassemble(&code, &Default::default()).unwrap();
    let words = listing.lines().filter_map(|line| line.split_whitespace().next());
    let is_code = |word: &&str| !["//", "dcl", "def", "vs_", "ps_", "ret"].iter().any(|start| word.starts_with(start));
    let temps = (0..).take_while(|number| listing.contains(&format!(" r{number}"))).count();
    (words.filter(is_code).map(str::to_owned).collect(), temps)
}

#[test]
fn blended_matrices_stay_in_their_registers() {
    let source = "float4x3 bones[20];
        float4 main(float4 p : POSITION, float2 w : BLENDWEIGHT, int2 j : BLENDINDICES) : SV_Position {
            float4x3 m = 0;
            for (int i = 0; i < 2; i++) m += bones[j[i]] * w[i];
            return float4(mul(p, m), 1);
        }";
    for profile in ["vs_2_0", "vs_4_0"] {
        let (words, temps) = code(source, profile);
        assert_eq!(words.iter().filter(|word| *word == "dp4").count(), 3, "{words:?}");
        assert!(words.len() <= 12 && temps <= 3, "{words:?} in {temps}");
    }
}

#[test]
fn a_copy_of_a_read_only_element_is_indexed_in_its_buffer() {
    let source = "struct Probe { float4 bands[9]; }; StructuredBuffer<Probe> probes;
        float4 band(Probe probe, uint i) { return probe.bands[i]; }
        float4 main(uint2 i : I) : SV_Target { Probe probe = probes[i.x]; return band(probe, i.y); }";
    assert!(code(source, "ps_5_0").0.len() <= 3);
}

#[test]
fn a_weighted_sum_of_lanes_is_a_dot_product() {
    let source = "float main(float3 c : C) : SV_Target { return c.g * 0.59 + c.r * 0.3 + 0.11 * c.b; }";
    assert_eq!(code(source, "ps_4_0").0, ["dp3"]);
    assert!(!code(&source.replace("float main", "precise float main"), "ps_4_0").0.contains(&"dp3".to_owned()));
}

#[test]
fn lanes_are_shared_and_folded_one_by_one() {
    let shared = "float4 main(float4 a : A, float4 b : B, out float2 o : SV_Target1) : SV_Target
        { float4 whole = sqrt(a); o = sqrt(a.zx); return whole; }";
    assert_eq!(code(shared, "ps_4_0").0.iter().filter(|word| *word == "sqrt").count(), 1);
    let cancelled = "float2 k; float2 main(float2 a : A) : SV_Target { float2 d = a - k; return d + k; }";
    assert_eq!(code(cancelled, "ps_4_0").0, ["mov"]);
}

#[test]
fn texels_are_read_as_they_are_needed() {
    let reads: String = (0..8).map(|tap| format!("float4 t{tap} = tex2D(s, uv + {tap});")).collect();
    let source = format!(
        "sampler s; float4 main(float2 uv : TEXCOORD) : COLOR {{ {reads} return t0 * t1 * t2 * t3 * t4 * t5 * t6 * t7; }}"
    );
    assert!(code(&source, "ps_3_0").1 <= 3);
}

#[test]
fn ps_2_0_keeps_a_pair_where_its_swizzles_reach() {
    let source =
        "float4 k; float4 main(float4 t : TEXCOORD) : COLOR { float2 a = t.zw * t.x; return dot(a * k.zw, 1); }";
    assert!(code(source, "ps_2_0").0.len() <= 5, "{:?}", code(source, "ps_2_0"));
}

#[test]
fn gradients_after_many_exits_are_taken_by_all_pixels() {
    let source = "Texture2D t; SamplerState s; float4 main(float4 a : A) : SV_Target {
        for (int i = 0; i < 100; i++) { a += t.Sample(s, a.xy); if (a.x > 0) break; }
        return a; }";
    let words = code(source, "ps_5_0").0;
    assert!(words.iter().all(|word| !word.starts_with("if") && word != "loop"), "{words:?}");
}

#[test]
fn a_texel_that_leads_to_many_reads_waits_in_its_register() {
    let source = "sampler s[3]; float4 k[12]; float4 main(float2 a : TEXCOORD0, float2 b : TEXCOORD1) : COLOR {
        float4 sum = 0;
        for (int i = 0; i < 12; i++)
            sum += tex2D(s[0], lerp(a, lerp(tex2D(s[1], b), tex2D(s[2], b), k[i].w).xy, k[i].xy));
        return sum; }";
    assert_eq!(code(source, "ps_2_0").0.iter().filter(|word| *word == "texld").count(), 14);
}

#[test]
fn a_break_moves_only_what_has_changed_since_the_last() {
    let each = |line: fn(usize) -> String| (0..200).map(line).collect::<String>();
    let source = format!(
        "float4 main(float4 a : A) : SV_Target {{ {} [loop] for (int k = 0; k < a.x; k++) {{ {} }} float s = 0; {} return s; }}",
        each(|n| format!("float v{n} = a.x * {n}.5;")),
        each(|n| format!("v{n} = v{n} * a.y + v{}; if (v{n} > a.z) break;", (n + 1) % 200)),
        each(|n| format!("s = s * a.x + v{n};")),
    );
    assert!(code(&source, "ps_5_0").0.len() < 200 * 8);
}

#[test]
fn a_uniform_that_meets_many_literals_is_moved_once() {
    let source = "sampler s; float2 d; float4 main(float2 t : TEXCOORD) : COLOR { float4 c = 0;
        for (int x = -2; x <= 2; x++) for (int y = -2; y <= 2; y++) c += tex2D(s, t + d * float2(x, y));
        return c / 25; }";
    assert!(code(source, "ps_2_0").0.len() <= 25 + 56);
}
