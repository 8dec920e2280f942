// vertex.asm = compile vertex.hlsl -T vs_5_0 --target dxbc | disasm -
// vertex.spvasm = compile vertex.hlsl -T vs_5_0 --target spirv --debug-names
// vertex.glsl = compile vertex.hlsl -T vs_5_0 --target glsl
// vertex.es.glsl = compile vertex.hlsl -T vs_4_0 -DNO_CLIP --target glsl --glsl 300es --invert-y --symmetric-depth
// vertex.txt = reflect vertex.hlsl -T vs_5_0
// vertex.lifted.spvasm = compile vertex.hlsl -T vs_5_0 --target dxbc | compile - --target spirv --vulkan 1.0 --invert-y --point-size

struct Light { float3 direction; uint kind; };

cbuffer Scene : register(b1)
{
    float4x3 world;
    row_major float2x2 spin = { 1, 2, 3, 4 };
    Light lights[2];
    bool unused;
};

struct Varyings
{
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
    float shade : SHADE;
    nointerpolation uint id : ID;
#ifndef NO_CLIP
    float clip : SV_ClipDistance;
#endif
};

Varyings main(float4 position : POSITION, float2 uv : TEXCOORD, uint vertex : SV_VertexID, uint instance : SV_InstanceID)
{
    Varyings result;
    result.position = float4(mul(position, world), 1);
    result.uv = mul(spin, uv);
    result.shade = lights[instance].direction.y;
    result.id = vertex + lights[1].kind;
#ifndef NO_CLIP
    result.clip = position.z;
#endif
    return result;
}
