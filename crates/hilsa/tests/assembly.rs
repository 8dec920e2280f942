//! The assembler: the spellings that it takes, and the programs that it refuses. Here `|` alone ends a line.

use hilsa::{AssemblyOptions, Error, Include, IncludeRequest, Includes, NoIncludes, Origin};

fn assemble(text: &str) -> Result<Vec<u8>, Error> {
    hilsa::assemble(&text.replace(" | ", "\n"), "test.asm", None)
}

#[test]
fn other_spellings_give_the_same_bytes() {
    const VERTEX: &str = "vs_1_1 | def c0, 16, -1, 0.5, 8 | dcl_position v0 | rcp r0, v0.w | m4x3 r1.xyz, v0, c1 | add r0, r0, -v0 | mov oPos, r0";
    const PIXEL: &str = "ps_5_0 | dcl_constantbuffer cb0[4], dynamicIndexed | dcl_input_ps linear v0.x
        dcl_input_ps_sgv constant v1.x, is_front_face | dcl_output o0.x | dcl_temps 1
        mul r0.x, v0.x, l(-1.500000) | mov o0.x, cb0[r0.x + 2].x | ret";
    let changes = [
        (VERTEX, "vs_1_1", "\u{feff}; it's old | VS.1.0"),
        (VERTEX, "16, -1, 0.5, 8", "0x10, - 1.f, +.5h,\r\n010"),
        (VERTEX, "v0.w | m4x3 r1.xyz", "V0 m4x3 R1"),
        (VERTEX, "oPos, r0", "oPos /* a; | b */ . XYZW, r0 // done\0"),
        (VERTEX, "vs_1_1 | def c0", "#define FIRST c0 ; isn't c1 | #line 7 \"a.vsh\" | vs.1.1 | def FIRST"),
        (VERTEX, "add r0, r0, -v0", "sub r0, r0, v0"),
        (PIXEL, "ps_5_0 | ", "PS_5_0\r"),
        (PIXEL, "dcl_input_ps linear", "dcl_input linear"),
        (PIXEL, "_ps_sgv constant v1.x,", "_ps_sgv v1.x ,"),
        (PIXEL, "_ps_sgv constant", "_sgv"),
        (PIXEL, "l(-1.500000)", "L(-1.5f) /* half | again */"),
        (PIXEL, "mul r0.x", "  0: MUL R0.X"),
        (PIXEL, "mul r0.x", "12 0x0000004C: mul r0.x"),
        (PIXEL, "r0.x + 2", "3 + r0.x - 1"),
        (PIXEL, "ret", "#if 0 | nop | #endif | ret ; the end"),
    ];
    for (plain, old, new) in changes {
        assert!(plain.contains(old));
        assert_eq!(assemble(&plain.replace(old, new)).unwrap(), assemble(plain).unwrap(), "{new}");
    }
}

#[test]
fn a_message_names_the_included_line() {
    struct Header;
    impl Includes for Header {
        fn open(&mut self, request: IncludeRequest) -> std::io::Result<Include> {
            Ok(Include::new(request.name, "; don't edit\r\n\r\nmov r0, COLOUR\r\n"))
        }
    }
    let mut options = AssemblyOptions::default();
    options.defines = vec![("COLOUR".into(), "v1".into())];
    let source = "ps.1.1\n#include \"body.inc\"";
    assert_eq!(hilsa::assemble_with(source, &options, &mut Header).unwrap(), assemble("ps_1_1 | mov r0, v1").unwrap());
    options.defines[0].1 = "v2".into();
    let error = hilsa::assemble_with(source, &options, &mut Header).unwrap_err();
    let Origin::Source(at) = &error.diagnostics[0].origin else { panic!("{error}") };
    assert_eq!((&*at.file, at.line), ("body.inc", 3));
}

#[test]
fn a_program_that_breaks_its_profile_is_refused() {
    let too_long = format!("ps_1_1{}", " | mov r0, v0".repeat(9));
    let too_dependent = format!("ps_2_0 | dcl t0 | dcl_2d s0 | texld r0, t0, s0{}", " | texld r0, r0, s0".repeat(4));
    let cases = [
        ("ps_1_1 | mov r7, c0", "no register `r7`"),
        ("ps_1_1 | mov r0, r1", "read before it is written"),
        ("ps_1_1 | mov r1, v0", "writes all of `r0`"),
        ("ps_1_1 | mov_x8 r0, v0", "cannot scale"),
        ("ps_1_1 | mov r0, v0 | +mov r1.a, v0", "pairs"),
        ("ps_1_3 | tex t0 | texm3x2pad t1, t0 | mov r0, t0", "come together"),
        ("ps_1_4 | texld r0, t0 | texld r1, r0", "after `phase`"),
        (&too_long, "8 instruction slots"),
        (&too_dependent, "3 dependent reads"),
        ("ps_2_0 | dcl t0.xy | mov oC0, t0", "components of `t0`"),
        ("ps_2_0 | mov r0, c0.yxzw", "swizzle"),
        ("ps_2_0 | add oC0, c0, c0", "plain `mov`"),
        ("ps_3_0 | add r0, c0, c1", "at most 1"),
        ("ps_3_0 | texld r0, c0, s0", "`s0` is not declared"),
        ("vs_1_1 | abs r0, c0", "has no `abs`"),
        ("vs_2_0 | rcp r0, c0", "one component"),
        ("vs_2_0 | mov r0, c0 | nrm r0, r0", "which it reads"),
        ("vs_2_0 | rep i0 | rep i0", "at most 1 deep"),
        ("vs_3_0 | if b0", "not closed"),
        ("vs_3_0 | call l1", "never defined"),
        ("vs_3_0 | mov r0, c0 | def c0, 0, 0, 0, 0", "comes before"),
        ("ps_5_0 | if_nz l(1) | ret", "not closed"),
        ("ps_5_0 | loop | endif", "matches nothing"),
        ("ps_5_0 | dcl_temps 1 | mov r1.x, l(0)", "past `dcl_temps 1`"),
        ("ps_5_0 | dcl_output o0.x | mov o0.x, v0.x", "`v0` is not declared"),
        ("ps_5_0 | dcl_output o0.x | mov o0.y, l(0)", "components of `o0`"),
        ("vs_4_0 | dcl_constantbuffer cb0[1], immediateIndexed | retc_nz cb0[1].x", "only 1 rows"),
        ("ps_4_0 | dcl_temps 1 | countbits r0.x, l(1)", "ps_4_0 has no `countbits`"),
        ("vs_5_0 | discard_nz l(1)", "vs_5_0 has no `discard`"),
        ("hs_5_0 | hs_fork_phase | dcl_temps 1 | hs_join_phase | mov r0.x, l(0)", "past `dcl_temps 0`"),
    ];
    let mut options = AssemblyOptions::default();
    options.skip_validation = true;
    for (text, expected) in cases {
        let message = assemble(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{text}: {message}");
        assert!(hilsa::assemble_with(&text.replace(" | ", "\n"), &options, &mut NoIncludes).is_ok(), "{text}");
    }
}

#[test]
fn a_listed_preshader_is_not_lost() {
    let message = assemble("preshader | mul c0, c0, c1 | ps_2_0 | mov oC0, c0").unwrap_err().to_string();
    assert!(message.contains("base"), "{message}");
}
