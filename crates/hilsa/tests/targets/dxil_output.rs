//! What a container of DXIL says of its shader, and what is refused before the validator would.

use hilsa::NoIncludes;
use hilsa::container::Container;
use hilsa::dxc::{Invocation, listing};

pub fn try_dxil(source: &str, words: &str) -> Result<Vec<u8>, String> {
    let call = Invocation::parse(words.split(' ').chain(["a.hlsl"])).unwrap();
    call.compile(source.as_bytes(), &mut NoIncludes).map(|it| it.object).map_err(|error| error.to_string())
}

pub fn dxil(source: &str, words: &str) -> Vec<u8> {
    try_dxil(source, words).unwrap()
}

/// The listing, with one space for each run of them.
pub fn listed(code: &[u8]) -> String {
    let text = listing(code).unwrap();
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

fn tags(code: &[u8]) -> String {
    let names = ["SFI0", "ISG1", "OSG1", "PSG1", "PSV0", "RTS0", "RDAT", "STAT", "ILDB", "ILDN", "HASH", "DXIL"];
    let container = Container::parse(code).unwrap();
    names
        .into_iter()
        .filter(|name| container.get(name.as_bytes().try_into().unwrap()).is_some())
        .collect::<Vec<_>>()
        .join(" ")
}

const TINTED: &str = r#"
    Texture2D unused; Texture2D image; Texture2D fixed : register(t0); SamplerState s; float4 tint;
    [RootSignature("CBV(b0), DescriptorTable(SRV(t0, numDescriptors = 2)), StaticSampler(s0)")]
    float4 main(float2 uv : UV, float z : Z) : SV_Target { return image.Sample(s, uv) * tint + fixed.Load(z); }"#;

#[test]
fn a_container_has_dxcs_parts_and_is_signed() {
    let code = dxil(TINTED, "-T ps_6_0");
    assert_eq!(tags(&code), "SFI0 ISG1 OSG1 PSV0 RTS0 STAT HASH DXIL");
    let mut unsigned = code.clone();
    unsigned[4..20].fill(0);
    assert_eq!(hilsa::dxc::check_and_sign(&unsigned).unwrap(), code);
    assert_eq!(tags(&dxil(TINTED, "-T ps_6_0 -Qstrip_reflect -Qstrip_rootsignature")), "SFI0 ISG1 OSG1 PSV0 HASH DXIL");
    assert_eq!(tags(&dxil("export void f() {}", "-T lib_6_3")), "SFI0 RDAT STAT HASH DXIL");
}

#[test]
fn registers_go_to_the_resources_that_are_used() {
    let text = listed(&dxil(TINTED, "-T ps_6_0"));
    assert_has(&text, &["image texture f32 2d T0 t1 1", "fixed texture f32 2d T1 t0 1", "Z 0 z 0 NONE float z"]);
    let output =
        hilsa::compile(TINTED.as_bytes(), &hilsa::dxc::options(["-T", "ps_6_0"]).unwrap(), &mut NoIncludes).unwrap();
    let image = output.reflection.resources().iter().find(|it| it.name == "image").unwrap();
    assert_eq!((image.space, image.register), (0, 1));
}

#[test]
fn each_model_has_its_own_handles_and_loads() {
    let source = "RWByteAddressBuffer b; [numthreads(1, 1, 1)] void main() { b.Store(0, b.Load(4)); }";
    assert_has(&listed(&dxil(source, "-T cs_6_0")), &["@dx.op.createHandle(", "@dx.op.bufferLoad.i32("]);
    assert_has(&listed(&dxil(source, "-T cs_6_2")), &["@dx.op.createHandle(", "@dx.op.rawBufferLoad.i32("]);
    assert_has(&listed(&dxil(source, "-T cs_6_6")), &["@dx.op.createHandleFromBinding(", "@dx.op.annotateHandle("]);
}

#[test]
fn features_follow_from_the_code() {
    let source = "RWBuffer<uint> b; [numthreads(1, 1, 1)] void main() { b[0] = uint(WaveActiveSum(uint64_t(b[1]) << 9) >> 33); }";
    assert_has(&listed(&dxil(source, "-T cs_6_0")), &["Wave level operations", "64-Bit integer"]);
}

#[test]
fn debug_information_has_the_source_and_leaves_the_code_alone() {
    let (plain, debug) = (dxil(TINTED, "-T ps_6_0"), dxil(TINTED, "-T ps_6_0 -Zi -Qembed_debug -DMARK=7"));
    let [plain, debug] = [&plain, &debug].map(|code| Container::parse(code).unwrap());
    assert_eq!(plain.get(*b"DXIL"), debug.get(*b"DXIL"));
    assert!(debug.get(*b"ILDB").unwrap().len() > plain.get(*b"DXIL").unwrap().len() + TINTED.len());
    assert!(String::from_utf8_lossy(debug.get(*b"ILDN").unwrap()).contains(".pdb"));
}

#[test]
fn reflection_has_bit_fields_and_counts() {
    let source = "struct S { uint a : 3; uint b : 7; }; StructuredBuffer<S> s; Texture2D t; SamplerState p;
        float4 main() : SV_Target { return t.Sample(p, s[0].b); }";
    let code = dxil(source, "-T ps_6_7");
    let stat = hilsa_formats::container::Container::parse(&code).unwrap().chunk(hilsa_formats::container::Tag::STAT);
    let reflection =
        hilsa_formats::dxil::reflection::Reflection::of(&hilsa_formats::dxil::Module::read(stat.unwrap()).unwrap());
    assert_eq!(["tex_norm", "tex_load", "branches"].map(|name| reflection.counter(name)), [1, 1, 0]);
    assert_has(&format!("{:?}", reflection.resources[0].contents), &[r#"name: "b", first_bit: 3, width: 7"#]);
}

#[test]
fn a_wave_operation_before_a_break_stays_in_its_loop() {
    let source = "RWBuffer<uint> b; [numthreads(8, 1, 1)] void main(uint i : SV_GroupIndex) {
        for (;;) { if (WaveReadLaneFirst(i) == i) { b[i] = WaveActiveSum(i); break; } } }";
    assert_has(&listed(&dxil(source, "-T cs_6_0")), &["@dx.break.cond"]);
}

#[test]
fn what_the_validator_refuses_has_a_line() {
    let cases = [
        ("cs_6_5", "RWByteAddressBuffer b; [numthreads(1, 1, 1)] void main() {\nb.InterlockedAdd64(0, 1); }", 2, "6.6"),
        ("lib_6_6", "export void f(float a) {\nclip(a); }", 2, "in an exported function"),
        ("lib_6_6", "float f(float a[2][3]);\nexport float g(float x) { return f((float[2][3])x); }", 2, "array of arrays"),
        ("as_6_5", "struct Empty {}; [numthreads(1, 1, 1)]\nvoid main() { Empty it; DispatchMesh(1, 1, 1, it); }", 2, "empty"),
        ("ps_6_1", "\nfloat main(float3 a : SV_Barycentrics, centroid float3 b : SV_Barycentrics1) : SV_Target { return a.x + b.y; }", 2, "each perspective"),
        (
            "lib_6_8",
            "struct R { uint v; }; [Shader(\"node\")] [NodeLaunch(\"thread\")] void main([MaxRecords(1)] NodeOutput<R> n) {
                ThreadNodeOutputRecords<R> r = n.GetThreadNodeOutputRecords(1); r.OutputComplete(); r.Get().v = 1; }",
            2,
            "after OutputComplete",
        ),
        (
            "cs_6_0",
            "groupshared float g[9000]; RWBuffer<float> b;\n[numthreads(1, 1, 1)] void main() { g[b[0]] = 1; b[1] = g[b[2]]; }",
            2,
            "32768 bytes of group-shared",
        ),
        (
            "cs_6_0",
            "RWStructuredBuffer<uint> b; [numthreads(1, 1, 1)] void main() { b.IncrementCounter();\nb.DecrementCounter(); }",
            2,
            "but not both",
        ),
        (
            "cs_6_6",
            "RWBuffer<float> b; [numthreads(3, 1, 1)] void main() {\nb[0] = ddx(b[1]); }",
            2,
            "divides into quads",
        ),
        (
            "ps_6_0",
            "Buffer a : register(t0);\nBuffer b : register(t0); float4 main() : SV_Target { return a[0] + b[0]; }",
            2,
            "register",
        ),
        (
            "ps_6_0",
            "\nfloat4 tint; [RootSignature(\"\")] float4 main() : SV_Target { return tint; }",
            2,
            "not fully bound",
        ),
        ("ps_6_0", "float main(\nfloat4 p : SV_Position) : SV_DepthLessEqual { return p.z; }", 2, "centroid or sample"),
    ];
    for (profile, source, line, words) in cases {
        assert_has(&try_dxil(source, &format!("-T {profile}")).unwrap_err(), &[&format!("a.hlsl({line},"), words]);
    }
}

#[test]
fn a_field_that_is_packed_and_never_unpacked_takes_no_register() {
    let source = "bool flag; uint main(uint a : A) : SV_Target { return ((a << 1) | (flag ? 1 : 0)) & 0xfc; }";
    assert!(!listed(&dxil(source, "-T ps_6_0")).contains("$Globals"));
}

#[test]
fn a_root_signature_comes_from_a_macro_that_sees_the_target() {
    let source = "#if __SHADER_TARGET_MINOR >= 6\n#define ROOT \"CBV(\" \"b6)\"\n#else\n#define ROOT\n#endif\n[RootSignature(\"CBV(b1)\")] void main() {}";
    let text = |words| hilsa::root_signature::to_text(&dxil(source, words)).unwrap();
    assert_has(&text("-T ps_6_6 -rootsig-define ROOT"), &["CBV(b6"]);
    assert!(!text("-T ps_6_0 -rootsig-define ROOT").contains("CBV"));
    assert_has(&text("-T ps_6_0 -rootsig-define UNDEFINED"), &["CBV(b1"]);
    assert_has(&text("-T ps_6_0 -rootsig-define BARE -DBARE=CBV(b2,space=3)"), &["CBV(b2, space = 3"]);
}

#[test]
fn matrices_in_buffers_lie_as_in_dxcs_dxil() {
    // Whether DXC's DXIL has it by rows, without and with -Zpr.
    let cases = [
        ("StructuredBuffer<float2x2> b;", "b[0]", [false, true]),
        ("StructuredBuffer<row_major float2x2> b;", "b[0]", [false, true]),
        ("\n#pragma pack_matrix(row_major)\ntypedef float2x2 M; StructuredBuffer<M> b;", "b[0]", [false, true]),
        ("struct S { row_major float2x2 m; }; StructuredBuffer<S> b;", "b[0].m", [true, true]),
        (
            "template <typename T> struct S { T m; }; StructuredBuffer<S<row_major float2x2> > b;",
            "b[0].m",
            [false, true],
        ),
        ("ByteAddressBuffer b;", "b.Load<float2x2>(0)", [true, true]),
    ];
    for (declarations, matrix, orders) in cases {
        let source = format!("{declarations} float main() : SV_Target {{ return {matrix}[1][0]; }}");
        for (option, is_by_rows) in ["-Zpc", "-Zpr"].into_iter().zip(orders) {
            // By rows the number is the third, so its load starts at byte 8.
            let text = listed(&dxil(&source, &format!("-T ps_6_2 {option}")));
            assert_eq!(text.contains("i32 8, i"), is_by_rows, "{option} {source}\n{text}");
        }
    }
}

#[test]
fn literals_can_be_reinterpreted_as_16_bits_and_enums_are_unsigned() {
    let source =
        "enum E { A }; enum N { B = -1 }; E e; N n; half main() : SV_Target { return asfloat16(0x3c00) * (e + n); }";
    assert_has(&listed(&dxil(source, "-T ps_6_2 -enable-16bit-types")), &["; uint e;", "; int n;"]);
}

#[test]
fn a_flag_that_no_turn_of_a_loop_sets_is_constant() {
    let source = |set: &str| {
        format!(
            "Buffer<uint> list; Buffer<uint> extra; uint main(uint n : N) : SV_Target {{
            uint2 best = 0;
            for (uint i = 0; i < n; i++) {{ [branch] if (list[i] > best.x) best = uint2(list[i], {set}); }}
            return best.y ? extra[best.x] : best.x;
        }}"
        )
    };
    assert_eq!(["0", "1"].map(|set| listed(&dxil(&source(set), "-T ps_6_0")).contains("extra texture")), [false, true]);
}

