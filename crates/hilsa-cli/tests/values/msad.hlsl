// Profile: cs_5_0
// Made into DXIL by: dxc -T cs_6_0 msad.hlsl -Fo msad.dxil
#include "show.hlsli"

[numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    zero = group;
    ints(msad4(U(0x01020304), uint2(U(0x04030201), 0), uint4(10, 20, 30, 40))); // 18 25 35 46
    // Bytes of the reference that are zero do not count.
    ints(msad4(U(0x00000004), uint2(U(0x04030201), 0), 0)); // 3 2 1 0
}
