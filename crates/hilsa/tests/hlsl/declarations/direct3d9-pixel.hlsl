// ps_3_0: the face and the position, a promised constant, and a boolean that is compared as a number.
#pragma def (ps, c7, 0.25, 0.5, 1, 2)
bool compared, tested;
sampler3D volume : register(ps_3_0, s3) : register(vs, s1);
samplerCUBE sky;

float4 main(float face : VFACE, float2 position : VPOS, float3 at : TEXCOORD1_centroid) : COLOR
{
    float4 colour = tex3D(volume, at) * face + position.x;
    if (compared == true)
        colour *= texCUBE(sky, at);
    [branch] if (tested)
        colour *= at.z;
    return colour;
}
// ---- expected ----
// Parameters:
//   bool compared;
//   samplerCUBE sky;
//   bool tested;
//   sampler3D volume;
// Registers:
//   Name         Reg   Size
//   ------------ ----- ----
//   tested       b0       1
//   compared     c0       1
//   sky          s0       1
//   volume       s3       1
dcl_texcoord1_centroid v0.xyz
dcl vPos.x
dcl vFace
dcl_cube s0
dcl_volume s3
