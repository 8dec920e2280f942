// Made into DXIL by: dxc -T ps_6_7 -Qstrip_reflect features.hlsl -Fo features.dxil
// features.spvasm = compile features.dxil
// features.txt = reflect features.dxil

Texture2D<float> shadows : register(t0);
Texture2D<uint> raw : register(t1);
RWTexture2DMS<float> samples : register(u1);
SamplerComparisonState nearer : register(s0);
SamplerState smooth : register(s1);

float4 main(float3 weights : SV_Barycentrics, nointerpolation float corner : CORNER, uint view : SV_ViewID,
            uint rate : SV_ShadingRate, out uint stencil : SV_StencilRef) : SV_Target
{
    samples.sample[3][uint2(view, rate)] = GetAttributeAtVertex(corner, 2);
    stencil = raw.GatherRaw(smooth, weights.xy).y;
    return float4(shadows.SampleCmpLevel(nearer, weights.xy, 0.5, 2), IsHelperLane(), 0, 0);
}
