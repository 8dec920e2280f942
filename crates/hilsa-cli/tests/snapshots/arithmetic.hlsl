// floats.asm = compile arithmetic.hlsl -T ps_5_0 -E floats --target dxbc | disasm - | code
// floats.spvasm = compile arithmetic.hlsl -T ps_5_0 -E floats --target spirv
// floats.glsl = compile arithmetic.hlsl -T ps_5_0 -E floats --target glsl
// integers.asm = compile arithmetic.hlsl -T ps_5_0 -E integers --target dxbc | disasm - | code
// integers.spvasm = compile arithmetic.hlsl -T ps_5_0 -E integers --target spirv
// integers.glsl = compile arithmetic.hlsl -T ps_5_0 -E integers --target glsl
// doubles.asm = compile arithmetic.hlsl -T ps_5_0 -E doubles --target dxbc | disasm - | code
// doubles.spvasm = compile arithmetic.hlsl -T ps_5_0 -E doubles --target spirv
// doubles.glsl = compile arithmetic.hlsl -T ps_5_0 -E doubles --target glsl

void floats(float4 a : A, out float4 o[6] : SV_Target)
{
    precise float exact = a.x * a.y + a.z;
    o[0] = float4(exact, a.x / a.y, min(a.x, -a.y), max(abs(a.z), a.w));
    o[1] = float4(saturate(a.x), dot(a.xyz, a.yzw), rcp(a.x), rsqrt(a.y));
    o[2] = float4(sqrt(a.x), exp2(a.y), log2(a.z), frac(a.w));
    o[3] = float4(floor(a.x), ceil(a.y), trunc(a.z), round(a.w));
    o[4] = float4(sin(a.x), cos(a.y), a.x < a.y, any(a.zw != 2));
    o[5] = a.x >= a.w ? a : a.wzyx;
}

void integers(nointerpolation uint2 u : U, nointerpolation int2 s : S, float x : X, out uint4 o[6] : SV_Target)
{
    o[0] = uint4(u.x * u.y, u.x / u.y, u.x % u.y, s.x / s.y);
    o[1] = uint4(u.x << u.y, u.x >> u.y, s.x >> s.y, ~u.x ^ (u.y | 3));
    o[2] = uint4(min(u.x, u.y), max(s.x, s.y), -s.x, s.x < s.y);
    o[3] = uint4(countbits(u.x), reversebits(u.x), firstbitlow(u.x), firstbithigh(s.x));
    o[4] = uint4(x, (int)x, f32tof16(x), asuint(f16tof32(u.x)));
    o[5] = uint4(asuint(float2(u.x, s.x)), (u.x >> 4) & 0xff, u.x >= u.y);
}

uint4 doubles(nointerpolation uint4 bits : BITS) : SV_Target
{
    double a = asdouble(bits.x, bits.y), b = asdouble(bits.z, bits.w);
    uint4 result;
    asuint(fma(a, b, 0.5L) / max(a, -b), result.x, result.y);
    result.zw = uint2(asuint((float)(a + b)), a < b);
    return result;
}
