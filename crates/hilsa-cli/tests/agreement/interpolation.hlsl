// Profile: ps_5_0
// Made into DXBC by: fxc -T ps_5_0 interpolation.hlsl -Fo interpolation.dxbc
// Made into DXIL by: dxc -T ps_6_0 interpolation.hlsl -Fo interpolation.dxil

void main(sample float a : A, float2 b : B, uint index : SV_SampleIndex, out float4 first : SV_Target0,
          out float4 second : SV_Target1)
{
    first = float4(a, index, EvaluateAttributeCentroid(b));
    second = float4(EvaluateAttributeAtSample(b, 1), EvaluateAttributeSnapped(b, int2(-8, 4)));
}
