#include "shm/writer.h"

#include <inttypes.h>
#include <string.h>

#include "shm/lease.h"
#include "shm/retention.h"

COLD void writer_init(struct writer *writer, struct channel *channel, uint32_t slot,
                      struct carver *memory)
{
    *writer = (struct writer){
        .signals = channel->signals,
        .ringer = { &channel->signals->message, channel },
        .channel = channel,
        .slot = slot,
    };
    tickets_init(&writer->tickets, channel);
    admission_init(&writer->admission, channel, slot, memory);
}

COLD int writer_open(struct writer *writer, struct origin origin)
{
    writer->origin = origin;

    int r = 0;
    for (uint32_t lane = 0; lane < LANES && r == 0; lane++)
        r = tail_open(&writer->tails[lane], writer->channel, writer->slot * LANES + lane);
    writer_set_hints(writer, 0);
    writer_refresh(writer, true);
    return r;
}

static void restate_origin(struct writer *writer)
{
    for (unsigned lane = 0; lane < LANES; lane++)
        writer->tails[lane].sent = TAIL_STATE_ALL;
}

COLD void writer_set_hints(struct writer *writer, unsigned hints)
{
    writer->hints = hints;
    writer->origin.serial_mask = hints & LANEBUS_HINT_NO_ID ? 0 : UINT64_MAX;
    restate_origin(writer);
}

static void end_stretch(struct writer *writer, struct tail *tail)
{
    if (!tail->paid_end)
        return;
    position_add(&writer->admission.budget, position_between(tail_position(tail), tail->paid));
    tail->paid_end = 0;
}

static void end_all_stretches(struct writer *writer)
{
    for (uint32_t lanes = writer->stretched; lanes; lanes &= lanes - 1)
        end_stretch(writer, &writer->tails[__builtin_ctz(lanes)]);
    writer->stretched = 0;
}

/* The longest stretch that a ring can have now. */
static uint64_t stretch_length(const struct writer *writer, const struct tail *tail)
{
    struct position budget = writer->admission.budget;
    if (budget.seq <= 1)
        return 0;
    /* A share, or lanes that take turns would each take the whole budget from the one before. */
    uint64_t share = MIN(budget.seq * RECORD_ALIGN, budget.bytes) /
                     __builtin_popcount(channel_lanes(writer->admission.slot) | tail->lane_bit);
    uint64_t space = tail->end - tail->at - RECORD_OVERHEAD_MAX;
    return MIN(MIN(share, space), writer->channel->geometry.max_message_size) / RECORD_ALIGN *
           RECORD_ALIGN;
}

/* Pays for a stretch that starts with an admitted message, or else for that message alone. */
static void pay(struct writer *writer, struct tail *tail, size_t size)
{
    struct position *budget = &writer->admission.budget;
    uint64_t length = stretch_length(writer, tail);
    struct position price = { 1, size };
    if (size <= channel_unit_size(writer->channel) && length >= size + 2 * RECORD_ALIGN) {
        price = (struct position){ length / RECORD_ALIGN, length };
        tail->paid_end = (uintptr_t)tail->at + length - sizeof(struct record);
        tail->paid = tail_position(tail);
        position_add(&tail->paid, price);
        writer->stretched |= tail->lane_bit;
    }
    *budget =
        (struct position){ excess(budget->seq, price.seq), excess(budget->bytes, price.bytes) };
}

void writer_refresh(struct writer *writer, bool forced)
{
    if (forced || load_relaxed(&writer->signals->epoch) != writer->admission.epoch) {
        end_all_stretches(writer);
        admission_reload(&writer->admission);
    }
}

int writer_check_size(const struct writer *writer, size_t size)
{
    const struct channel *channel = writer->channel;
    if (size <= channel->geometry.max_message_size)
        return 0;
    return error_set(-EMSGSIZE,
                     "a message of %zu bytes is too large for channel \"%s\": the limit is %" PRIu64
                     ", a quarter of max-bytes",
                     size, channel->name, channel->geometry.max_message_size);
}

