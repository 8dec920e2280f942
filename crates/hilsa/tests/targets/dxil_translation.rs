//! DXIL from compiled shaders, and the shapes that readers other than Hilsa's expect.

use crate::{TESSELLATION, hlsl, try_compile, try_hlsl};
use hilsa::interface::Element;
use hilsa::{Output, Target};

fn compiled(source: &str, profile: &str, entry: &str) -> Vec<u8> {
    try_hlsl(source, profile, entry, |options| options.target = Target::of_profile(profile)).unwrap().code
}

fn to_dxil(code: &[u8]) -> Result<Output, String> {
    try_compile(code, |options| options.target = Target::Dxil)
}

/// What the container says, rather than what the translation reported.
fn read_back(code: &[u8]) -> hilsa::Reflection {
    try_compile(to_dxil(code).unwrap().code, |options| options.target = Target::Ir).unwrap().reflection
}

fn places(elements: &[Element]) -> Vec<String> {
    elements.iter().map(|it| format!("{} {}.{}", it.semantic_name(), it.register.unwrap(), it.first_lane)).collect()
}

fn listing(code: &[u8]) -> String {
    hilsa::dxc::listing(code).unwrap()
}

#[test]
fn system_values_follow_the_other_lanes_of_their_registers() {
    let source = TESSELLATION
        .replace("float4 k : K", "float3 k : K")
        .replace(", 2, 3, 4", ", 2, 3")
        .replace("patch.k", "patch.k.x");
    for (profile, entry) in [("hs_5_0", "hs"), ("ds_5_0", "ds")] {
        let mut found = places(read_back(&compiled(&source, profile, entry)).patch_constants());
        found.sort();
        let expected =
            ["K0 0.0", "SV_InsideTessFactor0 3.3", "SV_TessFactor0 0.3", "SV_TessFactor1 1.3", "SV_TessFactor2 2.3"];
        assert_eq!(found, expected, "{entry}");
    }
    let pixel = "float4 main(uint a : SV_PrimitiveID, uint b : SV_ViewportArrayIndex) : SV_Target { return a - b; }";
    let found = places(read_back(&compiled(pixel, "ps_5_0", "main")).inputs());
    assert_eq!(found, ["SV_PrimitiveID0 0.1", "SV_ViewportArrayIndex0 0.0"]);
}

#[test]
fn both_tessellation_stages_from_spirv_declare_every_factor() {
    let source = TESSELLATION.replace("patch.k;", "patch.k * patch.edges[1];");
    let [hull, domain] = [("hs_5_0", "hs"), ("ds_5_0", "ds")].map(|(profile, entry)| {
        let mut found = places(read_back(&hlsl(&source, profile, entry).code).patch_constants());
        found.retain(|place| place.starts_with("SV_"));
        found.sort();
        found
    });
    assert_eq!(
        hull,
        ["SV_InsideTessFactor0 31.0", "SV_TessFactor0 28.0", "SV_TessFactor1 29.0", "SV_TessFactor2 30.0"]
    );
    assert_eq!(hull, domain);
}

#[test]
fn a_domain_shader_need_not_declare_factors() {
    let source = r#"[domain("tri")] float4 main(float4 k : K) : SV_Position { return k; }"#;
    assert_eq!(places(read_back(&compiled(source, "ds_6_0", "main")).patch_constants()), ["K0 0.0"]);
}

#[test]
fn a_mesh_from_spirv_fits_its_registers() {
    let source = r#"
        struct Vertex { float4 at : SV_Position; };
        struct Primitive { uint id : SV_PrimitiveID; };
        [outputtopology("line")] [numthreads(1, 1, 1)]
        void main(out vertices Vertex v[2], out indices uint2 i[1], out primitives Primitive p[1]) {
            SetMeshOutputCounts(2, 1); v[0].at = 0; v[1].at = 1; i[0] = uint2(0, 1); p[0].id = 7;
        }"#;
    assert_eq!(places(read_back(&hlsl(source, "ms_6_5", "main").code).outputs()), ["SV_Position0 0.0"]);
}

#[test]
fn a_system_value_that_spirv_passes_twice_has_two_names() {
    let source = "void main(out float4 at : SV_Position, out uint rate : SV_ShadingRate) { at = 0; rate = 1; }";
    let spirv = try_compile(compiled(source, "vs_6_4", "main"), |options| options.spirv.debug_names = true).unwrap();
    let mut names: Vec<_> = read_back(&spirv.code).outputs().iter().map(Element::semantic_name).collect();
    names.sort();
    assert_eq!(names, ["COPY_SV_ShadingRate0", "SV_Position0", "SV_ShadingRate0"]);
}

