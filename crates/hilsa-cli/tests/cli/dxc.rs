//! `hilsa-dxc`, run as a build would run it.

use std::process::Command;
use tempfile::TempDir;

const SHADER: &str = "#include \"tint.hlsli\"\nfloat4 shade() : SV_Target { return TINT * SCALE; }\n";

fn project() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("tint.hlsli"),
        "#ifdef __spirv__\n#define TINT 21\n#else\n#define TINT 1\n#endif\n",
    )
    .unwrap();
    std::fs::write(folder.path().join("a.hlsl"), SHADER).unwrap();
    folder
}

/// The exit status, standard output and standard error.
fn dxc(folder: &TempDir, words: &str) -> (i32, String, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_hilsa-dxc")).current_dir(folder).args(words.split(' ')).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn read(folder: &TempDir, name: &str) -> String {
    String::from_utf8_lossy(&std::fs::read(folder.path().join(name)).unwrap()).into_owned()
}

#[test]
fn options_have_several_spellings() {
    let folder = project();
    assert_eq!(dxc(&folder, "-spirv -T ps_6_0 -E shade -D SCALE=2 -Fo one.spv -HV 2018 a.hlsl").0, 0);
    assert_eq!(
        dxc(&folder, "a.hlsl /spirv /Tps_5_0 -Eshade /DSCALE=2 /Fotwo.spv -HV2018 -all_resources_bound -O3").0,
        0
    );
    assert_eq!(read(&folder, "one.spv"), read(&folder, "two.spv"));
    let listing = dxc(&folder, "-spirv -T ps_6_0 -E shade -DSCALE=2 a.hlsl").1;
    assert!(listing.contains("\"shade\"") && listing.contains(" 42"), "{listing}");
    for wrong in
        ["-frobnicate", "-HV 1999", "-fvk-use-dx-layout -fvk-use-gl-layout", "-fvk-t-shift one 0", "-Fre a.json"]
    {
        assert_eq!(dxc(&folder, &format!("-spirv -T ps_6_0 a.hlsl {wrong}")).0, 2, "{wrong}");
    }
}

#[test]
fn writes_a_header_a_rule_and_preprocessed_text() {
    let folder = project();
    assert_eq!(dxc(&folder, "-spirv -T ps_6_0 -E shade -DSCALE a.hlsl -Fh a.h -MD -MF a.deps").0, 0);
    assert!(read(&folder, "a.h").contains("const unsigned char g_shade[] = {\n  0x03, 0x02, 0x23, 0x07,"));
    assert_eq!(read(&folder, "a.deps"), "a.h: \\\n  a.hlsl \\\n  tint.hlsli\n");
    assert_eq!(dxc(&folder, "-T ps_6_0 -M a.hlsl").1, "a.hlsl: \\\n  a.hlsl \\\n  tint.hlsli\n");
    assert_eq!(dxc(&folder, "-spirv -P -Fi new.i a.hlsl").0, 0);
    assert_eq!(dxc(&folder, "-P old.i a.hlsl").0, 0);
    assert!(read(&folder, "new.i").contains("21 *") && !read(&folder, "old.i").contains("21 *"));
}

#[test]
fn dxil_is_the_default_output() {
    let folder = project();
    let (status, _, messages) = dxc(&folder, "-T ps_6_0 -E shade a.hlsl");
    assert_eq!(status, 1);
    assert!(messages.starts_with("a.hlsl:2:44: error: ") && messages.ends_with(" ^~~~~\n"), "{messages}");
    assert_eq!(dxc(&folder, "-T ps_6_0 -E shade -DSCALE a.hlsl -Fo a.dxil").0, 0);
    assert!(dxc(&folder, "-dumpbin a.dxil").1.contains("define void @shade()"));
}

#[test]
fn a_stray_word_is_passed_over_but_a_second_source_is_not() {
    let folder = project();
    let (status, _, errors) = dxc(&folder, "-spirv -T ps_6_0 -E shade -DSCALE=2 external -Fo a.spv a.hlsl");
    assert!(status == 0 && errors.contains("'external' is no option"), "{errors}");
    assert_eq!(dxc(&folder, "-spirv -T ps_6_0 -E shade -DSCALE=2 tint.hlsli -Fo a.spv a.hlsl").0, 2);
}

#[test]
fn a_batch_runs_each_line() {
    let folder = project();
    std::fs::write(folder.path().join("jobs"), "-DSCALE=1 -Fc one.txt\n-DSCALE=3 -Fc three.txt\n").unwrap();
    assert_eq!(dxc(&folder, "-spirv -T ps_6_0 -E shade a.hlsl -batch jobs").0, 0);
    assert!(read(&folder, "one.txt").contains(" 21") && read(&folder, "three.txt").contains(" 63"));
}

/// A project with one of DXC's own containers as `a.dxil`.
fn with_compiled_shader() -> TempDir {
    let folder = project();
    std::fs::copy("../hilsa-formats/tests/data/pixel.dxil", folder.path().join("a.dxil")).unwrap();
    folder
}

