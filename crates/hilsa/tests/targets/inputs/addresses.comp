#version 460
// glslang --target-env vulkan1.2 -V addresses.comp -o addresses.spv
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; uint visits; vec2 values[]; };
layout(push_constant) uniform Pushed { Node first; };
void main() {
    atomicAdd(first.visits, 1u);
    first.next.values[gl_WorkGroupID.x] = first.values[1];
}
