/* A subscription's place in one ring.
 *
 * A consumer's own cursor is a position that it stores. That of a subscription with leases is moved
 * by CAS, so it has no count of bytes. Its `seq` word also names the consumer that moved it last
 * (lease.h), and its `bytes` word keeps where the subscription began. */
#pragma once

#include "shm/channel.h"

/* A word is  taker:15 | seq:49,  where the taker is a consumer's slot + 1, or 0. */
#define CURSOR_SEQ_BITS 49
#define CURSOR_SEQ_MASK ((UINT64_C(1) << CURSOR_SEQ_BITS) - 1)

/* Marks a `bytes` word that holds a start. As a count, it is too large to be anyone's least. */
#define CURSOR_NO_BYTES (UINT64_C(1) << 63)

static inline uint64_t cursor_word(uint64_t seq, uint32_t taker)
{
    return (uint64_t)taker << CURSOR_SEQ_BITS | (seq & CURSOR_SEQ_MASK);
}

static inline uint32_t cursor_taker(uint64_t word)
{
    return word >> CURSOR_SEQ_BITS;
}

/* Restores the high bits from any recent count in that ring, such as its floor. */
static inline uint64_t cursor_seq(uint64_t word, uint64_t nearby)
{
    uint64_t beyond = nearby + (UINT64_C(1) << 40);
    return beyond - ((beyond - word) & CURSOR_SEQ_MASK);
}

/* A ring that is newer than the subscription starts with both words 0. */
static inline bool cursor_has_bytes(struct position cursor)
{
    return cursor.bytes != 0 && cursor.bytes < CURSOR_NO_BYTES;
}

/* Where a subscription with leases began. */
static inline uint64_t cursor_start(struct position cursor)
{
    return cursor.bytes & ~CURSOR_NO_BYTES;
}

static inline struct position cursor_load(const struct channel *channel, uint32_t subscription,
                                          uint32_t ring, uint64_t nearby)
{
    struct position position = position_load(channel_cursor(channel, subscription, ring));
    position.seq = cursor_seq(position.seq, nearby);
    return position;
}
