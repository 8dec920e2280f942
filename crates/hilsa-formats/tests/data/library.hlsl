// Made into DXIL by: dxc -T lib_6_8 library.hlsl -Fo library.dxlib

cbuffer Scene : register(b2, space1) { float4 tint; uint count; };
Texture2D<float4> pictures[4] : register(t3);
SamplerState nearest;
globallycoherent RWStructuredBuffer<float4> results : register(u1);

GlobalRootSignature global = { "CBV(b2, space = 1)" };
LocalRootSignature local = { "UAV(u1)" };
StateObjectConfig state = { STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS };
SubobjectToExportsAssociation association = { "local", "missed;hit" };
RaytracingShaderConfig sizes = { 16, 8 };
RaytracingPipelineConfig depth = { 2 };
RaytracingPipelineConfig1 skipping = { 3, RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES };
TriangleHitGroup group = { "", "hit" };

float4 elsewhere(float4 color);
export float4 tinted(float4 color) { return elsewhere(color) * tint; }

struct [raypayload] Payload { float4 color : read(caller) : write(miss); };
[shader("miss")] void missed(inout Payload payload) { payload.color = pictures[count].SampleLevel(nearest, 0, 0); }

struct Corner { float4 position : SV_Position; float2 uv : TEXCOORD1; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

[shader("vertex")] Corner vertex(Corner corner) { return corner; }
[shader("pixel")] float4 pixel(Corner corner) : SV_Target { return corner.uv.xyxy; }
[shader("geometry")] [maxvertexcount(3)]
void geometry(point Corner corners[1], inout PointStream<Corner> stream) { stream.Append(corners[0]); }
Patch factors() { return (Patch)1; }
[shader("hull")] [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
[patchconstantfunc("factors")]
Corner hull(InputPatch<Corner, 4> corners) { return corners[0]; }
[shader("domain")] [domain("tri")] Corner domain(Patch patch, OutputPatch<Corner, 3> corners) { return corners[1]; }
[shader("compute")] [numthreads(8, 2, 1)] [WaveSize(16, 32)] void compute() { results[0] = tint; }

groupshared Corner handed;
[shader("amplification")] [numthreads(4, 1, 1)] void amplify() { DispatchMesh(1, 1, 1, handed); }
[shader("mesh")] [numthreads(3, 1, 1)] [outputtopology("triangle")]
void mesh(in payload Corner given, out vertices Corner corners[3], out indices uint3 triangles[1]) {
    SetMeshOutputCounts(3, 1);
    corners[0] = given;
    triangles[0] = uint3(0, 1, 2);
}

struct Record { float weight; uint2 grid : SV_DispatchGrid; };
[shader("node")] [NodeLaunch("broadcasting")] [NodeMaxDispatchGrid(4, 4, 1)] [numthreads(2, 1, 1)] [NodeIsProgramEntry]
void node(DispatchNodeInputRecord<Record> input, [MaxRecords(2)] [NodeID("next", 1)] NodeOutput<Record> output) {}
