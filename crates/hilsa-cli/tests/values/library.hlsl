// Made into DXIL by: dxc -T lib_6_8 library.hlsl -Fo library.dxil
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

// A matrix is a struct here, and a vector of six numbers in the function's body.
[noinline] export float3x2 flipped(float2x3 m, uint row)
{
    m[row] += 10;
    return transpose(m);
}

// The export keeps this a variable, which a constructor fills.
static uint base = results.Load(1020) + 5;
export void raise() { base++; }

[shader("compute")] [numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    zero = group;
    float4 v = float4(F(1), 2, 3, 4);
    floats(rotated(v, U(2))); // 2 -3 4 1
    Pair pair = { v, 7 };
    add(pair, v.wzyx);
    floats(float4(pair.sum.xyz, pair.count)); // 5 5 5 8
    float3x2 m = flipped(float2x3(v, 5, 6), U(1));
    floats(float4(m[0], m[2])); // 1 14 3 16
    raise();
    Barrier(results, DEVICE_SCOPE);
    Barrier(ALL_MEMORY, GROUP_SYNC | GROUP_SCOPE);
    ints(base, 0, 0, 0); // 6 0 0 0
}
