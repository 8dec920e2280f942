ds_5_0
dcl_input_control_point_count 3
dcl_tessellator_domain domain_tri
dcl_globalFlags refactoringAllowed
dcl_input vDomain.y
dcl_input vpc0.y
dcl_input_siv vpc3.x, finalTriInsideTessFactor
dcl_input vicp[3][0].xyzw
dcl_output_siv o0.xyzw, position
dcl_temps 1
mul r0.x, vpc0.y, vpc3.x
mad o0.xyzw, vicp[1][0].xyzw, vDomain.yyyy, r0.xxxx
ret
