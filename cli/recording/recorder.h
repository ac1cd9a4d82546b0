/* Copies messages from taps to a recording, and acknowledges them once they are written. */
#pragma once

#include "cli/recording/destination.h"
#include "cli/recording/taps.h"

struct recorder_job {
    char **channels;
    struct taps taps;
    struct destination destination;
    uint64_t count;     /* the most messages to take */
    int64_t timeout_ns; /* the longest silence */
};

/* Runs until one of those limits, a signal or a failure. Returns an exit status. */
int recorder_run(struct recorder_job *job);
