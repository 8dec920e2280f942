// Profile: hs_5_0
// Made into DXBC by: fxc -T hs_5_0 hull.hlsl -Fo hull.dxbc
// Made into DXIL by: dxc -T hs_6_0 hull.hlsl -Fo hull.dxil

struct Point { float4 position : POSITION; };
struct Patch { float edges[4] : SV_TessFactor; float inside[2] : SV_InsideTessFactor; float3 lift : LIFT; };

Patch constants(InputPatch<Point, 4> before, OutputPatch<Point, 2> after, uint primitive : SV_PrimitiveID)
{
    Patch patch;
    [unroll] for (uint i = 0; i < 4; i++)
        patch.edges[i] = before[i].position.w;
    patch.inside[0] = patch.edges[1] + patch.edges[3];
    patch.inside[1] = primitive;
    patch.lift = after[1].position.zyx;
    return patch;
}

[domain("quad")] [partitioning("fractional_even")] [outputtopology("triangle_ccw")] [outputcontrolpoints(2)]
[patchconstantfunc("constants")]
Point main(InputPatch<Point, 4> points, uint index : SV_OutputControlPointID)
{
    Point result = { points[index].position - points[index + 2].position };
    return result;
}