#[test]
fn the_root_signature_stays() {
    let source = r#"float4 tint; [RootSignature("CBV(b0)")] float4 main() : SV_Target { return tint; }"#;
    let dxbc = compiled(source, "ps_5_1", "main");
    let text = |code: &[u8]| hilsa::root_signature::to_text(code).unwrap();
    assert_eq!(text(&to_dxil(&dxbc).unwrap().code), text(&dxbc));
}

#[test]
fn a_library_stays_whole_unless_a_shader_is_named() {
    let source = r#"
        RWBuffer<uint> first : register(u0);
        RWBuffer<uint> second : register(u1);
        [shader("raygeneration")] void one() { first[0] = 1; }
        [shader("raygeneration")] void two() { second[0] = 2; }"#;
    let options = hilsa::dxc::options(["-T", "lib_6_5"]).unwrap();
    let library = hilsa::compile(source.as_bytes(), &options, &mut hilsa::NoIncludes).unwrap().code;
    let names =
        |code: &[u8]| hilsa::Library::read(code).unwrap().shaders.into_iter().map(|it| it.0).collect::<Vec<_>>();
    assert_eq!(names(&to_dxil(&library).unwrap().code), ["one", "two"]);

    let part =
        try_compile(&library, |it| (it.target, it.hlsl.entry) = (Target::Dxil, Some("two".into()))).unwrap().code;
    assert!(names(&part) == ["two"] && !listing(&part).contains("first"));
    let spirv = try_hlsl(source, "lib_6_5", "two", |options| options.spirv.entry_point = Some("two".into())).unwrap();
    assert_eq!(names(&to_dxil(&spirv.code).unwrap().code), ["two"]);
}

#[test]
fn what_dxil_cannot_say_is_refused() {
    let legacy = compiled("float4 main() : COLOR { return 1; }", "ps_3_0", "main");
    assert!(to_dxil(&legacy).unwrap_err().contains("Direct3D 9"));
    let source = "Buffer<float> all[2]; float main() : SV_Target { return all[1][0]; }";
    let text = hilsa::disassemble(&compiled(source, "ps_5_1", "main"), &Default::default()).unwrap();
    let beyond = hilsa::assemble(&text.replace("T0[1]", "T0[2]"), "", None).unwrap();
    assert!(to_dxil(&beyond).unwrap_err().contains("element 2 of"));
    let mut twice =
        hlsl("float main(float a : NAME, float b : NAMF) : SV_Target { return a + b; }", "ps_6_0", "main").code;
    let second = twice.windows(4).position(|it| it == b"NAMF").unwrap();
    twice[second + 3] = b'E';
    assert!(to_dxil(&twice).unwrap_err().contains("'NAME0' twice"));
}

#[test]
fn a_function_returns_in_one_place() {
    let source =
        "float main(uint n : N) : SV_Target { for (uint i = 0; i < n; i++) if (i * i == n) return i; return 0; }";
    assert_eq!(listing(&compiled(source, "ps_6_0", "main")).matches(" ret ").count(), 1);
}

#[test]
fn texels_of_minimum_precision_are_read_and_written_in_16_bits() {
    let source = "RWBuffer<min16int2> a; Texture2D<min16float> b; SamplerState s;
        int2 main(float2 at : AT) : SV_Target { a[1] = b.Sample(s, at); return a[0]; }";
    let text = listing(&compiled(source, "ps_6_0", "main"));
    for call in ["bufferLoad.i16", "bufferStore.i16", "sample.f16", "sext i16"] {
        assert!(text.contains(call), "{call} in {text}");
    }
}

#[test]
fn a_texture_buffer_from_a_heap_has_its_size() {
    let source = "struct S { float4 a, b; };
        float4 main() : SV_Target { TextureBuffer<S> it = ResourceDescriptorHeap[0]; return it.b; }";
    assert!(listing(&compiled(source, "ps_6_6", "main")).contains("{ i32 15, i32 32 }"));
}

#[test]
fn helper_lanes_of_spirv_take_part_in_waves() {
    let source = "[WaveOpsIncludeHelperLanes] uint main(uint a : A) : SV_Target { return WaveActiveSum(a); }";
    let code = to_dxil(&hlsl(source, "ps_6_7", "main").code).unwrap().code;
    assert!(listing(&code).contains("!{!\"ps\", i32 6, i32 7}"));
}
