/* What a power cut leaves of a state folder, worked out from a trace.
 * A write is safe once its file has been synced, and a name once the folder has. A failed sync
 * loses the writes that it covered, whatever follows. */
#pragma once

#include "tests/disk/trace.h"

#include <stdbool.h>

/* The fate of what is not safe. */
enum loss {
    LOSE_ALL,
    LOSE_EARLIER, /* only the latest call stays, having overtaken the others */
    LOSE_DATA,    /* names stay */
    LOSE_TAILS,   /* each write ends at a random byte, and a random half of the names stay */
    LOSE_SECTORS, /* a random half of the sectors and of the names stay */
    LOSE_NOTHING,
    LOSSES
};

struct outage {
    size_t moment; /* how many calls of the trace precede it */
    enum loss loss;
    uint64_t seed;
};

/* Steps from `outage` to the next in the trace: every moment, with every loss that makes a
 * difference then. Returns false after the last. */
bool outage_next(const struct trace *trace, struct outage *outage);

/* Replaces the folder's contents. */
void outage_apply(const struct trace *trace, struct outage outage, const char *folder);
