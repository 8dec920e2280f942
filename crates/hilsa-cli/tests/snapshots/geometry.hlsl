// geometry.asm = compile geometry.hlsl -T gs_5_0 --target dxbc | disasm - | code
// geometry.spvasm = compile geometry.hlsl -T gs_5_0 --target dxbc | compile - --target spirv
// geometry.glsl = compile geometry.hlsl -T gs_5_0 --target glsl
// geometry.streams.asm = compile geometry.hlsl -T gs_5_0 -E streams --target dxbc | disasm -
// geometry.streams.spvasm = compile geometry.hlsl -T gs_5_0 -E streams --target spirv

struct Vertex { float4 position : SV_Position; float2 uv : UV; };
struct Layered { Vertex vertex; uint layer : SV_RenderTargetArrayIndex; };

[maxvertexcount(3)] [instance(2)]
void main(triangle Vertex corners[3], uint instance : SV_GSInstanceID, uint primitive : SV_PrimitiveID,
          inout TriangleStream<Layered> strip)
{
    [loop] for (uint i = 0; i < 3; i++)
    {
        Layered result = { corners[i], instance + primitive };
        strip.Append(result);
    }
    strip.RestartStrip();
}

struct Weight { float weight : WEIGHT; };

[maxvertexcount(2)]
void streams(line Vertex ends[2], inout PointStream<Vertex> first, inout PointStream<Weight> second)
{
    first.Append(ends[0]);
    Weight result = { ends[1].uv.y };
    second.Append(result);
}
