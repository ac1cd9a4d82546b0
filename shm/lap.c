#include "shm/lap.h"

/* A fetch, with the reading of the clock, takes about 40 ns through a shared cache and
 * 130 without. */
#define FAR_FETCH_NS 100
#define VOTES_MAX    16

#define LONG_LAP_BYTES (512 << 10)

#define NEAR_LAP_BYTES (3 << 20)
#define FAR_LAP_BYTES  (96 << 20)
#define LAP_NS         (40 * NS_PER_MS)

static bool is_far(const struct channel *channel, uint32_t subscription, uint32_t ring)
{
    const struct shared_position *cursor = channel_cursor(channel, subscription, ring);
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    (void)load_acquire((const volatile _Atomic uint64_t *)&cursor->seq);
    return clock_ns(CLOCK_MONOTONIC) - start > FAR_FETCH_NS;
}

void lap_measure(struct distance *distance, const struct census *census, uint32_t ring)
{
    /* Only a stream gains by a long lap, and there the latest message is yet to be taken. */
    const struct ring_count *count = census_count(census, ring);
    if (census_stored(count).seq && is_far(census->channel, count->laggard, ring))
        distance->far_votes += distance->far_votes < VOTES_MAX;
    else
        distance->far_votes -= distance->far_votes > 0;
}

bool lap_is_long(const struct channel *channel)
{
    return load_relaxed(&channel->header->lap.units) * channel_unit_size(channel) >= LONG_LAP_BYTES;
}

int lap_claim(struct channel *channel, uint32_t slot, size_t size, struct distance distance)
{
    uint32_t span = howmany(size, channel_unit_size(channel));
    struct lap *lap = &channel->header->lap;
    uint64_t limit = distance.far_votes > VOTES_MAX / 2 ? FAR_LAP_BYTES : NEAR_LAP_BYTES;
    uint32_t from = load_relaxed(&lap->next_unit);
    uint64_t units = load_relaxed(&lap->units);
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (units * channel_unit_size(channel) >= MIN(limit, 3 * channel->geometry.max_bytes) ||
        (uint64_t)now - load_relaxed(&lap->start) > LAP_NS || from > pool_backed_units(channel)) {
        from = units = 0;
        store_relaxed(&lap->start, now);
    }
    int unit = pool_claim(channel, slot, span, from);
    if (unit >= 0) {
        store_relaxed(&lap->next_unit, unit + span);
        /* The end of an extent is not written, and so cools nothing. */
        store_relaxed(&lap->units, units + size / channel_unit_size(channel));
    }
    return unit;
}
