    ps_3_0
    def c0, 1, 0, 0.5, 0
    defi i0, 8, 0, 0, 0
    dcl_texcoord v0.xy
    dcl vPos.x
    dcl vFace
    dcl_2d s0
    mov oC0.z, vPos.x
    cmp oC0.w, vFace, c0.x, -c0.x
    dsx r0.xy, v0
    mov r0.zw, v0.xyxy
    rep i0
      texldd r1, r0.zwzw, s0, r0, c0.y
      break_lt c0.z, r1.x
      add r0.zw, r0, r0.xyxy
    endrep
    mov oC0.xy, r0.zwzw
