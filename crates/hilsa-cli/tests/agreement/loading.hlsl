// Profile: ps_5_0
// Made into DXBC by: fxc -T ps_5_0 loading.hlsl -Fo loading.dxbc
// Made into DXIL by: dxc -T ps_6_0 loading.hlsl -Fo loading.dxil

Texture2DArray<float3> layers : register(t0);
Texture2DMS<int4> samples : register(t1);
Buffer<uint2> table : register(t2);
TextureCube skies : register(t3);
tbuffer Weights : register(t4) { float4 weights[2]; };

void main(nointerpolation uint4 at : AT, out float4 texel : SV_Target0, out int4 sample : SV_Target1,
          out uint4 entry : SV_Target2, out uint4 size : SV_Target3, out uint4 counts : SV_Target4,
          out float3 sky : SV_Target5, out float2 place : SV_Target6)
{
    texel = float4(layers.Load(at & 1, int2(1, 0)), weights[at.x & 1].z);
    sample = samples.Load(at.xy & 3, at.z & 1);
    entry = table[at.x & 7].xyxy;
    layers.GetDimensions(at.w & 1, size.x, size.y, size.z, size.w);
    samples.GetDimensions(counts.x, counts.y, counts.z);
    table.GetDimensions(counts.w);
    skies.GetDimensions(0, sky.x, sky.y, sky.z);
    place = samples.GetSamplePosition(at.x & 3);
}
