//! Values that are missing: unset variables and outputs, paths without a `return`, and races.

use super::{expect, pixel};

#[test]
fn an_unset_variable_is_an_error_only_where_live_code_reads_it() {
    expect(
        "ps_5_0",
        pixel,
        &[
            ("float4 x;\nfloat4 y = x + a;\nreturn y;", "E4000@2"),
            ("float2 x; x.x = a.x; return t.Sample(s, x);", "E4000"),
            ("float4 x; for (int i = 0; i < n; i++) b += x * i; return b;", "E4000"),
            ("{ float4 a = a * 2; return a; }", "E4000"),
            ("float4 x; float4 y = x + a; return a;", ""),
            ("float4 x; x.x = 1; float4 y = x + a; return y.x;", ""),
            ("float4 x; for (int i = 0; i < n; i++) x += a * i; return x;", ""),
            ("float4 x; for (int i = 0; i < 4; i++) x[i] = a.x * i; return x + b;", ""),
        ],
    );
}

#[test]
fn a_variable_that_a_kept_branch_may_not_set_gets_a_warning() {
    expect(
        "ps_5_0",
        pixel,
        &[
            ("float4 x;\n[branch] if (a.x > 0) x = b;\nreturn x + a;", "W4000@2"),
            ("float4 x; switch (n) { case 0: x = a; break; case 1: x = b; break; } return x;", "W4000"),
            ("float4 x; switch (m & 1) { case 0: x = a; break; case 1: x = b; break; } return x;", ""),
            ("float x; for (int i = 0; i < 40; i++) if (i > 50) a += x; return a;", "W4000"),
            ("float4 x; if (a.x > 0) x = b; return x + a;", ""),
        ],
    );
}

#[test]
fn an_unset_output_is_an_error_where_the_pipeline_needs_it() {
    let returning = |body: &str| {
        format!(
            "struct V {{ float4 p : SV_Position; float4 t : TEXCOORD; }};\nV main(float4 p : POSITION) {{ V v; {body} return v; }}"
        )
    };
    expect(
        "vs_5_0",
        returning,
        &[
            ("v.p = p; v.t.xyz = p.xyz;", "W3578@2"),
            ("v.t = p; v.p.xyz = p.xyz;", "E4580@2"),
            ("v.t = p; if (p.x > 0) v.p = p;", ""),
        ],
    );
    expect("vs_3_0", returning, &[("v.p = p;", "E4000@2")]);
    let parameters = "void main(float4 p : POSITION, out float4 q : POSITION, out float4 t : TEXCOORD) { q = p; }";
    expect("vs_3_0", str::to_owned, &[(parameters, "W3578")]);
}

#[test]
fn every_path_that_constants_leave_must_return() {
    expect(
        "ps_5_0",
        pixel,
        &[
            ("if (a.x > 0) return a;", "E3507"),
            ("switch (n) { case 0: return a; case 1: return b; }", "E3507"),
            ("for (int i = 0; i < n; i++) { if (a.x > i) return a; }", "E3507"),
            ("int k = 1; if (k) return a;", ""),
            ("if (saturate(a.x) >= 0) return a;", ""),
            ("for (int i = 0; i < 40; i++) { a *= b; if (i == 30) return a; }", ""),
            ("switch (n) { case 0: for (int i = 0; i < 4; i++) { return a; } default: return b; }", "W3557"),
            (
                "switch (n) { case 0: for (int i = 0; i < n; i++) { if (u) return a; } default: return b; } return 0;",
                "E3533",
            ),
        ],
    );
    let calling = |argument: &str| {
        format!("float f(float x) {{ if (x > 0) return 1; }} {}", pixel(&format!("return f({argument});")))
    };
    expect("ps_5_0", calling, &[("a.x", "E3507"), ("1", "")]);
}

#[test]
fn a_whole_group_cannot_write_different_values_to_one_place() {
    let compute = |body: &str| {
        format!(
            "groupshared uint g; RWStructuredBuffer<uint> b; \
             [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex, uint3 group : SV_GroupID) {{ {body} }}"
        )
    };
    expect(
        "cs_5_0",
        compute,
        &[
            ("g = i; b[i] = g;", "E3695"),
            ("g += 1; b[i] = g;", "E3695"),
            ("b[group.x] = i;", "E3694"),
            ("b[i] = g;", "E4575"),
            ("if (i == 0) g = i; b[i] = g;", ""),
            ("if (i > 0) return; b[0] = i;", ""),
        ],
    );
}
