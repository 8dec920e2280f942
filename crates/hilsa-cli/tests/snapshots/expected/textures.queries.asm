ps_5_0
dcl_globalFlags refactoringAllowed
dcl_sampler s0, mode_default
dcl_resource_texture2d (float,float,float,float) t1
dcl_resource_texture2darray (float,float,float,float) t2
dcl_resource_texture2dms(0) (sint,sint,sint,sint) t5
dcl_resource_buffer (uint,uint,uint,uint) t6
dcl_input_ps linear v0.xy
dcl_input_ps constant v1.xyz
dcl_output o0.xyzw
dcl_output o1.xyzw
dcl_output o2.xyzw
dcl_output o3.xyzw
dcl_output o4.xyzw
dcl_output o5.x
ld_aoffimmi_indexable(1,0,0)(texture2d)(float,float,float,float) o0.xyzw, v1.xyzz, t1.xyzw
ldms_indexable(texture2dms)(sint,sint,sint,sint) o1.xyzw, v1.xyxx, t5.xyzw, v1.z
ld_indexable(buffer)(uint,uint,uint,uint) o2.xyzw, v1.xxxx, t6.xyzw
resinfo_indexable(texture2darray)(float,float,float,float)_uint o3.xyzw, v1.z, t2.xyzw
resinfo_indexable(texture2dms)(sint,sint,sint,sint)_uint o4.xy, l(0), t5.xyxx
sampleinfo_uint o4.z, t5.x
bufinfo_indexable(buffer)(uint,uint,uint,uint) o4.w, t6.xxxx
lod o5.x, v0.xyxx, t1.x, s0
ret
