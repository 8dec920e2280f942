    ps_2_0
    dcl t0.xyz
    dcl t1
    dcl_2d s0
    dcl_cube s1
    mov r0, t1.z
    texkill r0
    nrm r0.xyz, t0
    texld r0, r0, s1
    texldp r1, t1, s0
    lrp r2, c0.w, r1, r0
    pow r0.w, t1.x, c0.x
    cmp r0, -t0.x, r0.w, r2
    mov oC0, r0
