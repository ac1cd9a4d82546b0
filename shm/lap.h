/* Chooses where in the arena a channel's next block comes from.
 *
 * Writing to a line that a consumer still has in its cache is slow. So producers go round the arena
 * in laps, and a block cools for one lap before it is reused. Where the CPUs share a cache, a lap
 * outlasts their private caches and stays within the shared one. Where they do not, it has to
 * outlast the consumer's last cache too. A lap also ends after 40 ms, so only a fast
 * stream makes it long, and a quiet channel stays in a few blocks. */
#pragma once

#include "shm/census.h"

/* Whether a producer shares a cache with its consumers, judged by the time to fetch a line that one
 * has written. */
struct distance {
    int far_votes;
};

/* Ends the lap if it is long enough. Call before a census, which would bring that line near. */
void lap_review(struct distance *distance, const struct census *census, uint32_t ring);

/* Whether a stream is so fast that longer blocks, and so fewer changes of block, would pay. */
bool lap_is_long(const struct channel *channel);

/* As pool_claim(), for `size` bytes, which is a unit or more. */
int lap_claim(struct channel *channel, uint32_t slot, size_t size);
