// glslang -V components.vert -o components.spv
#version 450
layout(location = 2, component = 0) in float size;
layout(location = 2, component = 1) in vec2 place;
void main() { gl_Position = vec4(place, 0, size); }
