/* How a producer or a consumer waits: spin while that pays, then sleep on an event. */
#pragma once

#include "lanebus.h"
#include "shm/event.h"

struct waiter {
    struct event *event;
    _Atomic bool interrupted;
    enum lanebus_spin spin;
    bool is_streaming;   /* then throughput counts, and it gives its CPU to peers that have work */
    uint32_t pauses;     /* between two looks while spinning */
    uint32_t spin_debt;  /* how many waits go straight to sleep, after spins that did not pay */
    uint32_t spin_doubt; /* the debt that the last such spin left */
};

/* Returns -EAGAIN to go on waiting, and may then lower `*look_by` to get an earlier turn. */
typedef int wait_attempt(void *context, int64_t *look_by);

/* For a caller whose own attempt has just failed. Returns what `attempt` did, -EAGAIN at the
 * deadline, or -EINTR. */
int waiter_wait(struct waiter *waiter, int64_t deadline, wait_attempt *attempt, void *context);

void waiter_interrupt(struct waiter *waiter);
