/* The sending side of a channel: one producer's rings, budget and tickets. It never waits.
 *
 * Tickets: if one send returned before another began, it has the lower ticket. A producer takes a
 *          run of them from the shared counter, and uses it for as long as the counter still ends
 *          at that run: nobody can then hold a higher one. So a producer that sends alone, even
 *          for a moment, needs no locked instruction. Under order=any it skips that look, and takes
 *          a new run when the clock ticks, which keeps "oldest" roughly true.
 * Paths:   writer_begin() and writer_finish() can send anything. writer_plain_space() and
 *          writer_commit_plain() are the same steps for the usual case, short enough to inline. */
#pragma once

#include "shm/admission.h"
#include "shm/tail.h"

/* How far ahead a producer asks for the lines that it is about to write. */
#define WRITE_AHEAD 512

struct writer {
    struct channel_signals *signals;
    _Atomic uint64_t *tickets;
    uint64_t ticket, tickets_end;
    bool ordered, contended;
    uint32_t quiet_run;
    unsigned hints;
    struct admission admission;
    struct tail tails[LANES];

    struct channel *channel;
    struct origin origin;
    struct pool_rover rover;
    uint32_t slot;
};

/* A message that has its space, and is not yet sent. */
struct draft {
    void *payload;
    uint64_t word;
    int64_t sent, ttl_ms;
    struct tail *tail;
};

void writer_init(struct writer *writer, struct channel *channel, uint32_t slot,
                 struct carver *memory);

/* Takes over the slot's rings. Only `sender`, `pid` and `uid` of the origin are read. */
int writer_open(struct writer *writer, struct origin origin);

void writer_set_hints(struct writer *writer, unsigned hints);

/* Returns as admission_request(), or LANEBUS_UNHEARD, or an error of the message or channel. */
int writer_admit(struct writer *writer, unsigned lane, size_t size);

/* Counts a send that ends as LANEBUS_UNHEARD or LANEBUS_DISCARDED, and returns that. */
int writer_count_unsent(struct writer *writer, int result);

/* Finds space for a message. A `delayed` one gets its time when it is finished. */
int writer_begin(struct writer *writer, size_t size, struct lanebus_qos qos, bool delayed,
                 struct draft *draft);

/* Sends the first `size` bytes of an admitted draft. The caller then calls writer_notify(). */
void writer_finish(struct writer *writer, const struct draft *draft, size_t size);
void writer_abandon(struct writer *writer, const struct draft *draft);

void writer_take_tickets(struct writer *writer);

ALWAYS_INLINE int64_t writer_clock(const struct writer *writer)
{
    if (likely(!(writer->hints & (LANEBUS_HINT_NO_TIME | LANEBUS_HINT_PRECISE_TIME))))
        return clock_ns(CLOCK_REALTIME_COARSE);
    return writer->hints & LANEBUS_HINT_NO_TIME ? 0 : clock_ns(CLOCK_REALTIME);
}

/* Where the payload goes, if the budget covers the message and it needs only the short header. */
ALWAYS_INLINE void *writer_plain_space(const struct writer *writer, const struct tail *tail,
                                       size_t size, int64_t now)
{
    const struct admission *admission = &writer->admission;
    if (likely(admission->budget.seq > 0 && size <= admission->budget.bytes &&
               size <= writer->channel->geometry.max_message_size && now == tail->sent &&
               tail_fits(tail, record_word(size, 0, RECORD_MESSAGE)) &&
               load_relaxed(&writer->signals->epoch) == admission->epoch))
        return tail->at + sizeof(struct record);
    return NULL;
}

ALWAYS_INLINE void writer_commit(struct writer *writer, struct tail *tail, uint64_t word)
{
    if (unlikely(writer->ticket == writer->tickets_end ||
                 (writer->ordered && load_relaxed(writer->tickets) != writer->tickets_end)))
        writer_take_tickets(writer);
    uint64_t ticket = writer->ticket++;
    if (unlikely(writer->contended))
        writer->ticket = writer->tickets_end;

    tail_commit(tail, word, ticket);
    writer->admission.budget.seq--;
    writer->admission.budget.bytes -= record_size(word);
    prefetch_for_write(tail->at + WRITE_AHEAD);
    prefetch_for_write(tail->at + WRITE_AHEAD + CACHE_LINE);
}

ALWAYS_INLINE void writer_commit_plain(struct writer *writer, struct tail *tail, size_t size)
{
    writer_commit(writer, tail, record_word(size, 0, RECORD_MESSAGE));
}

/* Wakes the consumers that sleep. One call serves any number of sends before it. */
ALWAYS_INLINE void writer_notify(struct writer *writer)
{
    event_notify(&writer->signals->message, &writer->quiet_run);
}
