#include "palette.hlsli"

float4 main(float4 position : SV_Position) : SV_Target
{
    float radius = length(position.xy - 128.0) / 128.0;
    return float4(palette(2.0 * radius) * smoothstep(1.0, 0.9, radius), 1.0);
}
