// As show.hlsli.

layout(set = 0, binding = 0) buffer Results { uvec4 rows[]; } results;

bool is_watched = true;
uint shown = 0u;

#define F(n) uintBitsToFloat(floatBitsToUint(float(n)) ^ gl_WorkGroupID.x)
#define I(n) (int(n) ^ int(gl_WorkGroupID.x))
#define U(n) (uint(n) ^ gl_WorkGroupID.x)

void show(uvec4 numbers)
{
    if (is_watched)
        results.rows[shown] = numbers;
    shown++;
}

#define ints(a, b, c, d) show(uvec4(a, b, c, d))
void floats(vec4 numbers) { show(floatBitsToUint(numbers)); }
void floats(float a, float b, float c, float d) { floats(vec4(a, b, c, d)); }
