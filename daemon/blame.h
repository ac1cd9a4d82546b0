/* Under confirm=yes, tells each producer that a consumer has failed it, once for each failure. Call
 * it before the step that lets the producer's wait end. */
#pragma once

#include "shm/channel.h"
#include "shm/settings.h"

struct blame {
    const struct channel *channel;
    struct lanebus_failure failure;
    uint64_t told[SETTING_PRODUCERS_MAX / 64]; /* a bit for each producer slot */
};

static inline struct blame blame_begin(const struct channel *channel, struct lanebus_failure who,
                                       enum lanebus_failure_cause cause)
{
    who.cause = cause;
    return (struct blame){ .channel = channel, .failure = who };
}

static inline void blame_for(struct blame *blame, uint32_t ring)
{
    uint32_t slot = ring / LANES;
    uint64_t bit = UINT64_C(1) << slot % 64;
    if (!blame->channel->geometry.confirm || slot >= blame->channel->backed.producers ||
        (blame->told[slot / 64] & bit))
        return;
    blame->told[slot / 64] |= bit;
    struct failure_log *log = &blame->channel->failures[slot];
    uint64_t count = load_relaxed(&log->count);
    log->latest[count % FAILURES_KEPT] = blame->failure;
    store_release(&log->count, count + 1);
}

/* The message before `end` will never be acknowledged. */
static inline void blame_for_loss(struct blame *blame, uint32_t ring, uint64_t end)
{
    blame_for(blame, ring);
    channel_mark_lost(blame->channel, ring, end);
}
