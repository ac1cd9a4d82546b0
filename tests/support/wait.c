#include "tests/support/wait.h"

#include <errno.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

static struct timespec to_timespec(int64_t ns)
{
    return (struct timespec){ .tv_sec = ns / SECOND, .tv_nsec = ns % SECOND };
}

void wait_a_moment(int64_t deadline_ns, const char *condition, const char *file, int line)
{
    if (lanebus_now() > deadline_ns)
        fail_at(file, line, "timed out waiting until %s", condition);
    let_time_pass(MILLISECOND / 4);
}

bool becomes_readable(int fd, int64_t timeout_ns)
{
    struct timespec timeout = to_timespec(timeout_ns);
    int ready =
        (int)TEMP_FAILURE_RETRY(ppoll(&(struct pollfd){ fd, POLLIN, 0 }, 1, &timeout, NULL));
    assert_system(ready);
    return ready > 0;
}

bool is_readable(int fd)
{
    check(fd >= 0, "there is no descriptor: %s", lanebus_last_error());
    return becomes_readable(fd, 0);
}

int64_t time_on(clockid_t clock)
{
    struct timespec now;
    assert_system(clock_gettime(clock, &now));
    return now.tv_sec * SECOND + now.tv_nsec;
}

void let_time_pass(int64_t duration_ns)
{
    struct timespec end = to_timespec(lanebus_now() + duration_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
        continue;
}
