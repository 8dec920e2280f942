//! What `hilsa diff` tells apart, and what it lets pass.

use hilsa_test::diff::{Report, Settings, Subject, Verdict, compare};

fn load(profile: &str, input: &[u8]) -> Subject {
    let mut options = hilsa::Options::default();
    options.hlsl.profile = Some(profile.into());
    Subject::load(input, &options, &mut hilsa::NoIncludes).unwrap()
}

/// Checks that the other order gives the same verdict.
fn compare_both_ways([a, b]: [Subject; 2]) -> Report {
    let mut settings = Settings::default();
    settings.trials = 100;
    let (report, reverse) = (compare(&a, &b, &settings), compare(&b, &a, &settings));
    assert_eq!(
        std::mem::discriminant(&report.verdict),
        std::mem::discriminant(&reverse.verdict),
        "{report}\n{reverse}"
    );
    report
}

/// Compares the source with each of two texts in place of its `@`.
fn variants(profile: &str, source: &str, texts: [&str; 2]) -> Report {
    compare_both_ways(texts.map(|text| load(profile, source.replace('@', text).as_bytes())))
}

#[track_caller]
fn assert_differs(report: Report, subject: &str) {
    assert!(matches!(&report.verdict, Verdict::Different(it) if it.subject.contains(subject)), "{report}");
}

#[track_caller]
fn assert_same(report: Report) {
    assert_eq!(report.verdict, Verdict::Same, "{report}");
}

fn pixel(declarations: &str, results: [&str; 2]) -> Report {
    let source =
        format!("{declarations} float4 main(float4 p : SV_Position, float4 v : V) : SV_Target {{ return @; }}");
    variants("ps_5_0", &source, results)
}

fn compute(threads: u32, body: &str, texts: [&str; 2]) -> Report {
    let source = format!(
        "RWByteAddressBuffer raw; RWStructuredBuffer<float> floats; uint4 given; groupshared uint cells[{threads}];
        [numthreads({threads}, 1, 1)] void main(uint i : SV_GroupIndex) {{ {body} }}"
    );
    variants("cs_5_0", &source, texts)
}

#[test]
fn integers_are_exact_even_where_they_look_like_floats() {
    assert_differs(compute(1, "raw.Store(0, @);", ["0x3f800000", "0x3f800001"]), "u0");
    assert_differs(compute(1, "raw.Store(0, given.x % 8 + @);", ["0x40000000", "0x40000002"]), "u0");
}

#[test]
fn a_lost_guard_against_nan_or_infinity_shows() {
    assert_differs(pixel("", ["log(max(v, 0.001))", "v < 0 ? log(v) : log(max(v, 0.001))"]), "SV_TARGET0");
    assert_differs(pixel("", ["v.x == v.y ? 0 : 1 / (v.x - v.y)", "1 / (v.x - v.y)"]), "SV_TARGET0");
}

#[test]
fn precise_arithmetic_gets_no_allowance_for_rounding() {
    let body = "@ float rounded = floats[1] + 4194304.0 - 4194304.0; floats[0] = rounded;";
    assert_differs(compute(1, body, ["precise", ""]), "u0");
}

#[test]
fn resources_are_as_large_as_the_shaders_need() {
    assert_differs(compute(1, "floats[900000] = @;", ["1", "2"]), "byte 3600000");
    assert_differs(pixel("Texture2D t;", ["t.Load(int3(0, 0, 9))", "t.Load(int3(0, 0, 10))"]), "SV_TARGET0");
    assert_differs(pixel("Texture2DArray t;", ["t[uint3(0, 0, 700)]", "t[uint3(0, 0, 701)]"]), "SV_TARGET0");
    assert_differs(pixel("Texture2DMS<float4> t;", ["t.Load(0, 12)", "t.Load(0, 13)"]), "SV_TARGET0");
}

#[test]
fn inputs_are_aimed_at_comparisons() {
    assert_differs(pixel("", ["p.y > 2100 && p.y < 2160", "0"]), "SV_TARGET0");
    assert_differs(pixel("int a, b;", ["a * 3 + 7 == 90007 && b - a == 555 ? v : 0", "0"]), "SV_TARGET0");
}

#[test]
fn a_lost_barrier_shows() {
    let body = "cells[i] = given.x + i; @ raw.Store(4 * i, cells[i ^ 1]);";
    assert_differs(compute(8, body, ["GroupMemoryBarrierWithGroupSync();", ""]), "u0");
}

#[test]
fn a_race_that_both_shaders_have_is_no_difference() {
    let stores = ["raw.Store(4 * i, 1); raw.Store(4 * i + 4, 2);", "raw.Store(4 * i + 4, 2); raw.Store(4 * i, 1);"];
    assert_same(compute(8, "@", stores));
}

#[test]
fn a_loop_that_ends_in_only_one_shader_shows() {
    let body = "[loop] while (@) floats[0] = 1; floats[0] = 2;";
    assert_differs(compute(1, body, ["given.x == 77", "false"]), "whether the shader ends");
}

