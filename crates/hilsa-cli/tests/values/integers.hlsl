// Profile: cs_5_0
// Made into DXIL by: dxc -T cs_6_0 integers.hlsl -Fo integers.dxil
// Made into SPIR-V by: dxc -T cs_6_0 -spirv integers.hlsl -Fo integers.spv
// Made into DXBC by: fxc -T cs_5_0 integers.hlsl -Fo integers.dxbc
#include "show.hlsli"

[numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    zero = group;
    int a = I(-7), b = I(2);
    uint u = U(0xfffffff0), v = U(6);
    ints(a + b, a - b, a * b, -a); // -5 -9 -14 7
    ints(a / b, a % b, u / v, u % U(7)); // -3 -1 0x2aaaaaa8 2
    ints(v << b, u >> b, a >> b, v << U(33)); // 24 0x3ffffffc -2 12
    ints(u & U(0x3c), u | v, u ^ U(0xff), ~u); // 0x30 0xfffffff6 0xffffff0f 15
    ints(min(a, b), max(a, b), min(u, v), max(u, v)); // -7 2 6 0xfffffff0
    ints(abs(a), sign(a), clamp(a, -b, b), clamp(u, U(1), v)); // 7 -1 -2 6
    ints(a < b, a <= b, a > b, a >= b); // 1 1 0 0
    ints(u < v, u <= v, u > v, u >= v); // 0 0 1 1
    ints(a == b, a != b, a < b && u < v, a < b || u < v); // 0 1 0 1
    ints(countbits(u), reversebits(v), firstbitlow(u), firstbithigh(v)); // 28 0x60000000 4 2
    ints(firstbithigh(a), firstbitlow(zero), firstbithigh(zero), firstbithigh(I(-1))); // 2 -1 -1 -1
    ints(mad(a, b, I(3)), mad(v, v, U(1)), dot(int2(a, b), int2(b, b)), !b); // -11 37 -10 0
    ints((u >> 4) & 0xff, (a << 24) >> 28, (u & ~0xff0) | (v & 0xff) << 4, (v & 3) << 8); // 0xff -1 0xfffff060 0x200
}
