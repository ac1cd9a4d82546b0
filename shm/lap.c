#include "shm/lap.h"

/* A fetch takes about 20 ns through a shared cache, and 110 without. */
#define FAR_FETCH_NS 75
#define VOTES_MAX    16

#define LONG_LAP_BYTES (512 << 10)

#define NEAR_LAP_BYTES (3 << 20)
#define FAR_LAP_BYTES  (96 << 20)
#define LAP_NS         (40 * NS_PER_MS)

/* A faster stream does not wait for lines, or does not write all that it sends. */
#define FAR_BYTES_PER_NS 40

static uint64_t lap_bytes(const struct channel *channel)
{
    return load_relaxed(&channel->header->lap.units) * channel_unit_size(channel);
}

bool lap_is_long(const struct channel *channel)
{
    return lap_bytes(channel) >= LONG_LAP_BYTES;
}

static bool is_far(const struct census *census, uint32_t ring)
{
    if (!channel_subscription_slots(census->channel)) /* then no cursor is backed */
        return false;
    const struct shared_position *cursor =
        channel_cursor(census->channel, census_count(census, ring)->laggard, ring);
    /* The first interval is the cost of the clock, which on some hosts is far more. */
    int64_t start = clock_ns(CLOCK_MONOTONIC), before = clock_ns(CLOCK_MONOTONIC);
    (void)load_acquire((const volatile _Atomic uint64_t *)&cursor->seq);
    return clock_ns(CLOCK_MONOTONIC) - before > before - start + FAR_FETCH_NS;
}

void lap_review(struct distance *distance, const struct census *census, uint32_t ring)
{
    const struct channel *channel = census->channel;
    struct lap *lap = &channel->header->lap;
    uint64_t bytes = lap_bytes(channel), start = load_relaxed(&lap->start);
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (bytes >= LONG_LAP_BYTES) {
        bool is_slowed = bytes / FAR_BYTES_PER_NS < now - start && is_far(census, ring);
        distance->far_votes = MIN(MAX(distance->far_votes + (is_slowed ? 1 : -1), 0), VOTES_MAX);
    }
    uint64_t limit = distance->far_votes > VOTES_MAX / 2 ? FAR_LAP_BYTES : NEAR_LAP_BYTES;
    if (bytes >= MIN(limit, 3 * channel->geometry.max_bytes) || now - start > LAP_NS) {
        store_relaxed(&lap->next_unit, 0);
        store_relaxed(&lap->units, 0);
        store_relaxed(&lap->start, now);
    }
}

int lap_claim(struct channel *channel, uint32_t slot, size_t size)
{
    uint32_t span = howmany(size, channel_unit_size(channel));
    struct lap *lap = &channel->header->lap;
    uint32_t from = load_relaxed(&lap->next_unit);
    int unit = pool_claim(channel, slot, span, from <= pool_backed_units(channel) ? from : 0);
    if (unit >= 0) {
        /* A store would undo the end of a lap that a rival has made meanwhile. */
        atomic_compare_exchange_strong_explicit(&lap->next_unit, &from, unit + span,
                                                memory_order_relaxed, memory_order_relaxed);
        /* The end of an extent is not written, and so cools nothing. */
        store_relaxed(&lap->units, load_relaxed(&lap->units) + size / channel_unit_size(channel));
    }
    return unit;
}
