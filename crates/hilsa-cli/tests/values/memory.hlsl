// Profile: cs_5_0
// Made into DXIL by: dxc -T cs_6_0 memory.hlsl -Fo memory.dxil
// Made into DXIL by: dxc -T cs_6_6 memory.hlsl -Fo memory-6.6.dxil
// Made into DXBC by: fxc -T cs_5_0 memory.hlsl -Fo memory.dxbc
// Run with: --bind Constants=memory.hlsl.counting --bind words=memory.hlsl.counting --bind items=memory.hlsl.counting
// Run with: --zeros scratch=64 --zeros cells=64
#include "show.hlsli"

struct Item { float2 place; float weights[3]; };

// The word at byte 4n of each of these three is the float n.
cbuffer Constants : register(b0) { float3 first; float2 second; float2x2 by_columns; row_major float2x2 by_rows; Item item; float4 rows[3]; };
ByteAddressBuffer words : register(t0);
StructuredBuffer<Item> items : register(t1);

RWByteAddressBuffer scratch : register(u1);
RWStructuredBuffer<int2> cells : register(u2);

static const float table[2][3] = { 1, 2, 4, 8, 16, 32 };
groupshared Item tile[2];
groupshared uint counts[4];
groupshared int level;

[numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    zero = group;
    floats(first.z, second.y, by_columns._12, by_rows._12); // 2 5 12 17
    floats(item.place.y, item.weights[U(2)], rows[U(1)].w, rows[0][U(2)]); // 25 36 47 42
    floats(asfloat(uint4(words.Load3(U(8)), words.Load(U(256))))); // 2 3 4 0
    floats(items[U(2)].place.y, items[1].weights[U(1)], table[U(1)][U(2)], table[0][U(1)]); // 11 8 32 2
    uint bytes, count, stride;
    words.GetDimensions(bytes);
    cells.GetDimensions(count, stride);
    ints(bytes, count, 0, 0); // 256 8 0 0

    float2 own[3] = { F(1), 2, 3, 4, 5, 6 };
    own[U(1)].y = 9;
    floats(float4(own[U(1)], own[U(2)])); // 3 9 5 6

    tile[U(1)] = items[3];
    counts[U(2)] = 12;
    level = I(5);
    GroupMemoryBarrierWithGroupSync();
    floats(float4(tile[U(1)].place, tile[1].weights[U(2)], 0)); // 15 16 19 0
    uint4 old;
    InterlockedAdd(counts[U(2)], 3, old.x);
    InterlockedAnd(counts[U(2)], 6, old.y);
    InterlockedOr(counts[U(2)], 16, old.z);
    InterlockedXor(counts[U(2)], 3, old.w);
    ints(old); // 12 15 6 22
    InterlockedMax(counts[U(2)], U(-1), old.x);
    InterlockedMin(counts[U(2)], U(4), old.y);
    InterlockedCompareExchange(counts[U(2)], 4, 7, old.z);
    InterlockedExchange(counts[U(2)], 1, old.w);
    ints(old); // 21 -1 4 7
    int2 before;
    InterlockedMin(level, I(-2), before.x);
    InterlockedMax(level, I(1), before.y);
    ints(before.x, before.y, level, counts[U(2)]); // 5 -2 1 1

    scratch.Store2(U(8), uint2(10, 20));
    scratch.InterlockedAdd(U(12), 5, old.x);
    scratch.InterlockedCompareExchange(U(12), 24, 0, old.y);
    scratch.InterlockedCompareExchange(U(12), 25, 3, old.z);
    ints(uint4(old.xyz, scratch.Load(U(12)))); // 20 25 25 3
    cells[U(3)] = int2(4, -4);
    InterlockedMin(cells[U(3)].x, -1, before.x);
    InterlockedMax(cells[U(3)].y, 2);
    AllMemoryBarrier();
    ints(uint4(cells[U(3)], before.x, cells[U(2)].y)); // -1 2 4 0
}
