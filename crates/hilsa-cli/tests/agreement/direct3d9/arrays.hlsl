// Profiles: vs_2_0 vs_2_a vs_3_0
// Made into Direct3D 9 bytecode by: fxc -T vs_3_0 arrays.hlsl -Fo arrays.d3dbc

float4 rows[4];
float2x2 spins[2];
bool is_turned;
static const float weights[4] = { 0.5, 0.25, 2, 8 };

void main(float4 p : POSITION, float2 choice : TEXCOORD, out float4 position : POSITION, out float4 color : TEXCOORD0,
          out float4 facts : TEXCOORD1)
{
    int i = choice.x > 0 ? 3 : 1, j = choice.y > 0 ? 1 : 0;
    float own[4] = { p.x, p.y, p.z, p.w };
    position = rows[i] * weights[i - j];
    color = float4(mul(spins[j], p.xy), own[i], p[j]);
    facts = float4(p.x < p.y, p.z == p.w, sign(p.x), p.x >= 1 ? p.y : p.z);
    if (is_turned)
        position = position.wzyx;
}
