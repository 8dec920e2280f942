// Profiles: ps_3_0
// Made into Direct3D 9 bytecode by: fxc -T ps_3_0 loops.hlsl -Fo loops.d3dbc

sampler2D base;
sampler3D volume;
float4 steps[3];
int count;
bool is_lit;

float4 main(float4 p : TEXCOORD0, float2 place : VPOS, float face : VFACE, out float depth : DEPTH) : COLOR
{
    float4 color = tex2Dbias(base, p) + tex3Dgrad(volume, p.xyz, ddx(p.xyz), ddy(p.xyz));
    [loop] for (int i = 0; i < 3; i++)
    {
        color += steps[i];
        if (color.x > p.w)
            break;
    }
    for (int j = 0; j < count; j++)
        color.y += 1;
    [branch] if (p.z < 0)
        color.z = tex2Dlod(base, p.yxzw).w;
    else if (is_lit)
        color.w = face > 0 ? place.x : place.y;
    depth = 0.25;
    return color;
}
