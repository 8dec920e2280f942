// dxc -T vs_6_8 starts.hlsl -Fo starts.dxil
float4 main(int vertex : SV_StartVertexLocation, uint instance : SV_StartInstanceLocation) : SV_Position
{
    return float4(vertex, instance, 0, 1);
}
