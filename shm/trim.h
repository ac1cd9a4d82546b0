/* Moves walkers past the oldest messages of several rings, until only the newest are left. History,
 * lossy consumers and the producers that keep messages for both all draw their line this way. */
#pragma once

#include "shm/carve.h"
#include "shm/heap.h"
#include "shm/walker.h"

struct trim_ring {
    struct walker *walker;
    struct position end;
    uint64_t stop; /* the trim ends rather than pass this message */
};

struct trim {
    struct trim_ring *rings;
    struct heap_entry *scratch;
    uint32_t count;
};

static inline void trim_init(struct trim *trim, uint32_t rings, struct carver *memory)
{
    trim->rings = carve(memory, rings, sizeof *trim->rings);
    trim->scratch = carve(memory, rings, sizeof *trim->scratch);
}

static inline void trim_add(struct trim *trim, struct walker *walker, struct position end)
{
    trim->rings[trim->count++] = (struct trim_ring){ walker, end, end.seq };
}

/* Leaves at most `keep` before the ends, in messages and in bytes, unless a stop comes first. */
int trim_to_newest(const struct trim *trim, struct channel *channel, struct position keep);
