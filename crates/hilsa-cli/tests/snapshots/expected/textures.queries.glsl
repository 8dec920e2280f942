#version 450

layout(location = 0) out vec4 target0;
layout(location = 1) out ivec4 target1;
layout(location = 2) out uvec4 target2;
layout(location = 3) out uvec4 target3;
layout(location = 4) out uvec4 target4;
layout(location = 5) out float target5;
layout(location = 0) in vec4 varying0; // UV0
layout(location = 1) flat in uvec4 varying1; // AT0
layout(binding = 1) uniform sampler2D flat_t1_s0;
layout(binding = 5) uniform isampler2DMS resolved_t5;
layout(binding = 6) uniform usamplerBuffer table_t6;
layout(binding = 2) uniform sampler2DArray shadows_t2;

void main() {
    vec4 v5 = texelFetch(flat_t1_s0, ivec2(varying1.xyz.xy) + ivec2(ivec2(1, 0)), int(varying1.xyz.z));
    uvec4 v7 = uvec4(texelFetch(resolved_t5, ivec2(varying1.xyz.xy), int(varying1.xyz.z)));
    uvec4 v9 = texelFetch(table_t6, int(varying1.xyz.x));
    uvec3 v11 = varying1.xyz.z < uint(textureQueryLevels(shadows_t2)) ? uvec3(textureSize(shadows_t2, int(varying1.xyz.z))) : uvec3(0u);
    vec2 v17 = textureQueryLod(flat_t1_s0, varying0.xy);
    target0 = v5;
    target1 = ivec4(v7);
    target2 = v9;
    target3 = uvec4(v11, uint(textureQueryLevels(shadows_t2)));
    uvec4 v23 = uvec4(uvec2(textureSize(resolved_t5)), uint(textureSamples(resolved_t5)), uint(textureSize(table_t6)));
    target4 = v23;
    target5 = v17.x;
}
