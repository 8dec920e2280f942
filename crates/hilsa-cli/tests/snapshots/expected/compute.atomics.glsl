#version 320 es
precision highp float;
precision highp int;

layout(local_size_x = 8, local_size_y = 1, local_size_z = 1) in;
shared uint most_shared0[1];
layout(std430, binding = 2) coherent buffer totals_u2_block { uint words[]; } totals_u2;
layout(r32i, binding = 3) coherent uniform highp iimage2D depths_u3;
layout(r32ui, binding = 4) coherent uniform highp uimageBuffer flags_u4;

void main() {
    if (gl_LocalInvocationID.x == 0u) {
        most_shared0[0u] = 0u;
    }
    memoryBarrierShared();
    barrier();
    uint v13 = atomicMax(most_shared0[0u], gl_LocalInvocationID.x);
    uint v16 = atomicAdd(totals_u2.words[1u], v13);
    uint v19 = atomicCompSwap(totals_u2.words[2u], 1u, gl_LocalInvocationID.x);
    memoryBarrier();
    uint v23 = uint(imageAtomicMin(depths_u3, ivec2(gl_LocalInvocationID.xy), int(0xfffffffdu)));
    uint v25 = imageAtomicXor(flags_u4, int(v19), 1u);
    uvec4 v27 = uvec4(imageLoad(depths_u3, ivec2(1, 2)));
    imageStore(flags_u4, int(gl_LocalInvocationID.x), v27.xxxx);
}
