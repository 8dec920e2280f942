// compute.asm = compile compute.hlsl -T cs_5_0 --target dxbc | disasm -
// compute.spvasm = compile compute.hlsl -T cs_5_0 --target spirv
// compute.glsl = compile compute.hlsl -T cs_5_0 --target glsl
// compute.txt = reflect compute.hlsl -T cs_5_0
// compute.atomics.asm = compile compute.hlsl -T cs_5_0 -E atomics --target dxbc | disasm - | code
// compute.atomics.spvasm = compile compute.hlsl -T cs_5_0 -E atomics --target spirv
// compute.atomics.glsl = compile compute.hlsl -T cs_5_0 -E atomics --target glsl --glsl 320es

struct Particle { float2 place; uint age; };

StructuredBuffer<Particle> particles : register(t0);
ByteAddressBuffer words : register(t1);
AppendStructuredBuffer<uint> survivors : register(u0);
RWTexture2D<unorm float4> picture : register(u1);
globallycoherent RWByteAddressBuffer totals : register(u2);
RWTexture2D<int> depths : register(u3);
RWBuffer<uint> flags : register(u4);

groupshared float2 tile[8];
groupshared uint most;

[numthreads(4, 2, 1)]
void main(uint3 thread : SV_DispatchThreadID, uint3 group : SV_GroupID, uint index : SV_GroupIndex)
{
    tile[index] = particles[thread.x].place;
    GroupMemoryBarrierWithGroupSync();
    picture[thread.xy] = tile[7 - index].xyxy;
    survivors.Append(particles[group.x].age + words.Load(8));
}

[numthreads(8, 1, 1)]
void atomics(uint3 thread : SV_GroupThreadID)
{
    if (thread.x == 0)
        most = 0;
    GroupMemoryBarrierWithGroupSync();
    uint old;
    InterlockedMax(most, thread.x, old);
    totals.InterlockedAdd(4, old);
    totals.InterlockedCompareExchange(8, 1, thread.x, old);
    DeviceMemoryBarrier();
    InterlockedMin(depths[thread.xy], -3);
    InterlockedXor(flags[old], 1);
    flags[thread.x] = depths[uint2(1, 2)];
}
