//! Each warning, beside the nearest source that must not get it.

use super::{expect, pixel};

fn with_main(declarations: &str) -> String {
    format!("{declarations}\nfloat4 main() : SV_Target {{ return 1; }}")
}

#[test]
fn pow_warns_only_of_a_live_logarithm_of_what_may_be_negative() {
    expect(
        "ps_5_0",
        pixel,
        &[
            ("\nreturn pow(a, 2.2);", "W3571@2"),
            ("return pow(1 - dot(a, b), u);", "W3571"),
            ("return pow(clamp(a, 0, u), 2.2);", "W3571"),
            ("return pow(a.x, 7);", "W3571"),
            ("return pow(a, 7) + pow(a, 0.5);", ""),
            ("pow(a, 2.2); return a;", ""),
            (
                "return pow(1 - saturate(a), u) + pow(sin(a) * 0.5 + 0.5, u) + pow(m, u) + pow(smoothstep(a, b, u), u);",
                "",
            ),
            ("float x = 1; [branch] if (b.x > 0) x = abs(a.x); return pow(x, 2.2);", ""),
            ("float x = 0; for (int i = 0; i < 40; i++) x += pow(i / 40., u); return x;", ""),
            ("static const float k[3] = {1, 2, 3}; return pow(k[n], u);", ""),
            ("return lit(a.x, a.y, a.z);", ""),
        ],
    );
}

#[test]
fn gradients_warn_only_in_loops_whose_turns_vary() {
    expect(
        "ps_5_0",
        pixel,
        &[
            ("for (int i = 0; i < 8; i++) {\na += t.Sample(s, b.xy * i); if (a.x > 1) break; } return a;", "W3570@2"),
            ("if (b.x > 0) for (int i = 0; i < 8; i++) a += ddx(b * i); return a;", "W3570"),
            ("if (a.x > 0) return 1; for (int i = 0; i < 3; i++) a += t.Sample(s, a.xy); return a;", "W3570"),
            (
                "[loop] for (int i = 0; i < 8; i++) { a += t.Sample(s, b.xy * i); if (a.x > 1) break; } return a;",
                "W3595",
            ),
            ("[unroll] for (int i = 0; i < 8; i++) { a += t.Sample(s, b.xy * i); if (a.x > 1) break; } return a;", ""),
            ("for (int i = 0; i < n; i++) a += t.Sample(s, b.xy * i); return a;", ""),
            ("for (int i = 0; i < 8; i++) { if (a.x > 0) a += t.Sample(s, b.xy * i); } return a;", ""),
            ("for (int i = 0; i < 8; i++) { a += t.Sample(s, b.xy * i); if (a.x > 1) discard; } return a;", ""),
        ],
    );
}

#[test]
fn signs_and_sizes() {
    expect(
        "ps_5_0",
        pixel,
        &[
            ("return n < m;", "W3203"),
            ("return n < 0x10;", "W3203"),
            ("return m < u;", "W3203"),
            ("return (1 < m) + ((1 << n) < m) + (m < 1.5) + min(n, m);", ""),
            ("return -m;", "W3092"),
            ("return abs(m);", "W3581"),
            ("return n / 3;", "W3556"),
            ("[unroll] for (int i = 0; i < 4; i++) a *= a + i / 3; return a + m / 3;", ""),
            ("min16float k =\na.x; return k;", "W3205"),
            ("min16float k = 1; k += a.x; return k;", "W3205"),
            ("min16float k = 2.0; half h = a.x; int i = a.y; return k * h * i;", ""),
            ("float x = 1;\nx\n+=\na; return x;", "W3206@2"),
            ("return (1, a);", "W3081"),
        ],
    );
}

#[test]
fn loops_and_attributes() {
    expect(
        "ps_5_0",
        pixel,
        &[
            ("for (int i = 0; i < 4; i++) a *= b;\nfor (int i = 0; i < 4; i++) a *= b; return a;", "W3078@2"),
            ("for (int i = 0; i < 4; i++) { for (int i = 0; i < 4; i++) a *= b; } return a;", ""),
            ("for (int a = 0; a < 4; a++) b *= b; return b;", ""),
            ("for (int i = 0; i < 1; i++) a *= b; return a;", "W3557"),
            ("do { a *= b; } while (0); return a;", "W3557"),
            ("[unroll] for (int i = 0; i < 1; i++) a *= b; for (int j = 0; j <= 1; j++) a *= b; return a;", ""),
            ("if (false && u) for (int i = 0; i < 1; i++) a *= b; return a;", ""),
            ("for (int i = 0; i < 3; i++) a += t.Load(0, int2(i, 0)); return a;", "W3582"),
            ("[unroll] if (u) a = b; return a;", "W3554"),
        ],
    );
}

#[test]
fn declarations_and_pragmas() {
    expect(
        "ps_5_0",
        with_main,
        &[
            ("const float k = 1;", "W3207"),
            ("static const float k = 1; float j = 1; const float i;", ""),
            ("\n#pragma region", "W3568@2"),
            ("#pragma warning(disable : 3568)\n#pragma region\n#pragma message(\"\")\n#pragma once", ""),
            ("void unused(float x) { [unroll] if (x); }", ""),
            ("[numthreads(1, 1, 1)]", "W3554"),
        ],
    );
    let source = "struct S { float4 c : SV_Target1; }; S main() : SV_Target { return (S)0; }";
    expect("ps_5_0", str::to_owned, &[(source, "W3576")]);
}

#[test]
fn a_warning_from_optimisation_obeys_the_last_pragma() {
    let with_pow = |pragma: &str| format!("{}\n{pragma}", pixel("return pow(a, u);"));
    expect("ps_5_0", with_pow, &[("#pragma warning(disable : 3571)", ""), ("#pragma warning(error : 3571)", "E3571")]);
}

#[test]
fn pow_knows_declared_fractions() {
    let color = |body: &str| format!("float g; float4 main(float4 c : COLOR) : COLOR {{ {body} }}");
    expect("ps_2_0", color, &[("return pow(c, g);", "")]);
    expect("ps_3_0", color, &[("return pow(c, g);", "W3571")]);
    let texel = |ty: &str| format!("Texture2D<{ty}> t; float4 main() : SV_Target {{ return pow(t[0..xx], 2.2); }}");
    expect("ps_4_0", texel, &[("unorm float4", ""), ("snorm float4", "W3571")]);
}

#[test]
fn a_loop_that_never_ends_is_an_error() {
    expect(
        "ps_5_0",
        pixel,
        &[
            ("for (uint i = 3; i >= 0; i--) a *= a; return a;", "E3696"),
            ("for (;;) { a *= a; if (a.x > 9) return a; }", ""),
            ("if (false) for (;;) a *= a; return a;", ""),
        ],
    );
}
