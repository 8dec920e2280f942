// classes.asm = compile classes.hlsl -T ps_5_0 --target dxbc | disasm -
// classes.spvasm = compile classes.hlsl -T ps_5_0 --target dxbc | compile - --target spirv

interface Light { float shine(float x); };
class Ambient : Light { float level; float shine(float x) { return level; } };
class Square : Light { float shine(float x) { return x * x; } };

Light light;
Ambient ambient;

float main(float x : X) : SV_Target
{
    return light.shine(x);
}
