/* perf/clock.h: the one clock of all processes, in nanoseconds. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND      (1000 * MILLISECOND)

static inline int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static inline void clock_sleep_until(int64_t time)
{
    struct timespec until = { .tv_sec = time / SECOND, .tv_nsec = time % SECOND };
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

/* The pause between two looks at something that is being set up or torn down. */
static inline void clock_nap(void)
{
    clock_sleep_until(clock_now() + 500 * MICROSECOND);
}
