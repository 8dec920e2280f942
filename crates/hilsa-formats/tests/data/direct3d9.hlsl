// Made into Direct3D 9 bytecode by: fxc -T vs_3_0 -E vertex direct3d9.hlsl -Fo vertex.d3dbc
// Made into Direct3D 9 bytecode by: fxc -T ps_2_0 -E pixel direct3d9.hlsl -Fo pixel.d3dbc
// Made into DXBC by: fxc -T vs_4_0_level_9_3 -E vertex -Gec direct3d9.hlsl -Fo level-9-vertex.dxbc
// Made into DXBC by: fxc -T ps_4_0_level_9_1 -E pixel -Gec direct3d9.hlsl -Fo level-9-pixel.dxbc

struct Light { float3 direction; float2 range; };
Light light;
float4x3 bones[2];
float4 tint = { 1, 0.5, 1e-7, 3e9 };
int count;
bool is_lit;
sampler2D base : register(s1);

float4 vertex(float4 position : POSITION, float bone : BLENDINDICES, out float4 color : COLOR) : POSITION
{
    color = tint * light.range.y;
    for (int i = 0; i < count; i++)
        color *= position;
    if (is_lit)
        color.w = dot(light.direction, position.xyz);
    return float4(mul(position, bones[bone]), 0.1);
}

float4 pixel(float4 uv : TEXCOORD1) : COLOR
{
    clip(uv.z - 1e-7);
    return saturate(tex2Dproj(base, uv) * -tint);
}