/* Admits one message, or with `amounts` a transaction. */
static int admit(struct writer *writer, unsigned lane, size_t size, const struct position *amounts)
{
    struct admission *admission = &writer->admission;
    const struct channel *channel = writer->channel;
    /* Besides a lost race, each dropped message that lives on in a lease is a restart. */
    uint32_t restarts = 0;
    int r;
    do {
        if (restarts++ > RACES_MAX + lease_backed_count(channel))
            return channel_damaged(channel, "its counts never settle");
        writer_refresh(writer, false);
        if (admission->settings.deleted)
            return channel_gone(channel);
        r = !admission->settings.heard ? LANEBUS_UNHEARD
            : amounts                  ? admission_request_all(admission, amounts)
                                       : admission_request(admission, lane, size);
    } while (r == -ERESTART);

    /* A discard voids all budgets, so the next send of each producer comes this way. */
    uint64_t discarded = load_relaxed(&channel->header->discarded);
    if (discarded != writer->origin.discarded) {
        writer->origin.discarded = discarded;
        restate_origin(writer);
    }
    return r;
}

bool writer_has_budget(struct writer *writer, unsigned lane, size_t size)
{
    end_stretch(writer, &writer->tails[lane]);
    if (!admission_covers(&writer->admission, size))
        end_all_stretches(writer);
    return admission_covers(&writer->admission, size);
}

int writer_admit(struct writer *writer, unsigned lane, size_t size)
{
    int r = writer_check_size(writer, size);
    if (r < 0)
        return r;
    (void)writer_has_budget(writer, lane, size);
    return admit(writer, lane, size, NULL);
}

int writer_admit_all(struct writer *writer, const struct position amounts[LANES])
{
    end_all_stretches(writer);
    return admit(writer, 0, 0, amounts);
}

int writer_count_unsent(struct writer *writer, int result)
{
    PROBE_DISCARD(writer->channel, result == LANEBUS_UNHEARD ? "unheard" : "discarded", 1);
    if (result == LANEBUS_UNHEARD)
        counter_add(&writer->admission.slot->unheard, 1);
    else
        admission_count_discard(&writer->admission);
    return result;
}

/* A claim would wait in turn for each of these lines, which a consumer had last. Where the time of
 * one message counts, the channel is quiet, and the block is the same as before. */
static void prefetch_for_extent(const struct writer *writer, uint32_t ring)
{
    const struct channel *channel = writer->channel;
    uint32_t laggard = census_count(&writer->admission.census, ring)->laggard;
    __builtin_prefetch(channel_cursor(channel, laggard, ring));
    __builtin_prefetch(channel->consumers->pins);
    prefetch_for_write(&channel_ring(channel, ring)->floor);
    prefetch_for_write(writer->last_extent.block);
    prefetch_for_write(writer->last_extent.payload);
}

static int claim_block(struct writer *writer, const struct tail *tail, size_t size)
{
    struct census *census = &writer->admission.census;
    lap_review(&writer->distance, census, tail->number);
    if (writer->last_extent.block)
        prefetch_for_extent(writer, tail->number);
    int r = retention_release(census, KEEP_ALL_WANTED);
    if (r == 0)
        r = lap_claim(writer->channel, writer->slot, size);
    if (r == -ENOSPC && (r = retention_release(census, KEEP_ONLY_STORED)) == 0)
        r = lap_claim(writer->channel, writer->slot, size);
    if (r == -EBADMSG) /* a rotation's walker may be astray */
        admission_forget(&writer->admission);
    return r;
}

static int make_room_in_ring(struct writer *writer, struct tail *tail, size_t size)
{
    if (tail_fits(tail, size))
        return 0;
    /* Larger records need a longer block, so that little is lost at its end. A fast stream gets one
     * too, unless the channel's memory is fixed or short. */
    const struct channel *channel = writer->channel;
    uint32_t needed = size < channel_unit_size(channel) / 8 ? 1 : CHAIN_SPAN_MAX;
    bool is_fast = tail->at && lap_is_long(channel) && !channel->geometry.realtime;
    uint32_t span = is_fast ? CHAIN_SPAN_MAX : needed;

    int unit = claim_block(writer, tail, span * channel_unit_size(channel));
    if (unit == -ENOSPC && span > needed) {
        span = needed;
        unit = claim_block(writer, tail, span * channel_unit_size(channel));
    }
    return unit < 0 ? unit : tail_extend(tail, writer->channel, unit, span);
}

static int make_extent(struct writer *writer, struct draft *draft)
{
    struct channel *channel = writer->channel;
    int unit = claim_block(writer, draft->tail, draft->size);
    if (unit < 0)
        return unit;
    struct position position = tail_position(draft->tail);
    pool_assign(channel, unit, BLOCK_EXTENT, draft->tail->number, position, position.seq + 1);
    draft->extent = unit + 1;
    STOP_POINT(extent_assigned);
    int r = channel_units(channel, unit, draft->size, (char **)&draft->payload);
    writer->last_extent = (struct extent_hint){ &channel->blocks[unit], draft->payload };
    return r;
}

