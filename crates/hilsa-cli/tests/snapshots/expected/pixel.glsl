#version 450

layout(location = 0) out vec4 target0;
layout(location = 1) out ivec2 target1;
layout(location = 1) noperspective in vec4 varying1; // UV0
layout(location = 2) centroid in vec4 varying2; // EDGE0
layout(location = 3) flat in uvec4 varying3; // ID0

void main() {
    float v12 = dFdx(varying1.xy.x);
    float v13 = dFdyFine(varying1.xy.y);
    float v14 = dFdxCoarse(varying2.x);
    float v15 = (uint(gl_FrontFacing ? -1 : 0) != 0u) ? vec4(gl_FragCoord.xyz, 1.0 / gl_FragCoord.w).w : 0.0;
    target0 = vec4(v12, v13, v14, v15);
    target1 = ivec2(uvec2(varying3.x, uint(gl_PrimitiveID)));
    gl_FragDepth = vec4(gl_FragCoord.xyz, 1.0 / gl_FragCoord.w).z;
    gl_SampleMask[0] = int(uint(gl_SampleMaskIn[0]) & 5u);
    if (varying2.x < 0.0) {
        discard;
    }
}
