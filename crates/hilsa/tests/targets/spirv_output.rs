use crate::spirv_module::Module;
use crate::*;
use hilsa::spirv::{DescriptorType, OpenGl, SpirvOptions, VulkanVersion};
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

const EVERY_CLASS: &str = "
    cbuffer A : register(b3) { float4 a; }; Texture2D t : register(t2); SamplerState s : register(s1);
    RWStructuredBuffer<uint> u : register(u1), v : register(u2);
    float4 main(float2 p : P) : SV_Target { u[u.IncrementCounter()] = v[0] = 1; return a * t.Sample(s, p); }";

/// Sets and bindings, in the order `b`, `t`, `s`, `u`, counters. The code must say the same as the reflection.
fn bindings(output: &Output) -> Vec<(u32, u32)> {
    let reflected: Vec<_> = output.reflection.bindings().iter().map(|it| (it.set, it.binding)).collect();
    let declared = Module::of(output).decorated(Decoration::Binding);
    assert_eq!(declared.len(), reflected.len());
    assert!(declared.iter().all(|(_, binding)| reflected.iter().any(|it| it.1 == *binding)));
    reflected
}

#[test]
fn a_default_binding_depends_on_class_register_and_space() {
    assert_eq!(bindings(&hlsl(TWO_STAGES, "vs_5_0", "vs")), [(0, 0), (0, 1)]);
    assert_eq!(bindings(&hlsl(TWO_STAGES, "ps_5_0", "ps")), [(0, 1)]);
    assert_eq!(
        bindings(&hlsl(EVERY_CLASS, "ps_5_0", "main")),
        [(0, 3), (0, 34), (0, 17), (0, 161), (0, 162), (0, 225)]
    );
}

#[test]
fn registers_beyond_those_of_direct3d_11_stay_apart() {
    let source =
        "cbuffer A : register(b16) { float4 a; }; SamplerState s : register(s0); RWBuffer<float> u : register(u1);
        Texture2D t : register(t129), other : register(t0, space2);
        float4 main() : SV_Target { u[0] = 1; return a * t.Sample(s, 0) * other.Sample(s, 0); }";
    assert_eq!(bindings(&hlsl(source, "ps_5_1", "main")), [(0, 300), (0, 333), (2, 32), (0, 16), (0, 161)]);
}

#[test]
fn direct3d_9_stages_have_their_own_constants_and_samplers() {
    let source = "float4 c; sampler2D s; float4 vs() : POSITION { return tex2Dlod(s, c); } float4 ps() : COLOR { return tex2Dlod(s, c); }";
    let (vertex, pixel) = (bindings(&hlsl(source, "vs_3_0", "vs")), bindings(&hlsl(source, "ps_3_0", "ps")));
    assert_eq!((vertex, pixel), (vec![(0, 0), (0, 48), (0, 316)], vec![(0, 4), (0, 32), (0, 16)]));
}

#[test]
fn vkd3d_numbers_samplers_before_textures_and_each_counter_after_its_buffer() {
    let output = try_hlsl(EVERY_CLASS, "ps_5_0", "main", |options| options.spirv = SpirvOptions::like_vkd3d()).unwrap();
    assert_eq!(bindings(&output), [(0, 0), (0, 2), (0, 1), (0, 3), (0, 5), (0, 4)]);
}

#[test]
fn a_narrower_input_has_the_type_of_the_output() {
    let outputs = Module::of(&hlsl(NARROW_INPUTS, "vs_5_0", "vs")).varyings(StorageClass::Output);
    assert_eq!(outputs, [(1, "Float4".into()), (2, "Float4".into())]);
    assert_eq!(Module::of(&hlsl(NARROW_INPUTS, "ps_5_0", "ps")).varyings(StorageClass::Input), outputs[..1]);
    assert_eq!(Module::of(&hlsl(NARROW_INPUTS, "ps_5_0", "flat")).varyings(StorageClass::Input), outputs);
    let exact = try_hlsl(NARROW_INPUTS, "ps_5_0", "ps", |options| options.spirv.exact_varyings = true).unwrap();
    assert_eq!(Module::of(&exact).varyings(StorageClass::Input), [(1, "Float".into())]);
}

#[test]
fn a_rare_direct3d_9_semantic_has_one_location() {
    let source =
        "void vs(out float4 p : POSITION, out float4 n : NORMAL1, out float4 t : TANGENT1) { p = n = 1; t = 2; }
        void crowded(out float4 p : POSITION, out float4 n : NORMAL4, out float4 t : TANGENT1) { p = n = 1; t = 2; }
        float4 ps(float4 t : TANGENT1) : COLOR { return t; }";
    let (vertex, pixel) = (hlsl(source, "vs_3_0", "vs").reflection, hlsl(source, "ps_3_0", "ps").reflection);
    let tangent = vertex.outputs().iter().find(|output| output.semantic == "TANGENT").unwrap();
    assert_eq!(tangent.register, pixel.inputs()[0].register);
    assert!(try_hlsl(source, "vs_3_0", "crowded", |_| {}).unwrap_err().contains("--link-to"));
}

