// pixel.asm = compile pixel.hlsl -T ps_5_0 --target dxbc | disasm -
// pixel.spvasm = compile pixel.hlsl -T ps_5_0 --target spirv
// pixel.glsl = compile pixel.hlsl -T ps_5_0 --target glsl
// pixel.txt = reflect pixel.hlsl -T ps_5_0
// pixel.samples.asm = compile pixel.hlsl -T ps_5_0 -E samples --target dxbc | disasm - | code
// pixel.samples.spvasm = compile pixel.hlsl -T ps_5_0 -E samples --target dxbc | compile - --target spirv --sample-count 4
// pixel.samples.glsl = compile pixel.hlsl -T ps_5_0 -E samples --target glsl
// pixel.discard.spvasm = compile pixel.hlsl -T ps_5_0 -E cutout --target spirv --discard emulate

struct Targets
{
    float4 color : SV_Target0;
    int2 ids : SV_Target1;
    float depth : SV_DepthGreaterEqual;
    uint coverage : SV_Coverage;
};

Targets main(centroid float4 position : SV_Position, noperspective float2 uv : UV, centroid float edge : EDGE,
             nointerpolation int id : ID, uint primitive : SV_PrimitiveID, bool is_front : SV_IsFrontFace,
             uint coverage : SV_Coverage)
{
    clip(edge);
    Targets result;
    result.color = float4(ddx(uv.x), ddy_fine(uv.y), ddx_coarse(edge), is_front ? position.w : 0);
    result.ids = int2(id, primitive);
    result.depth = position.z;
    result.coverage = coverage & 5;
    return result;
}

float4 samples(sample float a : A, float2 b : B, uint index : SV_SampleIndex) : SV_Target
{
    return float4(a + GetRenderTargetSampleCount(), EvaluateAttributeCentroid(b).x, EvaluateAttributeAtSample(b, index).y,
                  EvaluateAttributeSnapped(b, int2(-8, 4)).x);
}

RWByteAddressBuffer visits;

float cutout(float alpha : ALPHA) : SV_Target
{
    if (alpha < 0.5)
        discard;
    visits.Store(0, 1);
    return ddx(alpha);
}
