// fx_2_0: parameters, annotations, samplers, and the states of passes.
struct Light { float3 direction; bool on; };
shared float4x4 view : VIEW;
Light light < string label = "Sun"; int order = 2; > = { 0, -1, 0, true };
float fade = 0.5;
int quality = 1;
string names[2] = { "low", "high" };
texture image;
sampler2D filtered = sampler_state { Texture = <image>; MinFilter = Linear; AddressU = Mirror; MipMapLodBias = (fade * 2); };

float4 shade(float2 at : TEXCOORD, uniform float gain) : COLOR { return tex2D(filtered, at) * gain; }
PixelShader shaders[2] = { compile ps_2_0 shade(1), compile ps_2_0 shade(2) };

technique Draw < float cost = 1.5; >
{
    pass First { AlphaBlendEnable = true; SrcBlend = SrcAlpha; FogColor = float4(1, 0.5, 0, 1); PixelShader = (shaders[quality]); }
    pass Second { FogStart = (fade + 1); Sampler[1] = (filtered); VertexShader = NULL; PixelShader = asm { ps_2_0 mov oC0, c0 }; }
}
// ---- expected ----
//
// FX Version: fx_2_0
//
// 8 parameter(s)
//
float4x4 view : VIEW = { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 };
struct  light
<
    string label = "Sun";
    int order = 2;
> = { 0x00000000, 0xbf800000, 0x00000000, 0x00000001 };
float   fade = 0.5;
int     quality = 1;
string  names[2] = { "low", "high" };
texture image;
sampler2D filtered
{
    Texture  = image;
    MinFilter = uint(LINEAR /* 2 */);
    AddressU = uint(MIRROR /* 2 */);
    MipMapLodBias = eval(mul expr.x, fade.x, (2.000000));
};
PixelShader shaders[2] =
{
    asm {
    },
    asm {
    }
};
//
// 1 technique(s)
//
technique Draw
<
    float cost = 1.5;
>
{
    pass First
    {
        AlphaBlendEnable = bool(TRUE /* 1 */);
        SrcBlend = uint(SRCALPHA /* 5 */);
        FogColor = uint(0xffff8000);
        PixelShader = shaders[eval(mov expr.x, quality.x)];
    }
    pass Second
    {
        FogStart = eval(add expr.x, fade.x, (1.000000));
        Sampler[1] = filtered;
        VertexShader = NULL;
        PixelShader = asm {
        };
    }
}
