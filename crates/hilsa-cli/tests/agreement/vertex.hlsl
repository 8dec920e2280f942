// Profile: vs_5_0
// Made into DXBC by: fxc -T vs_5_0 vertex.hlsl -Fo vertex.dxbc
// Made into DXIL by: dxc -T vs_6_0 vertex.hlsl -Fo vertex.dxil

struct Light { float3 direction; uint kind; };
cbuffer Scene : register(b1) { float4x3 world; Light lights[2]; bool is_lit; };

void main(float4 place : POSITION, float2 pairs[4] : PAIR, float2x2 spin : SPIN, uint which : WHICH,
          out float4 position : SV_Position, out float2 rows[2] : ROW, out nointerpolation int kind : KIND,
          out float2 clipped : SV_ClipDistance, out float culled : SV_CullDistance)
{
    position = float4(mul(place, world), 1);
    rows[0] = pairs[which & 3];
    rows[1] = is_lit ? mul(spin, place.xy) : lights[which & 1].direction.zx;
    kind = lights[1].kind;
    clipped = place.zw;
    culled = place.x;
}
