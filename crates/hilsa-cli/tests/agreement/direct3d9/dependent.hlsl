// FXC no longer compiles for ps_1_x, which clamps its colours.
// Profiles: ps_1_1 ps_1_3 ps_1_4
// Made into Direct3D 9 bytecode by: fxc -T ps_2_0 dependent.hlsl -Fo dependent.d3dbc

sampler2D normals : register(s0);
sampler2D palette : register(s1);
sampler2D lights : register(s3);

float4 main(float2 uv : TEXCOORD0, float3 first : TEXCOORD2, float3 second : TEXCOORD3) : COLOR
{
    float4 normal = tex2D(normals, uv);
    float4 light = tex2D(lights, float2(dot(first, normal.rgb * 2 - 1), dot(second, normal.rgb * 2 - 1)));
    return saturate(tex2D(palette, normal.ar) * light);
}
