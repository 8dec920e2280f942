// Made into DXIL by: dxc -T lib_6_3 library.hlsl -Fo library.dxil
#include "show.hlsli"

struct Pair { float4 sum; int count; };

// In a library these stay functions, whose arguments are vectors and pointers.
[noinline] float4 rotated(float4 v, uint lane)
{
    v[lane] = -v[lane];
    return v.yzwx;
}

[noinline] void add(inout Pair pair, float4 v)
{
    pair.sum += v;
    pair.count++;
}

[shader("compute")] [numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    zero = group;
    float4 v = float4(F(1), 2, 3, 4);
    floats(rotated(v, U(2))); // 2 -3 4 1
    Pair pair = { v, 7 };
    add(pair, v.wzyx);
    floats(float4(pair.sum.xyz, pair.count)); // 5 5 5 8
}
