// Made into DXIL by: dxc -T cs_6_6 query.hlsl -Fo query.dxil
// query.spvasm = compile query.dxil
// query.txt = reflect query.dxil

struct Ray { float3 origin; float reach; };

RaytracingAccelerationStructure scene : register(t0);
cbuffer Settings : register(b0) { Ray settings; row_major float2x2 spin; uint output; };

[numthreads(1, 1, 1)]
void main()
{
    RayQuery<RAY_FLAG_CULL_BACK_FACING_TRIANGLES> query;
    RayDesc ray = { settings.origin, 0, float3(0, 0, 1), settings.reach };
    query.TraceRayInline(scene, RAY_FLAG_FORCE_NON_OPAQUE, 0xff, ray);
    while (query.Proceed())
    {
        if (query.CandidateType() == CANDIDATE_NON_OPAQUE_TRIANGLE)
            query.CommitNonOpaqueTriangleHit();
        else
            query.CommitProceduralPrimitiveHit(query.CandidateObjectRayOrigin().x);
    }
    RWByteAddressBuffer result = ResourceDescriptorHeap[output];
    result.Store3(0, uint3(query.CommittedStatus(), query.CommittedPrimitiveIndex(), asuint(query.CommittedRayT())));
}