#[test]
fn what_a_program_relies_on_is_compared() {
    let vertex = "void main(float4 v : V, out float4 p : SV_Position, @) { p = v; a = b = v.x; }";
    let outputs = ["out float a : A, out float b : B", "out float b : B, out float a : A"];
    assert_differs(variants("vs_5_0", vertex, outputs), "the output A0");
    let coverage = "void main(out float4 o : SV_Target @ o = 1; }";
    assert_differs(variants("ps_5_0", coverage, [") {", ", out uint mask : SV_Coverage) { mask = 0;"]), "SV_COVERAGE");
    let buffer = "@ RWByteAddressBuffer b; [numthreads(1, 1, 1)] void main() { b.Store(0, 1); }";
    assert_differs(variants("cs_5_0", buffer, ["globallycoherent", ""]), "coherent");
    let uniforms = "float @; float4 main() : SV_Target { return a + b; }";
    assert_differs(variants("ps_5_0", uniforms, ["a, b", "b, a"]), "the offset of a");
}

#[test]
fn the_greatest_tessellation_factor_is_compared() {
    let hull = "struct Factors { float edges[2] : SV_TessFactor; }; Factors factors() { return (Factors)1; }
        [domain(\"isoline\")] [partitioning(\"integer\")] [outputtopology(\"line\")] [outputcontrolpoints(1)]
        [patchconstantfunc(\"factors\")] [maxtessfactor(@)] float4 main() : P { return 0; }";
    assert_differs(variants("hs_5_0", hull, ["8.0", "9.0"]), "tessellation factor");
    assert_differs(variants("hs_5_0", hull, ["8", "9"]), "maxtessfactor");
}

#[test]
fn inputs_keep_to_their_declarations() {
    assert_same(pixel("Texture2D<snorm float4> t;", ["t[p.xy]", "clamp(t[p.xy], -1, 1)"]));
    assert_same(pixel("uint i; float4 rows[3]; float4 after;", ["rows[i]", "rows[min(i, 2)]"]));
    let ramp = "sampler1D ramp; float4 main(float2 uv : TEXCOORD) : COLOR { return tex1D(ramp, @); }";
    assert_same(variants("ps_2_0", ramp, ["uv.x", "(uv * float2(1, 3)).x"]));
}

#[test]
fn a_shader_that_always_leaves_its_array_has_no_excuse() {
    let source = "float4 rows[4]; float4 after;
        float4 main() : SV_Target { float4 sum = after; [loop] for (int i = 0; i < @; i++) sum += rows[i]; return sum; }";
    assert_differs(variants("ps_5_0", source, ["4", "5"]), "SV_TARGET0");
}

/// A pixel shader that sets `r0` where `v0.x` is positive, and runs `otherwise` first.
fn partly_setting(otherwise: &str) -> Subject {
    let text = format!(
        "ps_3_0\ndef c0, 0, 7, 0, 0\ndcl_texcoord v0\n{otherwise}\nif_gt v0.x, c0.x\nmov r0, v0\nendif\nmov oC0, r0\n"
    );
    load("ps_3_0", &hilsa::assemble(&text, "", None).unwrap())
}

#[test]
fn a_register_that_one_path_leaves_unset_is_undefined_there() {
    for stale in ["", "mov r0.x, v0.y"] {
        let report = compare_both_ways([partly_setting(stale), partly_setting("mov r0, c0.y")]);
        assert!(report.tally.undefined[0] > 0, "{report}");
        assert_same(report);
    }
    assert_differs(compare_both_ways([partly_setting("mov r0, c0.x"), partly_setting("mov r0, c0.y")]), "SV_TARGET0");
}

#[test]
fn what_pragma_def_promises_holds_for_both_shaders() {
    let source =
        b"#pragma def (vs, c3, 0.25, 0, 0, 0)\nfloat4 main(float4 p : POSITION) : POSITION { return p * 0.25; }";
    let reading = |lane: &str| {
        let text = format!("vs_2_0\ndcl_position v0\nmul oPos, v0, c3.{lane}\n");
        load("vs_2_0", &hilsa::assemble(&text, "", None).unwrap())
    };
    assert_same(compare_both_ways([load("vs_2_0", source), reading("x")]));
    assert_differs(compare_both_ways([load("vs_2_0", source), reading("y")]), "SV_POSITION0");
}

#[test]
fn code_for_unmapped_tiles_runs_too() {
    let source = "Texture2D t; float4 main() : SV_Target {
        uint status; float4 texel = t.Load(0, 0, status); return CheckAccessFullyMapped(status) ? texel : @; }";
    assert_differs(variants("ps_5_0", source, ["0", "1"]), "SV_TARGET0");
}

#[test]
fn same_names_the_branches_that_never_ran() {
    let body = "[branch] if (given.x > 5) raw.Store(0, 1); [branch] if (given.y * given.y == 3) raw.Store(4, 1); @";
    let report = compute(1, body, ["", ""]);
    assert!(report.to_string().contains("never ran in B: the body of if 2"), "{report}");
    assert_eq!(report.coverage[0].missed_branches.len(), 1);
    assert_same(report);
}

#[test]
fn initial_values_and_what_a_barrier_orders_are_compared() {
    let source = "float4 tint = @; float4 main() : SV_Target { return tint; }";
    assert_differs(variants("ps_5_0", source, ["1", "2"]), "the initial value of tint");
    assert_same(variants("ps_5_0", source, ["1", "3 - 2"]));
    let body = "cells[i] = raw.Load(4 * i); @MemoryBarrierWithGroupSync(); floats[i] = cells[63 - i];";
    assert_differs(compute(64, body, ["Group", "Device"]), "orders shared memory");
    assert_same(compute(64, body, ["Group", "All"]));
}
