gs_5_0
dcl_globalFlags refactoringAllowed
dcl_input vPrim
dcl_input vGSInstanceID
dcl_input_siv v[3][0].xyzw, position
dcl_input v[3][1].xy
dcl_temps 1
dcl_gsinstances 2
dcl_inputprimitive triangle
dcl_stream m0
dcl_outputtopology trianglestrip
dcl_output_siv o0.xyzw, position
dcl_output o1.xy
dcl_output_siv o2.x, rendertarget_array_index
dcl_maxout 3
mov r0.x, l(0)
loop
  uge r0.y, r0.x, l(3)
  breakc_nz r0.y
  iadd o2.x, vGSInstanceID.x, vPrim
  mov o0.xyzw, v[r0.x + 0][0].xyzw
  mov o1.xy, v[r0.x + 0][1].xyxx
  emit_stream m0
  iadd r0.x, r0.x, l(1)
endloop
cut_stream m0
ret
