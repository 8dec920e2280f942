// Only the first arm that holds is read. Nothing in the others need be well formed.
#if 0
#if garbage (
#error not reached
#endif
no 'open
#elif defined GIVEN
first
#elif 1
second
#else
third
#endif
#ifdef MISSING
/* #else */ no
#else
#ifndef MISSING
nested
#endif
#endif
// ---- expected ----
#line 8 "main"
first
#line 18 "main"
nested
