vs_5_0
dcl_globalFlags refactoringAllowed
dcl_constantbuffer CB0[1], immediateIndexed
dcl_input v1.xy
dcl_input v2.xy
dcl_input v3.x
dcl_input_sgv v30.x, instance_id
dcl_output o0.xy
dcl_output o1.xy
dcl_output o5.x
dcl_output o6.xy
dcl_output_siv o30.xy, clip_distance
dcl_output_siv o31.xyzw, position
mov o31.xy, v2.xyxx
mov o31.z, cb0[0].x
mov o31.w, l(1.000000)
mov o30.x, l(0.500000)
mov o30.y, v1.y
mov o0.xy, v1.xyxx
mov o1.xy, v2.xyxx
mov o5.x, l(2.000000)
mov o6.x, v3.x
mov o6.y, v30.x
ret
