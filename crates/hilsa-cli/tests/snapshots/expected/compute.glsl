#version 450

layout(local_size_x = 4, local_size_y = 2, local_size_z = 1) in;
layout(std430, binding = 8) readonly buffer particles_t0_block { uint words[]; } particles_t0;
shared uint tile_shared4[16];
layout(binding = 1) writeonly uniform image2D picture_u1;
layout(std430, binding = 9) readonly buffer words_t1_block { uint words[]; } words_t1;
layout(std430, binding = 24) buffer survivors_u0_counter_block { uint count; } survivors_u0_counter;
layout(std430, binding = 0) buffer survivors_u0_block { uint words[]; } survivors_u0;

void main() {
    uint at7 = min(gl_GlobalInvocationID.x, 357913940u) * 3u;
    vec2 v7 = uintBitsToFloat(uvec2(particles_t0.words[at7], particles_t0.words[at7 + 1u]));
    uint at8 = gl_LocalInvocationIndex * 2u;
    tile_shared4[at8] = floatBitsToUint(v7.x);
    tile_shared4[at8 + 1u] = floatBitsToUint(v7.y);
    memoryBarrierShared();
    barrier();
    uint at13 = (7u - gl_LocalInvocationIndex) * 2u;
    vec2 v13 = uintBitsToFloat(uvec2(tile_shared4[at13], tile_shared4[at13 + 1u]));
    imageStore(picture_u1, ivec2(gl_GlobalInvocationID.xy), v13.xyxy);
    uint at17 = min(gl_WorkGroupID.x, 357913940u) * 3u;
    uint v17 = particles_t0.words[at17 + 2u];
    uint v19 = words_t1.words[2u];
    uint v21 = atomicAdd(survivors_u0_counter.count, 1u);
    uint at22 = min(v21, 1073741822u) * 1u;
    survivors_u0.words[at22] = v17 + v19;
}
