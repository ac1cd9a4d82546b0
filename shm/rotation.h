/* The usual case of when-full=oldest: one producer goes on sending into one ring, with no TTL,
 * behind a consumer that has stalled, and each message takes the place of the oldest.
 *
 * That needs no census. The ring holds all that is stored, and while the epoch stays there is no
 * other producer, and no subscription but the slowest that could take a lease. So the count is
 * exact for as long as that one's cursor stays where it was. */
#pragma once

#include "shm/drop.h"
#include "shm/walker.h"

/* How far ahead it asks for the headers of the messages that it will drop. */
#define ROTATION_READ_AHEAD 2048

/* All zeros while there is none. */
struct rotation {
    const struct shared_position *tail; /* of the ring */
    _Atomic uint64_t *floor;
    struct walker *front;
    const _Atomic uint64_t *cursor;
    uint64_t cursor_word;
    struct position capacity;
    size_t size_limit; /* a message below it needs no extent, and is not too large */
};

/* Returns its size, or -1 if it is not plain or a peer has moved the floor. */
ALWAYS_INLINE int64_t rotation_drop_oldest(const struct rotation *rotation, struct channel *channel,
                                           struct drop_count *drops)
{
    struct walker *front = rotation->front;
    struct position start = front->position;
    uint64_t word = load_unpinned(front->at);
    const char *next = front->at + record_plain_footprint(record_size(word));
    if (unlikely(!record_is_plain(word) || next >= front->end))
        return -1;

    /* If the floor is still there, the block was the ring's when that header was read. */
    drop_declare(drops, 1);
    STOP_POINT(rotation_declared);
    if (unlikely(!atomic_compare_exchange_strong(rotation->floor, &(uint64_t){ start.seq },
                                                 start.seq + 1))) {
        drop_declare(drops, 0);
        return -1;
    }
    STOP_POINT(rotation_floor_raised);
    drop_conclude(drops, 1, channel->signals, front->ring, start.seq + 1);
    PROBE_DISCARD(channel, "evicted", 1);
    front->at = next;
    front->position = (struct position){ start.seq + 1, start.bytes + record_size(word) };
    front->word = 0;
    __builtin_prefetch(next + ROTATION_READ_AHEAD);
    return (int64_t)record_size(word);
}

/* Drops enough to make room for a message of `size` bytes. False: only a census can go on. */
ALWAYS_INLINE bool rotation_make_room(const struct rotation *rotation, struct channel *channel,
                                      size_t size, struct drop_count *drops)
{
    if (unlikely(size >= rotation->size_limit) ||
        unlikely(load_relaxed(rotation->cursor) != rotation->cursor_word))
        return false;
    struct position start = rotation->front->position, end = position_load(rotation->tail);
    bool is_at_limit = end.seq - start.seq >= rotation->capacity.seq;
    int64_t surplus_bytes = (int64_t)(end.bytes - start.bytes + size - rotation->capacity.bytes);
    for (; is_at_limit || surplus_bytes > 0; is_at_limit = false) {
        int64_t freed = rotation_drop_oldest(rotation, channel, drops);
        if (unlikely(freed < 0))
            return false;
        surplus_bytes -= freed;
    }
    return true;
}
