//! What the runner says about scripts that are wrong, that fail, or that it cannot run. Here ` | ` ends a line.

use hilsa_test::{Backend, Engine, Outcome, Route, Runner, Script, Settings};

const DRAWS_ONES: &str = "[rtv 0] | format r32g32b32a32-float | size (2d, 2, 2) | \
                          [pixel shader] | float4 main() : SV_Target { return 1; }";

fn parse(text: &str) -> Result<Script, hilsa_test::SyntaxError> {
    Script::parse(&text.replace(" | ", "\n"))
}

/// Each check as `passed`, or its kind and its message.
fn outcomes_with(text: &str, adjust: impl FnOnce(&mut Settings)) -> Vec<String> {
    let mut settings = Settings::default();
    adjust(&mut settings);
    let mut runner = Runner::new(Backend::Cpu(Engine::Interpreter), settings).unwrap();
    let describe = |check: hilsa_test::Check| match check.outcome {
        Outcome::Passed => "passed".into(),
        Outcome::Failed(message) => format!("failed: {message}"),
        Outcome::Skipped(reason) => format!("skipped: {reason}"),
    };
    runner.run(&parse(text).unwrap(), "test").unwrap().into_iter().map(describe).collect()
}

fn outcomes(text: &str) -> Vec<String> {
    outcomes_with(text, |_| {})
}

