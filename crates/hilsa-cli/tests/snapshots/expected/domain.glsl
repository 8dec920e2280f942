#version 450

layout(triangles, fractional_odd_spacing, ccw) in;
invariant gl_Position;
layout(location = 8) patch in vec4 patch0; // LIFT0
layout(location = 0) in vec4 input0[]; // POSITION0

void main() {
    vec4 v8 = (input0[1] * gl_TessCoord.y) + (patch0.y * gl_TessLevelInner[0]);
    gl_Position = v8;
}
