// `#` makes a string, `#@` a character, and `##` one token of two.
#define STRING(x) #x
#define CHARACTER(x) #@x
#define JOIN(a, b) a ## b
#define float3x3 joined
STRING(a  +  "b\n") CHARACTER(c);
JOIN(float, 4) JOIN(float3, x3) JOIN(+, =) JOIN(, right) JOIN(left, ) JOIN(+, -);
// ---- expected ----
#line 6 "main"
"a + \"b\\n\"" 'c';
float4 joined += right left + -;
