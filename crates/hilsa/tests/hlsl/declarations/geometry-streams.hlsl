// gs_5_0: each stream has its own registers.
struct Splat { float4 position : SV_Position; uint layer : SV_RenderTargetArrayIndex; };
struct Trace { float2 at : AT; };

[maxvertexcount(4)] [instance(2)]
void main(lineadj float4 points[4] : SV_Position, uint instance : SV_GSInstanceID, uint primitive : SV_PrimitiveID,
    inout PointStream<Splat> splats, inout PointStream<Trace> traces)
{
    Splat splat = { points[instance], primitive };
    splats.Append(splat);
    splats.RestartStrip();
    traces.Append((Trace)points[3].xy);
}
// ---- expected ----
// Input signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Position              0   xyzw        0      POS   float   xyzw
// SV_PrimitiveID           0    N/A   primID   PRIMID    uint    YES
// Output signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// m0:SV_Position           0   xyzw        0      POS   float   xyzw
// m0:SV_RenderTargetArrayIndex     0   x           1  RTINDEX    uint   x
// m1:AT                    0   xy          0     NONE   float   xy
dcl_globalFlags refactoringAllowed
dcl_input vPrim
dcl_input vGSInstanceID
dcl_input_siv v[4][0].xyzw, position
dcl_gsinstances 2
dcl_inputprimitive lineadj
dcl_stream m0
dcl_outputtopology pointlist
dcl_output_siv o0.xyzw, position
dcl_output_siv o1.x, rendertarget_array_index
dcl_stream m1
dcl_outputtopology pointlist
dcl_output o0.xy
dcl_maxout 4
