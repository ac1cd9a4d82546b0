/* A client process of the soak. */
#pragma once

#include "tests/soak/book.h"
#include "tests/support/child.h"

#include <time.h>

struct actor {
    const struct plan *plan;
    struct book *book;
    struct desk *desk;
    bool produces;
    unsigned index; /* of its seat or its account */
    uint64_t random;

    /* The process's own. */
    struct lanebus *bus;
    uint32_t round;
    int64_t leaves_at;

    /* The supervisor's own. */
    struct child *child;
    int fault;          /* the signal that it has been dealt, until that has run its course */
    bool is_stopped;    /* by that signal */
    int64_t fault_time; /* when to send that signal after all, or else to continue it */
};

/* As check(), but the failure stands even if the process is killed before it can exit. */
#define verify(actor, condition, ...)                                                              \
    check((condition) || (store(&(actor)->book->has_failed, true), false), __VA_ARGS__)

#define verify_ok(actor, call) verify(actor, (call) == 0, "%s: %s", #call, lanebus_last_error())

/* The body of the process. */
void actor_run(void *argument);
void produce(struct actor *actor);
void consume(struct actor *actor);

/* Has the kernel send the signal that the desk asks for, some microseconds into what comes next. */
void actor_light_fuse(struct actor *actor);

bool actor_wants_to_leave(const struct actor *actor);

/* Waits for the next round. False if there is none. */
bool actor_finish_round(struct actor *actor);
