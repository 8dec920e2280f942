// A handler is told the kind of brackets and the chain of includers.
#define NAME <who.h>
#include "once.h"
#include "once.h"
#include "guarded.h"
#include "guarded.h"
#include "outer.h"
#include NAME
back
// ---- expected ----
#line 2 "once.h"
once
#line 3 "guarded.h"
guarded
#line 1 "who.h"
system_false from outer.h from main
#line 2 "outer.h"
"outer.h" 2
#line 1 "who.h"
system_true from main
#line 9 "main"
back
