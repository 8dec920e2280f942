#version 450

layout(location = 0) out vec4 target0;
layout(location = 0) in vec4 varying0; // A0
layout(location = 1) in vec4 varying1; // B0

void main() {
    float v5 = interpolateAtSample(varying0, gl_SampleID).x + float(uint(gl_NumSamples));
    vec2 v9 = interpolateAtOffset(varying1, vec2(ivec2(uvec2(0xfffffff8u, 4u) << 28u) >> 28) / 16.0).xy;
    vec4 v10 = vec4(v5, interpolateAtCentroid(varying1).xy.x, interpolateAtSample(varying1, int(uint(gl_SampleID))).xy.y, v9.x);
    target0 = v10;
}
