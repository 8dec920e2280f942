// bindings.asm = compile bindings.hlsl -T ps_5_1 --unbounded-tables --target dxbc | disasm -
// bindings.spvasm = compile bindings.hlsl -T ps_5_1 --unbounded-tables --target dxbc | compile - --target spirv --shift t=100,s=50
// bindings.json = reflect bindings.hlsl -T ps_5_1 --unbounded-tables --json
// bindings.root.txt = compile bindings.hlsl -T ps_5_1 --unbounded-tables --target dxbc | rootsig -

struct Material { uint index; };

ConstantBuffer<Material> material : register(b2, space1);
Texture2D maps[] : register(t3, space2);
SamplerState smooth : register(s1);

[RootSignature("RootConstants(num32BitConstants = 1, b2, space = 1), "
               "DescriptorTable(SRV(t3, space = 2, numDescriptors = unbounded), visibility = SHADER_VISIBILITY_PIXEL), "
               "StaticSampler(s1, filter = FILTER_MIN_MAG_MIP_POINT)")]
float4 main(float2 uv : UV, nointerpolation uint index : INDEX) : SV_Target
{
    return maps[NonUniformResourceIndex(index + material.index)].Sample(smooth, uv);
}
