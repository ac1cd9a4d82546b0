#include "shm/lease.h"

/* Its owner may have stopped before finding out. */
static bool has_lost_the_race(const struct channel *channel, const struct lease_scan *scan,
                              struct leased leased)
{
    uint64_t cursor = load_acquire(&channel_cursor(channel, leased.subscription, leased.ring)->seq);
    return cursor_seq(cursor, leased.seq) > leased.seq &&
           cursor != cursor_word(leased.seq + 1, lease_owner(scan->word) + 1) &&
           load_acquire(&scan->lease->word) == scan->word;
}

bool lease_read(const struct channel *channel, const struct lease_scan *scan, struct leased *leased)
{
    if (!lease_has_message(scan->word))
        return false;
    const struct lease *lease = scan->lease;
    *leased = (struct leased){ load_acquire(&lease->subscription), load_acquire(&lease->ring),
                               load_acquire(&lease->seq) };
    return leased->ring < channel_producer_slots(channel) * LANES &&
           leased->subscription < channel_subscription_slots(channel) &&
           channel_subscription_holds(channel, leased->subscription) &&
           (lease_state(scan->word) != LEASE_TAKING || !has_lost_the_race(channel, scan, *leased));
}

static int back_group(struct channel *channel, uint32_t group)
{
    uint32_t first = group * LEASE_GROUP;
    if (first >= channel->geometry.max_leases)
        return error_set(-ENOBUFS, "channel \"%s\" has %u messages unacknowledged, its limit",
                         channel->name, first);
    int r = channel_back(channel, &channel->leases[first], LEASE_GROUP * sizeof(struct lease));
    if (r == 0)
        r = channel_back(channel, (void *)&channel->lease_bits[group], sizeof(uint64_t));
    if (r == 0)
        raise_to(&channel->signals->leases_backed, first + LEASE_GROUP);
    return r;
}

static int allocate_in_group(const struct channel *channel, uint32_t owner, uint32_t group)
{
    for (uint64_t clear = ~load_relaxed(&channel->lease_bits[group]); clear; clear &= clear - 1) {
        uint32_t bit = __builtin_ctzll(clear), index = group * LEASE_GROUP + bit;
        _Atomic uint64_t *word = &channel->leases[index].word;
        uint64_t seen = load_relaxed(word);
        if (lease_state(seen) == LEASE_FREE &&
            atomic_compare_exchange_strong(word, &seen,
                                           lease_word(lease_generation(seen), owner, LEASE_IDLE))) {
            STOP_POINT(lease_claimed);
            atomic_fetch_or(&channel->lease_bits[group], UINT64_C(1) << bit);
            return (int)index;
        }
    }
    return -1;
}

int lease_allocate(struct channel *channel, uint32_t owner, uint32_t *hint)
{
    uint32_t groups = lease_backed_count(channel) / LEASE_GROUP;
    int index = -1;
    for (uint32_t i = 0; index < 0 && i < groups; i++)
        index = allocate_in_group(channel, owner, (*hint + i) % groups);
    for (; index < 0; groups++) {
        int r = back_group(channel, groups);
        if (r < 0)
            return r;
        index = allocate_in_group(channel, owner, groups);
    }
    *hint = index / LEASE_GROUP;
    return index;
}

void lease_unpin(struct lease *lease)
{
    store_release(&lease->units[0], 0); /* [unread] partner: holds_unit() */
    store_release(&lease->units[1], 0);
}

void lease_free(const struct channel *channel, uint32_t index)
{
    struct lease *lease = &channel->leases[index];
    lease_unpin(lease);
    STOP_POINT(lease_unpinned);
    atomic_fetch_and(&channel->lease_bits[index / LEASE_GROUP],
                     ~(UINT64_C(1) << index % LEASE_GROUP));
    STOP_POINT(lease_unlisted);
    store_release(&lease->word,
                  lease_word(lease_generation(load_relaxed(&lease->word)), 0, LEASE_FREE));
}

bool lease_drop(const struct channel *channel, uint32_t index, uint64_t word)
{
    if (!atomic_compare_exchange_strong(
            &channel->leases[index].word, &word,
            lease_word(lease_generation(word), LEASE_OWNER_DAEMON, LEASE_IDLE)))
        return false;
    lease_free(channel, index);
    return true;
}

enum lease_state lease_return(const struct channel *channel, struct lease *lease, uint64_t word)
{
    uint32_t subscription = load_relaxed(&lease->subscription);
    uint32_t tries = load_relaxed(&lease->deliveries) - load_relaxed(&lease->deliveries_forgiven);
    enum lease_state state =
        tries >= load_relaxed(&channel->header->max_deliveries) ? LEASE_SPENT : LEASE_RETURNED;
    store_relaxed(&lease->deadline, NEVER); /* or its next holder would seem late at once */
    STOP_POINT(lease_returning);
    if (!lease_change(lease, word, state))
        return LEASE_FREE;
    STOP_POINT(lease_returned);
    if (subscription < channel_subscription_slots(channel))
        atomic_fetch_add(&channel->subscriptions[subscription].returns,
                         RETURN_OF(lease - channel->leases));
    STOP_POINT(lease_return_counted);
    return state;
}

