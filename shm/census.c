#include "shm/census.h"

#include <string.h>

#include "shm/bell.h"
#include "shm/drop.h"
#include "shm/lease.h"

#define MANY_LEASES 1024

COLD void census_init(struct census *census, struct channel *channel, uint32_t slots,
                      struct carver *memory)
{
    uint32_t rings = slots * LANES;
    *census = (struct census){ .channel = channel,
                               .roster = outdated(&channel->signals->roster),
                               .ring_capacity = rings };
    census->rings = carve(memory, rings, sizeof *census->rings);
    census->counts = carve(memory, rings, sizeof *census->counts);
    census->walkers = carve(memory, rings, sizeof *census->walkers);
    trim_init(&census->trim, rings, memory);
    census->transactions = carve(memory, slots, sizeof *census->transactions);
    census->seen_leases = carve(memory, (size_t)2 * channel->geometry.max_leases, sizeof(uint64_t));
}

static void list_rings(struct census *census)
{
    struct channel *channel = census->channel;
    uint64_t roster = load_acquire(&channel->signals->roster);
    if (roster == census->roster)
        return;
    census->roster = roster;
    census->ring_count = channel_list_rings(channel, census->rings, census->ring_capacity);
}

/* The least cursor in a ring, or any that settles the front without its bytes, which can be ahead:
 * one that is before `known`, or still at the front. */
static struct position least_cursor(struct census *census, uint32_t ring, uint64_t known,
                                    bool *fenced)
{
    const struct channel *channel = census->channel;
    struct ring_count *count = census_count(census, ring);
    struct position least = count->tail;
    if (least.seq <= known)
        return least;
    if (channel_subscription_holds(channel, count->laggard)) {
        struct position cursor = cursor_load(channel, count->laggard, ring, known);
        if (cursor.seq < known || cursor.seq == count->front.seq)
            return cursor;
    }

    if (!*fenced)
        full_fence(); /* [joined] partner: subscription_join() */
    *fenced = true;
    bool has_bytes = true;
    uint32_t subscriptions = channel_subscription_slots(channel);
    for (uint32_t i = 0; i < subscriptions; i++) {
        if (!channel_subscription_holds(channel, i))
            continue;
        struct position cursor = cursor_load(channel, i, ring, known);
        if (cursor.seq >= count->tail.seq)
            continue;
        has_bytes &= cursor_has_bytes(cursor);
        if (cursor.seq < least.seq) {
            least.seq = cursor.seq;
            count->laggard = i;
        }
        least.bytes = MIN(least.bytes, cursor.bytes); /* apart, since a cursor moves while read */
    }
    return (struct position){ least.seq, has_bytes ? least.bytes : CURSOR_NO_BYTES };
}

static int find_front(struct census *census, uint32_t ring, bool *fenced)
{
    struct ring_count *count = census_count(census, ring);
    uint64_t floor = load_acquire(&channel_ring(census->channel, ring)->floor);
    uint64_t known = MAX(floor, count->front.seq);
    struct position least = least_cursor(census, ring, known, fenced);
    if (least.seq >= known && least.seq > count->front.seq && cursor_has_bytes(least)) {
        count->front = least;
    } else if (MAX(least.seq, floor) > count->front.seq) {
        /* What one CAS moves has no count of bytes. */
        struct walker *first = &census_walkers(census, ring)->first;
        int r = walker_seek(first, census->channel, least.seq);
        if (r < 0)
            return r;
        count->front = first->position;
    }
    if (census_stored(count).seq > pool_messages_max(census->channel))
        return channel_damaged(census->channel, "a ring counts more messages than there can be");
    return 0;
}

static void tally(struct census *census, uint32_t ring, struct position change)
{
    position_add(&census->lanes[ring % LANES], change);
    position_add(&census->total, change);
}

/* Returns whether the message is new to a set with `size` places, which is at most half full. */
static bool insert_lease(uint64_t *set, size_t size, struct leased leased)
{
    uint64_t key = ring_place(leased.ring, leased.seq) + 1;
    /* Neighbours in a ring share a cache line here, as they mostly do among the leases. */
    uint64_t run = leased.seq / 8 + ((uint64_t)leased.ring << 40);
    size_t place =
        ((run * UINT64_C(0x9e3779b97f4a7c15) >> 32) * size >> 32) / 8 * 8 + leased.seq % 8;
    for (; set[place]; place = (place + 1) % size)
        if (set[place] == key)
            return false;
    set[place] = key;
    return true;
}

/* With or without a message. */
static size_t leases_in_use(const struct channel *channel)
{
    size_t count = 0, groups = lease_backed_count(channel) / LEASE_GROUP;
    for (size_t group = 0; group < groups; group++)
        count += __builtin_popcountll(load_acquire(&channel->lease_bits[group]));
    return count;
}

/* After the fronts, since a lease is written before its cursor moves. */
static NOINLINE void count_leases(struct census *census)
{
    const struct channel *channel = census->channel;
    size_t size =
        2 * MIN(align_up(leases_in_use(channel), 8) + LEASE_GROUP, channel->geometry.max_leases);
    memset(census->seen_leases, 0, size * sizeof *census->seen_leases);
    memset(census->leased, 0, sizeof census->leased);
    memset(census->kept, 0, sizeof census->kept);

    struct leased leased;
    size_t distinct = 0;
    for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);) {
        if (!lease_read(channel, &scan, &leased) || leased.ring >= census->ring_capacity ||
            (2 * distinct < size && !insert_lease(census->seen_leases, size, leased)))
            continue;
        struct position amount = { 1, load_relaxed(&scan.lease->size) };
        distinct++;
        position_add(&census->kept[leased.ring % LANES], amount);
        if (leased.seq < census_count(census, leased.ring)->front.seq)
            position_add(&census->leased[leased.ring % LANES], amount);
    }
}

