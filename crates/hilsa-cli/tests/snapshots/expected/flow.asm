ps_5_0
dcl_globalFlags refactoringAllowed
dcl_immediateConstantBuffer { { 0.500000, 0, 0, 0},
                              { 0.250000, 0, 0, 0},
                              { 0.125000, 0, 0, 0} }
dcl_input_ps constant v0.x
dcl_input_ps linear v1.x
dcl_output o0.x
dcl_temps 1
dcl_indexableTemp x0[2], 4
mov x0[0].x, v1.x
mov x0[1].x, l(1.000000)
mov r0.x, l(0)
loop
  uge r0.y, r0.x, v0.x
  breakc_nz r0.y
  ieq r0.y, r0.x, l(2)
  if_nz r0.y
    iadd r0.x, r0.x, l(1)
    continue
  endif
  switch r0.x
    case l(1)
    case l(4)
    break
    case l(7)
    mov o0.x, v1.x
    ret
    default
    and r0.y, r0.x, l(1)
    udiv null, r0.z, r0.x, l(3)
    mov r0.w, x0[r0.y + 0].x
    add r0.z, r0.w, icb[r0.z + 0].x
    mov x0[r0.y + 0].x, r0.z
    break
  endswitch
  mov r0.y, x0[0].x
  lt r0.y, l(9.000000), r0.y
  breakc_nz r0.y
  iadd r0.x, r0.x, l(1)
endloop
mov o0.x, x0[1].x
ret
