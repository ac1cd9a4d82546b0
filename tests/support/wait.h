/* Waiting under a deadline. Reaching the deadline fails the test. */
#ifndef TESTS_SUPPORT_WAIT_H
#define TESTS_SUPPORT_WAIT_H

#include "tests/support/check.h"

#include <lanebus.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND      (1000 * MILLISECOND)

/* How long to wait for something that must happen. Only a failing test waits this long. */
#define PATIENCE (20 * SECOND)

/* Evaluates `condition` until it holds. For states that no descriptor announces. */
#define wait_until(condition)                                                                      \
    for (int64_t deadline_ = lanebus_now() + PATIENCE; !(condition);)                              \
    wait_a_moment(deadline_, #condition, __FILE__, __LINE__)

void wait_a_moment(int64_t deadline_ns, const char *condition, const char *file, int line);

/* Whether `fd` became readable within `timeout_ns`. */
bool becomes_readable(int fd, int64_t timeout_ns);

/* Whether it is readable now. Fails on the negative errno of a call that gave no descriptor. */
bool is_readable(int fd);

int64_t time_on(clockid_t clock); /* in nanoseconds */

/* Sleeps at least this long. It lets a TTL run out or picks a moment; it never synchronises. */
void let_time_pass(int64_t duration_ns);

#endif