#[test]
fn a_small_patch_fits_the_locations_that_every_device_has() {
    let outputs = Module::of(&hlsl(TESSELLATION, "hs_5_0", "hs")).varyings(StorageClass::Output);
    assert_eq!(outputs, [(0, "Float4[]".into()), (12, "Float4".into())]);
    assert_eq!(Module::of(&hlsl(TESSELLATION, "ds_5_0", "ds")).varyings(StorageClass::Input), outputs);
}

#[test]
fn every_version_keeps_nan_in_every_width() {
    let source = "double d; float4 main() : SV_Target { return (float)(d * d); }";
    for version in [VulkanVersion::V1_0, VulkanVersion::V1_1, VulkanVersion::V1_3] {
        let output = try_hlsl(source, "ps_5_0", "main", |options| options.spirv.vulkan = version).unwrap();
        assert_eq!(Module::of(&output).modes(ExecutionMode::SignedZeroInfNanPreserve), [[32], [64]]);
        let needs_extension = output.reflection.requirements().extensions == ["VK_KHR_shader_float_controls"];
        assert_eq!(needs_extension, version != VulkanVersion::V1_3);
    }
}

#[test]
fn a_fraction_is_kept_below_one() {
    let module = Module::of(&hlsl(FRACTION, "ps_5_0", "main"));
    assert!(module.all(Op::Constant).any(|constant| constant[2] == 1f32.next_down().to_bits()));
    assert_eq!(module.all(Op::Select).count(), 1);
}

#[test]
fn a_sample_cannot_read_the_coverage_of_other_samples() {
    let compile = |value: &str, own_coverage| {
        let source =
            format!("uint main(uint i : SV_SampleIndex, uint c : SV_Coverage) : SV_Target {{ return {value}; }}");
        try_hlsl(&source, "ps_5_0", "main", |options| options.spirv.own_coverage = own_coverage)
    };
    assert!(compile("countbits(c) + i", false).unwrap_err().contains("SV_Coverage"));
    assert!(compile("countbits(c) + i", true).is_ok() && compile("c & (1 << i)", false).is_ok());
}

#[test]
fn a_coherent_buffer_that_a_loop_reads_is_volatile() {
    let source = "globallycoherent RWByteAddressBuffer flag; RWBuffer<uint> result;
        [numthreads(1, 1, 1)] void main() { uint seen; [allow_uav_condition] do seen = flag.Load(0); while (!seen); result[0] = seen; }";
    assert_eq!(Module::of(&hlsl(source, "cs_5_0", "main")).decorated(Decoration::Volatile).len(), 1);
}

#[test]
fn reflection_lists_what_the_device_needs() {
    let reflection = hlsl(EVERY_CLASS, "ps_5_0", "main").reflection;
    let needs = reflection.requirements();
    assert_eq!(
        needs.features,
        ["shaderSignedZeroInfNanPreserveFloat32", "robustBufferAccess2", "fragmentStoresAndAtomics"]
    );
    assert!(needs.limits.contains(&("maxPerStageDescriptorStorageBuffers", 3)));
    assert!(needs.limits.contains(&("maxFragmentInputComponents", 4)));
    assert_eq!(reflection.bindings()[5].descriptor_type, DescriptorType::StorageBuffer);
}

#[test]
fn for_opengl_a_texture_holds_its_sampler_and_a_counter_is_atomic() {
    let for_opengl = |options: &mut Options| options.spirv.opengl = Some(OpenGl::default());
    let module = Module::of(&try_hlsl(EVERY_CLASS, "ps_5_0", "main", for_opengl).unwrap());
    assert_eq!([Op::TypeSampler, Op::TypeSampledImage].map(|op| module.all(op).count()), [0, 1]);
    assert!(module.all(Op::Variable).any(|variable| variable[2] == StorageClass::AtomicCounter as u32));
    assert!(module.decorated(Decoration::DescriptorSet).is_empty());

    let source = "float4 main(uint v : SV_VertexID, uint i : SV_InstanceID) : SV_Position { return v + i; }";
    let module = Module::of(&try_hlsl(source, "vs_5_0", "main", for_opengl).unwrap());
    assert!(module.has_builtin(BuiltIn::VertexId) && module.has_builtin(BuiltIn::InstanceId));

    let source =
        "Texture2D t; SamplerState a, b; float4 main() : SV_Target { return t.Sample(a, 0) + t.Sample(b, 0); }";
    assert!(try_hlsl(source, "ps_5_0", "main", for_opengl).unwrap_err().contains("several samplers"));
}
