// dxc -T lib_6_8 -DSCALE=2 -DPASSED=1 exports.hlsl -Fo first.dxil
// dxc -T lib_6_8 -DSCALE=3 -DPASSED=2 exports.hlsl -Fo second.dxil
float elsewhere(inout float3x3 m, uint n);

export float2x3 scaled(float2x3 m) { return m * SCALE; }
export float same(inout float3 v) { v.y = RayTCurrent(); return v.x; }

[shader("vertex")]
float4 caller(float3x3 m : M, int vertex : SV_StartVertexLocation) : SV_Position { return elsewhere(m, PASSED) + vertex; }

struct Vertex { float4 position : SV_Position; };
[shader("geometry")] [maxvertexcount(1)]
void without_input(inout PointStream<Vertex> points) { points.Append((Vertex)1); }
