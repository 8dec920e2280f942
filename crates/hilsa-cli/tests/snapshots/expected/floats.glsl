#version 450

layout(location = 0) out vec4 target0;
layout(location = 1) out vec4 target1;
layout(location = 2) out vec4 target2;
layout(location = 3) out vec4 target3;
layout(location = 4) out vec4 target4;
layout(location = 5) out vec4 target5;
layout(location = 0) in vec4 varying0; // A0

float min_number(float a, float b) {
    return isnan(a) ? b : isnan(b) ? a : min(a, b);
}

float max_number(float a, float b) {
    return isnan(a) ? b : isnan(b) ? a : max(a, b);
}

float saturate(float a) {
    return a > 0.0 ? min(a, 1.0) : 0.0;
}

float frac(float a) {
    return fract(a) == 1.0 ? 0.99999994 : fract(a);
}

void main() {
    precise float v2 = varying0.x * varying0.y;
    precise float v3 = v2 + varying0.z;
    vec4 v9 = vec4(v3, varying0.x / varying0.y, min_number(varying0.x, -varying0.y), max_number(abs(varying0.z), varying0.w));
    vec4 v14 = vec4(saturate(varying0.x), dot(varying0.xyz, varying0.yzw), 1.0 / varying0.x, inversesqrt(varying0.y));
    vec4 v19 = vec4(sqrt(varying0.x), exp2(varying0.y), log2(varying0.z), frac(varying0.w));
    vec4 v24 = vec4(floor(varying0.x), ceil(varying0.y), trunc(varying0.z), roundEven(varying0.w));
    vec4 v35 = vec4(sin(varying0.x), cos(varying0.y), (varying0.x < varying0.y) ? 1.0 : 0.0, any(notEqual(varying0.zw, vec2(2.0))) ? 1.0 : 0.0);
    target0 = v9;
    target1 = v14;
    target2 = v19;
    target3 = v24;
    target4 = v35;
    target5 = (varying0.x >= varying0.w) ? varying0 : varying0.wzyx;
}
