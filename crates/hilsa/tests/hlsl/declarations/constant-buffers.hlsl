// ps_5_0: packing, offsets, defaults, and which variables count as used.
struct Base { float2 a; };
struct Light : Base { bool on; int3 cell; };
typedef row_major float2x3 Rows;
float first = 1.5;
float3 placed : register(c2);
Rows rows;
Light lights[2];
double precise_one;
min16float small;
cbuffer Packed : register(b3) { float4 late : packoffset(c1); float2 early : packoffset(c0.z); uint unused : packoffset(c0); }
tbuffer Table { float4 entries[4]; }

float4 main(uint i : INDEX, uniform float gain) : SV_Target
{
    return first + placed.x + rows._21 + lights[i].a.y + (float)precise_one + small + late + early.x + entries[i] * gain;
}
// ---- expected ----
// Note: shader requires additional functionality:
//       Double-precision floating point
//       Minimum-precision data types
// Buffer Definitions:
// cbuffer $Globals
// {
//   float3 placed;                     // Offset:   32 Size:    12
//   float first;                       // Offset:   44 Size:     4
//      = 0x3fc00000
//   row_major float2x3 rows;           // Offset:   48 Size:    28
//   struct Light
//   {
//       struct Base
//       {
//           float2 a;                  // Offset:   80
//       } $super;                      // Offset:   80
//       bool on;                       // Offset:   88
//       int3 cell;                     // Offset:   96
//   } lights[2];                       // Offset:   80 Size:    60
//   double precise_one;                // Offset:  144 Size:     8
//   min16float small;                  // Offset:  160 Size:     4
// }
// cbuffer $Params
// {
//   float gain;                        // Offset:    0 Size:     4
// }
// cbuffer Packed
// {
//   float4 late;                       // Offset:   16 Size:    16
//   float2 early;                      // Offset:    8 Size:     8
//   uint unused;                       // Offset:    0 Size:     4 [unused]
// }
// tbuffer Table
// {
//   float4 entries[4];                 // Offset:    0 Size:    64
// }
// Resource Bindings:
// Name                                 Type  Format         Dim      HLSL Bind  Count
// ------------------------------ ---------- ------- ----------- -------------- ------
// Table                             tbuffer      NA          NA             t0      1
// $Globals                          cbuffer      NA          NA            cb0      1
// $Params                           cbuffer      NA          NA            cb1      1
// Packed                            cbuffer      NA          NA            cb3      1
// Input signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// INDEX                    0   x           0     NONE    uint   x
// Output signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Target                0   xyzw        0   TARGET   float   xyzw
dcl_globalFlags refactoringAllowed | enableDoublePrecisionFloatOps | enableMinimumPrecision
dcl_constantbuffer CB0[11], dynamicIndexed
dcl_constantbuffer CB1[1], immediateIndexed
dcl_constantbuffer CB3[2], immediateIndexed
dcl_resource_buffer (mixed,mixed,mixed,mixed) t0
dcl_input_ps constant v0.x
dcl_output o0.xyzw
