/* The usual case of receiving: further messages from one block, for a consumer whose cursor is
 * its own. The reader opens a streak once it has chosen and pinned a message the long way, and all
 * that could end the streak is then a few loads.
 *
 * A streak guesses that the next record is plain, and as long as the last. So the CPU can go on to
 * the record after it without waiting for this one's header to arrive. */
#pragma once

#include <string.h>

#include "shm/merge.h"

/* How far ahead a consumer asks for the lines that it is about to read. */
#define READ_AHEAD 2048

/* All zeros is a streak that is closed. */
struct streak {
    const char *at, *end; /* the next record, and its block's end */
    uint64_t word;        /* the guess */
    size_t footprint;
    const char *guess_end; /* a record like the guess can start only before this */
    uint64_t ticket_limit;
    uint64_t serial_mask;
    struct position position;
    struct shared_position *cursor;
    struct lanebus_message like; /* what a plain record inherits */
};

ALWAYS_INLINE void streak_guess(struct streak *streak, uint64_t word)
{
    streak->word = word;
    streak->like.size = record_size(word);
    streak->footprint = record_plain_footprint(streak->like.size);
    streak->guess_end = streak->end - MIN(streak->footprint, (size_t)(streak->end - streak->at));
}

/* For the ring that is taken out of the merge, after `latest` has come from it. The streak stays
 * closed if the next message is unlikely to belong to it. */
void streak_open(struct streak *streak, struct merge *merge, const struct source *source,
                 const struct lanebus_message *latest);

static inline void streak_close(struct streak *streak, struct source *source)
{
    source->walker.at = streak->at;
    source->walker.position = streak->position;
    source->walker.sent = streak->like.time_ns;
    source->accounted = streak->position.seq;
    streak->at = streak->guess_end = NULL;
}

ALWAYS_INLINE uint64_t streak_word_at(const char *at)
{
    return load_acquire(&((const struct record *)at)->word); /* [filled] partner: tail_commit() */
}

/* For one who polls. A short record's second line is asked for too, so that the two arrive side by
 * side; with a longer one that would only get in its producer's way. */
ALWAYS_INLINE bool streak_is_dry(const struct streak *streak)
{
    if (streak->footprint < (size_t)2 * CACHE_LINE)
        __builtin_prefetch(streak->at + streak->footprint - 1);
    return streak_word_at(streak->at) == 0;
}

/* Whether the record at `at` is as the streak guesses, and comes before those of other rings. */
ALWAYS_INLINE bool streak_includes(const struct streak *streak, const char *at, uint64_t *ticket)
{
    const struct record *record = (const struct record *)at;
    if (unlikely((uintptr_t)at >= (uintptr_t)streak->guess_end) ||
        unlikely(streak_word_at(at) != streak->word))
        return false;
    *ticket = load_relaxed(&record->ticket);
    return likely(ticket_before(*ticket, streak->ticket_limit));
}

ALWAYS_INLINE void streak_describe(const struct streak *streak, const char *at, uint64_t ticket,
                                   struct lanebus_message *restrict message)
{
    const size_t alike = offsetof(struct lanebus_message, missed);
    memcpy((char *)message + alike, (const char *)&streak->like + alike, sizeof *message - alike);
    message->data = at + sizeof(struct record);
    message->size = streak->like.size;
    message->serial = ticket & streak->serial_mask;
}

/* Moves the cursor past messages that end at `end`. */
ALWAYS_INLINE void streak_advance(struct streak *streak, const struct merge *merge, const char *end,
                                  const struct lanebus_message *messages, struct position amount)
{
    STOP_POINT(plain_message_chosen);
    streak->at = end;
    position_add(&streak->position, amount);
    position_publish(streak->cursor, streak->position);
    for (size_t i = 0; i < amount.seq; i++)
        PROBE(receive, merge->channel, streak->like.priority, messages[i].size, messages[i].serial,
              streak->like.sender);
    STOP_POINT(plain_cursor_moved);
}

/* Takes the next message, if it is as the streak guesses. */
ALWAYS_INLINE bool streak_take_guessed(struct streak *streak, const struct merge *merge,
                                       struct lanebus_message *message)
{
    const char *at = streak->at;
    uint64_t ticket;
    if (!streak_includes(streak, at, &ticket) || !merge_is_quiet(merge))
        return false;
    __builtin_prefetch(at + READ_AHEAD);
    streak_describe(streak, at, ticket, message);
    streak_advance(streak, merge, at + streak->footprint, message,
                   (struct position){ 1, streak->like.size });
    return true;
}

/* Returns whether the record at `at` is plain, and then makes it the guess. */
ALWAYS_INLINE bool streak_guess_at(struct streak *streak, const char *at)
{
    uint64_t word = streak_word_at(at);
    if (record_is_plain(word))
        streak_guess(streak, word);
    return record_is_plain(word);
}

/* Takes the next message of an open streak, if it has times or properties of its own. */
bool streak_take_detailed(struct streak *streak, const struct merge *merge,
                          struct lanebus_message *message);

/* Takes up to `capacity` plain messages, and returns how many. */
size_t streak_take_batch(struct streak *streak, const struct merge *merge,
                         struct lanebus_message *messages, size_t capacity);
