// vs_3_0: each uniform has registers of its own kind.
struct Fog { float start; float3 colour; };
float4x3 world : register(c4);
bool skinned;
int count;
Fog fog = { 1, 0.25, 0.5, 0.75 };
float4 bones[3];
sampler2D heights : register(vs, s2) : register(ps, s0);

void main(float4 at : POSITION, int bone : BLENDINDICES, out float4 position : POSITION, out float size : PSIZE)
{
    position = float4(mul(at, world), fog.start) + tex2Dlod(heights, at);
    [branch] if (skinned)
        position += bones[bone];
    for (int i = 0; i < count; i++)
        position.xyz *= fog.colour;
    size = 1;
}
// ---- expected ----
// Parameters:
//   float4 bones[3];
//   int count;
//   struct
//   {
//       float start;
//       float3 colour;
//   } fog;
//   sampler2D heights;
//   bool skinned;
//   float4x3 world;
// Registers:
//   Name         Reg   Size
//   ------------ ----- ----
//   skinned      b0       1
//   count        i0       1
//   bones        c0       3
//   world        c4       3
//   fog          c7       2
//   heights      s2       1
dcl_position v0
dcl_blendindices v1
dcl_2d s2
dcl_position o0
dcl_psize o1
