#version 450

layout(vertices = 3) out;
layout(location = 0) out vec4 output0[]; // POSITION0
layout(location = 8) patch out vec4 patch0; // LIFT0
layout(location = 0) in vec4 input0[]; // POSITION0

float min_number(float a, float b) {
    return isnan(a) ? b : isnan(b) ? a : min(a, b);
}

void control_point() {
    output0[gl_InvocationID] = input0[int(uint(gl_InvocationID))] * 2.0;
}

void patch_constants() {
    gl_TessLevelOuter[0] = 2.0;
    gl_TessLevelOuter[1] = 3.0;
    gl_TessLevelOuter[2] = min_number(input0[0].w, 16.0);
    gl_TessLevelInner[0] = 4.0;
    patch0.y = output0[2].y;
}

void main() {
    control_point();
    barrier();
    if (gl_InvocationID == 0) patch_constants();
}
