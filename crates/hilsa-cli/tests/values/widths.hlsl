// Made into DXIL by: dxc -T cs_6_6 -enable-16bit-types widths.hlsl -Fo widths.dxil
// DXBC cannot hold widths.dxil, which has 16-bit numbers.
// Run with: --zeros scratch=64 --bind Constants=widths.hlsl.counting
#include "show.hlsli"

RWByteAddressBuffer scratch : register(u1);
// The words are the floats 0, 1, 2 and 3.
cbuffer Constants : register(b0) { uint16_t4 halves; uint64_t whole; };
groupshared uint64_t wide[2];
groupshared half narrow[4];

uint2 split(uint64_t n) { return uint2((uint)n, (uint)(n >> 32)); }

[numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    zero = group;
    uint64_t big = (uint64_t)U(3) << 40 | 8;
    int64_t negative = I(-5);
    ints(uint4(split(big * 3), split(big / U(8)))); // 24 0x900 1 0x60
    ints(uint4(split(negative >> 1), split(abs(negative) + big))); // -3 -1 13 0x300
    ints(countbits(big), firstbitlow(big - 8), firstbithigh(big), firstbithigh(negative)); // 3 40 41 2
    ints(uint4(split(reversebits(big)), negative < 0, big > (uint64_t)negative)); // 0x00c00000 0x10000000 1 0
    floats(big, negative, (int64_t)F(-1e10) / 100000, 0); // 3298534883336 -5 -100000 0

    int16_t small = (int16_t)I(-300);
    uint16_t most = (uint16_t)U(0xfff0);
    ints(small * small, most + (uint16_t)0x20, small >> (int16_t)2, most / (uint16_t)U(16)); // 24464 16 -75 0xfff
    ints(min(small, (int16_t)1), max(most, (uint16_t)1), countbits(most), firstbitlow(most)); // -300 0xfff0 12 4
    half h = (half)F(1.5);
    floats(h * h, sqrt(h + h * h + (half)0.25), (half)F(2049), abs(-h)); // 2.25 2 2048 1.5
    ints(asuint16(h), (int16_t)-h, isinf(h * (half)60000), halves.w); // 0x3e00 -1 1 0x3f80

    scratch.Store<uint64_t>(U(8), big);
    scratch.Store<half2>(U(18), half2(h, -h));
    uint64_t old;
    scratch.InterlockedAdd64(U(8), big, old);
    ints(uint4(split(old), scratch.Load2(U(8)))); // 8 0x300 16 0x600
    ints(uint4(scratch.Load2(U(16)), split(whole))); // 0x3e000000 0xbe00 0x40000000 0x40400000
    wide[U(1)] = big;
    narrow[U(2)] = h;
    narrow[U(3)] = 4;
    InterlockedMax(wide[U(1)], big + 1);
    GroupMemoryBarrierWithGroupSync();
    ints(uint4(split(wide[1]), asuint16(narrow[2]), asuint16(narrow[3]))); // 9 0x300 0x3e00 0x4400
    floats(dot2add(half2(h, 2), half2(2, h), F(1)), 0, 0, 0); // 7 0 0 0
}
