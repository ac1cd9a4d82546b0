/* Steps through the records of one ring without holding it back.
 *
 * A walker pins nothing. It copies a header, then checks that the block's owner word has not
 * changed; if it has, the floor has passed the walker, which starts again from the floor.
 * A chain block is not reused until the floor is *past* its end, so a walker that waits at the end
 * of a ring can trust the word in front of it for as long as the floor is not ahead of it. */
#pragma once

#include "shm/pool.h"
#include "shm/record.h"

/* All zeros is a walker that walker_init() has yet to see. */
struct walker {
    const char *at, *end; /* the next record, or NULL if it must be looked up; its block's end */
    struct position position;
    const _Atomic uint64_t *floor;

    /* The next record, as of the last walker_peek(); `word` is 0 until then. */
    uint64_t word, ticket;
    int64_t sent, expiry;
    struct origin origin;

    uint64_t owner; /* of its block */
    uint32_t unit, ring;
    bool is_journal; /* it may read a transaction that is only prepared */
};

/* Leaves its place alone, so it may be repeated. */
static inline void walker_init(struct walker *walker, const struct channel *channel, uint32_t ring)
{
    walker->ring = ring;
    walker->floor = &channel_ring(channel, ring)->floor;
}

/* Moves forward to message `seq`, or to the floor if that is further. The messages before `seq`
 * are known to be committed. */
int walker_seek(struct walker *walker, struct channel *channel, uint64_t seq);

/* Moves up to the floor and reads the next record. Returns 1, or 0 at the end of the ring. */
int walker_peek(struct walker *walker, struct channel *channel);

/* Reads message `seq` in a block that is pinned, wherever the floor is. A walker that is kept
 * between calls need not start from the top of the block each time. */
int walker_revisit(struct walker *walker, struct channel *channel, uint32_t unit, uint64_t seq);

/* For one who has copied a payload without pinning it: whether the copy is good. */
bool walker_payload_was_intact(const struct walker *walker, const struct channel *channel);

/* Finds the payload of the peeked message. */
int walker_payload(const struct walker *walker, struct channel *channel, const char **payload);

/* Passes the record that walker_peek() found. */
static inline void walker_step(struct walker *walker)
{
    walker->at += record_footprint(walker->word);
    position_add(&walker->position, (struct position){ 1, record_size(walker->word) });
    walker->word = 0;
}

/* For a walker whose last peek found nothing: whether the next would find nothing too. */
ALWAYS_INLINE bool walker_still_idle(const struct walker *walker)
{
    return load_unpinned(walker->at) == 0 && load_relaxed(walker->floor) <= walker->position.seq;
}
