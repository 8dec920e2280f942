ps_5_0
dcl_globalFlags refactoringAllowed | enableDoublePrecisionFloatOps | enable11_1DoubleExtensions
dcl_input_ps constant v0.xyzw
dcl_output o0.xyzw
dcl_temps 4
mov r0.xy, v0.xyxx
mov r1.xy, v0.zwzz
dfma r2.xy, r0.xyxy, r1.xyxy, d(0.500000l, 0.500000l)
dmax r3.xy, r0.xyxy, -r1.xyxy
ddiv r2.xy, r2.xyxy, r3.xyxy
dadd r3.xy, r0.xyxy, r1.xyxy
dtof r3.x, r3.xyxy
dlt r0.x, r0.xyxy, r1.xyxy
and o0.w, r0.x, l(1)
mov o0.xy, r2.xyxx
mov o0.z, r3.x
ret
