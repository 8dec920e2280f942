//! Late errors name their lines, and debug information gives each instruction its own.

use crate::spirv_module::Module;
use crate::*;
use hilsa::container::Container;
use hilsa::{CompileFlags, Origin, Target};
use spirv::Op;

/// The code of the error, and the text of its line.
fn blamed(source: &str, profile: &str, target: Target) -> (u16, String) {
    let mut options = Options::default();
    (options.hlsl.profile, options.target) = (Some(profile.into()), target);
    let error = hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap_err();
    let last = error.diagnostics.last().unwrap();
    let Origin::Source(location) = &last.origin else { panic!("{error}") };
    (last.code.0, location.line_text.trim().to_owned())
}

/// Checks that the error is at the line that ends in `// here`.
#[track_caller]
fn check(code: u16, profile: &str, source: &str) {
    for target in [Target::of_profile(profile), Target::Spirv].into_iter().take(if profile < "ps_4" { 2 } else { 1 }) {
        let (found, line) = blamed(source, profile, target);
        assert!(found == code && line.ends_with("// here"), "X{found} at `{line}`");
    }
}

#[test]
fn an_operation_that_the_profile_lacks() {
    check(
        4532,
        "ps_2_0",
        "float4 slope(float4 v) {\n return ddx(v); // here\n}\n float4 main(float4 t : TEXCOORD) : COLOR {\n return slope(t) + 1;\n}",
    );
    check(3535, "ps_3_0", "int a, b;\n float4 main() : COLOR {\n float f = a;\n return f + (a & b); // here\n}");
    check(
        3511,
        "ps_2_0",
        "int n;\n float4 main() : COLOR {\n float4 s = 1;\n while (s.x < n) // here\n s *= 1.5;\n return s;\n}",
    );
    check(
        4532,
        "ps_4_0",
        "uint n;\n float4 main() : SV_Target {\n float f = n;\n return f + (double)f / 3; // here\n}",
    );
}

#[test]
fn a_resource_that_is_chosen_at_run_time() {
    check(
        3512,
        "ps_5_0",
        "Texture2D t[4]; uint i;\n float4 main() : SV_Target {\n float4 k = i;\n return k + t[i][(uint2)0]; // here\n}",
    );
}

#[test]
fn the_instruction_that_passes_a_limit() {
    let steps = "s = s * s + t;".repeat(70);
    check(
        5608,
        "ps_2_0",
        &format!(
            "float4 main(float4 t : TEXCOORD) : COLOR {{\n float4 s = t * 2;\n {steps} // here\n return s * 3;\n}}"
        ),
    );
    let big = "uint i;\n float4 main() : SV_Target {\n float4 a[4000], b[4000];\n a[i] = 1; b[i] = 2; return a[i + 1] + b[i + 1]; // here\n}";
    check(4505, "ps_5_0", big);
    let (up, down): (String, String) =
        (1..15).map(|n| (format!("float4 v{n} = frac(v{} * 3);", n - 1), format!("s = s * v{};", 15 - n))).unzip();
    check(
        4505,
        "ps_2_0",
        &format!(
            "float4 main(float4 v0 : TEXCOORD) : COLOR {{\n float4 s = v0;\n {up} // here\n s = v14 + 1;\n {down}\n return s;\n}}"
        ),
    );
}

#[test]
fn the_declaration_that_a_back_end_refuses() {
    check(
        4502,
        "ps_2_0",
        "float4 main(\n float4 t : TEXCOORD,\n float4 n : NORMAL // here\n) : COLOR { return t + n; }",
    );
    check(
        4507,
        "ps_2_0",
        "float4 a;\n float4 far : register(c40); // here\n float4 main() : COLOR { return a + far; }",
    );
}

#[test]
fn what_glsl_and_spirv_cannot_say() {
    let source = "float4 main(uint i : SV_SampleIndex, uint c : SV_Coverage) : SV_Target {\n float f = i;\n return f + countbits(c); // here\n}";
    for target in [Target::Spirv, Target::Glsl] {
        assert!(blamed(source, "ps_5_0", target).1.ends_with("// here"));
    }
}

