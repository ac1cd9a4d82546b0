/* Picks, from all the rings of a channel, the one whose message is next: the highest rank, then the
 * lowest ticket. The rank is the lane under order=priority, and 0 under the other orders.
 *
 * Rings with a message wait in a heap; the others are idle, and are watched.
 * The rule: a message is next only if every idle ring that could outrank it was found idle, and the
 *           roster unchanged, *after* the message was seen. Whatever was sent before it is visible
 *           by then. Nothing waits for a missing ticket, so a stalled producer delays nobody.
 * Vouching: a ring's count of messages is read before that look, so that one look at the idle rings
 *           of its own rank serves its whole backlog. Each message looks at higher ranks. */
#pragma once

#include "shm/carve.h"
#include "shm/heap.h"
#include "shm/walker.h"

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

/* A word that has this value for as long as some ring stays idle. */
struct watch {
    const void *word;
    uint64_t value;
};

struct merge {
    struct channel_signals *signals;
    uint64_t roster, last_drop;
    struct watch *watches; /* as of the last merge_watch() */
    size_t watch_count;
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

/* Puts back the ring in `*taken`, if there is one, wherever its walker now is. Takes out the ring
 * whose message is next, with that message peeked; -EAGAIN if there is none. */
int merge_take(struct merge *merge, struct source **taken);

/* For the ring that is taken out, after a step past the message with `ticket`: the ticket before
 * which its further messages are next, for as long as merge_is_quiet(). */
uint64_t merge_ticket_limit(const struct merge *merge, const struct source *taken, uint64_t ticket);

/* Sets up merge_is_quiet() for the ring that is taken out. */
void merge_watch(struct merge *merge, const struct source *taken);

ALWAYS_INLINE bool merge_is_current(const struct merge *merge)
{
    const struct channel_signals *signals = merge->signals;
    return likely(load_relaxed(&signals->roster) == merge->roster) &&
           likely(load_relaxed(&signals->last_drop) == merge->last_drop);
}

/* Whether nothing has come that could outrank the ring of merge_watch(). */
ALWAYS_INLINE bool merge_is_quiet(const struct merge *merge)
{
    if (unlikely(merge->watch_count)) {
        const struct watch *watch = merge->watches, *end = watch + merge->watch_count;
        for (; watch != end; watch++)
            if (unlikely(load_unpinned(watch->word) != watch->value))
                return false;
    }
    return likely(merge_is_current(merge));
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

/* Whether all the rings but the one that is taken out are still empty. */
ALWAYS_INLINE bool merge_stays_empty(const struct merge *merge)
{
    return merge->ready.count == 0 && merge_idle_from(merge, 0) && merge_is_current(merge);
}
