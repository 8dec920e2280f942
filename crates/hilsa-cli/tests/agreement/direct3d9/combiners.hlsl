// FXC no longer compiles for ps_1_x, which clamps its colours.
// Profiles: ps_1_1 ps_1_2 ps_1_3 ps_1_4 ps_2_0
// Made into Direct3D 9 bytecode by: fxc -T ps_2_0 combiners.hlsl -Fo combiners.d3dbc

sampler2D base : register(s0);
sampler2D detail : register(s1);

float4 main(float4 color : COLOR, float2 first : TEXCOORD0, float2 second : TEXCOORD1) : COLOR
{
    float4 a = saturate(tex2D(base, first)), b = saturate(tex2D(detail, second));
    float light = saturate(dot(a.rgb * 2 - 1, b.rgb * 2 - 1));
    return saturate(float4(lerp(a.rgb, 1 - b.rgb, light), a.a > 0.5 ? b.a : (b.a - 0.5) * 2));
}
