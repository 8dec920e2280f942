ps_5_0
dcl_globalFlags refactoringAllowed
dcl_input_ps linear v0.xyzw
dcl_output o0.xyzw
dcl_output o1.xyzw
dcl_output o2.xyzw
dcl_output o3.xyzw
dcl_output o4.xyzw
dcl_output o5.xyzw
dcl_temps 1
mul [precise(x)] r0.x, v0.x, v0.y
add [precise(x)] o0.x, r0.x, v0.z
div o0.y, v0.x, v0.y
min o0.z, v0.x, -v0.y
max o0.w, |v0.z|, v0.w
mov_sat o1.x, v0.x
dp3 o1.y, v0.xyzx, v0.yzwy
rcp o1.z, v0.x
rsq o1.w, v0.y
sqrt o2.x, v0.x
exp o2.y, v0.y
log o2.z, v0.z
frc o2.w, v0.w
round_ni o3.x, v0.x
round_pi o3.y, v0.y
round_z o3.z, v0.z
round_ne o3.w, v0.w
sincos o4.x, null, v0.x
sincos null, o4.y, v0.y
lt r0.x, v0.x, v0.y
ne r0.zw, v0.zzzw, l(0.000000, 0.000000, 2.000000, 2.000000)
or r0.y, r0.z, r0.w
and o4.zw, r0.xxxy, l(0, 0, 0x3f800000, 0x3f800000)
ge r0.x, v0.x, v0.w
movc o5.xyzw, r0.xxxx, v0.xyzw, v0.wzyx
ret
