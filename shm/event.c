#include "shm/event.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

uint32_t event_prepare(struct event *event)
{
    uint32_t word = load_relaxed(&event->word);
    while (!(word & EVENT_SLEEPER)) {
        uint32_t marked = (word + EVENT_GENERATION) | EVENT_SLEEPER;
        if (atomic_compare_exchange_weak(&event->word, &word, marked))
            word = marked;
    }
    full_fence(); /* [asleep] partners: event_wake(), bell_ring() */
    STOP_POINT(sleep_announced);
    return word;
}

bool event_sleep(struct event *event, uint32_t prepared, int64_t deadline)
{
    struct timespec until = timespec_from_ns(deadline);
    return syscall(SYS_futex, &event->word, FUTEX_WAIT_BITSET, prepared,
                   deadline == NEVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY) < 0 &&
           errno == ETIMEDOUT;
}

long event_wake_sleepers(struct event *event, int at_most)
{
    int saved_errno = errno;
    long woken = syscall(SYS_futex, &event->word, FUTEX_WAKE_OP, at_most, NULL, &event->word,
                         FUTEX_OP(FUTEX_OP_ANDN, EVENT_SLEEPER, FUTEX_OP_CMP_EQ, 0));
    errno = saved_errno;
    return woken;
}

void event_rouse(struct event *event)
{
    event_prepare(event);
    event_wake_sleepers(event, INT_MAX);
}

void event_pass_on(struct event *event)
{
    syscall(SYS_futex, &event->word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
