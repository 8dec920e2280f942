// Made into DXIL by: dxc -T cs_6_6 packing.hlsl -Fo packing.dxil
#include "show.hlsli"

[numthreads(1, 1, 1)]
void main(uint group : SV_GroupID)
{
    zero = group;
    uint bytes = U(0xff800201);
    int4 lanes = int4(I(1), I(-2), I(300), I(-200));
    ints(unpack_u8u32((uint8_t4_packed)bytes)); // 1 2 128 255
    ints(unpack_s8s32((int8_t4_packed)bytes)); // 1 2 -128 -1
    ints(pack_u8((uint4)lanes), pack_clamp_u8(lanes), pack_clamp_s8(lanes), 0); // 0x382cfe01 0x00ff0001 0x807ffe01 0
    ints(dot4add_u8packed(bytes, U(0x01010203), 10), dot4add_i8packed(bytes, U(0x01010203), 10), 0, 0); // 400 -112 0 0
    ints(AddUint64(uint2(U(0xffffffff), 1), uint2(U(2), 3)).xyxy); // 1 5 1 5
}