/// Only whether each check passed, failed or was skipped.
fn kinds(outcomes: Vec<String>) -> String {
    outcomes.iter().map(|outcome| outcome.split(':').next().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_wrong_script_is_refused_at_its_line() {
    let cases = [
        ("% nothing", 1, "no section"),
        ("draw quad", 1, "a section such as"),
        ("[test] | [pixel]", 2, "there is no section `[pixel]`"),
        ("[test] | paint", 2, "a directive such as"),
        ("[test] | uniform 16383 float4 1", 2, "holds 16384 words"),
        ("[test] | dispatch 65536 1 1", 2, "at most 65535 groups"),
        ("[test] | clear uav 0 1 2 3 4", 2, "only `rtv` and `dsv`"),
        ("[test] | viewport 0 (0 0 0 4)", 2, "a positive size"),
        ("[test] | probe (2, 2, 1, 1) f32(0)", 2, "the rectangle is empty"),
        ("[test] | probe (0, 0) f32(1, 2, 3, 4, 5)", 2, "at most four values"),
        ("[test] | clip-plane 8 disable", 2, "a plane from 0 to 7"),
        ("[srv 0] | format r32-float", 1, "needs a line such as `size"),
        ("[srv 0] | size (4d, 1)", 2, "no size `4d`"),
        ("[srv 0] | size (2dms, 3, 4, 4)", 2, "1, 2, 4"),
        ("[srv 0] | size (2d, 2, 2) | levels 3", 1, "1 to 2 levels"),
        ("[rtv 0] | size (3d, 2, 2, 2)", 1, "two-dimensional"),
        ("[rtv 0] | size (buffer, 2)", 1, "must be a texture"),
        ("[vb 0] | size (buffer, 2)", 1, "its size from its data"),
        ("[sampler 0] | wrap", 2, "`filter`, `address` or `comparison`"),
        ("[pixel shader d3dbc-hex] | xyz", 2, "in hexadecimal"),
    ];
    for (text, line, message) in cases {
        let error = parse(text).expect_err(text);
        assert!(error.line == line && error.message.contains(message), "{text}: {error:?}");
    }
}

#[test]
fn a_probe_says_what_it_found_and_where() {
    let probes = "probe (1, 0) f32(1, 1, 1, 1.0000001) | probe (1, 0) f32(1, 1, 1, 1.0000001) 1 | \
                  probe all f32(1, 2) 4 | probe (0, 1) u32(7) | probe (0, 0, 2, 2) i32(0x3f800000)";
    assert_eq!(
        outcomes(&format!("{DRAWS_ONES} | [test] | draw quad | {probes}"))[2..],
        [
            "failed: `rtv 0` at (1, 0): expected (1.0, 1.0, 1.0, 1.0000001), got (1.0, 1.0, 1.0, 1.0)",
            "passed",
            "failed: `rtv 0` at (0, 0): expected (1.0, 2.0) within 4 ULPs, got (1.0, 1.0)",
            "failed: `rtv 0` at (0, 1): expected (7), got (0x3f800000)",
            "passed"
        ]
    );
}

#[test]
fn a_probe_of_what_is_not_there_fails() {
    let text = format!("{DRAWS_ONES} | [test] | draw quad | probe (2, 0) f32(1) | probe uav 3 (0) f32(1)");
    assert_eq!(kinds(outcomes(&text)), "passed passed failed failed");
}

#[test]
fn qualifiers_excuse_or_skip_a_check() {
    let probes = "todo probe (0, 0) f32(2) | todo(vulkan) probe (0, 0) f32(2) | if(sm>=5) probe (0, 0) f32(2) | \
                  bug(cpu) probe (0, 0) f32(2)";
    let text = format!("{DRAWS_ONES} | [test] | draw quad | {probes}");
    assert_eq!(kinds(outcomes(&text)), "passed passed skipped failed skipped skipped");
    assert_eq!(
        kinds(outcomes_with(&text, |settings| settings.strict = true)),
        "passed passed failed failed skipped skipped"
    );
    assert_eq!(
        kinds(outcomes_with(&text, |it| it.compile_only = true)),
        "passed skipped skipped skipped skipped skipped"
    );
}

#[test]
fn a_header_says_whether_a_shader_compiles() {
    let (good, bad) = ("float4 main() : SV_Target { return 1; }", "float4 main() : SV_Target { return x; }");
    assert_eq!(
        outcomes(&format!("[pixel shader fail] | {good}")),
        ["failed: the shader should be rejected, but it compiled"]
    );
    assert_eq!(kinds(outcomes(&format!("[pixel shader fail] | {bad} | [test] | draw quad"))), "passed skipped");
    let outcomes =
        outcomes(&format!("% a comment | [pixel shader] | {bad} | [test] | draw quad | probe (0, 0) f32(1)"));
    assert!(outcomes[0].starts_with("failed: test(3,36)"), "{outcomes:?}");
    assert_eq!(kinds(outcomes), "failed failed failed");
}

#[test]
fn what_the_back_end_lacks_is_skipped() {
    assert_eq!(
        kinds(outcomes(&format!("[require] | mesh-shader | {DRAWS_ONES} | [test] | draw quad"))),
        "passed skipped"
    );
    let beyond_the_route = format!("[require] | shader model >= 6.0 | {DRAWS_ONES}");
    assert_eq!(kinds(outcomes_with(&beyond_the_route, |it| it.route = Route::Dxbc)), "skipped");
}

#[test]
fn effects_are_compiled_and_text_is_preprocessed() {
    let effects = "[effect] | technique10 t { pass p { } } | [effect fail] | technique10 t { pass p { Colour = 1; } }";
    assert_eq!(kinds(outcomes(effects)), "passed passed");
    assert_eq!(kinds(outcomes_with("[effect] | technique t { pass p { } }", |it| it.route = Route::D3dbc)), "passed");
    let texts = "[preproc] | #if 2 > 1 | pass | #else | fail | #endif | [preproc] | fail | [preproc fail] | #error";
    assert_eq!(outcomes(texts), ["passed", "failed: expected `pass` and no `fail`, got \"fail\"", "passed"]);
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let refusal = |route, compiler: Option<&str>| {
        let mut settings = Settings::default();
        (settings.route, settings.compiler) = (route, compiler.map(String::from));
        Runner::new(Backend::Cpu(Engine::Interpreter), settings).err().unwrap().to_string()
    };
    assert!(refusal(Route::Direct, Some("cc {source} {output}")).contains("a route through bytecode"));
    assert!(refusal(Route::Dxbc, Some("cc {source}")).contains("needs `{output}`"));
}
