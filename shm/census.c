#include "shm/census.h"

void census_init(struct census *census, struct channel *channel, uint32_t slots,
                 struct carver *memory)
{
    uint32_t rings = slots * LANES;
    *census = (struct census){ .channel = channel, .roster = UINT64_MAX, .ring_capacity = rings };
    census->rings = carve(memory, rings, sizeof *census->rings);
    census->counts = carve(memory, rings, sizeof *census->counts);
    census->trim.rings = carve(memory, rings, sizeof *census->trim.rings);
    census->trim.scratch = carve(memory, rings, sizeof *census->trim.scratch);
}

static void list_rings(struct census *census)
{
    struct channel *channel = census->channel;
    uint64_t roster = load_acquire(&channel->signals->roster);
    if (roster == census->roster)
        return;
    census->roster = roster;
    census->ring_count = channel_list_rings(channel, census->rings, census->ring_capacity);
    for (uint32_t i = 0; i < census->ring_count; i++) {
        uint32_t ring = census->rings[i];
        walker_init(&census->counts[ring].first, channel, ring);
        walker_init(&census->counts[ring].kept, channel, ring);
    }
}

static bool holds(const struct channel *channel, uint32_t subscription)
{
    return load_acquire(&channel->states[subscription]) & SUBSCRIPTION_HOLDS;
}

/* The least cursor in a ring, or any that is at or before `known`, which settles the front too. */
static struct position least_cursor(struct census *census, uint32_t ring, uint64_t known,
                                    bool *fenced)
{
    const struct channel *channel = census->channel;
    struct ring_count *count = &census->counts[ring];
    struct position least = count->tail;
    if (least.seq <= known)
        return least;
    if (holds(channel, count->laggard)) {
        struct position cursor = position_load(channel_cursor(channel, count->laggard, ring));
        if (cursor.seq <= known)
            return cursor;
    }

    if (!*fenced)
        full_fence(); /* [joined] partner: subscription_join() */
    *fenced = true;
    uint32_t subscriptions = channel_subscription_slots(channel);
    for (uint32_t i = 0; i < subscriptions; i++) {
        if (!holds(channel, i))
            continue;
        struct position cursor = position_load(channel_cursor(channel, i, ring));
        if (cursor.seq < least.seq) {
            least.seq = cursor.seq;
            count->laggard = i;
        }
        least.bytes = MIN(least.bytes, cursor.bytes); /* apart, since a cursor moves while read */
    }
    return least;
}

static int find_front(struct census *census, uint32_t ring, bool *fenced)
{
    struct ring_count *count = &census->counts[ring];
    uint64_t floor = load_acquire(count->first.floor);
    uint64_t known = MAX(floor, count->front.seq);
    struct position least = least_cursor(census, ring, known, fenced);
    if (least.seq > known) {
        count->front = least;
    } else if (floor > count->front.seq) {
        /* A floor has no count of bytes, which is what lets one CAS move it. */
        int r = walker_seek(&count->first, census->channel, floor);
        if (r < 0)
            return r;
        count->front = count->first.position;
    }
    return 0;
}

static void tally(struct census *census, uint32_t ring, int sign)
{
    struct position stored = census_stored(&census->counts[ring]);
    census->lanes[ring % LANES].seq += sign * stored.seq;
    census->lanes[ring % LANES].bytes += sign * stored.bytes;
    census->total.seq += sign * stored.seq;
    census->total.bytes += sign * stored.bytes;
}

int census_take(struct census *census)
{
    list_rings(census);
    for (uint32_t i = 0; i < census->ring_count; i++) {
        uint32_t ring = census->rings[i];
        census->counts[ring].tail = position_load(&channel_ring(census->channel, ring)->tail);
        census->lanes[ring % LANES] = (struct position){ 0 };
    }

    bool fenced = false;

    census->total = (struct position){ 0 };
    for (uint32_t i = 0; i < census->ring_count; i++) {
        int r = find_front(census, census->rings[i], &fenced);
        if (r < 0)
            return r;
        tally(census, census->rings[i], +1);
    }
    return 0;
}

int census_peek(struct census *census, uint32_t ring)
{
    struct ring_count *count = &census->counts[ring];
    if (census_stored(count).seq == 0)
        return 0;
    int r = walker_seek(&count->first, census->channel, count->front.seq);
    return r < 0 ? r : walker_peek(&count->first, census->channel);
}

uint64_t census_drop(struct census *census, uint32_t ring)
{
    struct ring_count *count = &census->counts[ring];
    struct position to = count->first.position;
    uint64_t floor = raise_to(&channel_ring(census->channel, ring)->floor, to.seq);
    uint64_t dropped = excess(to.seq, MAX(floor, count->front.seq));
    /* Unique to this drop, so a plain store is enough for consumers to notice. */
    store_release(&census->channel->signals->last_drop, to.seq << 16 | ring);

    tally(census, ring, -1);
    count->front = to;
    tally(census, ring, +1);
    return dropped;
}

uint32_t census_slowest(const struct census *census)
{
    uint32_t slowest = 0;
    uint64_t most = 0;
    for (uint32_t i = 0; i < census->ring_count; i++) {
        const struct ring_count *count = &census->counts[census->rings[i]];
        if (census_stored(count).seq > most) {
            most = census_stored(count).seq;
            slowest = count->laggard;
        }
    }
    return slowest;
}
