// Where FXC's preprocessor is not C's.
#define LOOP 1 + LOOP
#define PAIR 1, 2
#define ADD(a, b) a + b
#define STRING(x) #x
#define inner replaced
LOOP;
ADD(PAIR);
STRING(inner);
outer::inner;
ADD
(3, 4);
// ---- expected ----
#line 7 "main"
LOOP;
1 + 2;
"replaced";
outer::inner;
ADD
(3, 4);
