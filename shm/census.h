/* Counts what is stored: in each ring, the messages from its front to its tail. The front is the
 * least cursor among the subscriptions that hold messages, or the floor if that is further.
 * Messages before the front are stored for as long as any lease has them.
 *
 * Pairs: [joined] a census loads the tails, fences, and loads the subscriptions' states; a new
 *        subscription stores its state, fences, and starts from the tails. So a front that was
 *        found without it is not past its start. */
#pragma once

#include "shm/carve.h"
#include "shm/trim.h"

struct ring_count {
    struct position front, tail;
    uint32_t laggard; /* the subscription that was last found at the front */
};

struct ring_walkers {
    struct walker first; /* follows the front, when a producer needs to see what is there */
    struct walker kept;  /* follows the oldest message that history or a lossy consumer wants */
};

struct census {
    struct channel *channel;
    struct position lanes[LANES], leased[LANES]; /* amounts after the fronts, and before them */
    struct position pending;                     /* of commits that are under way */
    struct position total;                       /* of all three */
    struct position kept[LANES]; /* what leases hold, on either side of the fronts */
    bool has_leases, has_many_leases;
    uint64_t settled_bytes; /* before the fronts and in no lease, when those were last counted */
    uint64_t roster;
    uint32_t ring_capacity, ring_count;
    uint32_t *rings; /* the numbers of those that exist */
    struct ring_count *counts;
    struct ring_walkers *walkers; /* apart, since most censuses need none */
    struct trim trim;
    uint64_t *transactions; /* each slot's word, from before the tails were loaded */
    uint64_t *seen_leases;  /* a hash set, since several subscriptions can hold one message */
};

/* Allows for the first `slots` producer slots. */
void census_init(struct census *census, struct channel *channel, uint32_t slots,
                 struct carver *memory);

/* Lane by lane, since producers mostly use the same few: the rest then costs no memory. */
static inline size_t census_place(const struct census *census, uint32_t ring)
{
    return (size_t)(ring % LANES) * (census->ring_capacity / LANES) + ring / LANES;
}

static inline struct ring_count *census_count(const struct census *census, uint32_t ring)
{
    return &census->counts[census_place(census, ring)];
}

static inline struct ring_walkers *census_walkers(const struct census *census, uint32_t ring)
{
    struct ring_walkers *walkers = &census->walkers[census_place(census, ring)];
    if (unlikely(!walkers->first.floor)) {
        walker_init(&walkers->first, census->channel, ring);
        walker_init(&walkers->kept, census->channel, ring);
    }
    return walkers;
}

/* Counts all that is stored. */
int census_take(struct census *census);

/* The first half of that, which leaves out leases and transactions. */
int census_find_fronts(struct census *census);

/* Leaves a `total` that may be too high, and reads no lease: it takes each that is in use for a
 * message, and no bytes to be settled since census_take(). Returns 1, or 0 if it cannot tell. */
int census_overestimate(struct census *census);

static inline struct position census_stored(const struct ring_count *count)
{
    if (count->tail.seq <= count->front.seq) /* then the bytes were read at a later moment */
        return (struct position){ 0 };
    return (struct position){ count->tail.seq - count->front.seq,
                              lead(count->tail.bytes, count->front.bytes) };
}

/* Reads the record at the front of a ring into its `first` walker. Returns 0 if there is none. */
int census_peek(struct census *census, uint32_t ring);

/* Drops a ring's messages up to its `first` walker. Counts and returns how many were stored. */
uint64_t census_drop(struct census *census, uint32_t ring, struct drop_count *drops);

/* In a channel that stores messages, the subscription that holds the most in one ring. */
uint32_t census_slowest(const struct census *census);
