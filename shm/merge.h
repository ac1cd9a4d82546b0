/* Picks, from all the rings of a channel, the one whose message is next: the highest rank, then the
 * lowest ticket. The rank is the lane under order=priority, and 0 under the other orders.
 *
 * Rings with a message wait in a heap; the others are idle, and are watched.
 * The rule: a message is next only if every idle ring that could outrank it was found idle, and the
 *           roster unchanged, *after* the message was seen. Whatever was sent before it is visible
 *           by then. Nothing waits for a missing ticket, so a stalled producer delays nobody.
 * Vouching: with many idle rings of its own rank, a ring is read ahead first, so that one look at
 *           them serves its whole backlog. Higher ranks are looked at for every message. */
#pragma once

#include "shm/carve.h"
#include "shm/heap.h"
#include "shm/walker.h"

/* Up to this many idle rings are cheaper to look at each time than to vouch against. */
#define MERGE_FEW_IDLE 4

/* One ring, as a consumer sees it. */
struct source {
    struct walker walker;
    struct shared_position *cursor;
    uint64_t vouched;   /* messages before this need no look at idle rings of their own rank */
    uint64_t start;     /* messages before this are history */
    uint64_t accounted; /* messages before this are delivered, or counted as missed */
    uint32_t rank;
    uint32_t pinned; /* the unit + 1 that its pin holds */
    uint8_t pin;     /* which of the consumer's pins that is */
    bool closed;     /* it has no producer, so it need not be watched once it is empty */
};

struct idle_list {
    struct source **sources;
    uint32_t count;
};

struct merge {
    struct channel_signals *signals;
    uint64_t roster, last_drop;
    struct heap ready;
    uint32_t idle_ranks; /* a bit for each list that is not empty */
    struct idle_list idle[LANES];

    struct channel *channel;
    bool deleted;
    bool skipped; /* a walker jumped to a floor; the caller clears it */
    uint32_t ring_count;
    uint32_t *rings;        /* the numbers of those that exist */
    struct source *sources; /* by ring number */
};

void merge_init(struct merge *merge, struct channel *channel, struct carver *memory);

/* Reloads the list of rings, and sorts every one of them in afresh. */
int merge_rebuild(struct merge *merge);

/* Takes out the ring whose message is next, with that message peeked. -EAGAIN if there is none. */
int merge_take(struct merge *merge, struct source **next);

/* Returns a ring that merge_take() gave out, wherever its walker now is. */
int merge_put_back(struct merge *merge, struct source *source);

ALWAYS_INLINE bool merge_is_current(const struct merge *merge)
{
    return load_relaxed(&merge->signals->roster) == merge->roster &&
           load_relaxed(&merge->signals->last_drop) == merge->last_drop;
}

ALWAYS_INLINE bool merge_idle_from(const struct merge *merge, uint32_t lowest_rank)
{
    for (uint32_t ranks = merge->idle_ranks >> lowest_rank; unlikely(ranks); ranks &= ranks - 1) {
        const struct idle_list *list = &merge->idle[lowest_rank + __builtin_ctz(ranks)];
        for (uint32_t i = 0; i < list->count; i++)
            if (!walker_still_idle(&list->sources[i]->walker))
                return false;
    }
    return true;
}

/* For the ring that is taken out: whether the message just seen in it is next. False can also mean
 * that merge_take() has to decide. */
ALWAYS_INLINE bool merge_stays_next(const struct merge *merge, const struct source *source,
                                    uint64_t ticket)
{
    if (unlikely(merge->ready.count) &&
        !heap_before((struct heap_entry){ ticket, source->rank, 0 }, merge->ready.entries[0]))
        return false;
    if (unlikely(merge->idle_ranks)) {
        bool vouched = source->walker.position.seq < source->vouched;
        if ((!vouched && merge->idle[source->rank].count > MERGE_FEW_IDLE) ||
            !merge_idle_from(merge, source->rank + vouched))
            return false;
    }
    return merge_is_current(merge);
}

/* Whether all the other rings are still empty. */
ALWAYS_INLINE bool merge_stays_empty(const struct merge *merge)
{
    return merge->ready.count == 0 && merge_idle_from(merge, 0) && merge_is_current(merge);
}
