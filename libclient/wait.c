#include "libclient/wait.h"

#include <sched.h>

#include "shm/error.h"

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
    return load_relaxed(&waiter->interrupted);
}

static int spin_until(struct waiter *waiter, int64_t end, wait_attempt *attempt, void *context)
{
    do {
        for (uint32_t paused = 0; paused < PAUSES_PER_CLOCK; paused += waiter->pauses) {
            for (uint32_t i = 0; i < waiter->pauses; i++)
                cpu_relax();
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

int waiter_wait(struct waiter *waiter, int64_t deadline, wait_attempt *attempt, void *context)
{
    int r = -EAGAIN;
    if (waiter->spin == LANEBUS_SPIN_ALWAYS)
        r = spin_until(waiter, deadline, attempt, context);
    else if (waiter->spin == LANEBUS_SPIN_ADAPTIVE)
        r = spin_if_it_pays(waiter, deadline, attempt, context);

    while (r == -EAGAIN) {
        if (is_interrupted(waiter) && atomic_exchange(&waiter->interrupted, false))
            return error_set(-EINTR, "the wait was interrupted");
        if (deadline != NEVER && clock_ns(CLOCK_MONOTONIC) >= deadline)
            break;
        int64_t look_by = deadline;
        uint32_t prepared = event_prepare(waiter->event);
        r = attempt(context, &look_by);
        if (r == -EAGAIN && !is_interrupted(waiter)) {
            event_sleep(waiter->event, prepared, look_by);
            r = attempt(context, &look_by); /* before announcing a sleep that may not come */
        }
    }
    return r;
}

void waiter_interrupt(struct waiter *waiter)
{
    store_relaxed(&waiter->interrupted, true);
    if (waiter->event) /* not in a forked child */
        event_wake(waiter->event);
}
