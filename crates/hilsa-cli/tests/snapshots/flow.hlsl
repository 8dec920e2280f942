// flow.asm = compile flow.hlsl -T ps_5_0 --target dxbc | disasm - | code
// flow.spvasm = compile flow.hlsl -T ps_5_0 --target spirv
// flow.glsl = compile flow.hlsl -T ps_5_0 --target glsl --glsl 330
// flow.ir = compile flow.hlsl -T ps_5_0 --target ir

static const float weights[3] = { 0.5, 0.25, 0.125 };

float main(nointerpolation uint count : COUNT, float x : X) : SV_Target
{
    float history[2] = { x, 1 };
    [loop] for (uint i = 0; i < count; i++)
    {
        if (i == 2)
            continue;
        switch (i)
        {
        case 1:
        case 4:
            break;
        case 7:
            return x;
        default:
            history[i & 1] += weights[i % 3];
            break;
        }
        [branch] if (history[0] > 9)
            break;
    }
    return history[1];
}
