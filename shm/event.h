/* An event count on a futex: sleep until something may have changed, at no cost while nobody
 * sleeps.
 *
 * Sleeper: event_prepare(), look again, event_sleep(). Waker: make the change, event_notify().
 * Pairs:   [asleep] the sleeper sets SLEEPER and then looks; the waker changes and then loads the
 *          word. A full fence stands between the two steps on each side, so one sees the other.
 * Fences:  after a long run with no sleeper a waker sets UNFENCED, and wakers leave their fence
 * out. The next sleeper runs it for them with membarrier, and only then clears the flag. Death: one
 * system call clears SLEEPER and wakes everyone, so a waker that halts swallows nothing. A dead
 * sleeper costs one needless wake-up. */
#pragma once

#include "shm/base.h"

struct event {
    _Alignas(CACHE_LINE) _Atomic uint32_t word;
};

enum {
    EVENT_SLEEPER = 1 << 0,
    EVENT_UNFENCED = 1 << 1,
    EVENT_ALWAYS_FENCED = 1 << 2, /* some peer cannot call membarrier, or must not be disturbed */
    EVENT_GENERATION = 1 << 3,    /* the bits from here up count the times that SLEEPER was set */
};

/* Returns the value to give to event_sleep(). */
uint32_t event_prepare(struct event *event);

/* May return early. The deadline is on CLOCK_MONOTONIC. */
void event_sleep(struct event *event, uint32_t prepared, int64_t deadline);

/* For cold paths and signal handlers. Returns whether anybody slept. */
bool event_wake(struct event *event);

int event_notify_fenced(struct event *event, uint32_t *quiet_run);

/* For hot paths, in a process that has called event_join_barriers() unless the event is always
 * fenced. `quiet_run` is the caller's count of notifications that found no sleeper. Returns 0, so
 * that it can be a tail call. */
ALWAYS_INLINE int event_notify(struct event *event, uint32_t *quiet_run)
{
    atomic_signal_fence(memory_order_seq_cst); /* [asleep] membarrier makes this a full fence */
    if (unlikely((load_relaxed(&event->word) & (EVENT_UNFENCED | EVENT_SLEEPER)) != EVENT_UNFENCED))
        return event_notify_fenced(event, quiet_run);
    return 0;
}

bool event_barriers_allowed(void);
int event_join_barriers(void);

/* From its return on, no waker leaves its fence out. */
void event_force_fences(struct event *event);
