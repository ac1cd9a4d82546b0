#include "shm/tail.h"

#include "shm/walker.h"

static bool ring_exists(const struct channel *channel, uint32_t ring)
{
    return channel_lanes(&channel->slots[ring / LANES]) & 1u << ring % LANES;
}

static int find_end(struct tail *tail, struct channel *channel, uint32_t ring, struct position *end)
{
    *tail = (struct tail){ .sent = TAIL_STATE_ALL,
                           .count = &channel_ring(channel, ring)->tail,
                           .number = ring,
                           .lane = ring % LANES,
                           .lane_bit = 1u << ring % LANES };
    if (!ring_exists(channel, ring))
        return 0;

    /* A writer that died may have committed more than it counted. */
    struct walker walker = { 0 };
    walker_init(&walker, channel, ring);
    int r = walker_seek(&walker, channel, tail_position(tail).seq);
    uint64_t limit = walker.position.seq + pool_messages_max(channel);
    while (r >= 0 && (r = walker_peek(&walker, channel)) > 0) {
        if (walker.position.seq >= limit)
            return channel_damaged(channel, "a ring has no end");
        if (walker.word & RECORD_GATED)
            store_release(&((struct record *)walker.at)->word,
                          walker.word & ~(uint64_t)RECORD_GATED);
        walker_step(&walker);
    }
    if (r < 0)
        return r;
    tail->at = (char *)walker.at;
    tail->end = (char *)walker.end;
    tail->unit = walker.unit;
    *end = walker.position;
    /* This undoes a transaction that starts here. */
    store_relaxed(&((struct record *)tail->at)->word, 0);
    return 0;
}

int tail_open(struct tail *tail, struct channel *channel, uint32_t ring)
{
    return find_end(tail, channel, ring, &(struct position){ 0 });
}

static void link_to(struct tail *tail, uint32_t unit)
{
    store_release(&((struct record *)tail->at)->word, record_word(0, unit, RECORD_LINK));
}

int tail_extend(struct tail *tail, struct channel *channel, uint32_t unit, uint32_t span)
{
    size_t size = span * channel_unit_size(channel);
    char *start;
    int r = channel_units(channel, unit, size, &start);
    if (r < 0) {
        pool_free(channel, unit);
        return r;
    }
    store_relaxed(&((struct record *)start)->word, 0);

    bool first = !tail->at;
    if (!first)
        store_release(&channel->blocks[tail->unit].free_at, tail_position(tail).seq + 1);
    STOP_POINT(ring_block_closed);
    pool_assign(channel, unit, BLOCK_CHAIN, tail->number, tail_position(tail), BLOCK_STILL_OPEN);
    STOP_POINT(ring_block_assigned);
    if (!first)
        link_to(tail, unit);
    STOP_POINT(ring_block_linked);
    store_release(&channel_ring(channel, tail->number)->tail_unit, unit);
    STOP_POINT(ring_block_named);
    if (first) {
        atomic_fetch_or(&channel->slots[tail->number / LANES].lanes, tail->lane_bit);
        STOP_POINT(ring_listed);
        atomic_fetch_add(&channel->signals->roster, 1);
    }

    tail->at = start;
    tail->end = start + size;
    tail->unit = unit;
    tail->sent = TAIL_STATE_ALL;
    return 0;
}

/* Settles one block that a dead producer may have left half way into a ring. */
static void recover_block(struct channel *channel, struct tail *tail, struct block_scan block)
{
    uint64_t free_at = load_acquire(&channel->blocks[block.unit].free_at);
    uint64_t first_seq = load_acquire(&channel->blocks[block.unit].first.seq);
    if (load_relaxed(&channel->blocks[block.unit].owner) != block.owner)
        return; /* it was finished, and a live producer has taken it */

    if (block_kind(block.owner) == BLOCK_EXTENT) {
        if (free_at > tail_position(tail).seq)
            pool_free(channel, block.unit);
    } else if (!tail->at || first_seq > tail_position(tail).seq) {
        pool_free(channel, block.unit);
    } else if (free_at == BLOCK_STILL_OPEN && block.unit != tail->unit) {
        link_to(tail, block.unit); /* a walker may have found it already, so it has to stay */
        tail->unit = block.unit;
    }
}

/* Finds where each ring really ends, and publishes that. A transaction that was prepared may be on
 * disk, so it goes ahead. */
static int recover_ends(struct channel *channel, uint32_t slot, struct tail tails[LANES])
{
    _Atomic uint64_t *transaction = &channel->slots[slot].transaction;
    uint64_t word = load_acquire(transaction), phase = word % TRANSACTION_PHASES;
    if (phase == TRANSACTION_PREPARED)
        store_release(transaction, word - phase + TRANSACTION_COMMITTED);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        STOP_POINT(recovery_before_lane);
        struct position end = { 0 };
        int r = find_end(&tails[lane], channel, slot * LANES + lane, &end);
        if (r < 0)
            return r;
        position_publish(tails[lane].count, end);
    }
    store_release(transaction, word - phase + TRANSACTION_PHASES);
    return 0;
}

int tail_recover(struct channel *channel, uint32_t slot)
{
    struct tail tails[LANES];
    int r = recover_ends(channel, slot, tails);
    if (r < 0)
        return r;
    STOP_POINT(recovery_ends_published);
    for (struct block_scan scan = { 0 }; pool_next(channel, &scan);) {
        enum block_kind kind = block_kind(scan.owner);
        uint32_t holder = block_holder(scan.owner);
        if (block_is(scan.owner, BLOCK_CLAIMED, slot))
            pool_free(channel, scan.unit);
        else if ((kind == BLOCK_CHAIN || kind == BLOCK_EXTENT) && holder / LANES == slot)
            recover_block(channel, &tails[holder % LANES], scan);
    }
    STOP_POINT(recovery_blocks_settled);
    for (struct tail *tail = tails; tail < tails + LANES; tail++) {
        if (!tail->at)
            continue;
        store_release(&channel->blocks[tail->unit].free_at, BLOCK_STILL_OPEN);
        store_release(&channel_ring(channel, tail->number)->tail_unit, tail->unit);
    }
    return 0;
}
