// A smooth loop of colours.
float3 palette(float t)
{
    return 0.5 + 0.5 * cos(6.2831853 * (t + float3(0.0, 0.1, 0.25)));
}
