// Macros are expanded, and their results are scanned again.
#define ONE 1
#define ADD(a, b) a + b
#define CALL(f, x) f(x, x)
#define NOTHING()
#define ALL(first, ...) first: __VA_ARGS__
ADD(ONE, ADD(2, 3));
CALL(ADD, (4, 5));
[NOTHING()] [ADD] [ALL(a)] [ALL(a, b, c)];
GIVEN TWICE(z) HLSL_VERSION;
#undef ONE
ONE;
// ---- expected ----
#line 7 "main"
1 + 2 + 3;
(4, 5) + (4, 5);
[] [ADD] [ a:] [ a: b, c];
1 + 2 z z 2;

ONE;
