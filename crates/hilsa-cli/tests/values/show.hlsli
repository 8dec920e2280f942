// How a test shows its numbers, and hides its operands from the compiler.

RWByteAddressBuffer results : register(u0);

// Zero, but only when the shader runs.
static uint zero;
// Whether this thread is the one whose numbers are shown.
static bool is_watched = true;
static uint shown;

#define F(x) asfloat(asuint((float)(x)) ^ zero)
#define I(x) ((int)(x) ^ (int)zero)
#define U(x) ((uint)(x) ^ zero)

void ints(uint4 numbers)
{
    if (is_watched)
        results.Store4(16 * shown + zero, numbers);
    shown++;
}

void ints(uint a, uint b, uint c, uint d) { ints(uint4(a, b, c, d)); }
void floats(float4 numbers) { ints(asuint(numbers)); }
void floats(float a, float b, float c, float d) { floats(float4(a, b, c, d)); }
