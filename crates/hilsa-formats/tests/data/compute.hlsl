// Made into DXBC by: fxc -T cs_5_1 compute.hlsl -Fo compute.dxbc

struct Settings { uint first; };
ConstantBuffer<Settings> settings[2] : register(b1, space3);
globallycoherent RWByteAddressBuffer totals[4] : register(u2, space1);
AppendStructuredBuffer<float2> made : register(u0);
groupshared float2 tile[8];
groupshared uint most;

[RootSignature("DescriptorTable(CBV(b1, space = 3, numDescriptors = 2), UAV(u2, space = 1, numDescriptors = 4), UAV(u0))")]
[numthreads(4, 2, 1)]
void main(uint index : SV_GroupIndex, uint3 thread : SV_DispatchThreadID)
{
    tile[index] = thread.xy;
    most = 0;
    AllMemoryBarrierWithGroupSync();
    InterlockedMax(most, index);
    totals[NonUniformResourceIndex(index)].Store(4, settings[1].first);
    made.Append(tile[7 - index]);
}
