#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define QUOTE(a) #a
#define TEXT(a) QUOTE(a)
#define N 3
PASTE(v, N) JOIN(v, N) PASTE(, 1) PASTE(1, ) QUOTE(N "a") TEXT(N) N::N
#define itself(a) (a + itself)
#define PING PONG 1
#define PONG PING 2
itself(itself(1)) PING
#define CALL(f, ...) f(0, ##__VA_ARGS__)
#define COUNT(...) THIRD(__VA_ARGS__, 2, 1)
#define THIRD(a, b, c, ...) c
#define NAMED(rest...) [rest]
CALL(f) CALL(f, N, 2) COUNT(x) COUNT(x, y) NAMED(1, 2)
#define EMPTY
#define SAME(a) a
#define FIVE() 5
FIVE EMPTY () SAME(FIVE EMPTY ()) SAME
(__COUNTER__) __COUNTER__
_Pragma("pack_matrix(row_major)")
// ---- expected ----
#line 6 "main"
vN v3 1 1 "N \"a\"" "3" 3::3



((1 + itself) + itself) PING 2 1




f(0) f(0,3, 2) 1 2 [1, 2]



FIVE () 5 0
1
#pragma pack_matrix(row_major)
