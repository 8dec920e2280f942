#version 450
#ifdef GL_ARB_shader_draw_parameters
#extension GL_ARB_shader_draw_parameters : enable
#endif

invariant gl_Position;
layout(location = 0) out vec4 varying0; // TEXCOORD0
layout(location = 1) out vec4 varying1; // TEXCOORD1
layout(location = 5) out vec4 varying5; // TEXCOORD5
layout(location = 6) flat out uvec4 varying6; // TEXCOORD6
layout(location = 2) in vec2 in2_TEXCOORD2;
layout(std140, binding = 0) uniform pushed_b0_vs_block { vec4 rows[1]; } pushed_b0_vs;
layout(location = 1) in vec2 in1_TEXCOORD1;
layout(location = 3) in int in3_TEXCOORD3;
#ifdef GL_ARB_shader_draw_parameters
#define base_instance gl_BaseInstanceARB
#else
uniform int base_instance;
#endif

void main() {
    uvec2 v13 = uvec2(uint(in3_TEXCOORD3), uint(gl_InstanceID) + uint(base_instance));
    gl_Position = vec4(in2_TEXCOORD2, pushed_b0_vs.rows[0].x, 1.0);
    gl_ClipDistance[0] = 0.5;
    gl_ClipDistance[1] = in1_TEXCOORD1.y;
    varying0.xy = in1_TEXCOORD1;
    varying1.xy = in2_TEXCOORD2;
    varying5.x = 2.0;
    varying6.xy = v13;
}
