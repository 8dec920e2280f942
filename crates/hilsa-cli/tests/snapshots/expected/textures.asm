ps_5_0
dcl_globalFlags refactoringAllowed
dcl_sampler s0, mode_default
dcl_sampler s1, mode_comparison
dcl_resource_texture1d (float,float,float,float) t0
dcl_resource_texture2d (float,float,float,float) t1
dcl_resource_texture2darray (float,float,float,float) t2
dcl_resource_texture3d (float,float,float,float) t3
dcl_resource_texturecube (float,float,float,float) t4
dcl_input_ps linear v0.xyzw
dcl_input_ps constant v1.xy
dcl_output o0.xyzw
dcl_output o1.xyzw
dcl_output o2.xyzw
dcl_output o3.xyzw
dcl_output o4.xyzw
dcl_output o5.xyzw
dcl_output o6.xyzw
dcl_output o7.xyzw
sample_aoffimmi_indexable(1,-2,0)(texture2d)(float,float,float,float) o0.xyzw, v0.xyxx, t1.xyzw, s0
sample_b_indexable(texture1d)(float,float,float,float) o1.xyzw, v0.xxxx, t0.xyzw, s0, v0.w
sample_l_indexable(texturecube)(float,float,float,float) o2.xyzw, v0.xyzx, t4.xyzw, s0, l(2.000000)
sample_d_indexable(texture3d)(float,float,float,float) o3.xyzw, v0.xyzx, t3.xyzw, s0, v0.yzwy, v0.wzyw
sample_c_indexable(texture2darray)(float,float,float,float) o4.x, v0.xyzx, t2.xxxx, s1, v0.w
sample_c_lz_indexable(texture2darray)(float,float,float,float) o4.y, v0.xyzx, t2.xxxx, s1, v0.w
gather4_aoffimmi_indexable(3,0,0)(texture2d)(float,float,float,float) o5.xyzw, v0.xyxx, t1.xyzw, s0.z
gather4_po_indexable(texture2d)(float,float,float,float) o6.xyzw, v0.xyxx, v1.xyxx, t1.xyzw, s0.x
gather4_c_indexable(texture2darray)(float,float,float,float) o7.xyzw, v0.xyzx, t2.xyzw, s1.x, v0.w
mov o4.zw, l(0,0,0,1.000000)
ret