const WAVY: &str = "float4 k;
float4 wave(float4 a) { return sin(a); }
float4 main(float4 p : TEXCOORD) : SV_Target {
    float4 q = p * k;
#line 40 \"other.hlsl\"
    return wave(q) + 1;
}";

fn with_debug_information(profile: &str, target: Target) -> Output {
    let adjust = |options: &mut Options| {
        (options.name, options.target, options.spirv.debug_lines) = ("wavy.hlsl".into(), target, true);
        options.set_flags(CompileFlags::DEBUG);
    };
    try_hlsl(WAVY, profile, "main", adjust).unwrap()
}

#[test]
fn dxbc_has_a_database_with_the_source_and_each_line() {
    let output = with_debug_information("ps_5_0", Target::Dxbc);
    let lines: Vec<_> = output.lines.iter().map(|it| (&*it.file, it.line)).collect();
    assert_eq!(lines[..3], [("wavy.hlsl", 4), ("wavy.hlsl", 2), ("other.hlsl", 40)]);
    let container = Container::parse(&output.code).unwrap();
    let (program, database) = (container.get(*b"SHEX").unwrap(), container.get(*b"SPDB").unwrap());
    const SINCOS: u8 = 77;
    assert_eq!(program[output.lines[1].offset as usize], SINCOS);
    let entry = [output.lines[2].offset, 40 | 1 << 31].map(u32::to_le_bytes).concat();
    for wanted in [WAVY.as_bytes(), b"other.hlsl\0", &entry] {
        assert!(database.windows(wanted.len()).any(|window| window == wanted));
    }
}

#[test]
fn direct3d_9_bytecode_has_a_comment_that_points_at_each_instruction() {
    let code = with_debug_information("ps_3_0", Target::D3dbc).code;
    let word = |at: usize| u32::from_le_bytes(*code[at..].first_chunk().unwrap()) as usize;
    assert_eq!(&code[8..12], b"DBUG");
    let (count, table) = (word(12 + 20), 12 + word(12 + 24));
    let opcodes_and_lines: Vec<_> =
        (0..count).map(|it| (code[word(table + 8 * it + 4)], word(table + 8 * it) & 0xffff)).collect();
    const MUL: u8 = 5;
    assert_eq!(opcodes_and_lines.iter().find(|it| it.1 != 0), Some(&(MUL, 4)));
}

#[test]
fn spirv_has_the_source_and_each_line() {
    let module = Module::of(&with_debug_information("ps_5_0", Target::Spirv));
    assert_eq!(module.texts(Op::Source, 3), [WAVY]);
    assert_eq!(module.texts(Op::String, 1), ["wavy.hlsl", "other.hlsl"]);
    let mut lines: Vec<_> = module.all(Op::Line).map(|it| it[1]).filter(|&line| line != 3).collect();
    lines.dedup();
    assert_eq!(lines, [4, 2, 40]);
    assert_eq!(Module::of(&hlsl(WAVY, "ps_5_0", "main")).all(Op::Line).count(), 0);
}

#[test]
fn the_shaders_of_an_effect_have_their_source() {
    let source = "float4 white() : SV_Target { return 1; }
        technique10 Draw { pass { SetPixelShader(CompileShader(ps_4_0, white())); } }";
    let output = try_hlsl(source, "fx_4_0", "main", |options| {
        (options.target, options.dxbc.flags) = (Target::Effect, hilsa::CompileFlags::DEBUG);
    });
    assert!(output.unwrap().code.windows(source.len()).any(|window| window == source.as_bytes()));
}

#[test]
fn an_error_after_direct3d_9_bytecode_names_a_line() {
    let error = try_hlsl("float4 tint;\nfloat4 main() : COLOR { return tint; }", "ps_3_0", "main", |options| {
        options.spirv.bindings = hilsa::spirv::Bindings::Map(Vec::new());
    });
    let message = error.unwrap_err();
    assert!(message.contains("(2,") || message.contains("(1,"), "{message}");
}
