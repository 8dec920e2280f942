// Profile: ps_5_0
// Made into DXBC by: fxc -T ps_5_0 sampling.hlsl -Fo sampling.dxbc
// Made into DXIL by: dxc -T ps_6_0 sampling.hlsl -Fo sampling.dxil
// Made into SPIR-V by: dxc -T ps_6_0 -spirv sampling.hlsl -Fo sampling.spv

Texture1DArray ramps : register(t0);
Texture2D flat : register(t1);
Texture2DArray<float> shadows : register(t2);
Texture3D volume : register(t3);
TextureCube sky : register(t4);
SamplerState smooth : register(s5);
SamplerComparisonState nearer : register(s6);

void main(float4 p : P, nointerpolation int2 offset : OFFSET, out float4 o[8] : SV_Target)
{
    o[0] = flat.Sample(smooth, p.xy, int2(1, -2));
    o[1] = ramps.SampleBias(smooth, p.xz, p.w);
    o[2] = sky.SampleLevel(smooth, p.xyz, p.w);
    o[3] = volume.SampleGrad(smooth, p.xyz, p.yzw, p.wzy, int3(0, 1, -1));
    o[4].xy = float2(shadows.SampleCmp(nearer, p.xyz, p.w), shadows.SampleCmpLevelZero(nearer, p.yxz, p.w, int2(2, 0)));
    o[4].zw = float2(flat.CalculateLevelOfDetail(smooth, p.xy), flat.CalculateLevelOfDetailUnclamped(smooth, p.zw));
    o[5] = flat.GatherBlue(smooth, p.xy, int2(3, 0));
    o[6] = flat.GatherGreen(smooth, p.xy, offset);
    o[7] = shadows.GatherCmp(nearer, p.xyz, p.w);
}