#[test]
fn each_target_of_an_array_is_an_element() {
    let text = listed(&dxil(
        "void main(float4 a : A, out float4 targets[2] : SV_Target) { targets[0] = a; targets[1] = -a; }",
        "-T ps_6_0",
    ));
    assert_has(&text, &["storeOutput.f32(i32 5, i32 0, i32 0, i8 3", "storeOutput.f32(i32 5, i32 1, i32 0, i8 3"]);
}

#[test]
fn registers_are_read_as_dxc_reads_them() {
    let source = "Texture2D a : register(vs, t1); Texture2D b : register(ps, t2) : register(vs_4, t3);
        Texture2D c : register(t4[1]); Texture2D d : register(s9); SamplerState s : register(t6);
        struct Pair { Texture2D t; SamplerState s; } pair : register(t5);
        float4 main() : SV_Target { return a[0..xx] + b[0..xx] + c[0..xx] + d.Sample(s, 0) + pair.t.Sample(pair.s, 0); }";
    assert_has(
        &listed(&dxil(source, "-T ps_6_0")),
        &["T0 t1 1", "T1 t3 1", "T2 t4 1", "T3 t9 1", "T4 t5 1", "S0 s6 1", "S1 s0 1"],
    );
}

#[test]
fn objects_start_a_row_only_inside_a_struct() {
    let source = "struct Maps { Texture2D t; }; struct Mixed { float a; Maps maps; float inner; };
        float x; Maps maps; float outer; Mixed mixed; float4 main() : SV_Target { return x + outer + mixed.inner; }";
    assert_has(&listed(&dxil(source, "-T ps_6_0")), &["float outer; ; Offset: 4", "float inner; ; Offset: 32"]);
}

