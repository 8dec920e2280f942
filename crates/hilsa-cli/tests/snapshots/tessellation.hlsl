// hull.asm = compile tessellation.hlsl -T hs_5_0 -E hull --target dxbc | disasm -
// hull.spvasm = compile tessellation.hlsl -T hs_5_0 -E hull --target dxbc | compile - --target spirv
// hull.glsl = compile tessellation.hlsl -T hs_5_0 -E hull --target glsl
// domain.asm = compile tessellation.hlsl -T ds_5_0 -E domain --target dxbc | disasm - | code
// domain.spvasm = compile tessellation.hlsl -T ds_5_0 -E domain --target spirv
// domain.glsl = compile tessellation.hlsl -T ds_5_0 -E domain --target glsl --partitioning fractional-odd --output-topology triangle-cw

struct Point { float4 position : POSITION; };
struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float lift : LIFT; };

Patch constants(InputPatch<Point, 3> before, OutputPatch<Point, 3> after)
{
    Patch patch = { 2, 3, before[0].position.w, 4, after[2].position.y };
    return patch;
}

[domain("tri")] [partitioning("fractional_odd")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
[patchconstantfunc("constants")] [maxtessfactor(16.0)]
Point hull(InputPatch<Point, 3> points, uint index : SV_OutputControlPointID)
{
    Point result = { points[index].position * 2 };
    return result;
}

[domain("tri")]
float4 domain(Patch patch, OutputPatch<Point, 3> points, float3 at : SV_DomainLocation) : SV_Position
{
    return points[1].position * at.y + patch.lift * patch.inside;
}
