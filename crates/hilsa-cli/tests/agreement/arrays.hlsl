// Profile: ps_5_1
// Made into DXBC by: fxc -T ps_5_1 arrays.hlsl -Fo arrays.dxbc
// Made into DXIL by: dxc -T ps_6_6 arrays.hlsl -Fo arrays.dxil

struct Material { float4 tint; };

ConstantBuffer<Material> materials[2] : register(b2, space1);
Texture2D maps[4] : register(t3, space2);
SamplerState samplers[2] : register(s1);

float4 main(float2 uv : UV, nointerpolation uint index : INDEX) : SV_Target
{
    float4 texel = maps[NonUniformResourceIndex(index & 3)].SampleLevel(samplers[1], uv, 0);
    return texel * materials[NonUniformResourceIndex(index & 1)].tint;
}
