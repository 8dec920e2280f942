#version 450
// Made into SPIR-V by: glslang -V blocks.vert -o blocks.spv
// blocks.glsl = compile blocks.spv --target glsl
// blocks.asm = compile blocks.spv --target dxbc | disasm - | code
// blocks.spvasm = compile blocks.spv --target spirv
// blocks.txt = reflect blocks.spv

struct Pair { float first; ivec2 second; };

layout(push_constant) uniform Pushed { float scale; } pushed;
layout(location = 1) in mat2 spin;
layout(location = 3) in int which;
layout(location = 0) out Varyings { vec2 rows[2]; layout(location = 5) flat Pair pair; } varyings;
out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[2]; };

void main()
{
    gl_Position = vec4(spin[1], pushed.scale, 1);
    gl_ClipDistance[0] = 0.5;
    gl_ClipDistance[1] = spin[0].y;
    varyings.rows = vec2[](spin[0], spin[1]);
    varyings.pair = Pair(2.0, ivec2(which, gl_InstanceIndex));
}
