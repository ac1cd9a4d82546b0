#include "shm/pool.h"

#include "shm/lease.h"

static uint64_t next_owner(uint64_t old, enum block_kind kind, uint32_t holder, uint32_t span)
{
    return ((old >> 32) + 1) << 32 | (uint64_t)holder << 16 | span << 2 | kind;
}

/* For a word that nobody else may change. */
static void set_owner(struct block *block, enum block_kind kind, uint32_t holder, uint32_t span)
{
    store_release(&block->owner, next_owner(load_relaxed(&block->owner), kind, holder, span));
}

static bool is_finished(const struct channel *channel, uint32_t unit, uint64_t owner)
{
    uint32_t ring = block_holder(owner);
    return ring < channel->geometry.max_producers * LANES &&
           load_acquire(&channel_ring(channel, ring)->floor) >=
               load_acquire(&channel->blocks[unit].free_at);
}

static bool consumer_pins(const struct channel *channel, uint32_t unit)
{
    uint32_t consumers = channel_consumer_slots(channel);
    for (uint32_t consumer = 0; consumer < consumers; consumer++)
        for (unsigned i = 0; i < PINS; i++)
            if (load_acquire(&channel->consumers[consumer].pins[i]) == unit + 1) /* [unread] */
                return true;
    return false;
}

static bool is_pinned(const struct channel *channel, uint32_t unit)
{
    full_fence(); /* [pinned] partner: pool_pin() */
    /* A block passes from a pin to a lease when a message is taken, and back for a browser. */
    STOP_POINT(block_seen_finished);
    if (consumer_pins(channel, unit))
        return true;
    if (!lease_backed_count(channel))
        return false;
    if (lease_pins(channel, unit))
        return true;
    full_fence(); /* [pinned] partner: pins_hold_leased() */
    return consumer_pins(channel, unit);
}

bool pool_is_wanted(const struct channel *channel, uint32_t unit, uint64_t owner)
{
    return block_kind(owner) == BLOCK_CLAIMED ||
           (block_kind(owner) != BLOCK_FREE && !is_finished(channel, unit, owner));
}

bool pool_is_spare(const struct channel *channel, uint32_t unit, uint64_t owner)
{
    if (block_kind(owner) == BLOCK_FREE)
        return true;
    return !pool_is_wanted(channel, unit, owner) && !is_pinned(channel, unit);
}

bool pool_pin(const struct channel *channel, _Atomic uint32_t *pin, uint32_t unit, uint64_t owner)
{
    store_release(pin, unit + 1); /* [unread] for the block that it held before */
    STOP_POINT(pin_stored);
    full_fence(); /* [pinned] partner: is_pinned() */
    if (!is_finished(channel, unit, owner) && load_acquire(&channel->blocks[unit].owner) == owner)
        return true;
    pool_unpin(pin);
    return false;
}

void pool_assign(struct channel *channel, uint32_t unit, enum block_kind kind, uint32_t ring,
                 struct position first, uint64_t free_at)
{
    struct block *block = &channel->blocks[unit];
    position_publish(&block->first, first);
    store_release(&block->free_at, free_at);
    STOP_POINT(block_described);
    set_owner(block, kind, ring, block_span(load_relaxed(&block->owner)));
}

void pool_free(struct channel *channel, uint32_t unit)
{
    struct block *block = &channel->blocks[unit];
    set_owner(block, BLOCK_FREE, 0, block_span(load_relaxed(&block->owner)));
}

void pool_shorten(struct channel *channel, uint32_t slot, uint32_t unit, uint32_t span)
{
    struct block *head = &channel->blocks[unit];
    uint64_t owner = load_relaxed(&head->owner);
    if (block_span(owner) <= span)
        return;
    set_owner(head + span, BLOCK_CLAIMED, slot, block_span(owner) - span);
    STOP_POINT(block_rest_marked);
    set_owner(head, block_kind(owner), block_holder(owner), span);
    STOP_POINT(block_shortened);
    pool_free(channel, unit + span);
}

/* Returns the length of the block that it claimed, or 0. Unused space is cut to `wanted`. */
static int claim_one(struct channel *channel, uint32_t slot, uint32_t unit, uint32_t wanted)
{
    _Atomic uint64_t *word = &channel->blocks[unit].owner;
    uint64_t owner = load_acquire(word);
    uint32_t span = owner ? block_span(owner) : wanted;
    bool fits = span > 0 && unit + span <= pool_backed_units(channel);
    if (owner && !fits)
        return channel_damaged(channel, "a block has no length, or ends past the arena");
    if (!fits || !pool_is_spare(channel, unit, owner) ||
        !atomic_compare_exchange_strong(word, &owner, next_owner(owner, BLOCK_CLAIMED, slot, span)))
        return 0;
    /* Whoever sees what is written to the block next also sees that its owner changed. */
    atomic_thread_fence(memory_order_release);
    STOP_POINT(block_claimed);
    return (int)span;
}

/* Makes one block of exactly `span` units from the blocks that start at `first`. Returns whether
 * it did. */
static int claim_run(struct channel *channel, uint32_t slot, uint32_t first, uint32_t span)
{
    struct block *head = &channel->blocks[first];
    int held = claim_one(channel, slot, first, span);
    if (held <= 0)
        return held;
    while ((uint32_t)held < span) {
        int more = claim_one(channel, slot, first + held, span - held);
        if (more <= 0) {
            pool_free(channel, first);
            return more;
        }
        held += more;
        set_owner(head, BLOCK_CLAIMED, slot, held);
        STOP_POINT(block_lengthened);
    }
    pool_shorten(channel, slot, first, span);
    return true;
}

/* Finds the first run of spare blocks with `span` units, from `*start` on. Failing that, it leaves
 * `*start` at the spare blocks that end the used part of the arena, or at that end. */
static bool find_run(const struct channel *channel, uint32_t span, uint32_t *start)
{
    for (struct block_scan scan = { .unit = *start }; pool_next(channel, &scan);) {
        uint32_t end = scan.unit + block_span(scan.owner);
        if (!pool_is_spare(channel, scan.unit, scan.owner))
            *start = end;
        else if (end - *start >= span)
            return true;
    }
    return false;
}

static COLD int back_units(struct channel *channel, uint32_t end)
{
    uint32_t backed = pool_backed_units(channel);
    if (end <= backed)
        return 0;
    if (end > channel->geometry.units)
        return error_set(-ENOSPC, "peers hold all %zu bytes of the memory of channel \"%s\"",
                         channel->geometry.units * channel_unit_size(channel), channel->name);

    size_t size = (end - backed) * channel_unit_size(channel);
    char *start;
    int r = channel_units(channel, backed, size, &start);
    if (r == 0)
        r = channel_back(channel, start, size);
    if (r == 0)
        r = channel_back(channel, &channel->blocks[backed], (end - backed) * sizeof(struct block));
    STOP_POINT(units_backed);
    if (r == 0)
        raise_to(&channel->header->backed_units, end);
    return r;
}

int pool_claim(struct channel *channel, uint32_t slot, uint32_t span, uint32_t from)
{
    for (uint32_t races = 0; races < RACES_MAX; races++) {
        uint32_t start = from;
        int r = find_run(channel, span, &start) ? 0 : back_units(channel, start + span);
        STOP_POINT(block_found);
        if (r == 0 && (r = claim_run(channel, slot, start, span)) > 0)
            return (int)start;
        if (r < 0 && from == 0)
            return r;
        if (r < 0)
            from = 0;
    }
    return channel_damaged(channel, "no block can be claimed");
}
