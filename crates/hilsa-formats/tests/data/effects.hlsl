// Made into an effect by: fxc -T fx_2_0 -DVERSION=2 effects.hlsl -Fo fx_2_0.fxo
// Made into an effect by: fxc -T fx_4_0 -DVERSION=4 effects.hlsl -Fo fx_4_0.fxo
// Made into an effect by: fxc -T fx_5_0 -DVERSION=5 effects.hlsl -Fo fx_5_0.fxo

struct Light { float3 direction : DIRECTION; int kinds[2]; };
Light light;
float2x2 spin : SPIN <string label = "Spin"; int2 range = { -1, 4 };> = { 1, 2, 3, 4 };
string names[2] = { "first", "second" };
int choice;

#if VERSION == 2

texture picture;
sampler2D smooth = sampler_state { Texture = <picture>; MinFilter = Linear; };
float4 shade(float2 uv : TEXCOORD) : COLOR { return tex2D(smooth, uv) * sin(spin._12); }
PixelShader shaders[2] = { compile ps_2_0 shade(), NULL };
technique Draw { pass First { CullMode = None; PointSize = spin._11 * 3; PixelShader = (shaders[choice]); } }

#else

Texture2D picture;
SamplerState smooth { Filter = MIN_MAG_MIP_LINEAR; BorderColor = float4(1, 0, 0, 1); };
DepthStencilState depths[2] { { DepthEnable = false; }, { DepthFunc = Greater; } };
DepthStencilState odd { StencilEnable = 2.5; DepthFunc = true; StencilReadMask = false; };
RasterizerState odder { DepthBiasClamp = true; ScissorEnable = 1u; DepthBias = true; };
float4 place() : SV_Position { return spin._11; }
VertexShader vertex = CompileShader(vs_4_0, place());
GeometryShader streamed = ConstructGSWithSO(vertex, "SV_Position.xy");

#if VERSION == 5
technique11
#else
technique10
#endif
Draw <bool is_default = true;>
{
    pass First { SetDepthStencilState(depths[choice + 1], choice); SetVertexShader(vertex); SetGeometryShader(streamed); }
    pass Second { SetDepthStencilState(depths[1], 3); SetPixelShader(NULL); }
}

#endif
