/* A progress bar on stderr. Unless that is a terminal, these do nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "shm/base.h"

#define PROGRESS_INTERVAL_NS (100 * NS_PER_MS)

struct progress {
    bool is_shown;
    int64_t start_ns, drawn_ns;
    uint64_t size;             /* of the file; 0 if unknown, and then there are only the counts */
    uint64_t offset, messages; /* the caller keeps these up */
};

struct progress progress_start(uint64_t size);

/* Draws it again if it is older than PROGRESS_INTERVAL_NS. */
void progress_update(struct progress *progress);

/* Leaves its last state on the screen. */
void progress_finish(struct progress *progress);
