// Profiles: ps_2_a ps_2_b ps_3_0
// Made into Direct3D 9 bytecode by: fxc -T ps_3_0 arithmetic.hlsl -Fo arithmetic.d3dbc

float4 k;
int n;

void main(float4 p : TEXCOORD0, float3 q : TEXCOORD1, out float4 o[4] : COLOR)
{
    o[0] = float4(floor(p.x), ceil(p.y), trunc(p.z), sign(p.w));
    o[1] = float4(cross(p.xyz, q), dot(p.xy, k.zw));
    o[2] = float4(p.x < k.x && p.y >= k.y, p.z == k.z || q.x != k.w, any(q > k.xyz), all(q <= k.xyz));
    o[3] = float4(sin(p.x), sqrt(abs(p.y)), (int)p.z * n, smoothstep(0, 2, p.w));
}
