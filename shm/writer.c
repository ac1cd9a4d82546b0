#include "shm/writer.h"

#include <inttypes.h>
#include <string.h>

#include "shm/retention.h"

#define TICKET_RUN 256

/* As a draft's `sent`: read the clock when it is finished. */
#define SENT_LATER (-1)

void writer_init(struct writer *writer, struct channel *channel, uint32_t slot,
                 struct carver *memory)
{
    *writer = (struct writer){
        .signals = channel->signals,
        .tickets = &channel->header->tickets,
        .ordered = channel->geometry.order != LANEBUS_ORDER_ANY,
        .channel = channel,
        .slot = slot,
    };
    admission_init(&writer->admission, channel, slot, memory);
}

int writer_open(struct writer *writer, struct origin origin)
{
    writer->origin = origin;
    writer->origin.discarded = load_relaxed(&writer->admission.slot->discarded);
    int r = 0;
    for (uint32_t lane = 0; lane < LANES && r == 0; lane++)
        r = tail_open(&writer->tails[lane], writer->channel, writer->slot * LANES + lane);
    writer_set_hints(writer, 0);
    admission_refresh(&writer->admission);
    return r;
}

static void restate_origin(struct writer *writer)
{
    for (unsigned lane = 0; lane < LANES; lane++)
        writer->tails[lane].sent = TAIL_STATE_ALL;
}

void writer_set_hints(struct writer *writer, unsigned hints)
{
    writer->hints = hints;
    writer->origin.serial_mask = hints & LANEBUS_HINT_NO_ID ? 0 : UINT64_MAX;
    restate_origin(writer);
}

void writer_take_tickets(struct writer *writer)
{
    uint64_t first = atomic_fetch_add(writer->tickets, TICKET_RUN);
    /* While producers take turns, a look at the counter would only fetch its line twice. */
    writer->contended = writer->ordered && first != writer->tickets_end;
    writer->ticket = first + (first == 0); /* a serial of 0 means that there is none */
    writer->tickets_end = first + TICKET_RUN;
}

int writer_admit(struct writer *writer, unsigned lane, size_t size)
{
    struct admission *admission = &writer->admission;
    const struct channel *channel = writer->channel;
    if (size > channel->geometry.max_message_size)
        return error_set(
            -EMSGSIZE,
            "a message of %zu bytes is too large for channel \"%s\": the limit is %" PRIu64
            ", a quarter of max-bytes",
            size, channel->name, channel->geometry.max_message_size);
    int r;
    do {
        admission_refresh(admission);
        if (admission->settings.deleted)
            return channel_gone(channel);
        r = admission->settings.heard ? admission_request(admission, lane, size) : LANEBUS_UNHEARD;
    } while (r == -ERESTART);
    return r;
}

int writer_count_unsent(struct writer *writer, int result)
{
    struct producer_slot *slot = writer->admission.slot;
    if (result == LANEBUS_UNHEARD) {
        counter_add(&slot->unheard, 1);
    } else {
        store_relaxed(&slot->discarded, ++writer->origin.discarded);
        restate_origin(writer);
    }
    return result;
}

static int claim_block(struct writer *writer, uint32_t span)
{
    struct census *census = &writer->admission.census;
    int r = retention_release(census, KEEP_ALL_WANTED);
    if (r == 0)
        r = pool_claim(writer->channel, writer->slot, span, &writer->rover);
    if (r == -ENOSPC && (r = retention_release(census, KEEP_ONLY_STORED)) == 0)
        r = pool_claim(writer->channel, writer->slot, span, &writer->rover);
    return r;
}

static int extend_ring(struct writer *writer, struct tail *tail, uint64_t word)
{
    /* Larger records get a longer block, so that little is lost at its end. */
    bool small = record_footprint(word) <= channel_unit_size(writer->channel) / 8;
    uint32_t span = small ? 1 : CHAIN_SPAN_MAX;
    int unit = claim_block(writer, span);
    return unit < 0 ? unit : tail_extend(tail, writer->channel, unit, span);
}

static int place_in_extent(struct writer *writer, struct draft *draft)
{
    struct channel *channel = writer->channel;
    size_t size = record_size(draft->word);
    int unit = claim_block(writer, howmany(size, channel_unit_size(channel)));
    if (unit < 0)
        return unit;
    struct position position = draft->tail->position;
    pool_assign(channel, unit, BLOCK_EXTENT, draft->tail->number, position, position.seq + 1);
    draft->word |= record_word(0, unit, 0);

    char *start = NULL;
    int r = channel_units(channel, unit, size, &start);
    if (r < 0)
        writer_abandon(writer, draft);
    draft->payload = start;
    return r;
}

int writer_begin(struct writer *writer, size_t size, struct lanebus_qos qos, bool delayed,
                 struct draft *draft)
{
    struct tail *tail = &writer->tails[qos.priority];
    int64_t sent = delayed ? SENT_LATER : writer_clock(writer);
    uint64_t word = record_word(size, 0, RECORD_MESSAGE);
    if (size > channel_unit_size(writer->channel))
        word |= RECORD_EXTENT;
    if (delayed || qos.ttl_ms || sent != tail->sent)
        word |= RECORD_TIMES;
    if (tail->sent == TAIL_STATE_ALL)
        word |= RECORD_TIMES | RECORD_ORIGIN;

    if (!tail_fits(tail, word)) {
        word |= RECORD_TIMES | RECORD_ORIGIN;
        int r = extend_ring(writer, tail, word);
        if (r < 0)
            return r;
    }
    *draft = (struct draft){ tail->at + record_header_size(word), word, sent, qos.ttl_ms, tail };
    return word & RECORD_EXTENT ? place_in_extent(writer, draft) : 0;
}

static void write_times(struct writer *writer, const struct draft *draft,
                        struct record_times *times)
{
    struct tail *tail = draft->tail;
    int64_t sent = draft->sent == SENT_LATER ? writer_clock(writer) : draft->sent;
    int64_t expiry = NEVER;
    if (draft->ttl_ms) {
        store_relaxed(&tail->ring->has_ttl, true);
        expiry = clock_ns(EXPIRY_CLOCK) + draft->ttl_ms * NS_PER_MS;
    }
    store_relaxed(&times->sent, sent);
    store_relaxed(&times->expiry, expiry);
    if (!writer->ordered && sent - tail->sent >= NS_PER_MS)
        writer->ticket = writer->tickets_end;
    tail->sent = sent;
}

void writer_finish(struct writer *writer, const struct draft *draft, size_t size)
{
    uint64_t word = record_word(size, record_unit(draft->word), record_flags(draft->word));
    char *field = draft->tail->at + sizeof(struct record);
    if (word & RECORD_TIMES) {
        write_times(writer, draft, (struct record_times *)field);
        field += sizeof(struct record_times);
    }
    if (word & RECORD_ORIGIN)
        memcpy(field, &writer->origin, sizeof writer->origin);
    writer_commit(writer, draft->tail, word);
}

void writer_abandon(struct writer *writer, const struct draft *draft)
{
    if (draft->word & RECORD_EXTENT)
        pool_free(writer->channel, record_unit(draft->word));
    /* It may have been granted for this one message, out of the reserve. */
    writer->admission.budget = (struct position){ 0 };
}
