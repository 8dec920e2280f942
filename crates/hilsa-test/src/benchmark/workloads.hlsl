// The benchmark's entry points. Each is compiled with its name defined as `main`.

cbuffer Scene : register(b0)
{
    float time : packoffset(c0);
    float3 light : packoffset(c1);
};

struct Varyings
{
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
    float3 world : TEXCOORD1;
};

Varyings cover(uint id : SV_VertexID)
{
    Varyings o;
    o.position = float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1);
    o.uv = o.position.xy * float2(16.0 / 9.0, 1);
    o.world = 0;
    return o;
}

Varyings project(float3 world : POSITION, float2 uv : TEXCOORD)
{
    Varyings o;
    o.position = float4(world.x, world.y * 16.0 / 9.0, (world.z - 1) * 1.02, world.z);
    o.uv = uv;
    o.world = world;
    return o;
}

float4 gradient(Varyings v) : SV_Target
{
    return float4(v.uv, 0, 1);
}

float4 arithmetic(Varyings v) : SV_Target
{
    float2 p = v.uv;
    float3 colour = 0;
    for (int i = 1; i <= 16; ++i)
    {
        p += 0.3 / i * sin(i * p.yx + time);
        float3 normal = normalize(float3(p, 1));
        float shine = pow(saturate(dot(normal, light)) * 0.9 + 0.1, 3);
        colour += lerp(normal * 0.5 + 0.5, shine, 0.4) * exp(-0.5 * dot(p, p));
    }
    return float4(sqrt(colour / 16), 1);
}

float distance_to_world(float3 p)
{
    float3 cell = float3(frac(p.xz * 0.25) * 4 - 2, p.y).xzy;
    float ball = length(cell) - 0.9;
    float box = length(max(abs(cell) - 0.65, 0)) - 0.1;
    return min(max(ball, box), p.y + 0.8);
}

float4 march(Varyings v) : SV_Target
{
    float3 origin = float3(0, 1.5, time), direction = normalize(float3(v.uv.x, v.uv.y - 0.3, 1.5));
    float travelled = 0;
    for (int step = 0; step < 96; ++step)
    {
        float3 p = origin + travelled * direction;
        float gap = distance_to_world(p);
        if (gap < 0.002 * travelled)
        {
            const float2 e = {0.01, 0};
            float3 slope = float3(distance_to_world(p + e.xyy), distance_to_world(p + e.yxy), distance_to_world(p + e.yyx));
            float lit = saturate(dot(normalize(slope - gap), light));
            return float4(lerp(lit * float3(1, 0.8, 0.6), float3(0.5, 0.7, 1), travelled / 40), 1);
        }
        travelled += gap;
        if (travelled > 40)
            break;
    }
    return float4(0.5, 0.7, 1, 1);
}

Texture2D picture : register(t0);
SamplerState trilinear : register(s0);

float4 terrain(Varyings v) : SV_Target
{
    float3 colour = picture.Sample(trilinear, v.uv).rgb * (0.6 + 0.4 * dot(normalize(v.world), -light));
    return float4(lerp(colour, float3(0.5, 0.7, 1), v.world.z / 48), 1);
}

float4 foliage(Varyings v) : SV_Target
{
    float4 colour = picture.Sample(trilinear, v.uv);
    clip(colour.a - 0.1);
    return float4(colour.rgb * (1.2 - v.world.z / 16), colour.a * 0.8);
}

cbuffer Sizes : register(b0)
{
    uint side;
};

StructuredBuffer<float> left : register(t0);
StructuredBuffer<float> right : register(t1);
RWStructuredBuffer<float> cells : register(u0);
groupshared float left_tile[16][16], right_tile[16][16];

[numthreads(16, 16, 1)]
void product(uint2 cell : SV_DispatchThreadID, uint2 thread : SV_GroupThreadID)
{
    float sum = 0;
    for (uint start = 0; start < side; start += 16)
    {
        left_tile[thread.y][thread.x] = left[cell.y * side + start + thread.x];
        right_tile[thread.y][thread.x] = right[(start + thread.y) * side + cell.x];
        GroupMemoryBarrierWithGroupSync();
        for (uint k = 0; k < 16; ++k)
            sum += left_tile[thread.y][k] * right_tile[k][thread.x];
        GroupMemoryBarrierWithGroupSync();
    }
    cells[cell.y * side + cell.x] = sum;
}

StructuredBuffer<uint> numbers : register(t0);
RWByteAddressBuffer totals : register(u0);
groupshared uint sums[256], largest;

[numthreads(256, 1, 1)]
void reduction(uint group : SV_GroupID, uint thread : SV_GroupIndex)
{
    uint sum = 0;
    for (uint part = 0; part < 4; ++part)
        sum += numbers[1024 * group + 256 * part + thread];
    sums[thread] = sum;
    if (thread == 0)
        largest = 0;
    GroupMemoryBarrierWithGroupSync();
    InterlockedMax(largest, sum);
    for (uint count = 128; count > 0; count /= 2)
    {
        if (thread < count)
            sums[thread] += sums[thread + count];
        GroupMemoryBarrierWithGroupSync();
    }
    if (thread == 0)
    {
        totals.InterlockedAdd(0, sums[0]);
        totals.InterlockedMax(4, largest);
    }
}
