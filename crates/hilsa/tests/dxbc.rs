//! What DXBC output declares, where running it cannot tell.

use hilsa::{ListingOptions, NoIncludes, Options, Target};

fn listing(profile: &str, source: &str) -> String {
    let mut options = Options::default();
    (options.target, options.hlsl.profile) = (Target::Dxbc, Some(profile.into()));
    let code = hilsa::compile(source.as_bytes(), &options, &mut NoIncludes).unwrap().code;
    hilsa::disassemble(&code, &ListingOptions::default()).unwrap()
}

#[test]
fn minimum_precision_is_required_only_where_it_is_read() {
    let requires = |value: &str| {
        let declarations = "min16float4 low; float4 high; Texture2D<min16float4> image;";
        let main = format!("float4 main() : SV_Target {{ uint w, h; image.GetDimensions(w, h); return {value}; }}");
        listing("ps_5_0", &format!("{declarations} {main}")).contains("enableMinimumPrecision")
    };
    assert_eq!(["low", "image[uint2(1, 1)]", "high", "w"].map(requires), [true, true, false, false]);
}

#[test]
fn group_shared_memory_that_nothing_reads_is_left_out() {
    let source = "groupshared uint unread[4]; RWBuffer<uint> results;
        [numthreads(4, 1, 1)] void main(uint id : SV_GroupIndex) { unread[id] = id; results[id] = 1; }";
    assert!(!listing("cs_5_0", source).contains("dcl_tgsm"));
}

#[test]
fn a_short_loop_over_an_array_leaves_it_in_registers() {
    let source = "float4x3 bones[20];
        float3 main(float4 position : P, float3 normal : N, uint4 indices : I, float4 weights : W) : O {
            float weight[4] = (float[4])weights;
            uint index[4] = (uint[4])indices;
            float3 sum = 0;
            for (int i = 0; i < 4; i++) {
                sum += (mul(position, bones[index[i]]) + mul(normal, (float3x3)bones[index[i]])) * weight[i];
            }
            return sum;
        }";
    assert!(!listing("vs_4_0", source).contains("dcl_indexableTemp"));
}

#[test]
fn a_geometry_shader_reads_clip_distances_as_plain_inputs() {
    let source = "struct Vertex { float4 position : SV_Position; float2 distances : SV_ClipDistance; };
        [maxvertexcount(1)] void main(point Vertex v[1], inout PointStream<Vertex> stream) { stream.Append(v[0]); }";
    assert!(listing("gs_4_0", source).contains("dcl_input v[1][1].xy\n"));
}
