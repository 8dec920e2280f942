// dxc -T cs_6_0 -spirv unshifted.hlsl -Fo unshifted.spv
StructuredBuffer<float> numbers : register(t0);
RWStructuredBuffer<float> doubles : register(u0);

[numthreads(1, 1, 1)]
void main(uint id : SV_DispatchThreadID) { doubles[id] = 2 * numbers[id]; }
