//! Past each bound on HLSL comes an error, even on a small stack.

use hilsa::{Code, Error, Include, IncludeRequest, Includes, Options, Target};

const MAIN: &str = "float4 main(float4 a : A) : SV_Target";

/// `again.h` includes itself, `twice-N.h` includes the next one twice, and `long.h` is a mebibyte of comment.
struct Headers;

impl Includes for Headers {
    fn open(&mut self, request: IncludeRequest) -> std::io::Result<Include> {
        let level = request.name.strip_prefix("twice-").and_then(|rest| rest.strip_suffix(".h")?.parse::<u32>().ok());
        let text = match (request.name, level) {
            (_, Some(30)) => String::new(),
            (_, Some(level)) => format!("#include \"twice-{}.h\"\n", level + 1).repeat(2),
            ("long.h", _) => format!("//{}", "-".repeat(1 << 20)),
            _ => "#include \"again.h\"".to_owned(),
        };
        Ok(Include::new(request.name, text))
    }
}

fn compile(source: String, target: Target) -> Result<(), Error> {
    let work = move || {
        let mut options = Options::default();
        (options.target, options.hlsl.profile) = (target, Some("ps_5_0".into()));
        hilsa::compile(source.as_bytes(), &options, &mut Headers).map(drop)
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap()
}

#[track_caller]
fn is_refused(source: String, words: &str) {
    let error = compile(source, Target::Spirv).unwrap_err();
    let last = error.diagnostics.last().unwrap();
    assert!(last.code == Code::LIMIT && last.message.contains(words), "{error}");
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

fn nest(open: &str, inside: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inside, &close.repeat(depth)].concat()
}

#[test]
fn includes() {
    is_refused("#include \"again.h\"".into(), "includes nest more than 200 deep");
    is_refused("#include \"twice-0.h\"".into(), "more than 65536 includes");
    is_refused("#include \"long.h\"\n".repeat(100), "over 64 MiB");
}

#[test]
fn macros() {
    is_refused(format!("#define F(x) x\n{}", nest("F(", "1", ")", 10_000)), "macro calls nest more than 200 deep");
    let doublings = lines(40, |level| format!("#define M{} M{level} M{level}", level + 1));
    is_refused(format!("#define M0 \"{}\"\n{doublings}M40", "-".repeat(1 << 16)), "expands to more than");
    let condition = format!("#if {}\n#endif", nest("(", "1", ")", 10_000));
    assert!(compile(condition, Target::Spirv).unwrap_err().to_string().contains("nests too deep"));
}

#[test]
fn nesting() {
    let calls = lines(3000, |level| format!("float f{}(float x) {{ return f{level}(x); }}", level + 1));
    for source in [
        format!("{MAIN} {{ return {}; }}", nest("(", "a", ")", 10_000)),
        format!("{MAIN} {{ return {}a; }}", "- ".repeat(10_000)),
        format!("{MAIN} {{ return a{}; }}", ".yzwx".repeat(10_000)),
        format!("{MAIN} {{ {} }}", nest("{", "return a;", "}", 10_000)),
        format!("{MAIN} {{ {} return a; }}", "if (a.x) a = 0; else ".repeat(10_000)),
        format!("float x = {};", nest("{", "1", "}", 10_000)),
        format!("sampler s = {};", nest("sampler_state { A = ", "1", "; }", 10_000)),
        format!("float f0(float x) {{ return x; }}\n{calls}{MAIN} {{ return f3000(a.x); }}"),
    ] {
        is_refused(source, "nest more than 2048 deep");
    }
    is_refused(nest("namespace N {", "", "}", 100), "namespaces nest more than 64 deep");
}

#[test]
fn nesting_within_the_limit() {
    for target in [Target::Spirv, Target::Dxbc, Target::Glsl] {
        for depth in [40, 90, 900] {
            compile(format!("{MAIN} {{ return {}; }}", nest("sin(", "a", ")", depth)), target).unwrap();
        }
        compile(format!("#define F(x) x\n{MAIN} {{ return {}; }}", nest("F(", "a", ")", 199)), target).unwrap();
        compile(format!("{MAIN} {{ {} a += 1; return a; }}", "while (a.x < 9) ".repeat(60)), target).unwrap();
    }
}

#[test]
fn types() {
    is_refused("static float4 x[65536][65536];".into(), "holds more than 1048576 numbers");
    let structs = lines(100, |level| format!("struct S{} {{ S{level} inner; }};", level + 1));
    is_refused(format!("struct S0 {{ float x; }};\n{structs}"), "nest more than 64 deep");
    let error = compile("static float x[65537];".into(), Target::Spirv).unwrap_err();
    assert_eq!(error.diagnostics[0].code, Code(3059));
}

#[test]
fn inlining() {
    let doublings = lines(40, |level| format!("void f{}() {{ f{level}(); f{level}(); }}", level + 1));
    let source = format!("void f0() {{ float x[65536]; }}\n{doublings}{MAIN} {{ f40(); return a; }}");
    is_refused(source, "too large once its calls are inlined");
}

#[test]
fn unrolling() {
    let loops = lines(3, |level| format!("[unroll] for (int i{level} = 0; i{level} < 1000; i{level}++)"));
    is_refused(format!("{MAIN} {{ {loops} a = {}; return a; }}", nest("sin(", "a", ")", 40)), "operations");
}

#[test]
fn messages() {
    let error = compile(format!("{MAIN} {{ {} }}", "unknown;".repeat(1000)), Target::Spirv).unwrap_err();
    assert_eq!(error.diagnostics.len(), 100);
}
