/* The writing end of a ring. A ring has one writer, so appending takes no locked instruction.
 *
 * Owners: the producer in the ring's slot; after its death, the daemon until it hands the slot on.
 * Growing: close the old block, assign the new one, link them, and name the new one as the last.
 * Death:  a record that was not committed is overwritten by the next producer. tail_recover()
 *         counts those that were, and finishes or undoes a link or a transaction. */
#pragma once

#include "shm/pool.h"
#include "shm/record.h"

/* As `sent`: the next record must state its time and its origin. */
#define TAIL_STATE_ALL (-1)

struct tail {
    char *at, *end; /* the next record and the end of its block; NULL until the ring is in use */
    int64_t sent;   /* the time that the next record would inherit */
    struct shared_position *count; /* the ring's tail, or a private one during a transaction */
    uint32_t unit;
    uint16_t number, lane_bit;
    uint32_t lane; /* for a probe: gdb cannot read every one-byte register */

    /* The writer's stretch in this ring: the address and the position up to which it has paid. */
    uintptr_t paid_end; /* less a header, so that a check need only add the payload's size */
    struct position paid;
};

static inline struct position tail_position(const struct tail *tail)
{
    return position_load(tail->count);
}

/* Takes up a ring where its last writer left it. */
int tail_open(struct tail *tail, struct channel *channel, uint32_t ring);

/* Goes on in a block that the producer has claimed. The first call brings the ring into being. */
int tail_extend(struct tail *tail, struct channel *channel, uint32_t unit, uint32_t span);

/* Repairs the rings of a slot whose producer is gone, and frees the blocks that it held. */
int tail_recover(struct channel *channel, uint32_t slot);

/* Whether the block has room for a record with this much payload in it, and for the word after. */
ALWAYS_INLINE bool tail_fits(const struct tail *tail, size_t size)
{
    return size + RECORD_OVERHEAD_MAX < (size_t)(tail->end - tail->at);
}

/* Sends the record at `at`, the tail, of which all but the first 16 bytes are written. */
ALWAYS_INLINE void tail_commit(struct tail *tail, char *at, uint64_t word, size_t size,
                               size_t footprint, uint64_t ticket)
{
    struct record *record = (struct record *)at, *next = (struct record *)(at + footprint);
    struct shared_position *count = tail->count;
    struct position position = { load_relaxed(&count->seq) + 1,
                                 load_relaxed(&count->bytes) + size };

    store_relaxed(&next->word, 0);
    store_relaxed(&record->ticket, ticket);
    STOP_POINT(record_written);
    store_release(&record->word, word); /* [filled] */
    tail->at = (char *)next;
    STOP_POINT(record_committed);
    position_publish(count, position);
    STOP_POINT(record_counted);
}
