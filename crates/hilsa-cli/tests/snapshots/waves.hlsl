// Made into DXIL by: dxc -T cs_6_2 -enable-16bit-types -Qstrip_reflect waves.hlsl -Fo waves.dxil
// waves.spvasm = compile waves.dxil

RWByteAddressBuffer results : register(u0);

[numthreads(16, 1, 1)]
void main(uint thread : SV_GroupIndex)
{
    bool is_odd = thread & 1;
    results.Store(0, WaveActiveSum(thread) + WavePrefixProduct(thread) + WaveActiveCountBits(is_odd));
    results.Store(4, WaveReadLaneAt(WaveGetLaneIndex(), 3) + QuadReadAcrossY(thread) + WaveActiveAnyTrue(is_odd));
    results.Store<half>(8, WaveActiveMax((half)thread));
    results.Store<uint64_t>(16, (uint64_t)WaveActiveBallot(is_odd).x << 40);
}
