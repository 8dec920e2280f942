// vs_1_1.asm = compile direct3d9.hlsl -T vs_1_1 -E skin --target d3dbc | disasm -
// vs_1_1.glsl = compile direct3d9.hlsl -T vs_1_1 -E skin --target glsl
// vs_3_0.asm = compile direct3d9.hlsl -T vs_3_0 -E lights --target d3dbc | disasm -
// vs_3_0.txt = compile direct3d9.hlsl -T vs_3_0 -E lights --target d3dbc | reflect -
// ps_1_1.asm = compile direct3d9.hlsl -T ps_1_1 -E modulate --target d3dbc | disasm - | code
// ps_1_4.asm = compile direct3d9.hlsl -T ps_1_4 -E dependent --target d3dbc | disasm - | code
// ps_2_0.asm = compile direct3d9.hlsl -T ps_2_0 -E shade --target d3dbc | disasm - | code
// ps_2_0.spvasm = compile direct3d9.hlsl -T ps_2_0 -E modulate --target spirv --alpha-test greater --alpha-reference spec:3:0.5
// ps_3_0.asm = compile direct3d9.hlsl -T ps_3_0 -E march --target d3dbc | disasm - | code
// ps_3_0.glsl = compile direct3d9.hlsl -T ps_3_0 -E march --target glsl --glsl 300es --ieee-products
// level_9.asm = compile direct3d9.hlsl -T vs_4_0_level_9_1 -E place --target dxbc | disasm -

float4x3 bones[4];
float4 colors[4];
float4 tint = { 1, 0.5, 0.25, 1 };
int count;
bool is_lit;
sampler2D base, detail;
samplerCUBE sky;

void skin(float4 position : POSITION, float bone : BLENDINDICES, out float4 result : POSITION, out float fog : FOG)
{
    result = float4(mul(position, bones[bone]), 1);
    fog = frac(position.z);
}

void lights(inout float4 position : POSITION, out float4 color : COLOR)
{
    color = tint;
    if (is_lit)
        for (int i = 0; i < count; i++)
            color *= position;
    color += tex2Dlod(base, position);
}

float4 modulate(float4 color : COLOR, float2 uv : TEXCOORD) : COLOR
{
    return tex2D(base, uv) * color * 2;
}

float4 dependent(float2 uv : TEXCOORD) : COLOR
{
    return 1 - tex2D(detail, tex2D(base, uv).xy * tint.xy);
}

float4 shade(float3 normal : TEXCOORD0, float4 uv : TEXCOORD1) : COLOR
{
    clip(uv.z);
    float4 color = lerp(texCUBE(sky, normalize(normal)), tex2Dproj(base, uv), tint.w);
    return normal.x > 0 ? color : pow(abs(uv.x), tint.x);
}

float4 march(float2 uv : TEXCOORD, float2 place : VPOS, float face : VFACE) : COLOR
{
    float2 step = ddx(uv);
    [loop] for (int i = 0; i < 8; i++)
    {
        if (tex2Dgrad(base, uv, step, 0).x > 0.5)
            break;
        uv += step;
    }
    return float4(uv, place.x, face);
}

float4 place(float4 position : POSITION) : SV_Position
{
    return position * 0.5;
}
