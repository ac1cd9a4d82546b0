/* Lets other Python threads and signal handlers run while the library waits.
 *
 * The extension calls the library with the GIL held. The linker (--wrap, in setup.py) routes the
 * few functions in which the library waits through waits.c, which drops the GIL there. So a call
 * that need not wait never drops it, and one that does is never started twice.
 *
 * The main thread waits in slices, and runs signal handlers between them. If one raises, the wait
 * fails and the exception stays set, for checked() to find. */
#pragma once

#include <setjmp.h>

#include "core.h"

/* Returns whether this call dropped it, which is what gil_retake() wants to know. */
bool gil_drop(void);
void gil_retake(bool was_dropped);

/* A signal handler may fork. The child has no channel, and must not take its parent's answers, so
 * it jumps out of a call that is made through this: any that would go on after a failed wait. */
#define ESCAPABLE(call)                                                                            \
    ({                                                                                             \
        jmp_buf way_out;                                                                           \
        volatile int result = -ECHILD;                                                             \
        escape = &way_out;                                                                         \
        if (!setjmp(way_out))                                                                      \
            result = (call);                                                                       \
        escape = NULL;                                                                             \
        result;                                                                                    \
    })

extern _Thread_local jmp_buf *escape;
