ps_5_0
dcl_globalFlags refactoringAllowed
dcl_sampler s0, mode_default
dcl_resource_texture2d (float,float,float,float) t1
dcl_input_ps linear v0.xy
dcl_output o0.xyzw
dcl_temps 2
sample_cl_s_indexable(texture2d)(float,float,float,float) r0.xyzw, r1.x, v0.xyxx, t1.xyzw, s0, l(1.500000)
check_access_fully_mapped r1.x, r1.x
and o0.xyzw, r1.xxxx, r0.xyzw
ret
