//! `vkd3d_shader_scan`, and the functions on signatures.

use super::*;

#[repr(C)]
pub struct Element {
    semantic: Text,
    /// The semantic's index, stream, system value, type, register, mask, used mask and precision.
    numbers: [u32; 8],
}

chained! {
    2 => Descriptors {
        descriptors: List<[u32; 7]>,
    }
    9 => Signatures {
        signatures: [List<Element>; 3],
    }
    11 => SamplerPairs {
        pairs: List<[u32; 4]>,
    }
    13 => Tessellator {
        output_and_partitioning: [u32; 2],
    }
}

fn scan(request: Request) {
    assert_eq!(unsafe { vkd3d_shader_scan(pointer(&mut request.info(0)), null_mut()) }, OK);
}

fn elements(signature: &List<Element>) -> Vec<(String, [u32; 8])> {
    signature.as_slice().iter().map(|element| (element.semantic.get().unwrap().into(), element.numbers)).collect()
}

#[test]
fn descriptors_say_how_each_resource_is_used() {
    let hlsl = "Texture2D<float> t : register(t2); SamplerComparisonState s : register(s1);
        RWByteAddressBuffer raw : register(u1); AppendStructuredBuffer<uint> made : register(u2); TextureCube<int> c;
        float main(float3 p : P) : SV_Target {
            uint2 size; c.GetDimensions(size.x, size.y); raw.InterlockedAdd(0, size.x); made.Append(1);
            return t.SampleCmp(s, p.xy, p.z);
        }";
    let (mut descriptors, mut pairs): (Descriptors, SamplerPairs) = (chained(), chained());
    scan(
        Request::new(hlsl.as_bytes(), source::HLSL)
            .with(&mut profile(c"ps_5_0"))
            .with(&mut descriptors)
            .with(&mut pairs),
    );
    let mut found = descriptors.descriptors.as_slice().to_vec();
    found.sort_unstable();
    // The type, space, register, resource type, data type, flags and count.
    let (cube, flat, sampler) = ([0, 0, 0, 6, 3, 0, 1], [0, 0, 2, 3, 5, 0, 1], [3, 0, 1, 0, 0, 4, 1]);
    assert_eq!(found, [cube, flat, [1, 0, 1, 1, 4, 0x1a, 1], [1, 0, 2, 1, 4, 1, 1], sampler]);
    assert_eq!(pairs.pairs.as_slice(), [[0, 0, 0, u32::MAX], [0, 2, 0, 1]]);
    unsafe {
        vkd3d_shader_free_scan_descriptor_info(pointer(&mut descriptors));
        vkd3d_shader_free_scan_combined_resource_sampler_info(pointer(&mut pairs));
    }
    assert!(descriptors.descriptors.start.is_null());
}

#[test]
fn a_compilation_fills_the_same_structures() {
    let hlsl = "struct Patch { float edges[2] : SV_TessFactor; }; Patch constants() { return (Patch)2; }
        [domain(\"isoline\")] [partitioning(\"fractional_odd\")] [outputtopology(\"line\")] [outputcontrolpoints(1)]
        [patchconstantfunc(\"constants\")] float4 main() : P { return 1; }";
    let (dxbc, mut tessellator, mut signatures) =
        (bytecode(hlsl, c"hs_5_0"), chained::<Tessellator>(), chained::<Signatures>());
    Request::new(&dxbc, source::DXBC).with(&mut tessellator).with(&mut signatures).compile(target::SPIRV).unwrap();
    assert_eq!(tessellator.output_and_partitioning, [2, 3]);
    assert_eq!(signatures.signatures.each_ref().map(|signature| signature.count), [0, 1, 2]);
    unsafe { vkd3d_shader_free_scan_signature_info(pointer(&mut signatures)) };
}

#[test]
fn an_input_signature_is_parsed_and_searched() {
    let dxbc = bytecode("float4 main(float4 p : SV_Position, uint2 id : ID3) : SV_Target { return id.y; }", c"ps_4_0");
    let mut signature = list::<Element>(&[]);
    unsafe {
        assert_eq!(
            vkd3d_shader_parse_input_signature(pointer(&mut code_of(&dxbc)), pointer(&mut signature), null_mut()),
            OK
        );
        let expected = [("SV_Position".into(), [0, 0, 1, 3, 0, 15, 0, 0]), ("ID".into(), [3, 0, 0, 1, 1, 3, 2, 0])];
        assert_eq!(elements(&signature), expected);
        let second = signature.start.add(1);
        let mut find =
            |index| vkd3d_shader_find_signature_element(pointer(&mut signature), c"id".as_ptr() as Pointer, index, 0);
        assert_eq!([find(3), find(0)], [second as Pointer, null_mut()]);
        vkd3d_shader_free_shader_signature(pointer(&mut signature));
    }
    assert_eq!(signature.count, 0);
}

#[test]
fn direct3d_9_stages_are_paired_by_semantic() {
    let vertex =
        "void main(inout float4 p : POSITION, out float2 a : TEXCOORD4, out float4 b : COLOR) { a = p.xy; b = p; }";
    let pixel = "float4 main(float4 b : COLOR, float3 c : NORMAL) : COLOR { return b + c.z; }";
    let [mut vertex, mut pixel] = [bytecode(vertex, c"vs_3_0"), bytecode(pixel, c"ps_3_0")].map(|d3dbc| {
        let mut signatures: Signatures = chained();
        scan(Request::new(&d3dbc, source::D3DBC).with(&mut signatures));
        signatures
    });
    let outputs = elements(&vertex.signatures[1]);
    let masks: Vec<_> = outputs.iter().map(|(name, numbers)| (name.as_str(), numbers[0], numbers[5])).collect();
    assert_eq!(masks, [("POSITION", 0, 15), ("TEXCOORD", 4, 3), ("COLOR", 0, 15)]);
    let (mut count, mut map) = (0u32, [[0u32; 3]; 2]);
    unsafe {
        let (outputs, inputs) = (pointer(&mut vertex.signatures[1]), pointer(&mut pixel.signatures[0]));
        vkd3d_shader_build_varying_map(outputs, inputs, pointer(&mut count), pointer(&mut map));
        vkd3d_shader_free_scan_signature_info(pointer(&mut vertex));
        vkd3d_shader_free_scan_signature_info(pointer(&mut pixel));
    }
    // An input that nothing feeds has the index after the last output.
    assert_eq!((count, map.map(|[output, register, _]| [output, register])), (2, [[2, 0], [3, 1]]));
}
