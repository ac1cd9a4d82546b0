/* How a producer or a consumer waits: spin while that pays, then sleep on an event. */
#pragma once

#include "lanebus.h"
#include "shm/relay.h"

/* Ends a wait from another thread or a signal handler. Waiters that belong together share one. */
struct interrupter {
    _Atomic bool requested;
    _Atomic(struct event *) sleeping_on;
    _Atomic unsigned wakers; /* they may still touch that event */
};

void interrupter_request(struct interrupter *interrupter);

/* Returns -EINTR once for each request. */
int interrupter_take(struct interrupter *interrupter);

/* Call before unmapping a channel in which one of its waiters has slept. */
void interrupter_drain(const struct interrupter *interrupter);

struct waiter {
    struct channel *channel;
    struct bell *bell;
    struct event *event; /* to sleep on, if it has no bell */
    struct interrupter *interrupter;
    bool may_relay;
    struct relay_sleeper relay;
    enum lanebus_spin spin;
    bool is_streaming;   /* then throughput counts, and it gives its CPU to peers that have work */
    uint32_t pauses;     /* between two looks while spinning */
    uint32_t spin_debt;  /* how many waits go straight to sleep, after spins that did not pay */
    uint32_t spin_doubt; /* the debt that the last such spin left */
};

/* Returns -EAGAIN to go on waiting, and may then lower `*look_by` to get an earlier turn. */
typedef int wait_attempt(void *context, int64_t *look_by);

/* The first half of waiter_wait(), for one who sleeps in another way. */
int waiter_spin(struct waiter *waiter, int64_t deadline, wait_attempt *attempt, void *context);

/* For a caller whose own attempt has just failed. Returns what `attempt` did, -EAGAIN at the
 * deadline, or -EINTR. */
int waiter_wait(struct waiter *waiter, int64_t deadline, wait_attempt *attempt, void *context);
