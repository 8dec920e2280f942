// Profile: ps_5_0
// Made into DXBC by: fxc -T ps_5_0 pixel.hlsl -Fo pixel.dxbc
// Made into DXIL by: dxc -T ps_6_0 pixel.hlsl -Fo pixel.dxil
// Made into SPIR-V by: dxc -T ps_6_0 -spirv -fvk-use-dx-position-w pixel.hlsl -Fo pixel.spv
// DXBC cannot hold pixel.spv, which has OpKill.

void main(float4 position : SV_Position, noperspective float2 uv : UV, centroid float edge : EDGE, float2 free : FREE,
          nointerpolation int id : ID, uint layer : SV_RenderTargetArrayIndex, uint primitive : SV_PrimitiveID,
          bool is_front : SV_IsFrontFace, uint covered : SV_Coverage,
          out float4 slopes : SV_Target0, out int4 ids : SV_Target1, out float4 moved : SV_Target2,
          out float depth : SV_Depth, out uint coverage : SV_Coverage)
{
    slopes = float4(ddx_coarse(uv.x), ddy_coarse(uv.y), ddx_fine(uv.x * uv.y), ddy_fine(uv.x * edge));
    clip(edge + 4);
    ids = int4(id, layer, primitive, is_front ? 3 : 5);
    moved = float4(position.xw, free);
    depth = position.z;
    coverage = covered & 5;
}
