#include "shm/eviction.h"

static void drop(struct census *census, uint32_t ring, struct drop_count *drops, const char *cause)
{
    uint64_t dropped = census_drop(census, ring, drops);
    PROBE_DISCARD(census->channel, cause, dropped);
}

int evict_expired(struct census *census, struct drop_count *drops, int64_t *first_expiry)
{
    int64_t now = 0;
    *first_expiry = NEVER;
    for (uint32_t i = 0; i < census->ring_count; i++) {
        uint32_t ring = census->rings[i];
        if (!load_relaxed(&channel_ring(census->channel, ring)->has_ttl))
            continue;
        struct ring_count *count = census_count(census, ring);
        struct walker *first = &census_walkers(census, ring)->first;
        now = now ? now : clock_ns(EXPIRY_CLOCK);

        bool passed = false;
        int r = census_peek(census, ring);
        while (r > 0 && first->expiry <= now) {
            walker_step(first);
            passed = true;
            r = first->position.seq < count->tail.seq ? walker_peek(first, census->channel) : 0;
        }
        if (r < 0)
            return r;
        if (r > 0)
            *first_expiry = MIN(*first_expiry, first->expiry);
        if (passed)
            drop(census, ring, drops, "expired");
    }
    return 0;
}

/* Drops the oldest stored message of the lanes from `lowest` to `highest`. */
static int evict_one(struct census *census, unsigned lowest, unsigned highest,
                     struct drop_count *drops)
{
    struct walker *oldest = NULL;
    for (uint32_t i = 0; i < census->ring_count; i++) {
        uint32_t ring = census->rings[i];
        struct ring_count *count = census_count(census, ring);
        if (ring % LANES < lowest || ring % LANES > highest || census_stored(count).seq == 0)
            continue;
        int r = census_peek(census, ring);
        if (r < 0)
            return r;
        struct walker *first = &census_walkers(census, ring)->first;
        if (first->position.seq > count->front.seq) {
            /* A peer has moved the floor: there may be room already. */
            census_drop(census, ring, drops);
            return 0;
        }
        if (r > 0 && (!oldest || ticket_before(first->ticket, oldest->ticket)))
            oldest = first;
    }
    if (!oldest)
        return channel_damaged(census->channel, "it counts messages that it does not hold");
    walker_step(oldest);
    drop(census, oldest->ring, drops, "evicted");
    return 0;
}

/* Whether the lanes below the alarm lane are at their own limit: then only they can give room. */
static bool ordinary_lanes_full(const struct census *census, const struct demand *demand)
{
    const struct geometry *g = &census->channel->geometry;
    struct position alarms = load_with(census, (struct position){ 0 }).alarms;
    return demand->lane != ALARM_LANE &&
           (census->total.seq - alarms.seq >= g->max_messages ||
            census->total.bytes - alarms.bytes + demand->size > g->max_bytes);
}

/* Whether the message would fit if the lanes below `spared` kept only what leases hold. */
static bool fits_at_best(const struct census *census, const struct demand *demand, unsigned spared)
{
    if (!census->has_leases && !census->pending.seq && spared == LANES)
        return true;
    struct load load = { .total = census->pending };
    for (unsigned lane = 0; lane < LANES; lane++) {
        load.alarms = lane < spared ? census->kept[lane] : census->lanes[lane];
        if (lane >= spared)
            position_add(&load.alarms, census->leased[lane]);
        position_add(&load.total, load.alarms);
    }
    return demand_fits(demand, load); /* the alarm lane came last */
}

int evict_oldest(struct census *census, const struct demand *demand, struct drop_count *drops)
{
    if (!fits_at_best(census, demand, LANES))
        return LANEBUS_DISCARDED;
    int r = 0;
    while (r == 0 && !demand_fits_now(demand, census))
        r = evict_one(census, 0, ALARM_LANE - ordinary_lanes_full(census, demand), drops);
    return r;
}

int evict_lowest(struct census *census, const struct demand *demand, struct drop_count *drops)
{
    if (!fits_at_best(census, demand, demand->lane))
        return LANEBUS_DISCARDED;

    int r = 0;
    for (unsigned lane = 0; lane < demand->lane; lane++)
        while (r == 0 && census->lanes[lane].seq && !demand_fits_now(demand, census))
            r = evict_one(census, lane, lane, drops);
    return r;
}
