// dxc -T lib_6_3 library.hlsl -Fo library.dxil
struct Payload { float4 color; };
export float3 shade(float3 color, inout float2 weight) { weight *= 2; return color * weight.x; }
[shader("miss")] void Sky(inout Payload payload) { payload.color = 1; }
[shader("raygeneration")] void Start() {}
