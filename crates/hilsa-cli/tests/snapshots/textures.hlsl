// textures.asm = compile textures.hlsl -T ps_5_0 --target dxbc | disasm - | code
// textures.spvasm = compile textures.hlsl -T ps_5_0 --target spirv
// textures.glsl = compile textures.hlsl -T ps_5_0 --target glsl
// textures.txt = reflect textures.hlsl -T ps_5_0 --target glsl
// textures.queries.asm = compile textures.hlsl -T ps_5_0 -E queries --target dxbc | disasm - | code
// textures.queries.spvasm = compile textures.hlsl -T ps_5_0 -E queries --target spirv
// textures.queries.glsl = compile textures.hlsl -T ps_5_0 -E queries --target glsl
// textures.positions.spvasm = compile textures.hlsl -T ps_5_0 -E positions --target spirv --sample-count buffer:1:2:16
// textures.bound.txt = reflect textures.hlsl -T ps_5_0 -E status --bind t1=4:5 --bind s0,space0=4:6
// textures.status.asm = compile textures.hlsl -T ps_5_0 -E status --target dxbc | disasm - | code
// textures.status.spvasm = compile textures.hlsl -T ps_5_0 -E status --target dxbc | compile - --target spirv

Texture1D ramp : register(t0);
Texture2D flat : register(t1);
Texture2DArray<float> shadows : register(t2);
Texture3D volume : register(t3);
TextureCube sky : register(t4);
Texture2DMS<int4> resolved : register(t5);
Buffer<uint4> table : register(t6);
SamplerState smooth : register(s0);
SamplerComparisonState nearer : register(s1);

void main(float4 p : P, nointerpolation int2 offset : OFFSET, out float4 o[8] : SV_Target)
{
    o[0] = flat.Sample(smooth, p.xy, int2(1, -2));
    o[1] = ramp.SampleBias(smooth, p.x, p.w);
    o[2] = sky.SampleLevel(smooth, p.xyz, 2);
    o[3] = volume.SampleGrad(smooth, p.xyz, p.yzw, p.wzy);
    o[4] = float4(shadows.SampleCmp(nearer, p.xyz, p.w), shadows.SampleCmpLevelZero(nearer, p.xyz, p.w), 0, 1);
    o[5] = flat.GatherBlue(smooth, p.xy, int2(3, 0));
    o[6] = flat.GatherRed(smooth, p.xy, offset);
    o[7] = shadows.GatherCmp(nearer, p.xyz, p.w);
}

void queries(float2 uv : UV, nointerpolation int3 at : AT, out float4 texel : SV_Target0, out int4 sample : SV_Target1,
             out uint4 entry : SV_Target2, out uint4 size : SV_Target3, out uint4 counts : SV_Target4,
             out float level : SV_Target5)
{
    texel = flat.Load(at, int2(1, 0));
    sample = resolved.Load(at.xy, at.z);
    entry = table[at.x];
    shadows.GetDimensions(at.z, size.x, size.y, size.z, size.w);
    resolved.GetDimensions(counts.x, counts.y, counts.z);
    table.GetDimensions(counts.w);
    level = flat.CalculateLevelOfDetail(smooth, uv);
}

float4 status(float2 uv : UV) : SV_Target
{
    uint residency;
    float4 color = flat.Sample(smooth, uv, int2(0, 0), 1.5, residency);
    return CheckAccessFullyMapped(residency) ? color : 0;
}

float4 positions(nointerpolation int index : INDEX) : SV_Target
{
    return float4(resolved.GetSamplePosition(index), GetRenderTargetSamplePosition(1));
}
