// ps_5_0: interface slots, the classes that fit them, and their instances.
interface Light { float3 shine(float2 at); };
class Dark : Light { float3 shine(float2 at) { return 0; } };
class Lamp : Light { float3 colour; float3 shine(float2 at) { return colour; } };
class Projector : Lamp { Texture2D slide; SamplerState filter; float3 shine(float2 at) { return colour * slide.Sample(filter, at).rgb; } };
Light never_called, lights[2], sun;
cbuffer Instances { Lamp lamp; };

float4 main(float2 at : AT) : SV_Target
{
    return float4(sun.shine(at) + lights[1].shine(at), 1);
}
// ---- expected ----
// Buffer Definitions:
// interfaces $ThisPointer
// {
//   interface Light never_called;      // Offset:  N/A Size:   N/A [unused]
//   interface Light lights[2];         // Offset:    1 Size:     2
//   interface Light sun;               // Offset:    0 Size:     1
// }
// cbuffer Instances
// {
//   struct Lamp
//   {
//       float3 colour;                 // Offset:    0
//   } lamp;                            // Offset:    0 Size:    12
// }
// Resource Bindings:
// Name                                 Type  Format         Dim      HLSL Bind  Count
// ------------------------------ ---------- ------- ----------- -------------- ------
// Instances                         cbuffer      NA          NA            cb0      1
// Input signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// AT                       0   xy          0     NONE   float   xy
// Output signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Target                0   xyzw        0   TARGET   float   xyzw
// Available Class Types:
// Name                             ID CB Stride Texture Sampler
// ------------------------------ ---- --------- ------- -------
// Projector                         0         1       1       1
// Lamp                              1         1       0       0
// Dark                              2         0       0       0
// Available Class Instances:
// Name                        Type CB CB Offset Texture Sampler
// --------------------------- ---- -- --------- ------- -------
// lamp                           1  0         0       -       -
// Interface slots, 3 total:
//             Slots
// +----------+---------+---------------------------------------
// | Type ID  |   0     |0    1    2
// | Table ID |         |0    1    2
// +----------+---------+---------------------------------------
// | Type ID  |   1-2   |0    1    2
// | Table ID |         |3    4    5
// +----------+---------+---------------------------------------
dcl_globalFlags refactoringAllowed
dcl_constantbuffer CB0[1], immediateIndexed
dcl_function_body fb0
dcl_function_body fb1
dcl_function_body fb2
dcl_function_body fb3
dcl_function_body fb4
dcl_function_body fb5
dcl_function_table ft0 = {fb0}
dcl_function_table ft1 = {fb1}
dcl_function_table ft2 = {fb2}
dcl_function_table ft3 = {fb3}
dcl_function_table ft4 = {fb4}
dcl_function_table ft5 = {fb5}
dcl_interface fp0[1][1] = {ft0, ft1, ft2}
dcl_interface fp1[2][1] = {ft3, ft4, ft5}
dcl_input_ps linear v0.xy
dcl_output o0.xyzw
