//! What each Direct3D 9 instruction computes, by the formulas of Microsoft's reference. Here ` | ` ends a line.

use hilsa_test::{Backend, Engine, Outcome, Route, Runner, Script, Settings};

/// Assembly as the body of a `d3dbc-hex` section.
fn hex(assembly: &str) -> String {
    let code = hilsa::assemble(&assembly.replace(" | ", "\n"), "test.asm", None).expect(assembly);
    code.as_chunks().0.iter().map(|&word| format!("{:08x}\n", u32::from_le_bytes(word))).collect()
}

/// Draws with the sections that `sections` makes of each case's code, and expects the case's colour.
fn check(cases: &[(&str, &str)], sections: impl Fn(&str) -> String) {
    let mut settings = Settings::default();
    settings.route = Route::D3dbc;
    let mut runner = Runner::new(Backend::Cpu(Engine::Interpreter), settings).unwrap();
    let mut failures = Vec::new();
    for (code, colour) in cases {
        let target = "[rtv 0]\nformat r32g32b32a32-float\nsize (2d, 2, 2)";
        let text = format!("{target}\n{}\n[test]\ndraw quad\nprobe (0, 0) f32({colour}) 64", sections(code));
        let checks = runner.run(&Script::parse(&text).unwrap(), "test").unwrap();
        let wrong = checks.into_iter().find(|check| check.outcome != Outcome::Passed);
        failures.extend(wrong.map(|check| format!("{code}: {:?}", check.outcome)));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

const CONSTANTS: &str = "def c0, 1, 2, 3, 4 | def c1, -1.5, 0.25, 2, 0 | def c2, 0, 3, 4, 2 | def c3, 1, 1, 1, 1";

/// Each case leaves its result in `r0`. What follows ` || ` goes after the main program.
fn check_vertex(profile: &str, cases: &[(&str, &str)]) {
    check(cases, |code| {
        let (code, subroutines) = code.split_once(" || ").unwrap_or((code, ""));
        let (declarations, [position, result]) = match profile {
            "vs_3_0" => ("dcl_position o0 | dcl_texcoord o1", ["o0", "o1"]),
            _ => ("", ["oPos", "oT0"]),
        };
        let shader = format!(
            "{profile} | dcl_position v0 | {declarations} | {CONSTANTS} | {code} | mov {position}, v0 | mov {result}, r0 | {subroutines}"
        );
        let pixel = "float4 main(float4 result : TEXCOORD0) : COLOR { return result; }";
        format!("[vertex shader d3dbc-hex]\n{}[pixel shader]\n{pixel}", hex(&shader))
    });
}

#[test]
fn vertex_arithmetic() {
    let cases = [
        ("mov r1, c1 | slt r0, r1, c0.x", "1, 1, 0, 1"),
        ("mov r1, c1 | sge r0, r1, c0.y", "0, 0, 1, 0"),
        ("mov r1, c2 | dst r0, c0, r1", "1, 6, 3, 2"),
        ("lit r0, c0.yzxy", "1, 2, 9, 1"),
        ("lit r0, c1.xzzz", "1, 0, 0, 1"),
        ("expp r0, c1.x", "0.25, 0.5, 0.35355339, 1"),
        ("logp r0, -c0.w", "2, 2, 2, 2"),
        ("rsq r0, -c0.w", "0.5, 0.5, 0.5, 0.5"),
        ("mov r1, c3 | m4x4 r0, r1, c0", "10, 0.75, 9, 4"),
        ("mov r1, c3 | m3x4 r0, r1, c0", "6, 0.75, 7, 3"),
        ("mov r0, c3 | mov r1, c0 | m3x2 r0.xy, r1, c1", "5, 18, 1, 1"),
        ("mov a0.x, c1.x | mov r0, c[a0.x + 4]", "0, 3, 4, 2"),
    ];
    check_vertex("vs_1_1", &cases);
    let cases = [
        ("sgn r0, c1, r1, r2", "-1, 1, 1, 0"),
        ("mov r0, c3 | mov r1, c0 | crs r0.xyz, r1, c2", "-1, -4, 3, 1"),
        ("nrm r0, c2", "0, 0.6, 0.8, 0.4"),
        ("mov r1, c0 | mov r2, c2 | lrp r0, c1.y, r1, r2", "0.25, 2.75, 3.75, 2.5"),
        ("mov r1, c0 | pow r0, -c0.w, r1.y", "16, 16, 16, 16"),
        ("abs r0, c1", "1.5, 0.25, 2, 0"),
        ("frc r0, c1", "0.5, 0.25, 0, 0"),
        ("mova a0.y, c1.x | mov r0, c[a0.y + 2]", "1, 2, 3, 4"),
    ];
    check_vertex("vs_2_0", &cases);
}

#[test]
fn vertex_flow_control() {
    let cases = [
        ("defi i0, 3, 0, 0, 0 | mov r0, c0 | rep i0 | add r0, r0, r0 | endrep", "8, 16, 24, 32"),
        ("defi i0, 2, 3, -2, 0 | mov r0, c1.w | loop aL, i0 | add r0, r0, c[aL] | endloop", "-0.5, 1.25, 3, 1"),
        ("defi i0, 9, 0, 0, 0 | mov r0, c3 | rep i0 | break_gt r0.x, c0.z | add r0, r0, c0 | endrep", "4, 7, 10, 13"),
        ("defb b0, true | if b0 | mov r0, c0 | else | mov r0, c1 | endif", "1, 2, 3, 4"),
        ("mov r0, c0 | if_le r0.y, c3.x | mov r0, c2 | endif", "1, 2, 3, 4"),
        ("mov r0, c0 | setp_lt p0, r0, c0.z | (p0) mov r0, c2", "0, 3, 3, 4"),
        (
            "mov r0, c0 | setp_eq p0, r0, c0.z | (!p0.x) add r0.w, r0, r0 | if p0.z | mov r0.x, c1 | endif",
            "-1.5, 2, 3, 8",
        ),
        ("mov r0, c0 | call l1 | call l1 || ret | label l1 | mul r0, r0, c0 | ret", "1, 8, 27, 64"),
        (
            "defb b0, false | mov r0, c0 | callnz l1, b0 | callnz l1, !b0 || ret | label l1 | add r0, r0, c3 | ret",
            "2, 3, 4, 5",
        ),
        ("mov r0, c3 | sincos r0.xy, c1.w | mov_sat r0.zw, -c1_abs.xxxy", "1, 0, 0, 0"),
    ];
    check_vertex("vs_3_0", &cases);
}

/// Stage 0 has one texel, stages 1 and 2 have four, and stage 3 has a cube with one on each face.
fn check_pixel(profile: &str, cases: &[(&str, &str)]) {
    let vertex = "void main(inout float4 position : POSITION, out float4 t[4] : TEXCOORD) {
        t[0] = float4(0.375, 0.125, 0.5, 2); t[1] = float4(1, 0, 0, 1); t[2] = float4(0, 1, 0, 0); t[3] = float4(0, 0, 0.5, 0);
    }";
    let greys = |greys: &[f32]| greys.iter().map(|grey| format!("{grey} {grey} {grey} {grey}\n")).collect::<String>();
    let flat = format!("(2d, 2, 2)\n{}", greys(&[0.125, 0.25, 0.5, 0.625]));
    let cube = format!("(cube, 1)\n{}", greys(&[0.1, 0.2, 0.3, 0.4, 0.5, 0.6]));
    let stage = |(number, texture)| {
        let sampler = "filter point point point\naddress clamp clamp clamp";
        format!("[sampler {number}]\n{sampler}\n[srv {number}]\nformat r32g32b32a32-float\nsize {texture}\n")
    };
    let stages: String =
        ["(2d, 1, 1)\n0.25 0.75 1 0.75", &flat, &flat, &cube].into_iter().enumerate().map(stage).collect();
    check(cases, |code| {
        let shader = hex(&format!("{profile} | def c0, -1, 0, 0, 0 | def c1, 0.5, 0.25, 0.125, 1 | {code}"));
        format!("{stages}[vertex shader]\n{vertex}\n[pixel shader d3dbc-hex]\n{shader}")
    });
}

#[test]
fn texture_addressing() {
    let cases = [
        ("tex t0 | mov r0, t0", "0.25, 0.75, 1, 0.75"),
        ("texcoord t0 | mov r0, t0", "0.375, 0.125, 0.5, 1"),
        ("tex t0 | texreg2ar t1, t0 | mov r0, t1", "0.25, 0.25, 0.25, 0.25"),
        ("tex t0 | texreg2gb t1, t0 | mov r0, t1", "0.625, 0.625, 0.625, 0.625"),
        ("tex t0 | texdp3 t2, t0 | mov r0, t2", "0.75, 0.75, 0.75, 0.75"),
        ("tex t0 | texdp3tex t2, t0 | mov r0, t2", "0.25, 0.25, 0.25, 0.25"),
        ("tex t0 | texm3x2pad t1, t0 | texm3x2tex t2, t0 | mov r0, t2", "0.5, 0.5, 0.5, 0.5"),
        ("tex t0 | texm3x3pad t1, t0 | texm3x3pad t2, t0 | texm3x3 t3, t0 | mov r0, t3", "0.25, 0.75, 0.5, 1"),
        ("tex t0 | texm3x3pad t1, t0 | texm3x3pad t2, t0 | texm3x3tex t3, t0 | mov r0, t3", "0.3, 0.3, 0.3, 0.3"),
        ("tex t0 | texm3x3pad t1, t0 | texm3x3pad t2, t0 | texm3x3spec t3, t0, c0 | mov r0, t3", "0.1, 0.1, 0.1, 0.1"),
        ("tex t0 | texm3x3pad t1, t0 | texm3x3pad t2, t0 | texm3x3vspec t3, t0 | mov r0, t3", "0.2, 0.2, 0.2, 0.2"),
    ];
    check_pixel("ps_1_3", &cases);
    let cases = [
        ("texld r1, t0 | mov r0, r1", "0.125, 0.125, 0.125, 0.125"),
        ("texcrd r1.xyz, t0 | phase | texld r1, r1_dz | mov r0, r1", "0.25, 0.25, 0.25, 0.25"),
        ("texcrd r1.xy, t0_dw.xyw | mov r0, c1 | mov r0.xy, r1", "0.1875, 0.0625, 0.125, 1"),
    ];
    check_pixel("ps_1_4", &cases);
}

/// Shader model 1 clamps its colour to the range from 0 to 1.
#[test]
fn pixel_modifiers_and_arithmetic() {
    let cases = [
        ("tex t0 | mov r0, 1 - t0", "0.75, 0.25, 0, 0.25"),
        ("tex t0 | add r0, t0_bias, c1", "0.25, 0.5, 0.625, 1"),
        ("tex t0 | mul_sat r0, -t0_bx2, c1", "0.25, 0, 0, 0"),
        ("tex t0 | mul_x2 r0, t0, c1", "0.25, 0.375, 0.25, 1"),
        ("tex t0 | sub_d2 r0, c1.a, t0", "0.375, 0.125, 0, 0.125"),
        ("tex t0 | mov r0, t0 | cnd r0, r0.a, c1, t0", "0.5, 0.25, 0.125, 1"),
        ("tex t0 | cmp r0, c0, c1, t0", "0.25, 0.25, 0.125, 1"),
        // The two halves of a pair both read what was there before either wrote.
        ("tex t0 | mov r0, t0 | mov r0.rgb, c1 | +mov r0.a, r0.b", "0.5, 0.25, 0.125, 1"),
    ];
    check_pixel("ps_1_3", &cases);
    let cases = [
        ("mov r1, c1 | dp2add r0, r1, r1.y, c0.x | mov oC0, r0", "-0.8125, -0.8125, -0.8125, -0.8125"),
        ("dcl t0 | dcl_2d s1 | texldp r0, t0, s1 | mov oC0, r0", "0.125, 0.125, 0.125, 0.125"),
        ("dcl t2 | dcl_2d s1 | texldb r0, t2, s1 | mov oC0, r0", "0.5, 0.5, 0.5, 0.5"),
        ("dcl t0 | dsx r0, t0 | add r0, r0, c1 | mov oC0, r0", "0.5, 0.25, 0.125, 1"),
    ];
    check_pixel("ps_2_x", &cases);
}
