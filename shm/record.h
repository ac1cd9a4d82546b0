/* One message in a ring:  record | payload, padded to 16 bytes | [record_times] | [origin].
 *
 * The time and the origin hold for later records until one states them again, so most messages
 * carry 16 bytes besides their payload. The first record of a block states both. They come last so
 * that a payload can be written in place before it is known whether they are needed.
 * Pairs: [filled] tail_commit() -> whoever loads `word`: the record is complete, and the next
 *        record's word is zero, before this word is not. */
#pragma once

#include "shm/base.h"

#define RECORD_ALIGN ((size_t)16)

/* A word is  size:32 | unit:23 | flags:9. */
enum record_flag {
    RECORD_MESSAGE = 1 << 0,
    RECORD_TIMES = 1 << 1,
    RECORD_ORIGIN = 1 << 2,
    RECORD_EXTENT = 1 << 3,     /* the payload is not here: it is the block at `unit` */
    RECORD_LINK = 1 << 4,       /* not a message: the ring goes on in the block at `unit` */
    RECORD_PROPERTIES = 1 << 5, /* the payload ends with them, then with their size in 2 bytes */
    RECORD_GATED = 1 << 6,      /* it, and all after it, wait for their transaction to commit */

    /* Only the journal looks at these. */
    RECORD_TRANSACTED = 1 << 7,
    RECORD_TRANSIENT = 1 << 8,
};

#define RECORD_UNIT_LIMIT (1u << 23)

struct record {
    _Atomic uint64_t word;
    _Atomic uint64_t ticket;
};

struct record_times {
    _Atomic int64_t sent;   /* since the Unix epoch */
    _Atomic int64_t expiry; /* on EXPIRY_CLOCK */
};

struct origin {
    uint64_t sender;
    int32_t pid;
    uint32_t uid;
    uint64_t serial_mask; /* 0 turns ids off */
    uint64_t discarded;   /* the channel's count of discarded sends, when this one was stored */
};

#define RECORD_OVERHEAD_MAX                                                                        \
    (sizeof(struct record) + sizeof(struct record_times) + sizeof(struct origin) + RECORD_ALIGN)

ALWAYS_INLINE uint64_t record_word(uint64_t size, uint32_t unit, unsigned flags)
{
    return size << 32 | (uint64_t)unit << 9 | flags;
}

ALWAYS_INLINE size_t record_size(uint64_t word)
{
    return word >> 32;
}

ALWAYS_INLINE uint32_t record_unit(uint64_t word)
{
    return (uint32_t)word >> 9;
}

/* Whether it is a message with its payload in place, and nothing else. */
ALWAYS_INLINE bool record_is_plain(uint64_t word)
{
    return (word & (RECORD_TRANSACTED - 1)) == RECORD_MESSAGE;
}

ALWAYS_INLINE size_t record_plain_footprint(size_t size)
{
    return sizeof(struct record) + align_up(size, RECORD_ALIGN);
}

/* Where the times or the origin start. */
ALWAYS_INLINE size_t record_trailer_offset(uint64_t word)
{
    return record_plain_footprint(word & RECORD_EXTENT ? 0 : record_size(word));
}

/* The distance to the next record. */
ALWAYS_INLINE size_t record_footprint(uint64_t word)
{
    return record_trailer_offset(word) + (word & RECORD_TIMES ? sizeof(struct record_times) : 0) +
           (word & RECORD_ORIGIN ? sizeof(struct origin) : 0);
}

ALWAYS_INLINE bool ticket_before(uint64_t a, uint64_t b)
{
    return (int64_t)(a - b) < 0;
}

/* Loads from a block that is not pinned, and may be in use for something else by now. The caller
 * checks afterwards that it was not, as with a seqlock; ThreadSanitizer cannot follow that. */
__attribute__((no_sanitize("thread"))) static inline uint64_t load_unpinned(const void *address)
{
    return __atomic_load_n((const uint64_t *)address, __ATOMIC_ACQUIRE);
}
