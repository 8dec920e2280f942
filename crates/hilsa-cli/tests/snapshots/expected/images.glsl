#version 450

layout(location = 0) out vec4 target0;
layout(location = 1) out vec4 target1;
layout(location = 2) out vec4 target2;
layout(location = 3) out vec4 target3;
layout(location = 0) in vec4 varying0; // TEXCOORD0
layout(binding = 0) uniform sampler2D picture_t0_s0;
layout(binding = 1) uniform sampler2DShadow shadows_t1_s1_shadow;
layout(r32ui, binding = 2) uniform uimage2D counts_u2;

void main() {
    if (vec4(gl_FragCoord.xyz, 1.0 / gl_FragCoord.w).x < 1.0) {
        discard;
    }
    vec2 v12 = varying0.xy / varying0.w;
    vec4 v13 = texture(picture_t0_s0, v12);
    float v17 = texture(shadows_t1_s1_shadow, vec3(v12, varying0.z / varying0.w));
    float v18 = dFdx(varying0.x);
    float v19 = dFdy(varying0.x);
    uvec2 v24 = 1u < uint(textureQueryLevels(picture_t0_s0)) ? uvec2(textureSize(picture_t0_s0, 1)) : uvec2(0u);
    vec4 v28 = textureGatherOffset(picture_t0_s0, varying0.xy, ivec2(0, 1), 1);
    vec4 v30 = textureGatherOffset(picture_t0_s0, varying0.xy, ivec2(2, 3), 1);
    vec4 v32 = textureGatherOffset(picture_t0_s0, varying0.xy, ivec2(4, 5), 1);
    vec4 v34 = textureGatherOffset(picture_t0_s0, varying0.xy, ivec2(6, 7), 1);
    vec4 v41 = texelFetch(picture_t0_s0, ivec2(uvec2(imageSize(counts_u2)) + uvec2(1u, 2u)), 0);
    uint v43 = imageAtomicAdd(counts_u2, ivec2(3, 3), 1u);
    target0 = v13;
    target1 = vec4(v17, abs(v18) + abs(v19), vec2(ivec2(v24)));
    target2 = vec4(v28.w, v30.w, v32.w, v34.w);
    target3 = v41 + float(v43);
}
