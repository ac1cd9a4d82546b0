/* The receiving side of a channel: one consumer. It never waits.
 *
 * Taking: a message is taken by moving the ring's cursor past it, with a lease if it must be
 *         acknowledged. Its block stays pinned until the next receive, so it can be read in place
 *         whatever producers drop meanwhile.
 * Paths:  reader_next() can deliver anything. reader_next_plain() is the same steps for the usual
 *         case, a further message from the same block, short enough to inline. */
#pragma once

#include <string.h>

#include "shm/bell.h"
#include "shm/merge.h"
#include "shm/pins.h"
#include "shm/trim.h"
#include "shm/worker.h"

/* How far ahead a consumer asks for the lines that it is about to read. */
#define READ_AHEAD 1024

/* From reader_next_plain(): only reader_next() can tell. */
#define READER_ASK_AGAIN 1

struct reader_options {
    uint32_t subscription; /* a browser of a whole topic has none */
    bool is_shared;        /* the daemon has made the subscription, and it outlives the consumer */
    bool gets_history;
    bool is_leased, manual_ack;
    bool lossy, browse;
    uint64_t depth;
};

struct reader {
    struct source *plain;          /* `taken`, if reader_next_plain() may go on with it */
    struct source *plain_and_sole; /* the same, if no other ring needs watching */
    struct lanebus_message latest; /* from `missed` on, what the next plain message is like */
    struct ringer ringer;
    struct merge merge;

    struct source *taken; /* the ring that is out of the merge */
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

/* Returns 0, -EAGAIN or READER_ASK_AGAIN. With `sole`, it gives up on a channel of several rings,
 * and so needs few registers. */
ALWAYS_INLINE int reader_next_plain(struct reader *reader, struct lanebus_message *message,
                                    bool sole)
{
    struct source *source = sole ? reader->plain_and_sole : reader->plain;
    if (unlikely(!source))
        return READER_ASK_AGAIN;
    struct walker *walker = &source->walker;
    const struct record *record = (const struct record *)walker->at;
    uint64_t word = load_acquire(&record->word); /* [filled] partner: tail_commit() */
    if (unlikely(record_flags(word) != RECORD_MESSAGE))
        return word == 0 &&
                       (sole ? merge_is_current(&reader->merge) : merge_stays_empty(&reader->merge))
                   ? -EAGAIN
                   : READER_ASK_AGAIN;

    size_t size = record_size(word);
    const char *next = (const char *)(record + 1) + align_up(size, RECORD_ALIGN);
    uint64_t ticket = load_relaxed(&record->ticket);
    if (unlikely(next >= walker->end || !(sole ? merge_is_current(&reader->merge)
                                               : merge_stays_next(&reader->merge, source, ticket))))
        return READER_ASK_AGAIN;

    STOP_POINT(plain_message_chosen);
    const size_t alike = offsetof(struct lanebus_message, missed);
    memcpy((char *)message + alike, (const char *)&reader->latest + alike, sizeof *message - alike);
    message->data = record + 1;
    message->size = size;
    message->serial = ticket & walker->origin.serial_mask;

    struct position position = { walker->position.seq + 1, walker->position.bytes + size };
    walker->at = next;
    walker->position = position;
    position_publish(source->cursor, position);
    PROBE(receive, reader->channel, reader->latest.priority, size, message->serial,
          reader->latest.sender);
    STOP_POINT(plain_cursor_moved);
    __builtin_prefetch(next + READ_AHEAD);
    return 0;
}

/* Wakes the producers that wait for room. One call serves any number of messages before it. */
ALWAYS_INLINE int reader_notify(struct reader *reader)
{
    return bell_notify(&reader->ringer, ALL_LANES);
}
