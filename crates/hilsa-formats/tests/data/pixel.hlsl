// Made into DXBC by: fxc -T ps_5_0 pixel.hlsl -Fo pixel.dxbc
// Made into DXIL by: dxc -T ps_6_0 pixel.hlsl -Fo pixel.dxil

struct Light { float3 direction; int kind; };
cbuffer Scene : register(b1) { float2 offset = { 1, -2.5 }; Light lights[2]; row_major float2x3 spin; double fine; };
Texture2D flat;
Texture2DMS<int2, 4> samples;
StructuredBuffer<Light> more;
RWTexture2D<uint> counts : register(u2);
SamplerComparisonState nearer;
static const float weights[3] = { 0.5, 1e-7, -3 };

float4 main(centroid float4 position : SV_Position, noperspective min16float2 uv : UV1, nointerpolation uint i : I,
            bool is_front : SV_IsFrontFace, out float depth : SV_DepthGreaterEqual) : SV_Target1
{
    float own[3] = { position.xyz };
    own[i] = flat.SampleCmp(nearer, uv * uv, weights[i], int2(1, -2));
    uint2 size;
    flat.GetDimensions(size.x, size.y);
    [branch] switch (i)
    {
    case 3:
        InterlockedAdd(counts[size], 0x12345);
        break;
    default:
        clip(offset.x);
        break;
    }
    [loop] for (uint j = 0; j < i; j++)
        own[j] += more[j].direction.y;
    precise float product = -abs(position.w) * lights[i].direction.z;
    depth = saturate(own[2] + product);
    return float4(samples.Load(size, 1), (float)(fine * 0.1L), is_front);
}
