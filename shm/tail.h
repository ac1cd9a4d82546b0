/* The writing end of a ring. A ring has one writer, so appending takes no locked instruction.
 *
 * Owners: the producer in the ring's slot; after its death, the daemon until it hands the slot on.
 * Growing: close the old block, assign the new one, link them, and name the new one as the last.
 * Death:  a record that was not committed is overwritten by the next producer. tail_recover()
 *         counts those that were, and finishes or undoes a link. */
#pragma once

#include "shm/pool.h"
#include "shm/record.h"

/* As `sent`: the next record must state its time and its origin. */
#define TAIL_STATE_ALL (-1)

struct tail {
    char *at, *end; /* the next record and the end of its block; NULL until the ring is in use */
    int64_t sent;   /* the time that the next record would inherit */
    struct position position;
    struct ring *ring;
    uint32_t unit, number;
};

/* Takes up a ring where its last writer left it. */
int tail_open(struct tail *tail, struct channel *channel, uint32_t ring);

/* Goes on in a block that the producer has claimed. The first call brings the ring into being. */
int tail_extend(struct tail *tail, struct channel *channel, uint32_t unit, uint32_t span);

/* Repairs the rings of a slot whose producer is gone, and frees the blocks that it held. */
int tail_recover(struct channel *channel, uint32_t slot);

/* Whether a record and the word after it lie within the block. */
ALWAYS_INLINE bool tail_fits(const struct tail *tail, uint64_t word)
{
    return record_footprint(word) < (size_t)(tail->end - tail->at);
}

/* Sends the record at the tail, of which all but the first 16 bytes are written. */
ALWAYS_INLINE void tail_commit(struct tail *tail, uint64_t word, uint64_t ticket)
{
    struct record *record = (struct record *)tail->at;
    struct record *next = (struct record *)(tail->at + record_footprint(word));
    struct position position = { tail->position.seq + 1, tail->position.bytes + record_size(word) };
    struct ring *ring = tail->ring;

    store_relaxed(&next->word, 0);
    store_relaxed(&record->ticket, ticket);
    store_release(&record->word, word); /* [filled] */
    tail->at = (char *)next;
    tail->position = position;
    position_publish(&ring->tail, position);
}
