#include "cli/recording/stopwatch.h"

#include <time.h>

#include "shm/base.h"

struct stopwatch stopwatch_start(void)
{
    struct timespec tick;
    clock_getres(CLOCK_REALTIME_COARSE, &tick);
    int64_t tick_ns = tick.tv_sec * NS_PER_S + tick.tv_nsec;
    return (struct stopwatch){ .start_ns = lanebus_now(), .lag_ns = 2 * tick_ns };
}

void stopwatch_read(struct stopwatch *watch)
{
    watch->date_ns = clock_ns(CLOCK_REALTIME);
    watch->elapsed_ns = lanebus_now() - watch->start_ns;
}

int64_t stopwatch_moment(const struct stopwatch *watch, const struct lanebus_message *message)
{
    /* Only ages are taken from the date, so a step in it moves only the messages that wait then.
     * History can be days old, and a replay would pause for as long. */
    int64_t punctual_ns = watch->date_ns - watch->lag_ns;
    bool has_waited = message->time_ns > 0 && message->time_ns < punctual_ns && !message->history;
    return watch->elapsed_ns - (has_waited ? punctual_ns - message->time_ns : 0);
}
