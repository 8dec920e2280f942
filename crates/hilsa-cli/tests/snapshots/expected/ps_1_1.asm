    ps_1_1
    tex t0
    mul_x2 r0, t0, v0