int writer_begin(struct writer *writer, unsigned lane, size_t size, struct draft *draft)
{
    struct tail *tail = &writer->tails[lane];
    bool is_large = size > channel_unit_size(writer->channel);
    *draft = (struct draft){ .tail = tail, .size = size };
    int r = make_room_in_ring(writer, tail, is_large ? 0 : size);
    if (r == 0 && is_large)
        r = make_extent(writer, draft);
    else if (r == 0)
        draft->payload = tail->at + sizeof(struct record);
    if (r < 0) {
        writer_abandon(writer, draft);
        /* It may have been granted for this one message, out of the reserve. */
        admission_forget(&writer->admission);
    } else {
        pay(writer, tail, size);
    }
    return r;
}

void writer_abandon(struct writer *writer, const struct draft *draft)
{
    if (draft->extent)
        pool_free(writer->channel, draft->extent - 1);
}

/* Only what is sent counts against max-bytes, so the rest of an extent has to go back. Returns the
 * record's word. */
static uint64_t settle_extent(struct writer *writer, const struct draft *draft, size_t size)
{
    struct channel *channel = writer->channel;
    uint32_t unit = draft->extent - 1;
    if (size <= channel_unit_size(channel) && make_room_in_ring(writer, draft->tail, size) == 0) {
        memcpy(draft->tail->at + sizeof(struct record), draft->payload, size);
        pool_free(channel, unit);
        return record_word(size, 0, RECORD_MESSAGE);
    }
    pool_shorten(channel, writer->slot, unit, howmany(MAX(size, 1), channel_unit_size(channel)));
    return record_word(size, unit, RECORD_MESSAGE | RECORD_EXTENT);
}

/* Writes the times, and the origin if that is due. Returns their flags. */
static unsigned write_trailer(struct writer *writer, struct tail *tail, uint64_t word, int64_t now,
                              int64_t expiry)
{
    struct record_times *times = (struct record_times *)(tail->at + record_trailer_offset(word));
    store_relaxed(&times->sent, now);
    store_relaxed(&times->expiry, expiry);
    if (expiry != NEVER) {
        store_relaxed(&channel_ring(writer->channel, tail->number)->has_ttl, true);
        writer->admission.rotation.tail = NULL;
    }
    if ((uint64_t)now - tail->sent >= NS_PER_MS)
        tickets_note_tick(&writer->tickets);

    bool origin_is_due = tail->sent == TAIL_STATE_ALL;
    if (origin_is_due)
        memcpy(times + 1, &writer->origin, sizeof writer->origin);
    tail->sent = now;
    return RECORD_TIMES | (origin_is_due ? RECORD_ORIGIN : 0);
}

/* Writes all of a record but its first 16 bytes, and returns its word. */
static uint64_t complete(struct writer *writer, const struct draft *draft, size_t size, int64_t now,
                         int64_t expiry)
{
    uint64_t word =
        draft->extent ? settle_extent(writer, draft, size) : record_word(size, 0, RECORD_MESSAGE);
    if (expiry != NEVER || now != draft->tail->sent)
        word |= write_trailer(writer, draft->tail, word, now, expiry);
    return word | draft->flags;
}

static void commit(struct writer *writer, struct tail *tail, uint64_t word)
{
    writer_commit(writer, &writer->tickets, tail, tail->at, word, record_size(word),
                  record_footprint(word));
}

void writer_finish(struct writer *writer, const struct draft *draft, size_t size, int64_t now,
                   int64_t ttl_ms)
{
    uint64_t word = complete(writer, draft, size, now,
                             ttl_ms ? clock_ns(EXPIRY_CLOCK) + ttl_ms * NS_PER_MS : NEVER);
    tickets_renew(&writer->tickets, writer->admission.epoch);
    commit(writer, draft->tail, word);
}

void writer_finish_restored(struct writer *writer, const struct draft *draft,
                            const struct provenance *provenance)
{
    if (memcmp(&writer->origin, &provenance->origin, sizeof writer->origin) != 0) {
        writer->origin = provenance->origin;
        restate_origin(writer);
    }
    uint64_t word = complete(writer, draft, draft->size, provenance->sent, provenance->expiry);
    writer->tickets.next = provenance->ticket;
    commit(writer, draft->tail, word);
}
