#version 450
// Made into SPIR-V by: glslang -V blocks.comp -o blocks.spv
// Run with: --bind padded=blocks.comp.counting --bind tight=blocks.comp.counting --zeros scratch=64
#extension GL_GOOGLE_include_directive : require
#include "show.glsl"

struct Item { vec2 place; float weights[2]; };

// The word at byte 4n of these two is the float n.
layout(std140, binding = 1) uniform Padded { vec3 first; mat2 by_columns; layout(row_major) mat2 by_rows; Item item; } padded;
layout(std430, binding = 2) readonly buffer Tight { vec3 first; mat2 by_columns; layout(row_major) mat2 by_rows; Item items[]; } tight;
layout(std430, binding = 3) buffer Scratch { uint count; int level; layout(row_major) mat2 m; Item item; } scratch;

shared uint counts[2];

void main()
{
    floats(padded.first.z, padded.by_columns[1].x, padded.by_rows[I(1)].x, padded.item.weights[I(1)]); // 2 8 13 28
    floats(tight.first.z, tight.by_columns[I(1)].x, tight.by_rows[1][I(0)], tight.items.length()); // 2 6 9 13
    Item item = tight.items[I(1)];
    floats(vec4(item.place, item.weights[0], item.weights[1])); // 16 17 18 19
    scratch.m = padded.by_columns;
    scratch.item = item;
    memoryBarrierBuffer();
    floats(vec4(scratch.m[I(1)], scratch.m[0].y, scratch.item.weights[I(1)])); // 8 9 5 19

    uint added = atomicAdd(scratch.count, U(12)), ored = atomicOr(scratch.count, U(3));
    uint anded = atomicAnd(scratch.count, U(6)), xored = atomicXor(scratch.count, U(5));
    ints(added, ored, anded, xored); // 0 12 15 6
    int least = atomicMin(scratch.level, I(-4)), most = atomicMax(scratch.level, I(2));
    ints(least, most, scratch.level, scratch.count); // 0 -4 2 3
    counts[I(1)] = U(8);
    barrier();
    uint missed = atomicCompSwap(counts[I(1)], 7u, 1u), swapped = atomicCompSwap(counts[I(1)], 8u, 2u);
    uint raised = atomicMax(counts[I(1)], U(-1)), exchanged = atomicExchange(counts[I(1)], 5u);
    ints(missed, swapped, raised, exchanged); // 8 8 2 -1
}
