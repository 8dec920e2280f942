//! DXIL libraries: what they export and describe, and linking them.

use crate::dxil_output::{assert_has, dxil, listed};
use hilsa_formats::container::{Container, Tag};
use hilsa_formats::rdat::{Function, RuntimeData, StageInfo, SubobjectValue};

fn runtime_data(code: &[u8]) -> RuntimeData {
    RuntimeData::parse(Container::parse(code).unwrap().chunk(Tag::RDAT).unwrap()).unwrap()
}

fn names(code: &[u8]) -> String {
    let mut names: Vec<_> = runtime_data(code).functions.into_iter().map(|it| it.unmangled_name).collect();
    names.sort();
    names.join(" ")
}

fn function(code: &[u8], name: &str) -> Function {
    runtime_data(code).functions.into_iter().find(|it| it.unmangled_name == name).unwrap()
}

fn try_link(sources: &[&str], words: &str) -> Result<Vec<u8>, String> {
    let codes: Vec<_> = sources.iter().map(|source| dxil(source, "-T lib_6_3")).collect();
    let libraries: Vec<_> = ["a", "b", "c"].into_iter().zip(codes.iter().map(Vec::as_slice)).collect();
    let options = hilsa::dxc::options(words.split(' ')).unwrap();
    hilsa::link(&libraries, &options).map(|it| it.code).map_err(|error| error.to_string())
}

const RAYS: &str = r#"
    struct [raypayload] Payload { float3 color : read(caller) : write(miss); };
    float3 sky(float3 direction);
    export float twice(float x) { return 2 * x; }
    float hidden(float x) { return x; }
    [shader("miss")] void miss(inout Payload payload) { payload.color = sky(WorldRayDirection()); }
    TriangleHitGroup group = { "", "closest" };
    RaytracingShaderConfig sizes = { 12, 8 };"#;
const SKY: &str = "
    Texture2D spare; float gain; static float3 blue = float3(0, 0, gain);
    export float3 sky(float3 direction) { return blue++ * WaveActiveMax(direction.y); }
    export double unused(double x) { return x * spare[int2(0, 0)].x; }";

#[test]
fn a_library_exports_what_is_asked() {
    assert_eq!(names(&dxil(RAYS, "-T lib_6_3")), "miss twice");
    assert_eq!(names(&dxil(RAYS, "-T lib_6_3 -default-linkage external")), "hidden miss twice");
    assert_eq!(names(&dxil(RAYS, "-T lib_6_3 -export-shaders-only")), "miss");
    assert_eq!(names(&dxil(RAYS, "-T lib_6_3 -exports double=twice")), "double");
}

#[test]
fn runtime_data_has_dxcs_symbols_sizes_and_subobjects() {
    let code = dxil(RAYS, "-T lib_6_7");
    let (data, miss) = (runtime_data(&code), function(&code, "miss"));
    assert_eq!((miss.name.as_str(), miss.payload_size), ("\u{1}?miss@@YAXUPayload@@@Z", 12));
    assert_eq!(data.imports, ["\u{1}?sky@@YA?AV?$vector@M$02@@V1@@Z"]);
    assert_eq!(data.subobjects[1].value, SubobjectValue::ShaderConfig { payload_size: 12, attribute_size: 8 });
    assert_has(&listed(&code), &["!dx.dxrPayloadAnnotations"]);
    assert!(!listed(&dxil(RAYS, "-T lib_6_6")).contains("dxrPayloadAnnotations"));
}

