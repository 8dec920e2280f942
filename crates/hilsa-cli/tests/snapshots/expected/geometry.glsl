#version 450

layout(triangles) in;
layout(invocations = 2) in;
layout(triangle_strip, max_vertices = 3) out;
invariant gl_Position;
layout(location = 1) out vec4 output1; // UV0
layout(location = 1) in vec4 input1[]; // UV0

void main() {
    uint v5 = 0u;
    while (true) {
        if (v5 >= 3u) {
            break;
        }
        gl_Position = gl_in[int(v5)].gl_Position;
        output1.xy = input1[int(v5)].xy;
        gl_Layer = int(uint(gl_InvocationID) + uint(gl_PrimitiveIDIn));
        EmitVertex();
        v5 = v5 + 1u;
    }
    EndPrimitive();
}
