/* Hands out the arena in blocks: runs of units, lowest first, so that a quiet channel stays small.
 *
 * Owners: a block changes hands by CAS on its owner word, which also holds its length. Hopping by
 *         lengths from unit 0 visits every block; a zero word is the end of those ever used.
 *         Nobody frees a ring's block: it can be taken once the floor reaches its `free_at`.
 * Merging: a producer claims neighbours one by one and lengthens the first. The words inside a
 *         block stay CLAIMED, so a peer that lands on one by a stale length cannot take it.
 * Pairs:  [pinned] a consumer stores a pin, fences, and checks the floor and the owner; a producer
 *         loads the floor, fences, and checks the pins.
 *         [unread] a consumer's release of a pin -> the producer's load of it.
 * Death:  at every step each unit belongs to one block, so pool_free() undoes any CLAIMED one. */
#pragma once

#include "shm/channel.h"
#include "shm/record.h"

enum block_kind {
    BLOCK_FREE,
    BLOCK_CLAIMED, /* by a producer slot */
    BLOCK_CHAIN,   /* of a ring: holds records */
    BLOCK_EXTENT,  /* of a ring: holds one large payload */
};

/* The `free_at` of the block that a ring ends in. */
#define BLOCK_STILL_OPEN UINT64_MAX

/* An owner word is  stamp:32 | holder:16 | span:14 | kind:2. Each change raises the stamp. */
#define BLOCK_SPAN_MAX 0x3fff

static inline enum block_kind block_kind(uint64_t owner)
{
    return owner & 3;
}

static inline uint32_t block_span(uint64_t owner)
{
    return owner >> 2 & BLOCK_SPAN_MAX;
}

static inline uint32_t block_holder(uint64_t owner)
{
    return owner >> 16 & 0xffff;
}

static inline bool block_is(uint64_t owner, enum block_kind kind, uint32_t holder)
{
    return block_kind(owner) == kind && block_holder(owner) == holder;
}

/* Visits the blocks:  for (struct block_scan s = { 0 }; pool_next(channel, &s);) */
struct block_scan {
    uint32_t unit;
    uint64_t owner;
};

static inline uint32_t pool_backed_units(const struct channel *channel)
{
    return MIN(load_acquire(&channel->header->backed_units), channel->geometry.units);
}

/* The most messages that can exist now, which bounds a walk whatever the counts say. */
static inline uint64_t pool_messages_max(const struct channel *channel)
{
    return pool_backed_units(channel) * channel_unit_size(channel) / sizeof(struct record);
}

/* At the end, `unit` is the first that was never used. */
static inline bool pool_next(const struct channel *channel, struct block_scan *scan)
{
    scan->unit += block_span(scan->owner);
    scan->owner = scan->unit < pool_backed_units(channel)
                      ? load_acquire(&channel->blocks[scan->unit].owner)
                      : 0;
    return block_span(scan->owner) != 0;
}

/* Claims a block of `span` units for a producer slot, and returns its first unit, or -ENOSPC. It is
 * the first that fits from `from` on, where a block starts or once did; failing that, from 0 on. */
int pool_claim(struct channel *channel, uint32_t slot, uint32_t span, uint32_t from);

/* Passes a claimed block to a ring. */
void pool_assign(struct channel *channel, uint32_t unit, enum block_kind kind, uint32_t ring,
                 struct position first, uint64_t free_at);

/* These are for a block of the caller's that no consumer can know of. */
void pool_shorten(struct channel *channel, uint32_t slot, uint32_t unit, uint32_t span);
void pool_free(struct channel *channel, uint32_t unit);

/* Whether a producer or a ring has a use for a block. */
bool pool_is_wanted(const struct channel *channel, uint32_t unit, uint64_t owner);

/* Whether it could be claimed now: it is neither wanted nor pinned. */
bool pool_is_spare(const struct channel *channel, uint32_t unit, uint64_t owner);

/* Pins a block in one of a consumer's pins. False if it has ceased to be that of `owner`, or may
 * cease at any moment. */
bool pool_pin(const struct channel *channel, _Atomic uint32_t *pin, uint32_t unit, uint64_t owner);

static inline void pool_unpin(_Atomic uint32_t *pin)
{
    store_release(pin, 0); /* [unread] partner: is_pinned() */
}
