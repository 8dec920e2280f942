#version 450

layout(location = 0) out uvec4 target0;
layout(location = 1) out uvec4 target1;
layout(location = 2) out uvec4 target2;
layout(location = 3) out uvec4 target3;
layout(location = 4) out uvec4 target4;
layout(location = 5) out uvec4 target5;
layout(location = 0) flat in uvec4 varying0; // U0, S0
layout(location = 1) in vec4 varying1; // X0

uint udiv(uint a, uint b) {
    return b == 0u ? 0xffffffffu : a / b;
}

uint urem(uint a, uint b) {
    return b == 0u ? 0xffffffffu : a % b;
}

uint sdiv(uint a, uint b) {
    uint quotient = b == 0u ? 0xffffffffu : uint(abs(int(a))) / uint(abs(int(b)));
    return int(a ^ b) < 0 ? -quotient : quotient;
}

uint to_int(float a) {
    return isnan(a) ? 0u : a >= 2147483648.0 ? 0x7fffffffu : uint(int(max(a, -2147483648.0)));
}

uint to_half(float a) {
    uint bits = packHalf2x16(vec2(a, 0.0));
    return unpackHalf2x16(bits & 0x7fffu).x > abs(a) ? bits - 1u : bits;
}

float from_half(uint a) {
    return unpackHalf2x16(a).x;
}

uint to_uint(float a) {
    return a >= 4294967296.0 ? 0xffffffffu : a > 0.0 ? uint(a) : 0u;
}

void main() {
    uvec4 v8 = uvec4(varying0.xy.x * varying0.xy.y, udiv(varying0.xy.x, varying0.xy.y), urem(varying0.xy.x, varying0.xy.y), sdiv(varying0.zw.x, varying0.zw.y));
    uvec4 v16 = uvec4(varying0.xy.x << (varying0.xy.y & 31u), varying0.xy.x >> (varying0.xy.y & 31u), uint(int(varying0.zw.x) >> (varying0.zw.y & 31u)), (~varying0.xy.x) ^ (varying0.xy.y | 3u));
    uvec4 v24 = uvec4(min(varying0.xy.x, varying0.xy.y), uint(max(int(varying0.zw.x), int(varying0.zw.y))), -varying0.zw.x, (int(varying0.zw.x) < int(varying0.zw.y)) ? 1u : 0u);
    uvec4 v29 = uvec4(uint(bitCount(varying0.xy.x)), bitfieldReverse(varying0.xy.x), uint(findLSB(varying0.xy.x)), uint(findMSB(int(varying0.zw.x))));
    uvec4 v35 = uvec4(to_uint(varying1.x), to_int(varying1.x), to_half(varying1.x), floatBitsToUint(from_half(varying0.xy.x)));
    uvec4 v46 = uvec4(floatBitsToUint(float(varying0.xy.x)), floatBitsToUint(float(int(varying0.zw.x))), (varying0.xy.x >> 4u) & 255u, (varying0.xy.x >= varying0.xy.y) ? 1u : 0u);
    target0 = v8;
    target1 = v16;
    target2 = v24;
    target3 = v29;
    target4 = v35;
    target5 = v46;
}
