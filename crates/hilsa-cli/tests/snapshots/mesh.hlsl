// Made into DXIL by: dxc -T ms_6_5 -Qstrip_reflect mesh.hlsl -Fo mesh.dxil
// Made into DXIL by: dxc -T as_6_5 -E amplify -Qstrip_reflect mesh.hlsl -Fo amplify.dxil
// mesh.spvasm = compile mesh.dxil
// amplify.spvasm = compile amplify.dxil
// amplify.ll = disasm amplify.dxil

struct Payload { float scale; };
struct Vertex { float4 position : SV_Position; float shade : SHADE; };
struct Primitive { uint material : MATERIAL; bool is_culled : SV_CullPrimitive; };

[numthreads(3, 1, 1)] [outputtopology("triangle")]
void main(uint thread : SV_GroupIndex, in payload Payload payload, out vertices Vertex vertices[3],
          out indices uint3 corners[1], out primitives Primitive primitives[1])
{
    SetMeshOutputCounts(3, 1);
    vertices[thread].position = float4(payload.scale, 0, 0, 1);
    vertices[thread].shade = 0.5;
    corners[0] = uint3(0, 2, 1);
    primitives[0].material = 7;
    primitives[0].is_culled = false;
}

groupshared Payload shared_payload;

[numthreads(1, 1, 1)]
void amplify(uint group : SV_GroupID)
{
    shared_payload.scale = group;
    DispatchMesh(2, 1, 1, shared_payload);
}
