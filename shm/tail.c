#include "shm/tail.h"

#include "shm/walker.h"

static bool ring_exists(const struct channel *channel, uint32_t ring)
{
    return channel_lanes(&channel->slots[ring / LANES]) & 1u << ring % LANES;
}

int tail_open(struct tail *tail, struct channel *channel, uint32_t ring)
{
    *tail = (struct tail){ .sent = TAIL_STATE_ALL,
                           .ring = channel_ring(channel, ring),
                           .number = ring,
                           .lane_bit = 1u << ring % LANES };
    if (!ring_exists(channel, ring))
        return 0;

    /* A writer that died may have committed more than it counted. */
    struct walker walker = { 0 };
    walker_init(&walker, channel, ring);
    int r = walker_seek(&walker, channel, load_acquire(&tail->ring->tail.seq));
    while (r >= 0 && (r = walker_peek(&walker, channel)) > 0)
        walker_step(&walker);
    if (r < 0)
        return r;
    tail->at = (char *)walker.at;
    tail->end = (char *)walker.end;
    tail->unit = walker.unit;
    position_publish(&tail->ring->tail, walker.position);
    return 0;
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
    pool_assign(channel, unit, BLOCK_CHAIN, tail->number, tail_position(tail), BLOCK_STILL_OPEN);
    if (!first)
        link_to(tail, unit);
    store_release(&tail->ring->tail_unit, unit);
    if (first) {
        atomic_fetch_or(&channel->slots[tail->number / LANES].lanes, tail->lane_bit);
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
    if (load_relaxed(&channel->blocks[block.unit].owner) != block.owner)
        return; /* it was finished, and a live producer has taken it */

    if (block_kind(block.owner) == BLOCK_EXTENT) {
        if (free_at > tail_position(tail).seq)
            pool_free(channel, block.unit);
    } else if (!tail->at) {
        pool_free(channel, block.unit);
    } else if (free_at == BLOCK_STILL_OPEN && block.unit != tail->unit) {
        link_to(tail, block.unit); /* a walker may have found it already, so it has to stay */
        tail->unit = block.unit;
    }
}

int tail_recover(struct channel *channel, uint32_t slot)
{
    struct tail tails[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++) {
        int r = tail_open(&tails[lane], channel, slot * LANES + lane);
        if (r < 0)
            return r;
    }
    for (struct block_scan scan = { 0 }; pool_next(channel, &scan);) {
        enum block_kind kind = block_kind(scan.owner);
        uint32_t holder = block_holder(scan.owner);
        if (block_is(scan.owner, BLOCK_CLAIMED, slot))
            pool_free(channel, scan.unit);
        else if ((kind == BLOCK_CHAIN || kind == BLOCK_EXTENT) && holder / LANES == slot)
            recover_block(channel, &tails[holder % LANES], scan);
    }
    for (struct tail *tail = tails; tail < tails + LANES; tail++) {
        if (!tail->at)
            continue;
        store_release(&channel->blocks[tail->unit].free_at, BLOCK_STILL_OPEN);
        store_release(&tail->ring->tail_unit, tail->unit);
    }
    return 0;
}
