#version 460
// glslang --target-env vulkan1.2 -V specialized.comp -o specialized.spv
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int count = 3;
layout(constant_id = 2) const bool negates = false;
const int twice = count * 2;
layout(set = 1, binding = 4) buffer Result { int value; };
void main() { value = negates ? -twice : twice; }
