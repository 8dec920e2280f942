// Profile: cs_5_0
// Made into DXIL by: dxc -T cs_6_0 floats.hlsl -Fo floats.dxil
// Made into SPIR-V by: dxc -T cs_6_0 -spirv floats.hlsl -Fo floats.spv
// Made into DXBC by: fxc -T cs_5_0 -Gis floats.hlsl -Fo floats.dxbc
#include "show.hlsli"

[numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    zero = group;
    float a = F(7), b = F(-2), h = F(0.5), nan = asfloat(U(0x7fc00000)), infinity = asfloat(U(0x7f800000));
    floats(a + b, a - b, a * b, a / b); // 5 9 -14 -3.5
    floats(abs(b), saturate(a), frac(F(-1.25)), sign(b)); // 2 1 0.75 -1
    floats(sin(h), cos(h), tan(h), atan2(a, -a)); // 0.479426 0.877583 0.546302 2.356194
    floats(asin(h), acos(h), atan(h), fmod(-a, F(4))); // 0.523599 1.047198 0.463648 -3
    floats(sinh(h), cosh(h), tanh(h), degrees(h)); // 0.521095 1.127626 0.462117 28.64789
    floats(exp(b), exp2(b), log(a), log2(h)); // 0.135335 0.25 1.945910 -1
    floats(sqrt(F(9)), rsqrt(F(4)), rcp(b), pow(F(2), F(2.5))); // 3 0.5 -0.5 5.656854
    floats(floor(F(-1.5)), ceil(F(-1.5)), trunc(F(-1.75)), round(F(2.5))); // -2 -1 -1 2
    floats(min(a, b), max(a, b), mad(a, b, h), lerp(a, b, F(0.25))); // -2 7 -13.5 4.75
    floats(min(nan, a), max(b, nan), radians(F(90)), log10(F(1000))); // 7 -2 1.570796 3
    floats(clamp(a, b, h), step(a, b), smoothstep(0, F(4), F(1)), ldexp(a, b)); // 0.5 0 0.15625 1.75
    ints(a < b, a <= a, a > b, b >= a); // 0 1 1 0
    ints(a == a, a != b, nan < a, nan >= a); // 1 1 0 0
    ints(isnan(nan), isinf(infinity), isfinite(infinity), isfinite(a)); // 1 1 0 1
    ints((int)F(-2.75), (uint)F(2.75), f32tof16(b), (bool)h); // -2 2 0xc000 1
    floats(I(-3), U(0x80000000), f16tof32(U(0x3800)), a > b); // -3 2147483648 0.5 1

    float4 u = float4(F(1), F(2), F(2), F(4)), v = float4(F(3), F(-1), F(0), F(2));
    floats(dot(u.xy, v.xy), dot(u.xyz, v.wxy), dot(u, v), length(u)); // 1 6 9 5
    floats(float4(cross(u.xyz, v.xyz), distance(u.xy, u.wx + 1))); // 2 6 -7 4
    floats(normalize(u)); // 0.2 0.4 0.4 0.8
    floats(float4(reflect(v.xy, float2(0, F(1))), faceforward(u.xy, u.xy, v.xy))); // 3 1 -1 -2
    floats(float4(refract(float2(F(0.6), -0.8), float2(0, 1), h), any(v), all(v))); // 0.3 -0.953939 1 0
    float2x2 m = float2x2(u), n = float2x2(v);
    floats(float4(mul(m, n))); // 3 3 6 6
    floats(float4(mul(u.xy, n), mul(n, u.xy))); // 3 3 1 4
    floats(float4(transpose(n)[1], determinant(n), determinant(float3x3(u.xyz, v.xyz, u.wzx)))); // -1 2 6 13
}