fn parts(folder: &TempDir, name: &str) -> String {
    let bytes = std::fs::read(folder.path().join(name)).unwrap();
    assert!(hilsa::container::is_signed(&bytes));
    let container = hilsa::container::Container::parse(&bytes).unwrap();
    container.chunks().map(|chunk| chunk.0.escape_ascii().to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_listing_of_dxil_has_dxcs_tables() {
    let listing = dxc(&with_compiled_shader(), "-dumpbin a.dxil").1;
    let expected = std::fs::read_to_string("../hilsa-formats/tests/data/pixel.dxil.asm").unwrap();
    for (first, after) in [(";\n; Note", ";\n; Pipeline"), ("; Buffer Definitions", ";\n; ViewId")] {
        let tables = &expected[expected.find(first).unwrap()..expected.find(after).unwrap()];
        assert!(listing.contains(tables), "{listing}");
    }
}

#[test]
fn parts_are_added_extracted_and_stripped() {
    let folder = with_compiled_shader();
    let all = "CBV(b1), DescriptorTable(SRV(t0, numDescriptors = 3), UAV(u2)), StaticSampler(s0)";
    std::fs::write(folder.path().join("r.hlsl"), format!("#define ALL \"{all}\"\n#define FEW \"CBV(b1)\"\n")).unwrap();
    let succeeds = |words| assert_eq!(dxc(&folder, words), (0, String::new(), String::new()), "{words}");
    succeeds("-T rootsig_1_1 -E ALL r.hlsl -Fo all.rs");
    succeeds("-T rootsig_1_0 -E FEW r.hlsl -Fo few.rs");
    succeeds("a.dxil -verifyrootsignature all.rs");
    succeeds(
        "-dumpbin a.dxil -setrootsignature all.rs -setprivate a.hlsl -Qstrip_reflect -Fo b.dxil -Fre b.re -Fsh b.sh",
    );
    assert_eq!(parts(&folder, "b.dxil"), "SFI0 ISG1 OSG1 PSV0 HASH DXIL RTS0 PRIV");
    assert!(read(&folder, "b.re").starts_with("STAT"));
    assert_eq!(folder.path().join("b.sh").metadata().unwrap().len(), 20);
    succeeds("-dumpbin b.dxil -getprivate b.txt -Frs b.rs -Qstrip_priv -Qstrip_rootsignature -Fo c.dxil");
    succeeds("-dumpbin b.dxil -extractrootsignature -Fo c.rs");
    assert_eq!(parts(&folder, "c.dxil"), "SFI0 ISG1 OSG1 PSV0 HASH DXIL");
    assert_eq!(read(&folder, "b.txt"), SHADER);
    assert_eq!([read(&folder, "b.rs"), read(&folder, "c.rs")], [read(&folder, "all.rs"), read(&folder, "all.rs")]);
    for wrong in
        ["-verifyrootsignature few.rs", "-setrootsignature few.rs", "-getprivate x", "-Fd x", "-extractrootsignature"]
    {
        assert_eq!(dxc(&folder, &format!("-dumpbin a.dxil -Fo d.dxil {wrong}")).0, 1, "{wrong}");
        assert!(!folder.path().join("d.dxil").exists());
    }
}

#[test]
fn linked_libraries_behave_as_one_source() {
    let folder = tempfile::tempdir().unwrap();
    let common = "struct Light { float3x3 turn; float weights[2]; }; cbuffer Scene { Light light; float gain; };\n";
    let shader = "float3 shade(float3 normal, inout Light light, out bool is_lit); float next();
        [shader(\"pixel\")] float3 main(float3 n : N) : SV_Target {
            Light own = light; bool is_lit; float3 color = shade(n, own, is_lit); float first = next();
            return is_lit ? color * own.weights[1] : first * next();
        }\n";
    let material = "static float count = gain + 1; export float next() { return count++; }
        export float3 shade(float3 normal, inout Light light, out bool is_lit) {
            for (int i = 0; i < min(gain, 4); i++) light.weights[i & 1] += normal.y;
            is_lit = normal.z > 0; return mul(normal, light.turn);
        }\n";
    for (name, parts) in [("a", &[shader][..]), ("b", &[material]), ("whole", &[shader, material])] {
        std::fs::write(folder.path().join(name), common.to_owned() + &parts.concat()).unwrap();
        assert_eq!(dxc(&folder, &format!("-T lib_6_3 {name} -Fo {name}.lib")).2, "");
    }
    assert_eq!(dxc(&folder, "-T ps_6_0 whole -Fo whole.dxil").0, 0);
    assert_eq!(dxc(&folder, "-link a.lib;b.lib -T lib_6_3 -Fo both.lib").2, "");
    for libraries in ["a.lib;b.lib", "both.lib"] {
        assert_eq!(dxc(&folder, &format!("-link {libraries} -T ps_6_0 -Fo linked.dxil")).2, "");
        let mut diff = Command::new(env!("CARGO_BIN_EXE_hilsa"));
        let outcome = diff.current_dir(&folder).args(["diff", "whole.dxil", "linked.dxil"]).output().unwrap();
        assert!(outcome.status.success(), "{libraries}: {}", String::from_utf8_lossy(&outcome.stdout));
    }
    assert_eq!(dxc(&folder, "-link a.lib;b.lib -T lib_6_3 -Fo b.lib").0, 2);
}

#[test]
fn modules_with_a_second_source_for_blending_can_be_compared() {
    let folder = project();
    let source = "void main([[vk::location(0), vk::index(0)]] out float4 a : SV_Target0,
        [[vk::location(0), vk::index(1)]] out float4 b : SV_Target1) { a = 1; b = SECOND; }";
    std::fs::write(folder.path().join("b.hlsl"), source).unwrap();
    for value in [2, 3] {
        assert_eq!(dxc(&folder, &format!("-spirv -T ps_6_0 -DSECOND={value} -Fo {value}.spv b.hlsl")).0, 0);
    }
    let mut diff = Command::new(env!("CARGO_BIN_EXE_hilsa"));
    let output = diff.current_dir(&folder).args(["diff", "2.spv", "3.spv"]).output().unwrap();
    assert!(output.stdout.starts_with(b"different: SV_TARGET1"), "{output:?}");
}

/// Whether two bodies of a compute shader behave alike, when both are compiled with `words`.
fn behave_alike(declarations: &str, bodies: [&str; 2], words: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    for (name, body) in ["a", "b"].into_iter().zip(bodies) {
        let main = format!("[numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) {{ {body} }}");
        let source = format!("RWStructuredBuffer<uint> found; RWByteAddressBuffer raw; {declarations} {main}");
        std::fs::write(folder.path().join(name), source).unwrap();
        assert_eq!(dxc(&folder, &format!("{words} {name} -Fo {name}.bin")).2, "");
    }
    let mut diff = Command::new(env!("CARGO_BIN_EXE_hilsa"));
    diff.current_dir(&folder).args(["diff", "a.bin", "b.bin"]).output().unwrap().status.success()
}

#[test]
fn the_two_outputs_each_have_dxcs_values() {
    let declarations = "groupshared uint shared_sums[4]; static uint seed;
        uint scan(inout uint a[4], uint id) { a[id] = id + 1; GroupMemoryBarrierWithGroupSync(); return a[0] + a[1] + a[2] + a[3]; }
        uint advance(inout uint own) { own += 1; seed += 10; return own; }
        void both(inout uint a, inout uint b) { a += 1; b += a; }
        uint pack(float value) { return f32tof16(value); }";
    for (body, in_spirv, in_dxil) in [
        ("found[id] = scan(shared_sums, id);", 10, None),
        ("found[id] = advance(seed);", 11, Some(1)),
        ("uint own = 1; both(own, own); found[id] = own;", 4, None),
        ("found[id] = pack(0.3);", 13517, Some(13516)),
    ] {
        for (words, wanted) in [("-spirv -T cs_6_0", Some(in_spirv)), ("-T cs_6_0", in_dxil)] {
            let is_right = |wanted| behave_alike(declarations, [body, &format!("found[id] = {wanted};")], words);
            assert!(wanted.is_none_or(is_right), "{words}: {body}");
        }
    }
    let pair = "struct Pair { uint a, b; }; RWStructuredBuffer<Pair> pairs; void set(out Pair it) { it.a = 1; }";
    assert!(behave_alike(pair, ["set(pairs[id]);", "pairs[id].a = 1;"], "-spirv -T cs_6_0"));
}

#[test]
fn warnings_are_chosen_by_group() {
    let folder = project();
    let narrow = |name| format!("float3 {name}(float4 v : V) : SV_Target {{ return v; }}\n");
    let quiet =
        format!("#pragma dxc diagnostic push\n#pragma dxc diagnostic ignored \"-Wconversion\"\n{}", narrow("main"));
    std::fs::write(folder.path().join("quiet"), &quiet).unwrap();
    std::fs::write(folder.path().join("loud"), quiet + "#pragma dxc diagnostic pop\n" + &narrow("other")).unwrap();
    for (words, status, warnings) in [
        ("quiet -WX", 0, 0),
        ("loud -ferror-limit=5", 0, 1),
        ("loud -WX", 1, 0),
        ("loud -WX -Wno-error=conversion", 0, 1),
        ("loud -Werror=conversion", 1, 0),
        ("loud -Wno-everything -Wconversion", 0, 1),
        ("loud -Werror -Wno-conversion", 0, 0),
    ] {
        let (code, _, said) = dxc(&folder, &format!("-T ps_6_0 -Fo out {words}"));
        assert_eq!((code, said.matches("warning:").count()), (status, warnings), "{words}: {said}");
    }
}
