/* The sending side of a channel: one producer's rings, budget and tickets. It never waits.
 *
 * Stretches: it pays from its budget in advance for a stretch of a ring's block, at the worst that
 *          could be put there: a message for every 16 bytes, and a byte for every byte. One
 *          comparison then stands for all the limits. What was not used is refunded.
 * Steps:   admit, begin, write the payload, finish, notify. In the usual case writer_is_plain()
 *          stands for the first two, and writer_finish_plain() will do. */
#pragma once

#include "shm/admission.h"
#include "shm/bell.h"
#include "shm/lap.h"
#include "shm/tail.h"
#include "shm/tickets.h"

/* How far ahead a producer asks for the lines that it is about to write, and for how many bytes at
 * most after one message. Between separate caches a line takes hundreds of ns to come. */
#define WRITE_AHEAD      4096
#define WRITE_AHEAD_SPAN 8192

#define TIME_HINTS (LANEBUS_HINT_NO_TIME | LANEBUS_HINT_PRECISE_TIME)

struct writer {
    struct tickets tickets;
    struct channel_signals *signals;
    struct ringer ringer;
    unsigned hints;
    struct admission admission;
    struct tail tails[LANES];

    struct channel *channel;
    struct origin origin;
    struct distance distance;
    struct extent_hint {
        const void *block, *payload;
    } last_extent;
    uint32_t slot;
    uint32_t stretched; /* a bit for each lane that may have a stretch */
};

/* A message that has its space, and is not yet sent. */
struct draft {
    struct tail *tail;
    void *payload;
    size_t size;
    uint32_t extent; /* its unit + 1, if the payload is not in the ring */
    uint32_t flags;  /* for the caller to set: properties, transient, and those of a transaction */
};

void writer_init(struct writer *writer, struct channel *channel, uint32_t slot,
                 struct carver *memory);

/* Takes over the slot's rings. Only `sender`, `pid` and `uid` of the origin are read. */
int writer_open(struct writer *writer, struct origin origin);

/* Brings `admission.settings` up to date. With `forced`, even if no change was announced yet. */
void writer_refresh(struct writer *writer, bool forced);

void writer_set_hints(struct writer *writer, unsigned hints);

int writer_check_size(const struct writer *writer, size_t size);

/* Takes back what stretches have not used, and returns whether the message then needs no census. */
bool writer_has_budget(struct writer *writer, unsigned lane, size_t size);

/* Returns as admission_request(), or LANEBUS_UNHEARD, or an error of the message or channel. */
int writer_admit(struct writer *writer, unsigned lane, size_t size);

/* As writer_admit() for a transaction's messages, by lane, but with no policy: -ENOBUFS. */
int writer_admit_all(struct writer *writer, const struct position amounts[LANES]);

/* Counts a send that ends as LANEBUS_UNHEARD or LANEBUS_DISCARDED, and returns that. */
int writer_count_unsent(struct writer *writer, int result);

/* Finds space for a message. */
int writer_begin(struct writer *writer, unsigned lane, size_t size, struct draft *draft);
void writer_abandon(struct writer *writer, const struct draft *draft);

/* Sends the first `size` bytes of an admitted draft. `now` is from writer_clock(). */
void writer_finish(struct writer *writer, const struct draft *draft, size_t size, int64_t now,
                   int64_t ttl_ms);

/* What a message from the journal had when it was first sent. */
struct provenance {
    struct origin origin;
    uint64_t ticket;
    int64_t sent, expiry;
};

/* For the daemon, while the channel has no clients. It needs no admission. */
void writer_finish_restored(struct writer *writer, const struct draft *draft,
                            const struct provenance *provenance);

ALWAYS_INLINE int64_t writer_clock(const struct writer *writer)
{
    if (likely(!(writer->hints & TIME_HINTS)))
        return clock_ns(CLOCK_REALTIME_COARSE);
    return writer->hints & LANEBUS_HINT_NO_TIME ? 0 : clock_ns(CLOCK_REALTIME);
}

/* A tail that is all zeros has no stretch. */
ALWAYS_INLINE bool writer_stretch_covers(const struct tail *tail, size_t size)
{
    return likely(size <= UINT32_MAX) && likely((uintptr_t)tail->at + size < tail->paid_end);
}

ALWAYS_INLINE struct draft writer_draft_at(struct tail *tail, size_t size)
{
    return (struct draft){ tail, tail->at + sizeof(struct record), size, 0, 0 };
}

/* `tickets` and `tail` are the writer's, or copies that a loop keeps in registers. */
ALWAYS_INLINE void writer_commit(const struct writer *writer, struct tickets *tickets,
                                 struct tail *tail, char *at, uint64_t word, size_t size,
                                 size_t footprint)
{
    PROBE(send, writer->channel, tail->lane, size, tickets->next, writer->origin.sender);
    tail_commit(tail, at, word, size, footprint, tickets->next++);
    const char *ahead = at + footprint + WRITE_AHEAD;
    prefetch_for_write(ahead);
    prefetch_for_write(ahead + CACHE_LINE);
    for (size_t line = 2; unlikely(line * CACHE_LINE < MIN(footprint, WRITE_AHEAD_SPAN)); line++)
        prefetch_for_write(ahead + line * CACHE_LINE);
}

/* Whether a message with no TTL can be written at the tail and sent by writer_finish_plain(). */
ALWAYS_INLINE bool writer_is_plain(const struct tickets *tickets, const struct tail *tail,
                                   size_t size, int64_t now)
{
    return writer_stretch_covers(tail, size) && likely(now == tail->sent) &&
           tickets_gate_is_open(tickets);
}

/* The same, in a full channel that drops its oldest. If so, it has made room. */
ALWAYS_INLINE bool writer_rotates(struct writer *writer, const struct tail *tail, size_t size,
                                  int64_t now)
{
    struct admission *admission = &writer->admission;
    return admission->rotation.tail == tail->count && tail_fits(tail, size) && now == tail->sent &&
           tickets_gate_is_open(&writer->tickets) &&
           rotation_make_room(&admission->rotation, writer->channel, size,
                              &admission->slot->evicted);
}

ALWAYS_INLINE void writer_finish_plain(const struct writer *writer, struct tickets *tickets,
                                       struct tail *tail, char *at, size_t size)
{
    writer_commit(writer, tickets, tail, at, record_word(size, 0, RECORD_MESSAGE), size,
                  record_plain_footprint(size));
}

/* Wakes the consumers that wait. One call serves any number of sends to that ring before it. */
ALWAYS_INLINE int writer_notify(struct writer *writer, const struct tail *tail)
{
    /* Not bell_notify(), which would load the lane for nothing. */
    return likely(bell_is_idle(&writer->ringer))
               ? 0
               : bell_notify_fenced(&writer->ringer, tail->lane_bit);
}
