// Tokens keep their lines and stay apart, so that the text compiles as its source does.
#define MINUS -
a /* one
two */ b \
c // a comment \
still the comment
-MINUS 1.0.xx 1.5e-3f 1.#INF "split \
string" __LINE__
#pragma pack_matrix(row_major)
#line 100 "other.hlsl"
__FILE__ __LINE__
// ---- expected ----
#line 3 "main"
a
b
c

- - 1.0 .xx 1.5e-3f 1.#INF "split string"
8
#pragma pack_matrix(row_major)
#line 100 "other.hlsl"
"other.hlsl" 100
