// Made into DXBC by: fxc -T hs_5_0 -E hull stages.hlsl -Fo hull.dxbc
// Made into DXBC by: fxc -T gs_5_0 -E geometry stages.hlsl -Fo geometry.dxbc
// Made into DXBC by: fxc -T ps_5_0 -E classes stages.hlsl -Fo classes.dxbc
// Made into DXBC by: fxc -T ps_4_0 -E message stages.hlsl -Fo message.dxbc

struct Point { float4 position : SV_Position; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

Patch constants(InputPatch<Point, 3> points)
{
    Patch patch = { points[0].position.w, points[1].position.w, points[2].position.w, 4 };
    return patch;
}

[domain("tri")] [partitioning("pow2")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
[patchconstantfunc("constants")] [maxtessfactor(15.0)]
Point hull(InputPatch<Point, 3> points, uint index : SV_OutputControlPointID) { return points[2 - index]; }

[maxvertexcount(2)] [instance(3)]
void geometry(line Point ends[2], uint which : SV_GSInstanceID, inout PointStream<Point> first, inout PointStream<Point> second)
{
    first.Append(ends[which]);
    second.Append(ends[1]);
    second.RestartStrip();
}

interface Light { float shine(float x); };
class Ambient : Light { float level; float shine(float x) { return level; } };
class Square : Light { float shine(float x) { return x * x; } };
Light lights[2];
Ambient ambient;

float classes(float x : X) : SV_Target { return lights[1].shine(x); }

float message(float x : X) : SV_Target
{
    printf("x is %f", x);
    return x;
}
