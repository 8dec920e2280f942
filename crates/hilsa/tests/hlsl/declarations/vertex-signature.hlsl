// vs_5_0: outputs share registers where they interpolate alike. Inputs never do.
struct Vertex
{
    float4 position : SV_Position;
    float2 a : TEXCOORD0;
    nointerpolation uint b : ID;
    float c : TEXCOORD1;
    centroid float3 d : COLOR;
    float2x2 e : FRAME;
    float cull : SV_CullDistance;
};
float4 near_plane, far_plane;

[clipplanes(near_plane, far_plane)]
Vertex main(float4 position : POSITION, float2x2 frame : FRAME, bool flag : FLAG, uint id : SV_InstanceID)
{
    Vertex vertex = { position, position.xy, id, flag, position.zwx, frame, position.w };
    return vertex;
}
// ---- expected ----
// Buffer Definitions:
// cbuffer $Globals
// {
//   float4 near_plane;                 // Offset:    0 Size:    16
//   float4 far_plane;                  // Offset:   16 Size:    16
// }
// Resource Bindings:
// Name                                 Type  Format         Dim      HLSL Bind  Count
// ------------------------------ ---------- ------- ----------- -------------- ------
// $Globals                          cbuffer      NA          NA            cb0      1
// Input signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// POSITION                 0   xyzw        0     NONE   float   xyzw
// FRAME                    0   xy          1     NONE   float   xy
// FRAME                    1   xy          2     NONE   float   xy
// FLAG                     0   x           3     NONE    uint   x
// SV_InstanceID            0   x           4   INSTID    uint   x
// Output signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Position              0   xyzw        0      POS   float   xyzw
// TEXCOORD                 0   xy          1     NONE   float   xy
// TEXCOORD                 1     z         1     NONE   float     z
// ID                       0   x           2     NONE    uint   x
// COLOR                    0   xyz         3     NONE   float   xyz
// FRAME                    0   xy          4     NONE   float   xy
// FRAME                    1   xy          5     NONE   float   xy
// SV_CullDistance          0   x           6  CULLDST   float   x
// SV_ClipDistance          0    yz         6  CLIPDST   float    yz
dcl_globalFlags refactoringAllowed
dcl_constantbuffer CB0[2], immediateIndexed
dcl_input v0.xyzw
dcl_input v1.xy
dcl_input v2.xy
dcl_input v3.x
dcl_input_sgv v4.x, instance_id
dcl_output_siv o0.xyzw, position
dcl_output o1.xy
dcl_output o1.z
dcl_output o2.x
dcl_output o3.xyz
dcl_output o4.xy
dcl_output o5.xy
dcl_output_siv o6.x, cull_distance
dcl_output_siv o6.yz, clip_distance
