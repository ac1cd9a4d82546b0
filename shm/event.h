/* An event count on a futex: sleep until something may have changed.
 *
 * Sleeper: event_prepare(), look again, event_sleep(). Waker: make the change, event_wake().
 * Pairs:   [asleep] the sleeper sets SLEEPER and then looks; the waker changes and then loads the
 *          word. A full fence stands between the two steps on each side, so one sees the other.
 * Death:   one system call clears SLEEPER and wakes everyone, so a waker that halts swallows
 *          nothing. A dead sleeper costs one needless wake-up. */
#pragma once

#include <limits.h>

#include "shm/base.h"

struct event {
    _Atomic uint32_t word;
};

enum {
    EVENT_SLEEPER = 1 << 0,
    EVENT_GENERATION = 1 << 1, /* the bits from here up count the times that SLEEPER was set */
};

/* Returns the value to give to event_sleep(). */
uint32_t event_prepare(struct event *event);

/* May return early. Returns whether it reached the deadline, which is on CLOCK_MONOTONIC. */
bool event_sleep(struct event *event, uint32_t prepared, int64_t deadline);

static inline bool event_has_sleeper(const struct event *event)
{
    return load_relaxed(&event->word) & EVENT_SLEEPER;
}

/* For a caller that has fenced and found a sleeper. Returns how many threads it woke. Waking fewer
 * than all is for threads that then wake the rest with event_pass_on(). */
long event_wake_sleepers(struct event *event, int at_most);
void event_pass_on(struct event *event);

/* Safe in a signal handler. */
static inline void event_wake(struct event *event)
{
    full_fence(); /* [asleep] partner: event_prepare() */
    if (event_has_sleeper(event))
        event_wake_sleepers(event, INT_MAX);
}

/* For a wake-up that a close or a stop then waits for: unlike event_wake(), it still comes after a
 * stray write has cleared SLEEPER. Safe in a signal handler. */
void event_rouse(struct event *event);

/* The latest generation, in a value of the word, whose sleepers have been woken. */
static inline uint32_t event_woken_generation(uint32_t word)
{
    return (word - (word & EVENT_SLEEPER) * EVENT_GENERATION) / EVENT_GENERATION;
}
