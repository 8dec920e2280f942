// fx_5_0: buffers, objects, state blocks, groups, interfaces and stream output.
interface Light { float4 shine(); };
class Lamp : Light { float4 colour; float4 shine() { return colour; } };
cbuffer Frame : register(b1) < string usage = "often"; > { float4 blend = { 1, 2, 3, 4 }; uint choice; Lamp lamp; row_major float2x3 frame; }
Light light = lamp;
Texture2DArray images[2];
RWStructuredBuffer<float> sums;
RenderTargetView colour;
DepthStencilView depth;
SamplerComparisonState shadow { Filter = COMPARISON_MIN_MAG_MIP_LINEAR; ComparisonFunc = LESS; BorderColor = float4(1, 1, 1, 1); };
BlendState blends[2] { { BlendEnable[0] = true; SrcBlend[0] = SRC_ALPHA; }, { AlphaToCoverageEnable = true; } };
DepthStencilState no_depth { DepthEnable = false; };
RasterizerState wires { FillMode = WIREFRAME; };

float4 place(float4 at : POSITION) : SV_Position { return at; }
float4 shade(Light given) : SV_Target { return given.shine(); }
[numthreads(1, 1, 1)] void add() { sums[0] += 1; }
VertexShader placed = CompileShader(vs_5_0, place());
GeometryShader streamed = ConstructGSWithSO(placed, "SV_Position.xy");

fxgroup Scene
{
    technique11 Draw
    {
        pass First
        {
            SetVertexShader(placed);
            SetGeometryShader(streamed);
            SetPixelShader(BindInterfaces(CompileShader(ps_5_0, shade()), lamp));
            SetBlendState(blends[choice], blend, 0xff);
            SetDepthStencilState(no_depth, choice + 1);
            SetRasterizerState(wires);
            OMSetRenderTargets(colour, depth);
        }
        pass Second { SetComputeShader(CompileShader(cs_5_0, add())); SetBlendState(blends[choice + 1], blend * 2, 1); }
    }
}
// ---- expected ----
//
// FX Version: fx_5_0
//
// 1 local buffer(s)
//
cbuffer Frame : register(b1)
<
    String usage = "often";
>
{
    float4  blend = { 1, 2, 3, 4 };     // Offset:    0, size:   16
    uint    choice;                     // Offset:   16, size:    4
    Lamp    lamp;                       // Offset:   32, size:   16
    float2x3 frame;                     // Offset:   48, size:   28
}
//
// 10 local object(s)
//
Texture2DArray images[2];
RWStructuredBuffer sums;
RenderTargetView colour;
DepthStencilView depth;
SamplerComparisonState shadow
{
    Filter   = uint(COMPARISON_MIN_MAG_MIP_LINEAR /* 149 */);
    ComparisonFunc = uint(LESS /* 2 */);
    BorderColor = float4(1, 1, 1, 1);
};
BlendState blends[2]
{
    {
        BlendEnable[0] = bool(TRUE /* true */);
        SrcBlend[0] = uint(SRC_ALPHA /* 5 */);
    },
    {
        AlphaToCoverageEnable = bool(TRUE /* true */);
    }
};
DepthStencilState no_depth
{
    DepthEnable = bool(FALSE /* false */);
};
RasterizerState wires
{
    FillMode = uint(WIREFRAME /* 2 */);
};
VertexShader placed =
    asm {
    };
GeometryShader streamed =
    asm {
    }
/* Stream out decl: "SV_Position.xy" */;
//
// 1 local interface(s)
//
Light   light = lamp;
//
// 1 groups(s)
//
fxgroup Scene
{
    //
    // 1 technique(s)
    //
    technique11 Draw
    {
        pass First
        {
            VertexShader = placed;
            GeometryShader = streamed;
            PixelShader = asm {
            }
        /* Interface parameter 0 bound to: lamp */;
            AB_BlendFactor = blend;
            AB_SampleMask = uint(255);
            BlendState = blends[choice];
            DS_StencilRef = eval(iadd expr.x, choice.x, (1));
            DepthStencilState = no_depth;
            RasterizerState = wires;
            DepthStencilView[0] = depth;
            RenderTargetView[0] = colour;
        }
        pass Second
        {
            ComputeShader = asm {
            };
            AB_BlendFactor = eval(mul expr, blend, (2.000000, 2.000000, 2.000000, 2.000000));
            AB_SampleMask = uint(1);
            BlendState = blends[eval(iadd expr.x, choice.x, (1))];
        }
    }
}
