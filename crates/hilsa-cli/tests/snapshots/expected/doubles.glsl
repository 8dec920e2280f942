#version 450

layout(location = 0) out uvec4 target0;
layout(location = 0) flat in uvec4 varying0; // BITS0

double max_number(double a, double b) {
    return isnan(a) ? b : isnan(b) ? a : max(a, b);
}

void main() {
    double v2 = packDouble2x32(varying0.xy);
    double v3 = packDouble2x32(varying0.zw);
    uvec2 v9 = unpackDouble2x32(fma(v2, v3, 0.5lf) / max_number(v2, -v3));
    uvec4 v17 = uvec4(v9, floatBitsToUint(float(v2 + v3)), (v2 < v3) ? 1u : 0u);
    target0 = v17;
}
