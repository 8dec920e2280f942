// Profile: ds_5_0
// Made into DXBC by: fxc -T ds_5_0 domain.hlsl -Fo domain.dxbc
// Made into DXIL by: dxc -T ds_6_0 domain.hlsl -Fo domain.dxil

struct Point { float4 position : POSITION; };
struct Patch { float edges[2] : SV_TessFactor; float2 lift : LIFT; };

[domain("isoline")]
float4 main(Patch patch, OutputPatch<Point, 2> ends, float2 at : SV_DomainLocation) : SV_Position
{
    return lerp(ends[0].position, ends[1].position, at.x) + float4(patch.lift * at.y, patch.edges[0], patch.edges[1]);
}