int census_find_fronts(struct census *census)
{
    list_rings(census);
    for (uint32_t i = 0; i < census->ring_count; i++) {
        uint32_t ring = census->rings[i];
        census_count(census, ring)->tail =
            position_load(&channel_ring(census->channel, ring)->tail);
        census->lanes[ring % LANES] = (struct position){ 0 };
    }

    STOP_POINT(census_tails_loaded);
    bool fenced = false;

    census->total = (struct position){ 0 };
    for (uint32_t i = 0; i < census->ring_count; i++) {
        int r = find_front(census, census->rings[i], &fenced);
        if (r < 0)
            return r;
        tally(census, census->rings[i], census_stored(census_count(census, census->rings[i])));
    }

    return 0;
}

/* Returns how many slots there are. */
static uint32_t note_transactions(struct census *census)
{
    uint32_t slots = MIN(channel_producer_slots(census->channel), census->ring_capacity / LANES);
    for (uint32_t i = 0; i < slots; i++)
        census->transactions[i] = load_acquire(&census->channel->slots[i].transaction);
    return slots;
}

/* They are in no tail yet, and may wait long for the disk. One counts only if it was open all the
 * while: a later one's claim includes messages that have come and gone since the tails' loads. */
static void count_transactions(struct census *census, uint32_t slots)
{
    census->pending = (struct position){ 0 };
    for (uint32_t i = 0; i < slots; i++) {
        const struct producer_slot *slot = &census->channel->slots[i];
        uint64_t noted = census->transactions[i];
        if (noted % TRANSACTION_PHASES == TRANSACTION_NONE)
            continue;
        struct position claim = position_load(&slot->claim), counted = { 0 };
        atomic_thread_fence(memory_order_acquire); /* partner: publish_claim() */
        if (load_relaxed(&slot->transaction) / TRANSACTION_PHASES != noted / TRANSACTION_PHASES)
            continue;
        for (uint32_t lanes = channel_lanes(slot); lanes; lanes &= lanes - 1)
            position_add(&counted, census_count(census, i * LANES + __builtin_ctz(lanes))->tail);
        position_add(&census->pending, position_between(counted, claim));
    }
    position_add(&census->total, census->pending);
}

static int count_all_but_leases(struct census *census)
{
    uint32_t slots = note_transactions(census);
    int r = census_find_fronts(census);
    count_transactions(census, slots);
    return r;
}

static uint64_t bytes_before_fronts(const struct census *census)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < census->ring_count; i++)
        sum += census_count(census, census->rings[i])->front.bytes;
    return sum;
}

int census_overestimate(struct census *census)
{
    int r = count_all_but_leases(census);
    uint64_t moves = lease_moves(census->channel);
    memset(census->leased, 0, sizeof census->leased);
    position_add(&census->total,
                 (struct position){ leases_in_use(census->channel),
                                    bytes_before_fronts(census) - census->settled_bytes });
    return r < 0 ? r : lease_moves(census->channel) == moves;
}

int census_take(struct census *census)
{
    int r = count_all_but_leases(census);
    census->has_leases = lease_backed_count(census->channel);
    if (r < 0 || !census->has_leases)
        return r;

    /* Twice at most: only a daemon that revokes without pause could need more. */
    uint64_t moves = lease_moves(census->channel);
    count_leases(census);
    if (lease_moves(census->channel) != moves)
        count_leases(census);
    struct position leased = { 0 };
    for (unsigned lane = 0; lane < LANES; lane++)
        position_add(&leased, census->leased[lane]);
    position_add(&census->total, leased);
    census->has_many_leases = leased.seq > MANY_LEASES;
    census->settled_bytes = bytes_before_fronts(census) - leased.bytes;
    return 0;
}

int census_peek(struct census *census, uint32_t ring)
{
    struct ring_count *count = census_count(census, ring);
    if (census_stored(count).seq == 0)
        return 0;
    struct walker *first = &census_walkers(census, ring)->first;
    int r = first->position.seq < count->front.seq
                ? walker_seek(first, census->channel, count->front.seq)
                : 0;
    return r < 0 ? r : walker_peek(first, census->channel);
}

uint64_t census_drop(struct census *census, uint32_t ring, struct drop_count *drops)
{
    struct ring_count *count = census_count(census, ring);
    struct channel *channel = census->channel;
    struct position to = census_walkers(census, ring)->first.position;
    _Atomic uint64_t *floor = &channel_ring(channel, ring)->floor;
    uint64_t stored = excess(to.seq, MAX(count->front.seq, load_acquire(floor)));
    if (stored)
        channel_mark_lost(channel, ring, to.seq);
    drop_declare(drops, stored);
    uint64_t dropped = excess(to.seq, MAX(raise_to(floor, to.seq), count->front.seq));
    drop_conclude(drops, dropped, channel->signals, ring, to.seq);
    if (stored && channel->geometry.confirm)
        bell_wake_producers(channel);

    struct position before = census_stored(count);
    count->front = to;
    struct position after = census_stored(count);
    tally(census, ring, (struct position){ after.seq - before.seq, after.bytes - before.bytes });
    return dropped;
}

COLD uint32_t census_slowest(const struct census *census)
{
    uint32_t slowest = 0;
    uint64_t most = 0;
    for (uint32_t i = 0; i < census->ring_count; i++) {
        const struct ring_count *count = census_count(census, census->rings[i]);
        if (census_stored(count).seq > most) {
            most = census_stored(count).seq;
            slowest = count->laggard;
        }
    }
    struct leased leased;
    for (struct lease_scan scan = { 0 }; !most && lease_next(census->channel, &scan);)
        if (lease_read(census->channel, &scan, &leased))
            return leased.subscription;
    return slowest;
}
