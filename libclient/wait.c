#include "libclient/wait.h"

#include <sched.h>

/* Longer than a sleeping peer takes to wake and answer, or two peers that both sleep would never
 * find out that spinning pays. */
#define SPIN_NS       (60 * NS_PER_US)
#define SPIN_DEBT_MAX 1023

#define SPIN_BEFORE_YIELD_NS (2 * NS_PER_US)
#define YIELDS               128

/* The clock costs as much as a pause, and an arrival cannot be seen while it is read. */
#define PAUSES_PER_CLOCK 32

static bool is_interrupted(const struct waiter *waiter)
{
    return load_relaxed(&waiter->interrupter->requested);
}

static int spin_until(struct waiter *waiter, int64_t end, wait_attempt *attempt, void *context)
{
    do {
        for (uint32_t paused = 0; paused < PAUSES_PER_CLOCK; paused += waiter->pauses) {
            cpu_pause(waiter->pauses);
            int r = attempt(context, &(int64_t){ NEVER });
            if (r != -EAGAIN)
                return r;
        }
    } while (!is_interrupted(waiter) && clock_ns(CLOCK_MONOTONIC) < end);
    return -EAGAIN;
}

/* With more peers than CPUs this is far cheaper than a sleep and a wake-up. It would cost a lone
 * message a whole time slice, though. */
static int yield_a_while(struct waiter *waiter, int64_t deadline, wait_attempt *attempt,
                         void *context)
{
    int r =
        spin_until(waiter, MIN(deadline, deadline_after(SPIN_BEFORE_YIELD_NS)), attempt, context);
    for (unsigned i = 0; r == -EAGAIN && i < YIELDS && !is_interrupted(waiter) &&
                         clock_ns(CLOCK_MONOTONIC) < deadline;
         i++) {
        sched_yield();
        r = attempt(context, &(int64_t){ NEVER });
    }
    return r;
}

/* Each spin in a row that fails doubles the number of waits that do without one. */
static int spin_if_it_pays(struct waiter *waiter, int64_t deadline, wait_attempt *attempt,
                           void *context)
{
    if (waiter->spin_debt > 0) {
        waiter->spin_debt--;
        return -EAGAIN;
    }
    int r = waiter->is_streaming
                ? yield_a_while(waiter, deadline, attempt, context)
                : spin_until(waiter, MIN(deadline, deadline_after(SPIN_NS)), attempt, context);
    if (r == -EAGAIN) {
        waiter->spin_debt = waiter->spin_doubt;
        waiter->spin_doubt = MIN(2 * waiter->spin_doubt + 1, SPIN_DEBT_MAX);
    } else {
        waiter->spin_doubt /= 2;
    }
    return r;
}

/* Announces a sleep, makes one more attempt, and sleeps if that fails. */
static int sleep_once(struct waiter *waiter, int64_t deadline, wait_attempt *attempt, void *context)
{
    struct interrupter *interrupter = waiter->interrupter;
    struct relay_block *block =
        waiter->may_relay ? relay_choose(waiter->channel, &waiter->relay) : NULL;
    struct event *event = block          ? &block->event
                          : waiter->bell ? &waiter->bell->direct
                                         : waiter->event;
    uint32_t prepared;
    store_relaxed(&interrupter->sleeping_on, event);
    bool is_served = true;
    if (block)
        is_served = relay_prepare(waiter->channel, block, &prepared);
    else
        prepared = event_prepare(event);
    if (waiter->bell)
        fencing_restore(&waiter->bell->fencing);

    int r = attempt(context, &deadline);
    if (r == -EAGAIN && is_served && !is_interrupted(waiter)) {
        PROBE(sleep, waiter->channel, !waiter->may_relay);
        if (block)
            relay_sleep(waiter->channel, &waiter->relay, block, prepared, deadline);
        else
            event_sleep(event, prepared, deadline);
        PROBE(woken, waiter->channel, !waiter->may_relay);
        r = attempt(context, &deadline); /* before announcing a sleep that may not come */
    }
    store_relaxed(&interrupter->sleeping_on, NULL);
    return r;
}

int waiter_spin(struct waiter *waiter, int64_t deadline, wait_attempt *attempt, void *context)
{
    if (waiter->spin == LANEBUS_SPIN_NEVER)
        return -EAGAIN;
    return waiter->spin == LANEBUS_SPIN_ALWAYS
               ? spin_until(waiter, deadline, attempt, context)
               : spin_if_it_pays(waiter, deadline, attempt, context);
}

int waiter_wait(struct waiter *waiter, int64_t deadline, wait_attempt *attempt, void *context)
{
    int r = waiter_spin(waiter, deadline, attempt, context);
    while (r == -EAGAIN) {
        if (interrupter_take(waiter->interrupter) < 0)
            r = -EINTR;
        else if (deadline != NEVER && clock_ns(CLOCK_MONOTONIC) >= deadline)
            break;
        else
            r = sleep_once(waiter, deadline, attempt, context);
    }
    if (waiter->relay.watching)
        relay_resign(&waiter->relay);
    return r;
}

void interrupter_request(struct interrupter *interrupter)
{
    atomic_fetch_add(&interrupter->wakers, 1);
    atomic_store(&interrupter->requested, true);
    struct event *event = atomic_load(&interrupter->sleeping_on); /* partner: event_prepare() */
    if (event)
        event_rouse(event);
    atomic_fetch_sub(&interrupter->wakers, 1);
}

int interrupter_take(struct interrupter *interrupter)
{
    if (load_relaxed(&interrupter->requested) && atomic_exchange(&interrupter->requested, false))
        return error_set(-EINTR, "the wait was interrupted");
    return 0;
}

void interrupter_drain(const struct interrupter *interrupter)
{
    full_fence();
    while (load_acquire(&interrupter->wakers))
        sched_yield();
}
