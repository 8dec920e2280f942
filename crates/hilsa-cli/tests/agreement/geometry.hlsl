// Profile: gs_5_0
// Made into DXBC by: fxc -T gs_5_0 geometry.hlsl -Fo geometry.dxbc
// Made into DXIL by: dxc -T gs_6_0 geometry.hlsl -Fo geometry.dxil

struct Vertex { float4 position : SV_Position; float2 uv : UV; float clipped : SV_ClipDistance; };
struct Layered { Vertex vertex; uint layer : SV_RenderTargetArrayIndex; uint viewport : SV_ViewportArrayIndex; };

[maxvertexcount(4)] [instance(2)]
void main(lineadj Vertex corners[4], uint instance : SV_GSInstanceID, uint primitive : SV_PrimitiveID,
          inout LineStream<Layered> strip)
{
    [loop] for (uint i = 0; i < 4; i++)
    {
        Layered result = { corners[3 - i], instance, primitive & 7 };
        strip.Append(result);
        if (i == 1)
            strip.RestartStrip();
    }
}
