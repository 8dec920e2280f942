#version 300 es
precision highp float;
precision highp int;

invariant gl_Position;
out vec4 varying1; // TEXCOORD0, SHADE0
flat out uvec4 varying2; // ID0
layout(location = 0) in vec4 in0_POSITION0;
layout(location = 1) in vec2 in1_TEXCOORD0;
uniform int base_vertex;
layout(std140) uniform Scene_b1_vs_block { uvec4 rows[8]; } Scene_b1_vs;

void main() {
    vec4 v16 = vec4(dot(in0_POSITION0, uintBitsToFloat(Scene_b1_vs.rows[0])), dot(in0_POSITION0, uintBitsToFloat(Scene_b1_vs.rows[1])), dot(in0_POSITION0, uintBitsToFloat(Scene_b1_vs.rows[2])), 1.0);
    float v21 = dot(in1_TEXCOORD0, uintBitsToFloat(Scene_b1_vs.rows[3].xy));
    float v22 = dot(in1_TEXCOORD0, uintBitsToFloat(Scene_b1_vs.rows[4].xy));
    gl_Position = v16;
    varying1.xy = vec2(v21, v22);
    varying1.z = uintBitsToFloat(Scene_b1_vs.rows[int(uint(gl_InstanceID) + 5u)].y);
    varying2.x = uint(gl_VertexID - base_vertex) + Scene_b1_vs.rows[6].w;
    gl_Position.y = -gl_Position.y;
    gl_Position.z = 2.0 * gl_Position.z - gl_Position.w;
}
