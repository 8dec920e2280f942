// fx_2_0.asm = compile effects.hlsl -T fx_2_0 -DVERSION=2 --target fx | disasm -
// fx_2_0.txt = reflect effects.hlsl -T fx_2_0 -DVERSION=2
// fx_2_0.json = reflect effects.hlsl -T fx_2_0 -DVERSION=2 --json
// fx_4_0.asm = compile effects.hlsl -T fx_4_0 -DVERSION=4 --target fx | disasm -
// fx_5_0.asm = compile effects.hlsl -T fx_5_0 -DVERSION=5 --target fx | disasm -
// fx_5_0.txt = reflect effects.hlsl -T fx_5_0 -DVERSION=5

float4 tint : DIFFUSE <string label = "Tint"; float most = 2;> = { 1, 0.5, 0.25, 1 };
float gain = 2;
int choice;

#if VERSION == 2

texture picture;
sampler2D smooth = sampler_state { Texture = <picture>; MinFilter = Linear; };

float4 shade(float2 uv : TEXCOORD) : COLOR { return tex2D(smooth, uv) * (tint * gain); }

technique Draw <bool is_default = true;>
{
    pass First
    {
        CullMode = None;
        PointSize = gain * 3;
        PixelShader = compile ps_2_0 shade();
    }
}

#else

BlendState additive { BlendEnable[0] = true; SrcBlend = One; DestBlend = One; };
DepthStencilState depths[2] { { DepthEnable = false; }, { DepthFunc = Greater; } };

float4 shade(uniform float scale) : SV_Target { return scale; }

#if VERSION == 5
fxgroup Main {
technique11 Draw
#else
technique10 Draw
#endif
{
    pass First
    {
        SetBlendState(additive, tint * gain, 0xff);
        SetDepthStencilState(depths[choice], 1);
        SetPixelShader(CompileShader(ps_4_0, shade(3)));
        SetGeometryShader(NULL);
    }
}
#if VERSION == 5
}
#endif

#endif
