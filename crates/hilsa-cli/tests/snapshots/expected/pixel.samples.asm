ps_5_0
dcl_globalFlags refactoringAllowed
dcl_input_ps linear sample v0.x
dcl_input_ps linear v1.xy
dcl_input_ps_sgv constant v2.x, sampleIndex
dcl_output o0.xyzw
dcl_temps 1
sampleinfo r0.x, rasterizer.x
add o0.x, v0.x, r0.x
eval_centroid o0.y, v1.x
eval_sample_index o0.z, v1.y, v2.x
eval_snapped o0.w, v1.x, l(-8, 4, 0, 0)
ret
