#version 330
#extension GL_ARB_separate_shader_objects : require

layout(location = 0) out float target0;
layout(location = 0) flat in uvec4 varying0; // COUNT0
layout(location = 1) in vec4 varying1; // X0
float array0[3];
const float array1[] = float[](
    0.5,
    0.25,
    0.125,
    0.0);

void main() {
    array0[0] = varying1.x;
    array0[1] = 1.0;
    uint v9 = 0u;
    while (true) {
        if (v9 >= varying0.x) {
            break;
        }
        if (v9 == 2u) {
            v9 = v9 + 1u;
            continue;
        }
        switch (v9) {
        case 1u: case 4u: {
            break;
        }
        case 7u: {
            target0 = varying1.x;
            return;
        }
        default: {
            uint v33 = v9 & 1u;
            float v36 = array1[min(v9 % 3u, 3u)];
            float v37 = array0[min(v33, 2u)];
            array0[min(v33, 2u)] = v37 + v36;
            break;
        }
        }
        float v42 = array0[0];
        if (9.0 < v42) {
            break;
        }
        v9 = v9 + 1u;
    }
    float v53 = array0[1];
    target0 = v53;
}
