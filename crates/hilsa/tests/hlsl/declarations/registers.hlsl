// ps_5_0: registers go to the resources that are used, in the first gap, and arrays and structs are split.
struct Material { Texture2D maps[2]; SamplerState filter; float tint; };
Texture2D unused, fixed : register(t1);
Texture1D<unorm float2> ramps[3];
Material material;
Texture2DMS<float4, 4> samples;
TextureCubeArray skies;
StructuredBuffer<float3> points;
RWTexture2D<uint> counts;
globallycoherent RWStructuredBuffer<float> sums : register(ps, u4) : register(cs, u0);
ConsumeStructuredBuffer<float> queue;

float4 main(float4 at : AT) : SV_Target
{
    uint width, height, count, status;
    samples.GetDimensions(width, height, count);
    counts[at.xy] = count;
    sums[sums.IncrementCounter()] = queue.Consume();
    float4 sum = fixed.Sample(material.filter, at.xy, 0, at.z, status) + points.Load(at.x, status).x;
    sum += CheckAccessFullyMapped(status) + samples.sample[1][at.xy] + samples.GetSamplePosition(2).x;
    return sum + ramps[2][at.x].y + material.maps[1][at.xy] * material.tint + skies.Sample(material.filter, at);
}
// ---- expected ----
// Note: shader requires additional functionality:
//       Tiled resources
// Buffer Definitions:
// cbuffer $Globals
// {
//   struct Material
//   {
//       float tint;                    // Offset:    0
//   } material;                        // Offset:    0 Size:     4
// }
// Resource bind info for points
// {
//   float3 $Element;                   // Offset:    0 Size:    12
// }
// Resource bind info for queue
// {
//   float $Element;                    // Offset:    0 Size:     4
// }
// Resource bind info for sums
// {
//   float $Element;                    // Offset:    0 Size:     4
// }
// Resource Bindings:
// Name                                 Type  Format         Dim      HLSL Bind  Count
// ------------------------------ ---------- ------- ----------- -------------- ------
// material.filter                   sampler      NA          NA             s0      1
// samples                           texture  float4       2dMS4             t0      1
// fixed                             texture  float4          2d             t1      1
// ramps[2]                          texture  unorm2          1d             t4      1
// material.maps[1]                  texture  float4          2d             t6      1
// skies                             texture  float4   cubearray             t7      1
// points                            texture  struct         r/o             t8      1
// counts                                UAV    uint          2d             u1      1
// queue                                 UAV  struct     consume             u2      1
// sums                                  UAV  struct     r/w+cnt             u4      1
// $Globals                          cbuffer      NA          NA            cb0      1
// Input signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// AT                       0   xyzw        0     NONE   float   xyzw
// Output signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Target                0   xyzw        0   TARGET   float   xyzw
dcl_globalFlags refactoringAllowed
dcl_constantbuffer CB0[1], immediateIndexed
dcl_sampler s0, mode_default
dcl_resource_texture2dms(4) (float,float,float,float) t0
dcl_resource_texture2d (float,float,float,float) t1
dcl_resource_texture1d (unorm,unorm,unorm,unorm) t4
dcl_resource_texture2d (float,float,float,float) t6
dcl_resource_texturecubearray (float,float,float,float) t7
dcl_resource_structured t8, 12
dcl_uav_typed_texture2d (uint,uint,uint,uint) u1
dcl_uav_structured u2, 4
dcl_uav_structured_glc_opc u4, 4
dcl_input_ps linear v0.xyzw
dcl_output o0.xyzw
