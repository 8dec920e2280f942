// Profile: cs_5_0
// Made into DXIL by: dxc -T cs_6_0 flow.hlsl -Fo flow.dxil
// Made into SPIR-V by: dxc -T cs_6_0 -spirv -O0 flow.hlsl -Fo flow.spv
// Made into DXBC by: fxc -T cs_5_0 flow.hlsl -Fo flow.dxbc
#include "show.hlsli"

uint collatz_steps(uint n)
{
    uint steps = 0;
    [loop] for (; n != 1; steps++)
        n = n & 1 ? 3 * n + 1 : n / 2;
    return steps;
}

// The first i and j below n whose product is wanted, as 10 i + j.
uint factors(uint wanted, uint n)
{
    [loop] for (uint i = 2; i < n; i++)
        [loop] for (uint j = 2; j < n; j++)
            if (i * j == wanted)
                return 10 * i + j;
    return 0;
}

uint sum_of_odd(uint limit)
{
    uint sum = 0, i = 0;
    [loop] do
    {
        if (++i % 2 == 0)
            continue;
        if (sum > limit)
            break;
        sum += i;
    } while (i < 9);
    return sum;
}

uint choose(uint key)
{
    uint result = 1;
    [branch] switch (key)
    {
    case 0:
    case 5:
        result = collatz_steps(key + 3);
        break;
    case 2:
        return 20;
    default:
        result = key * key;
        break;
    }
    return result + 100;
}

// Each value must come from the turn before, not from this one.
uint2 swapped(uint turns)
{
    uint a = 1, b = 2;
    [loop] for (uint i = 0; i < turns; i++)
    {
        uint old = a;
        a = b;
        b = old;
    }
    return uint2(a, b);
}

[numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    zero = group;
    ints(collatz_steps(U(6)), collatz_steps(U(1)), factors(U(21), U(9)), factors(U(11), U(9))); // 8 0 37 0
    ints(uint4(sum_of_odd(U(5)), sum_of_odd(U(99)), swapped(U(3)))); // 9 25 2 1
    ints(choose(U(0)), choose(U(5)), choose(U(2)), choose(U(4))); // 107 103 20 116
}
