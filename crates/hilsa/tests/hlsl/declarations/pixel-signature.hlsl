// ps_5_0: system values, kinds of interpolation, and inputs that are interpolated again.
[earlydepthstencil]
void main(float4 position : SV_Position, noperspective float2 a : A, sample float b : B, float2 c[2] : C, bool flag : FLAG,
    uint primitive : SV_PrimitiveID, bool front : SV_IsFrontFace, uint covered : SV_Coverage,
    out float4 colour : SV_Target1, out uint2 ids : SV_Target0, out uint coverage : SV_Coverage)
{
    colour = float4(EvaluateAttributeCentroid(a), EvaluateAttributeAtSample(c[1], 1)) * b + position.x;
    colour.xy += GetRenderTargetSamplePosition(GetRenderTargetSampleCount() - 1);
    ids = uint2(primitive, flag && front);
    coverage = covered;
}
// ---- expected ----
// Note: shader requires additional functionality:
//       Early depth-stencil
// Input signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Position              0   xyzw        0      POS   float   x
// A                        0   xy          1     NONE   float   xy
// B                        0   x           2     NONE   float   x
// C                        0   xy          3     NONE   float
// C                        1   xy          4     NONE   float   xy
// FLAG                     0   x           5     NONE    uint   x
// SV_PrimitiveID           0    y          5   PRIMID    uint    y
// SV_IsFrontFace           0   x           6    FFACE    uint   x
// Output signature:
// Name                 Index   Mask Register SysValue  Format   Used
// -------------------- ----- ------ -------- -------- ------- ------
// SV_Target                0   xy          0   TARGET    uint   xy
// SV_Target                1   xyzw        1   TARGET   float   xyzw
// SV_Coverage              0    N/A    oMask COVERAGE    uint    YES
// Pixel Shader runs at sample frequency
dcl_globalFlags refactoringAllowed | forceEarlyDepthStencil
dcl_input vCoverage
dcl_input_ps_siv linear noperspective v0.x, position
dcl_input_ps linear noperspective v1.xy
dcl_input_ps linear sample v2.x
dcl_input_ps linear v4.xy
dcl_input_ps constant v5.x
dcl_input_ps_sgv constant v5.y, primitive_id
dcl_input_ps_sgv constant v6.x, is_front_face
dcl_output o0.xy
dcl_output o1.xyzw
dcl_output oMask
