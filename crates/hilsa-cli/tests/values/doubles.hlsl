// Profile: cs_5_0
// Made into DXIL by: dxc -T cs_6_0 doubles.hlsl -Fo doubles.dxil
// Made into SPIR-V by: dxc -T cs_6_0 -spirv doubles.hlsl -Fo doubles.spv
// DXBC cannot hold doubles.spv, which has 64-bit integers.
#include "show.hlsli"

[numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    zero = group;
    // The first is 1 + 2^-40, which no float can hold.
    double fine = asdouble(U(0x1000), U(0x3ff00000)), a = F(6), b = I(-4);
    uint low, high;
    asuint(fine + fine, low, high);
    ints(low, high, fine > 1, (float)fine > 1); // 0x1000 0x40000000 1 0
    floats((float)(a + b), (float)(a - b), (float)(a * b), (float)(a / b)); // 2 10 -24 -1.5
    floats((float)min(a, b), (float)max(a, b), (float)abs(b), (float)fma(a, b, fine)); // -4 6 4 -23
    ints(a == b, a != b, a < b, a >= b); // 0 1 0 1
    ints((int)(a / b), (uint)a, (uint)(double)U(0xfffffff1), (int)(a > b ? -a : b)); // -1 6 0xfffffff1 -6
}
