cs_5_0
dcl_globalFlags refactoringAllowed
dcl_uav_raw_glc u2
dcl_uav_typed_texture2d (sint,sint,sint,sint) u3
dcl_uav_typed_buffer (uint,uint,uint,uint) u4
dcl_input vThreadIDInGroup.xy
dcl_temps 1
dcl_tgsm_raw g0, 4
dcl_thread_group 8, 1, 1
if_z vThreadIDInGroup.x
  store_raw g0.x, l(0), l(0)
endif
sync_g_t
imm_atomic_umax r0.x, g0, l(0), vThreadIDInGroup.x
atomic_iadd u2, l(4), r0.x
imm_atomic_cmp_exch r0.x, u2, l(8), l(1), vThreadIDInGroup.x
sync_uglobal
atomic_imin u3, vThreadIDInGroup.xyxx, l(-3)
atomic_xor u4, r0.xxxx, l(1)
ld_uav_typed_indexable(texture2d)(sint,sint,sint,sint) r0.x, l(1, 2, 0, 0), u3.xxxx
store_uav_typed u4.xyzw, vThreadIDInGroup.xxxx, r0.xxxx
ret
