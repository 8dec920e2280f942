    ps_1_4
    texld r0, t0
    mul r0.xyz, r0, c0
    phase
    texld r1, r0
    mov r0, 1-r1
