/* Takes a stat on a thread, so that keys still work while the daemon does not answer. */
#pragma once

#include <lanebus.h>

#include "shm/error.h"

struct sample {
    struct lanebus_stat *stat; /* the taker frees it; NULL on failure */
    int64_t time_ns;
    char error[ERROR_TEXT_SIZE];
};

/* Returns a descriptor that becomes readable once the sample is taken, or -1 with errno set.
 * One runs at a time, and the program may end without waiting for it. */
int sampler_start(void);

/* Waits for the sample, and closes the descriptor. */
struct sample sampler_finish(void);
