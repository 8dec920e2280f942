#version 450

invariant gl_Position;
layout(location = 11) out vec4 varying11; // FOG0
layout(location = 1) in vec4 in1_BLENDINDICES0;
layout(location = 0) in vec4 in0_POSITION0;
layout(std140, binding = 0) uniform Floats_b0_vs_block { vec4 rows[256]; } Floats_b0_vs;
const vec4 array0[] = vec4[](
    vec4(3.0, 1.0, 0.0, 0.0),
    vec4(0.0));

float frac(float a) {
    return fract(a) == 1.0 ? 0.99999994 : fract(a);
}

uint to_int(float a) {
    return isnan(a) ? 0u : a >= 2147483648.0 ? 0x7fffffffu : uint(int(max(a, -2147483648.0)));
}

float legacy_mul(float a, float b) {
    return a == 0.0 || b == 0.0 ? 0.0 : a * b;
}

vec4 legacy_mul(vec4 a, vec4 b) {
    return vec4(legacy_mul(a.x, b.x), legacy_mul(a.y, b.y), legacy_mul(a.z, b.z), legacy_mul(a.w, b.w));
}

void main() {
    float v7 = floor((in1_BLENDINDICES0.x - frac(in1_BLENDINDICES0.x)) * 3.0);
    uint v8 = to_int(v7);
    uint v13 = v8 + 0xfffffff4u;
    vec4 v16 = array0[min(v13, 1u)];
    vec4 v18 = legacy_mul(in0_POSITION0, (v13 == 0u) ? v16 : Floats_b0_vs.rows[int(v8)]);
    uint v25 = v8 + 0xfffffff5u;
    vec4 v27 = array0[min(v25, 1u)];
    vec4 v29 = legacy_mul(in0_POSITION0, (v25 == 0u) ? v27 : Floats_b0_vs.rows[int(v8 + 1u)]);
    uint v35 = v8 + 0xfffffff6u;
    vec4 v37 = array0[min(v35, 1u)];
    vec4 v39 = legacy_mul(in0_POSITION0, (v35 == 0u) ? v37 : Floats_b0_vs.rows[int(v8 + 2u)]);
    vec4 v42 = vec4(dot(v18, vec4(1.0)), dot(v29, vec4(1.0)), dot(v39, vec4(1.0)), 1.0);
    gl_Position = v42;
    varying11 = vec4(frac(in0_POSITION0.z), vec3(0.0));
}
