// ps_5_1: an array of resources is one range, in a space, and can be indexed at run time.
struct Object { float4 colour; uint image; };
ConstantBuffer<Object> objects[4] : register(b2, space1);
Texture2D images[8] : register(t0, space3);
Texture2D plain;
SamplerState filters[2];

float4 main(float2 at : AT, uint i : INDEX) : SV_Target
{
    return images[NonUniformResourceIndex(objects[i].image + 1)].Sample(filters[1], at) * objects[0].colour + plain[at];
}
// ---- expected ----
// Buffer Definitions:
// cbuffer objects
// {
//   struct Object
//   {
//       float4 colour;                 // Offset:    0
//       uint image;                    // Offset:   16
//   } objects;                         // Offset:    0 Size:    20
// }
// Resource Bindings:
// Name                                 Type  Format         Dim      ID      HLSL Bind  Count
// ------------------------------ ---------- ------- ----------- ------- -------------- ------
// filters                           sampler      NA          NA      S0             s0      2
// plain                             texture  float4          2d      T0             t0      1
// images                            texture  float4          2d      T1      t0,space3      8
// objects                           cbuffer      NA          NA     CB0     cb2,space1      4
// Input signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// AT                       0   xy          0     NONE   float   xy
// INDEX                    0   x           1     NONE    uint   x
// Output signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Target                0   xyzw        0   TARGET   float   xyzw
dcl_globalFlags refactoringAllowed
dcl_constantbuffer CB0[2:5][2], dynamicIndexed, space=1
dcl_sampler S0[0:1], mode_default, space=0
dcl_resource_texture2d (float,float,float,float) T0[0:0], space=0
dcl_resource_texture2d (float,float,float,float) T1[0:7], space=3
dcl_input_ps linear v0.xy
dcl_input_ps constant v1.x
dcl_output o0.xyzw
