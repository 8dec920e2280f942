#version 450
// Made into SPIR-V by: glslang -V --target-env vulkan1.1 subgroups.comp -o subgroups.spv
// DXBC cannot hold subgroups.spv, which has wave operations.
// DXIL cannot hold subgroups.spv, which has a prefix maximum.
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#include "show.glsl"

// One subgroup, seen from lane 5.
layout(local_size_x = 16) in;

void main()
{
    uint lane = gl_SubgroupInvocationID;
    is_watched = lane == 5u;
    uvec4 odd = subgroupBallot(lane % 2u == 1u);
    ints(gl_SubgroupEqMask.x, gl_SubgroupLtMask.x, gl_SubgroupLeMask.x, gl_SubgroupGtMask.x & 0xffffu); // 0x20 0x1f 0x3f 0xffc0
    ints(subgroupBallotBitCount(odd), subgroupBallotInclusiveBitCount(odd), subgroupBallotExclusiveBitCount(odd), subgroupElect()); // 8 3 2 0
    ints(subgroupBallotFindLSB(odd), subgroupBallotFindMSB(odd), subgroupInverseBallot(odd), subgroupBallotBitExtract(odd, 4u)); // 1 15 1 0
    ints(subgroupShuffle(lane, 9u), subgroupShuffleXor(lane, 3u), subgroupShuffleUp(lane, 2u), subgroupShuffleDown(lane, 2u)); // 9 6 3 7
    ints(subgroupInclusiveAdd(lane), subgroupExclusiveMax(lane), subgroupInclusiveMin(3 - int(lane)), subgroupBroadcast(lane, 12u)); // 15 4 -2 12
    ints(subgroupAnd(lane > 0u), subgroupOr(lane > 14u), subgroupXor(lane > 12u), subgroupAllEqual(uvec2(lane / 16u, lane))); // 0 1 1 0
}
