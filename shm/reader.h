/* The receiving side of a channel: one consumer. It never waits.
 *
 * Taking: a message is taken by moving the ring's cursor past it, with a lease if it must be
 *         acknowledged. Its block stays pinned until the next receive, so it can be read in place
 *         whatever producers drop meanwhile.
 * Paths:  reader_next() can deliver anything, and leaves a streak open for the usual case. */
#pragma once

#include "shm/bell.h"
#include "shm/pins.h"
#include "shm/streak.h"
#include "shm/trim.h"
#include "shm/worker.h"

struct reader_options {
    uint32_t subscription; /* a browser of a whole topic has none */
    bool is_shared;        /* the daemon has made the subscription, and it outlives the consumer */
    bool gets_history;
    bool is_leased, manual_ack;
    bool lossy, browse;
    uint64_t depth;
};

struct reader {
    struct streak streak; /* in `taken` */
    struct ringer ringer;
    struct merge merge;

    struct source *taken; /* the ring that is out of the merge */
    bool is_drained;      /* its last receive found nothing, and left nothing to do */
    uint32_t replaying;   /* rings with history left */
    int failure;
    struct pins pins;
    struct worker worker;
    struct walker revisitor; /* at the latest message that came from a lease */
    struct trim trim;
    struct reader_options options;
    struct channel *channel;
    uint32_t slot;
};

void reader_init(struct reader *reader, struct channel *channel, uint32_t slot,
                 struct reader_options options, struct carver *memory);
int reader_open(struct reader *reader);

/* Does what it can without the daemon, which may be stopped. Also for one that failed to open. */
void reader_close(struct reader *reader);

/* Takes one message. With `keep`, those of the calls before stay valid too, and -EAGAIN may mean
 * that no more can be held. The caller then calls reader_notify(). */
int reader_next(struct reader *reader, struct lanebus_message *message, bool keep);

/* The priority of the message that reader_next() would take, or its error. */
int reader_peek(struct reader *reader);

/* Lets go of the last messages, as the next receive would. */
void reader_release(struct reader *reader);

static inline bool reader_is_detached(const struct reader *reader)
{
    return load_relaxed(&reader->channel->consumer_states[reader->slot]) & CONSUMER_DETACHED;
}

/* Takes one message if it belongs to the streak. */
ALWAYS_INLINE bool reader_next_in_streak(struct reader *reader, struct lanebus_message *message)
{
    struct streak *streak = &reader->streak;
    if (!streak->at)
        return false;
    if (streak_guess_at(streak, streak->at))
        return streak_take_guessed(streak, &reader->merge, message);
    return streak_word_at(streak->at) && streak_take_detailed(streak, &reader->merge, message);
}

/* A quick look, for a consumer that polls. False can also mean that only reader_next() can tell. */
ALWAYS_INLINE bool reader_stays_empty(const struct reader *reader)
{
    return (reader->streak.at ? streak_is_dry(&reader->streak) : reader->is_drained) &&
           merge_stays_empty(&reader->merge);
}

/* Wakes the producers that wait for room. One call serves any number of messages before it. */
ALWAYS_INLINE int reader_notify(struct reader *reader)
{
    return bell_notify(&reader->ringer, ALL_LANES);
}
