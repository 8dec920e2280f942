// Made into DXIL by: dxc -T lib_6_5 -Qstrip_reflect rays.hlsl -Fo rays.dxil
// rays.generate.spvasm = compile rays.dxil -E generate
// rays.intersect.spvasm = compile rays.dxil -E intersect
// rays.any_hit.spvasm = compile rays.dxil -E any_hit
// rays.closest_hit.spvasm = compile rays.dxil -E closest_hit
// rays.miss.spvasm = compile rays.dxil -E miss
// rays.callable.spvasm = compile rays.dxil -E callable

struct Payload { float value; };
struct Hit { float u; };

RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float> picture : register(u0);

[shader("raygeneration")]
void generate()
{
    RayDesc ray = { float3(1, 2, 3), 0.5, float3(0, 0, 1), 100 };
    Payload payload = { DispatchRaysDimensions().x };
    TraceRay(scene, RAY_FLAG_FORCE_OPAQUE, 0xf0, 5, 6, 7, ray, payload);
    picture[DispatchRaysIndex().xy] = payload.value;
}

[shader("intersection")]
void intersect()
{
    Hit hit = { ObjectRayOrigin().y };
    ReportHit(RayTMin(), PrimitiveIndex(), hit);
}

[shader("anyhit")]
void any_hit(inout Payload payload, Hit hit)
{
    if (HitKind() == InstanceID())
        IgnoreHit();
    payload.value = hit.u;
    AcceptHitAndEndSearch();
}

[shader("closesthit")]
void closest_hit(inout Payload payload, Hit hit)
{
    payload.value = RayTCurrent() * ObjectToWorld3x4()[1][3];
    CallShader(InstanceIndex(), payload);
}

[shader("miss")]
void miss(inout Payload payload) { payload.value = WorldRayDirection().z; }

[shader("callable")]
void callable(inout Payload payload) { payload.value += 1; }
