#version 450

layout(location = 0) out vec4 target0;
layout(location = 1) out vec4 target1;
layout(location = 2) out vec4 target2;
layout(location = 3) out vec4 target3;
layout(location = 4) out vec4 target4;
layout(location = 5) out vec4 target5;
layout(location = 6) out vec4 target6;
layout(location = 7) out vec4 target7;
layout(location = 0) in vec4 varying0; // P0
layout(location = 1) flat in uvec4 varying1; // OFFSET0
layout(binding = 1) uniform sampler2D flat_t1_s0;
layout(binding = 0) uniform sampler1D ramp_t0_s0;
layout(binding = 4) uniform samplerCube sky_t4_s0;
layout(binding = 3) uniform sampler3D volume_t3_s0;
layout(binding = 2) uniform sampler2DArrayShadow shadows_t2_s1_shadow;

void main() {
    vec4 v6 = textureOffset(flat_t1_s0, varying0.xy, ivec2(1, -2));
    vec4 v8 = texture(ramp_t0_s0, varying0.x, varying0.w);
    vec4 v13 = textureGrad(volume_t3_s0, varying0.xyz, varying0.yzw, varying0.wzy);
    float v16 = texture(shadows_t2_s1_shadow, vec4(varying0.xyz, varying0.w));
    float v18 = textureGrad(shadows_t2_s1_shadow, vec4(varying0.xyz, varying0.w), vec2(0.0), vec2(0.0));
    vec4 v22 = textureGatherOffset(flat_t1_s0, varying0.xy, ivec2(3, 0), 2);
    vec4 v23 = textureGatherOffset(flat_t1_s0, varying0.xy, ivec2(varying1.xy << 26u) >> 26);
    vec4 v24 = textureGather(shadows_t2_s1_shadow, varying0.xyz, varying0.w);
    target0 = v6;
    target1 = v8;
    target2 = textureLod(sky_t4_s0, varying0.xyz, 2.0);
    target3 = v13;
    target4 = vec4(v16, v18, vec2(0.0, 1.0));
    target5 = v22;
    target6 = v23;
    target7 = v24;
}
