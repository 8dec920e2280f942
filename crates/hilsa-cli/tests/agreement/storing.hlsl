// Profile: cs_5_0
// Made into DXBC by: fxc -T cs_5_0 storing.hlsl -Fo storing.dxbc
// Made into DXIL by: dxc -T cs_6_0 storing.hlsl -Fo storing.dxil

RWTexture2D<float> heights : register(u0);
RWTexture3D<int> depths : register(u1);
RWBuffer<uint> flags : register(u2);
RWTexture1DArray<float4> colors : register(u3);
AppendStructuredBuffer<uint2> made : register(u4);
ConsumeStructuredBuffer<uint> used : register(u5);

[numthreads(1, 1, 1)]
void main(uint3 thread : SV_DispatchThreadID, uint3 within : SV_GroupThreadID)
{
    uint2 size, old;
    heights.GetDimensions(size.x, size.y);
    heights[thread.xy] += size.x;
    InterlockedMin(depths[thread], -3);
    InterlockedXor(flags[thread.x], 5, old.x);
    InterlockedCompareExchange(flags[thread.x + 1], old.x, 9, old.y);
    colors[thread.xy + within.xy] = float4(size, 1, 2);
    made.Append(old + used.Consume());
}
