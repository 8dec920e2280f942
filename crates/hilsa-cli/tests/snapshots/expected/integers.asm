ps_5_0
dcl_globalFlags refactoringAllowed
dcl_input_ps constant v0.xy
dcl_input_ps constant v0.zw
dcl_input_ps linear v1.x
dcl_output o0.xyzw
dcl_output o1.xyzw
dcl_output o2.xyzw
dcl_output o3.xyzw
dcl_output o4.xyzw
dcl_output o5.xyzw
dcl_temps 1
imul null, o0.x, v0.x, v0.y
ineg o2.z, v0.z
imax r0.xy, v0.zwzz, -v0.zwzz
udiv r0.x, null, r0.x, r0.y
ineg r0.y, r0.x
xor r0.z, v0.z, v0.w
ilt r0.z, r0.z, l(0)
movc o0.w, r0.z, r0.y, r0.x
ishl o1.x, v0.x, v0.y
ushr o1.y, v0.x, v0.y
ishr o1.z, v0.z, v0.w
not r0.x, v0.x
or r0.y, v0.y, l(3)
xor o1.w, r0.x, r0.y
umin o2.x, v0.x, v0.y
imax o2.y, v0.z, v0.w
ilt r0.x, v0.z, v0.w
and o2.w, r0.x, l(1)
countbits o3.x, v0.x
bfrev o3.y, v0.x
firstbit_lo o3.z, v0.x
firstbit_shi r0.x, v0.z
xor r0.x, r0.x, l(31)
imax o3.w, r0.x, l(-1)
ftoi o4.y, v1.x
f32tof16 o4.z, v1.x
f16tof32 o4.w, v0.x
ftou o4.x, v1.x
utof o5.x, v0.x
itof o5.y, v0.z
ubfe o5.z, l(8), l(4), v0.x
uge r0.x, v0.x, v0.y
and o5.w, r0.x, l(1)
udiv r0.x, r0.y, v0.x, v0.y
mov o0.yz, r0.xxyx
ret