#[test]
fn what_belongs_to_effects_is_passed_over() {
    let source = "#define ORDER row_major\n#pragma pack_matrix(ORDER)\nfloat2x2 m; RWBuffer<float> b;
        SamplerState s { 2 = 3; }; [numthreads(2, 1, 1)] void main(); [numthreads(1, 3, 1)] void main() { b[0] = m[0][(int1)1]; }
        ComputeShader compiled = CompileShader(fs_2_0, main()); technique T <int i = 1;> { pass { Shader = compile ps_2_0 main(x); } }";
    assert_has(&listed(&dxil(source, "-T cs_6_0")), &["row_major float2x2 m", "!{i32 1, i32 3, i32 1}"]);
}

#[test]
fn an_array_that_a_method_indexes_stays_an_array() {
    let source =
        "struct Stack { float items[64]; void set(uint i) { items[i] = i; } float get(uint i) { return items[i]; } };
        float main(uint2 i : I) : SV_Target { Stack stack; stack.set(i.x); return stack.get(i.y); }";
    let text = listed(&dxil(source, "-T ps_6_0"));
    assert!(text.contains("alloca [64 x float]") && !text.contains("select"), "{text}");
}

#[test]
fn backwards_compatibility_chooses_the_oldest_language() {
    dxil("_Static_assert(__HLSL_VERSION == 2016, \"\"); void main() {}", "-T ps_6_0 -Gec");
}
