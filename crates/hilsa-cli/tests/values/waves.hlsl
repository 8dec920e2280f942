// Made into DXIL by: dxc -T cs_6_7 waves.hlsl -Fo waves.dxil
// DXBC cannot hold waves.dxil, which has wave operations.
#include "show.hlsli"

// One wave, seen from lane 5.
[numthreads(16, 1, 1)]
void main(uint lane : SV_GroupIndex)
{
    is_watched = lane == 5;
    bool is_odd = lane & 1;
    int centred = (int)lane - 8;
    ints(WaveGetLaneIndex(), WaveGetLaneCount(), WaveIsFirstLane(), WaveActiveBallot(is_odd).x); // 5 16 0 0xaaaa
    ints(WaveActiveAnyTrue(is_odd), WaveActiveAllTrue(is_odd), WaveActiveAllEqual(lane), WaveActiveAllEqual(lane / 16)); // 1 0 0 1
    ints(WaveActiveSum(lane), WaveActiveProduct(1 + lane / 12), WaveActiveCountBits(is_odd), WavePrefixCountBits(is_odd)); // 120 16 8 2
    ints(WaveActiveMin(centred), WaveActiveMax(centred), WaveActiveMin((uint)centred), WaveActiveMax((uint)centred)); // -8 7 0 -1
    ints(WaveActiveBitAnd(lane | 32), WaveActiveBitOr(lane), WaveActiveBitXor(lane / 15), WaveReadLaneFirst(centred)); // 32 15 1 -8
    ints(WavePrefixSum(lane), WavePrefixProduct(lane + 1), WaveReadLaneAt(centred, 11), WaveReadLaneAt(lane, 15 - lane)); // 10 120 3 10
    floats(WaveActiveSum(lane * 0.5), WaveActiveMin(centred * 0.5), WaveActiveMax(centred * 0.5), WavePrefixProduct(1.5)); // 60 -4 3.5 7.59375
    ints(QuadReadAcrossX(lane), QuadReadAcrossY(lane), QuadReadAcrossDiagonal(lane), QuadReadLaneAt(lane, 3)); // 4 7 6 7
    uint4 alike = WaveMatch(lane % 3);
    ints(alike.x, WaveMultiPrefixSum(lane, alike), WaveMultiPrefixCountBits(true, alike), WaveMultiPrefixBitOr(lane, alike)); // 0x4924 2 1 2
    uint odd_sum = 0;
    if (is_odd)
        odd_sum = WaveActiveSum(lane);
    ints(odd_sum, QuadAny(lane == 6), QuadAll(lane > 4), QuadAll(lane > 3)); // 64 1 0 1
}
