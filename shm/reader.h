/* The receiving side of a channel: one consumer's cursors, pins and count of losses. It never
 * waits.
 *
 * Taking: a message is taken by moving the ring's cursor past it. Its block stays pinned until the
 *         next receive, so it can be read in place whatever producers drop meanwhile.
 * Paths:  reader_next() can deliver anything. reader_next_plain() is the same steps for the usual
 *         case, a further message from the same block, short enough to inline. */
#pragma once

#include "shm/merge.h"
#include "shm/trim.h"

/* How far ahead a consumer asks for the lines that it is about to read. */
#define READ_AHEAD 512

/* From reader_next_plain(): only reader_next() can tell. */
#define READER_ASK_AGAIN 1

struct reader_options {
    bool lossy;
    uint64_t depth;
};

struct reader {
    struct source *plain; /* `taken`, if reader_next_plain() may go on with it */
    uint32_t quiet_run;
    struct merge merge;

    struct source *taken; /* the ring that is out of the merge */
    uint64_t unreported;  /* losses since the last delivery */
    uint32_t pins_in_use; /* by the messages of this receive */
    uint32_t next_pin;
    uint32_t replaying; /* rings with history left */
    int failure;
    struct source *pin_holders[PINS];
    struct trim trim;
    struct reader_options options;
    struct channel *channel;
    struct subscription *subscription;
    struct pins *pins;
    uint32_t slot;
};

void reader_init(struct reader *reader, struct channel *channel, uint32_t slot,
                 struct carver *memory);

/* Joins the channel. subscription_leave() undoes it, also after a failure. */
int reader_open(struct reader *reader, struct reader_options options);

/* Takes one message. With `keep`, those of the calls before stay valid too, and -EAGAIN may mean
 * that no more can be held. The caller then calls reader_notify(). */
int reader_next(struct reader *reader, struct lanebus_message *message, bool keep);

/* Fills in all but the payload and the losses. */
ALWAYS_INLINE void reader_describe(const struct source *source, uint64_t word, uint64_t ticket,
                                   struct lanebus_message *message)
{
    const struct walker *walker = &source->walker;
    message->size = record_size(word);
    message->serial = ticket & walker->origin.serial_mask;
    message->sender = walker->origin.sender;
    message->sender_pid = walker->origin.pid;
    message->sender_uid = walker->origin.uid;
    message->time_ns = walker->sent;
    message->priority = (int)(walker->ring % LANES);
}

/* Returns 0, -EAGAIN or READER_ASK_AGAIN. */
ALWAYS_INLINE int reader_next_plain(struct reader *reader, struct lanebus_message *message)
{
    struct source *source = reader->plain;
    if (unlikely(!source))
        return READER_ASK_AGAIN;
    struct walker *walker = &source->walker;
    const struct record *record = (const struct record *)walker->at;
    uint64_t word = load_acquire(&record->word); /* [filled] partner: tail_commit() */
    if (word == 0)
        return merge_stays_empty(&reader->merge) ? -EAGAIN : READER_ASK_AGAIN;

    if (unlikely(record_flags(word) != RECORD_MESSAGE))
        return READER_ASK_AGAIN;
    word = record_word(record_size(word), 0, RECORD_MESSAGE); /* the compiler can now drop cases */
    uint64_t ticket = load_relaxed(&record->ticket);
    if (unlikely(!walker_fits(walker, word) || !merge_stays_next(&reader->merge, source, ticket)))
        return READER_ASK_AGAIN;

    reader_describe(source, word, ticket, message);
    message->data = record + 1;
    message->missed = 0;
    message->history = false;
    walker_pass(walker, word);
    position_publish(source->cursor, walker->position);
    return 0;
}

/* Wakes the producers that wait for room. One call serves any number of messages before it. */
ALWAYS_INLINE void reader_notify(struct reader *reader)
{
    event_notify(&reader->merge.signals->room, &reader->quiet_run);
}