#[test]
fn a_node_describes_its_ports() {
    let source = r#"struct Record { uint3 grid : SV_DispatchGrid; uint item; };
        [Shader("node")] [NodeLaunch("thread")] void feed(ThreadNodeInputRecord<Record> input, [MaxRecords(2)] NodeOutput<Record> next) {
            ThreadNodeOutputRecords<Record> made = next.GetThreadNodeOutputRecords(1);
            made.Get() = input.Get();
            made.OutputComplete();
        }"#;
    let code = dxil(source, "-T lib_6_8");
    let Some(StageInfo::Node(node)) = function(&code, "feed").stage else { panic!("it is no node") };
    assert_has(&format!("{:?}", node.outputs), &[r#"name: "next""#, "MaxRecords(2)", "RecordSize(16)"]);
    assert_has(&listed(&code), &["@dx.op.allocateNodeOutputRecords(", "@dx.op.outputComplete("]);
    let linked = hilsa::link(&[("graph", &code)], &hilsa::dxc::options(["-T", "lib_6_8"]).unwrap()).unwrap();
    assert_eq!(runtime_data(&linked.code), runtime_data(&code));
}

#[test]
fn a_linked_library_has_only_what_its_exports_reach() {
    let code = try_link(&[RAYS, SKY], "-T lib_6_3 -exports far,near=miss").unwrap();
    let data = runtime_data(&code);
    assert_eq!(data.resources.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), ["$Globals"]);
    assert_eq!((data.imports.len(), data.subobjects.len()), (0, 2));
    assert_eq!(function(&code, "near").features, function(&code, "sky").features);
    let text = listed(&code);
    assert_has(&text, &["Wave level operations", "@llvm.global_ctors", "?far@@", "define internal <3 x float>"]);
    assert!(!text.contains("Double-precision") && !text.contains("twice"));
    assert_eq!(runtime_data(&try_link(&[RAYS], "-T lib_6_3").unwrap()).imports.len(), 1);
}

#[test]
fn a_linked_shader_binds_what_it_uses_and_keeps_its_root_signature() {
    let pixel = r#"float3 sky(float3 direction); Texture2D fixed : register(t1); Texture2D loose;
        [shader("pixel")] [RootSignature("CBV(b0), DescriptorTable(SRV(t0, numDescriptors = 2))")]
        float3 main(float3 d : D) : SV_Target { return sky(d) + fixed.Load(0).xyz + loose.Load(0).xyz; }"#;
    let code = try_link(&[pixel, SKY], "-T ps_6_6 -E main").unwrap();
    let text = listed(&code);
    assert_has(&text, &["float gain; ; Offset: 0", "loose texture f32 2d T1 t0 1", "@dx.op.waveActiveOp.f32("]);
    assert!(!text.contains("spare") && !text.contains("@sky"));
    assert_has(&hilsa::root_signature::to_text(&code).unwrap(), &["CBV(b0"]);
}

#[test]
fn libraries_that_do_not_fit_are_refused() {
    let pixel = r#"float f(); [shader("pixel")] float main() : SV_Target { return f(); }"#;
    let cases: [(&[&str], &str, &str); 9] = [
        (&[pixel], "-T ps_6_0", "a calls `f`, but no library exports it"),
        (&[pixel, "export float f() { return 1; }"], "-T vs_6_0", "another stage"),
        (&[pixel], "-T ps_6_0 -E other", "no library has a function `other`"),
        (&[SKY, SKY], "-T lib_6_3", "`sky` is defined in both a and b"),
        (&[SKY], "-T lib_6_3 -exports ground", "no library exports `ground`"),
        (&[SKY], "-T lib_6_6", "a can only be linked into a library before lib_6_6"),
        (
            &[SKY, "float loss; export int g() { return loss; }"],
            "-T lib_6_3",
            "`$Globals` has one type in b and another in a",
        ),
        (
            &["float g(); export float f() { return g(); }", "float f(); export float g() { return f(); }"],
            "-T lib_6_3",
            "calls itself",
        ),
        (&[pixel, "export float f() { return RayTCurrent(); }"], "-T lib_6_3", "its stage cannot run"),
    ];
    for (sources, words, message) in cases {
        assert_has(&try_link(sources, words).unwrap_err(), &[message]);
    }
}

#[test]
fn damaged_libraries_do_not_panic() {
    let (whole, other) = (dxil(SKY, "-T lib_6_3"), dxil(RAYS, "-T lib_6_3"));
    let (options, mut random) = (hilsa::dxc::options(["-T", "lib_6_3"]).unwrap(), fastrand::Rng::with_seed(1));
    let damaged = |_: &u32| {
        let (mut code, at) = (whole.clone(), random.usize(32..whole.len()));
        code[at] ^= 1 << random.u8(..8);
        hilsa::link(&[("a", &code), ("b", &other)], &options).is_err()
    };
    assert!((100..1500).contains(&(0..1500).filter(damaged).count()));
}

#[test]
fn two_buffers_of_one_name_stay_apart() {
    let source = "cbuffer Same : register(b0) { float a; }; cbuffer Same : register(b2) { float2 b; };
        export float sum() { return a + b.y; }";
    assert_eq!(runtime_data(&try_link(&[source], "-T lib_6_3").unwrap()).resources.len(), 2);
}

#[test]
fn only_a_barrier_keeps_a_function_to_the_stages_with_groups() {
    let source =
        "groupshared uint lone; export uint read() { return lone; } export void wait() { GroupMemoryBarrier(); }";
    let code = dxil(source, "-T lib_6_6");
    assert_eq!(["read", "wait"].map(|name| function(&code, name).stages), [0xffff, 0xe060]);
    assert_has(&listed(&code), &["addrspace(3) global i32"]);
}