void lease_describe(struct lease *lease, uint32_t subscription, const struct walker *walker)
{
    /* Releases, so that whoever reads these cannot then succeed with a CAS from the old word. */
    store_release(&lease->seq, walker->position.seq);
    store_release(&lease->subscription, subscription);
    store_release(&lease->ring, walker->ring);
    store_release(&lease->ticket, walker->ticket);
    store_release(&lease->size, record_size(walker->word));
    store_release(&lease->expiry_s, MIN((uint64_t)walker->expiry / NS_PER_S + 1, UINT32_MAX));
    store_release(&lease->units[0], walker->unit + 1);
    store_release(&lease->units[1],
                  walker->word & RECORD_EXTENT ? record_unit(walker->word) + 1 : 0);
    store_release(&lease->deliveries, 1);
    store_release(&lease->deliveries_forgiven, 0);
}

void lease_copy(struct lease *copy, const struct lease *lease)
{
#define COPY(field) store_release(&copy->field, load_acquire(&lease->field))
    COPY(seq);
    COPY(ticket);
    COPY(subscription);
    COPY(ring);
    COPY(size);
    COPY(expiry_s);
    COPY(units[0]);
    COPY(units[1]);
    COPY(deliveries);
    COPY(deliveries_forgiven);
#undef COPY
}

enum lease_state lease_revoke(struct channel *channel, struct lease *lease, uint64_t word,
                              uint32_t *hint)
{
    int index = lease_allocate(channel, LEASE_OWNER_DAEMON, hint);
    if (index < 0)
        return LEASE_FREE; /* it stays with its owner until a lease is free */
    struct lease *copy = &channel->leases[index];
    lease_copy(copy, lease);
    uint64_t held =
        lease_word(lease_generation(load_relaxed(&copy->word)) + 1, LEASE_OWNER_DAEMON, LEASE_HELD);
    store_release(&copy->word, held);
    STOP_POINT(revocation_copied);
    atomic_fetch_add(&channel->own_lease_moves, 1);
    atomic_fetch_add(&channel->signals->lease_moves, 1);
    STOP_POINT(revocation_announced);
    if (lease_change(lease, word, LEASE_IDLE)) {
        STOP_POINT(revocation_done);
        return lease_return(channel, copy, held);
    }
    lease_drop(channel, index, held);
    return LEASE_FREE;
}

static bool holds_unit(const struct lease *lease, uint32_t unit)
{
    return load_acquire(&lease->units[0]) == unit + 1 || load_acquire(&lease->units[1]) == unit + 1;
}

bool lease_pins(const struct channel *channel, uint32_t unit)
{
    /* Without the hint, many parked messages would each cost a scan past the others. */
    _Atomic uint32_t *hint = &channel->blocks[unit].last_lease;
    uint32_t last = load_relaxed(hint);
    if (last < lease_backed_count(channel) && holds_unit(&channel->leases[last], unit))
        return true;

    uint64_t moves = lease_moves(channel);
    for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);) {
        if (holds_unit(scan.lease, unit)) {
            store_relaxed(hint, scan.index);
            return true;
        }
    }
    return lease_moves(channel) != moves;
}

void lease_confirm_named(const struct channel *channel, uint32_t subscription, uint32_t ring,
                         uint64_t cursor)
{
    uint32_t slot = cursor_taker(cursor) - 1;
    if (slot >= channel_consumer_slots(channel))
        return;
    uint32_t index = load_acquire(&channel->consumers[slot].attempt);
    if (index >= lease_backed_count(channel))
        return;
    struct lease *lease = &channel->leases[index];
    uint64_t word = load_acquire(&lease->word);
    if (lease_state(word) == LEASE_TAKING && lease_owner(word) == slot &&
        load_acquire(&lease->subscription) == subscription && load_acquire(&lease->ring) == ring &&
        cursor_word(load_acquire(&lease->seq) + 1, slot + 1) == cursor)
        lease_change(lease, word, LEASE_HELD);
}

uint64_t lease_skip_to(const struct channel *channel, uint32_t subscription, uint32_t ring,
                       uint64_t seq)
{
    _Atomic uint64_t *cursor = &channel_cursor(channel, subscription, ring)->seq;
    for (uint64_t word = load_acquire(cursor); cursor_seq(word, seq) < seq;) {
        lease_confirm_named(channel, subscription, ring, word);
        if (atomic_compare_exchange_strong(cursor, &word, cursor_word(seq, 0)))
            return seq - cursor_seq(word, seq);
    }
    return 0;
}
