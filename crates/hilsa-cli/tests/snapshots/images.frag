#version 450
// Made into SPIR-V by: glslang -V images.frag -o images.spv
// images.glsl = compile images.spv --target glsl

layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform sampler2DShadow shadows;
layout(binding = 2, r32ui) uniform uimage2D counts;
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 color[4];

void main()
{
    if (gl_FragCoord.x < 1.0)
        discard;
    color[0] = textureProj(picture, p.xyw);
    color[1] = vec4(textureProj(shadows, p), fwidth(p.x), textureSize(picture, 1));
    color[2] = textureGatherOffsets(picture, p.xy, ivec2[](ivec2(0, 1), ivec2(2, 3), ivec2(4, 5), ivec2(6, 7)), 1);
    color[3] = texelFetchOffset(picture, imageSize(counts), 0, ivec2(1, 2)) + imageAtomicAdd(counts, ivec2(3), 1u);
}
