#version 460
// glslang --target-env vulkan1.2 -V views.comp -o views.spv
#extension GL_KHR_memory_scope_semantics : require
struct Light { vec3 color; float weights[2]; };
layout(push_constant) uniform Pushed { uint index; };
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1, std140) uniform Frame { layout(row_major) mat3x2 turn; Light lights[2]; float spare; };
layout(binding = 2) buffer Floats { float floats[]; };
layout(binding = 2) buffer Words { uint words[]; };
layout(binding = 3) readonly buffer Flags { uint ready; };
void main() {
    floats[0] = turn[1].x + lights[index].weights[1] + textureLod(picture, vec2(0), 0).x;
    words[1] = atomicLoad(ready, gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}
