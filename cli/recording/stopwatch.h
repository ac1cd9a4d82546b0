/* Gives each recorded message its moment: when it was sent, in ns since the recording began.
 *
 * Its arrival is exact while the recorder keeps up, and late otherwise. Its send time is absent, or
 * lags by up to two of the kernel's ticks. The moment is the earlier of the arrival and the latest
 * that the send time can mean. */
#pragma once

#include <lanebus.h>

struct stopwatch {
    int64_t start_ns, lag_ns;
    int64_t elapsed_ns, date_ns; /* at the latest reading */
};

struct stopwatch stopwatch_start(void);
void stopwatch_read(struct stopwatch *watch);

/* For a message that arrived just before the latest reading. */
int64_t stopwatch_moment(const struct stopwatch *watch, const struct lanebus_message *message);
