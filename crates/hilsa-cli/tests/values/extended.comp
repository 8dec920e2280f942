#version 450
// Made into SPIR-V by: glslang -V extended.comp -o extended.spv
#extension GL_GOOGLE_include_directive : require
#include "show.glsl"

layout(constant_id = 0) const int BASE = 5;
const int DOUBLED = 2 * BASE + 1;

void main()
{
    float a = F(7), b = F(-2), whole;
    int exponent;
    float part = modf(F(-2.25), whole), mantissa = frexp(F(12), exponent);
    floats(part, whole, mantissa, exponent); // -0.25 -2 0.75 4
    floats(mod(-a, F(4)), ldexp(a, I(-1)), fma(a, b, b), mix(a, b, a > b)); // 1 3.5 -16 -2
    floats(asinh(b), acosh(a), atanh(F(0.5)), exp(b)); // -1.443635 2.633916 0.549306 0.135335
    floats(sign(b), inversesqrt(F(16)), roundEven(F(3.5)), clamp(b, -1.0, 1.0)); // -1 0.25 4 -1

    vec4 v = vec4(F(0), F(1), F(0.2), F(-1));
    ints(packUnorm4x8(v), packSnorm4x8(v), packUnorm2x16(v.yz), packSnorm2x16(v.wy)); // 0x0033ff00 0x81197f00 0x3333ffff 0x7fff8001
    floats(unpackUnorm4x8(U(0xff330000))); // 0 0 0.2 1
    floats(unpackSnorm4x8(U(0x8081007f))); // 1 0 -1 -1
    floats(vec4(unpackUnorm2x16(U(0xffff3333)), unpackSnorm2x16(U(0x80007fff)))); // 0.2 1 1 -1
    floats(vec4(unpackHalf2x16(U(0xc0003800)), packHalf2x16(v.yw) == 0xbc003c00u, 0)); // 0.5 -2 1 0

    uint carry, borrow, high, low;
    uint sum = uaddCarry(U(0xffffffff), U(3), carry), difference = usubBorrow(U(1), U(3), borrow);
    ints(sum, carry, difference, borrow); // 2 1 -2 1
    int signed_high, signed_low;
    umulExtended(U(0x80000001), U(6), high, low);
    imulExtended(I(-0x40000000), I(12), signed_high, signed_low);
    ints(high, low, signed_high, signed_low); // 3 6 -3 0
    ints(bitfieldExtract(U(0xabcd), I(4), I(8)), bitfieldExtract(I(0xabcd), I(4), I(8)), bitfieldInsert(U(0xffff), U(2), I(8), I(4)), bitfieldExtract(U(9), I(0), I(32))); // 0xbc -68 0xf2ff 9
    ints(I(7) % I(3), findMSB(I(-9)), DOUBLED, isnan(a) != isinf(b)); // 1 3 11 0

    mat2 m = mat2(F(1), F(2), F(3), F(4));
    floats(vec4(inverse(m))); // -2 1 1.5 -0.5
    floats(vec4(outerProduct(m[0], m[1]))); // 3 6 4 8
    floats(vec4(m * m * F(0.5))); // 3.5 5 7.5 11
    mat4 n = mat4(m);
    n[3] = vec4(F(5), 0, 0, 2);
    floats(determinant(n), inverse(n)[3].x, inverse(mat3(m))[1].x, transpose(n)[0].w); // -4 5 1.5 5

    struct Item { vec2 place; int marks[2]; } item = Item(v.yz, int[](I(3), 4)), other = item;
    other.marks[I(1)] = 9;
    v[I(2)] = 6;
    floats(item == other ? 1 : 0, other.marks[1], v[I(2)], m[I(1)][I(0)]); // 0 9 6 3
    ints(any(lessThan(v, vec4(0))), all(not(equal(v.xy, v.yx))), I(3) > 2 ^^ I(1) > 2, 0); // 1 1 1 0
}
