#include "shm/event.h"

#include <limits.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shm/error.h"

/* Enough saved fences to pay for the next sleeper's membarrier. */
#define QUIET_RUN_BEFORE_UNFENCED 4096

static long membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0);
}

bool event_barriers_allowed(void)
{
    long commands = membarrier(MEMBARRIER_CMD_QUERY);
    return commands > 0 && (commands & MEMBARRIER_CMD_GLOBAL_EXPEDITED);
}

int event_join_barriers(void)
{
    if (membarrier(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED) < 0)
        return error_from_errno("cannot register for membarrier: %m");
    return 0;
}

/* Returns the word as it now is, if that is known. If the word has moved on since `seen`, wakers
 * may have gone unfenced again after the barrier, and the flag must stay. */
static uint32_t restore_fences(struct event *event, uint32_t seen)
{
    uint32_t expected = seen, fenced = seen & ~(uint32_t)EVENT_UNFENCED;
    if (membarrier(MEMBARRIER_CMD_GLOBAL_EXPEDITED) == 0 &&
        atomic_compare_exchange_strong(&event->word, &expected, fenced))
        return fenced;
    return seen;
}

void event_force_fences(struct event *event)
{
    if (atomic_fetch_or(&event->word, EVENT_ALWAYS_FENCED) & EVENT_UNFENCED) {
        atomic_fetch_and(&event->word, ~(uint32_t)EVENT_UNFENCED);
        membarrier(MEMBARRIER_CMD_GLOBAL_EXPEDITED);
        event_wake(event); /* whoever went to sleep between those two ran no barrier */
    }
}

uint32_t event_prepare(struct event *event)
{
    uint32_t word = load_relaxed(&event->word);
    while (!(word & EVENT_SLEEPER)) {
        uint32_t marked = (word + EVENT_GENERATION) | EVENT_SLEEPER;
        if (atomic_compare_exchange_weak(&event->word, &word, marked))
            word = marked;
    }
    full_fence(); /* [asleep] partner: event_wake() */
    return word & EVENT_UNFENCED ? restore_fences(event, word) : word;
}

void event_sleep(struct event *event, uint32_t prepared, int64_t deadline)
{
    /* Still unfenced: a filter installed since the open denies membarrier. Only polling is safe. */
    if (prepared & EVENT_UNFENCED)
        deadline = MIN(deadline, deadline_after(NS_PER_MS));
    struct timespec until = timespec_from_ns(deadline);
    syscall(SYS_futex, &event->word, FUTEX_WAIT_BITSET, prepared, deadline == NEVER ? NULL : &until,
            NULL, FUTEX_BITSET_MATCH_ANY);
}

bool event_wake(struct event *event)
{
    full_fence(); /* [asleep] partner: event_prepare() */
    if (!(load_relaxed(&event->word) & EVENT_SLEEPER))
        return false;
    int saved_errno = errno;
    syscall(SYS_futex, &event->word, FUTEX_WAKE_OP, INT_MAX, NULL, &event->word,
            FUTEX_OP(FUTEX_OP_ANDN, EVENT_SLEEPER, FUTEX_OP_CMP_EQ, 0));
    errno = saved_errno;
    return true;
}

int event_notify_fenced(struct event *event, uint32_t *quiet_run)
{
    if (event_wake(event)) {
        *quiet_run = 0;
    } else if (++*quiet_run >= QUIET_RUN_BEFORE_UNFENCED) {
        *quiet_run = 0;
        uint32_t word = load_relaxed(&event->word);
        if (!(word & (EVENT_SLEEPER | EVENT_ALWAYS_FENCED)))
            atomic_compare_exchange_strong(&event->word, &word, word | EVENT_UNFENCED);
    }
    return 0;
}
