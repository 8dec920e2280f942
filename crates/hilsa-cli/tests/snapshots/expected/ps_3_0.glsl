#version 300 es
precision highp float;
precision highp int;

layout(location = 0) out vec4 target0;
in vec4 varying0; // TEXCOORD0
uniform highp sampler2D base_t0_s0;

void main() {
    float v3 = vec4(gl_FragCoord.xyz, 1.0 / gl_FragCoord.w).x - 0.5;
    float v9 = (uint(gl_FrontFacing ? -1 : 0) != 0u) ? 1.0 : (-1.0);
    vec2 v11 = dFdx(varying0.xy);
    vec2 v37;
    uint v13 = 0u;
    vec2 v14 = varying0.xy;
    while (true) {
        if (int(v13) >= 8) {
            v37 = v14;
            break;
        }
        if (0.5 < textureGrad(base_t0_s0, v14, v11, vec2(0.0)).x) {
            v37 = v14;
            break;
        }
        vec2 v32 = v14 + v11;
        uint v34 = v13 + 1u;
        v13 = v34;
        v14 = v32;
    }
    target0 = vec4(v37, v3, v9);
}
