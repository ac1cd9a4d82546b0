#include "shm/reader.h"

#include "shm/subscription.h"

/* Extents are large, so a consumer holds one at most, and only until its next receive. */
#define EXTENT_PIN 0

enum { PINNED, OVERTAKEN };

void reader_init(struct reader *reader, struct channel *channel, uint32_t slot,
                 struct carver *memory)
{
    uint32_t rings = channel->geometry.max_producers * LANES;
    *reader = (struct reader){
        .channel = channel,
        .subscription = &channel->subscriptions[slot],
        .pins = &channel->pins[slot],
        .slot = slot,
    };
    merge_init(&reader->merge, channel, memory);
    reader->trim.rings = carve(memory, rings, sizeof *reader->trim.rings);
    reader->trim.scratch = carve(memory, rings, sizeof *reader->trim.scratch);
}

static void end_replay(struct reader *reader)
{
    atomic_fetch_and(&reader->channel->states[reader->slot], ~(uint32_t)SUBSCRIPTION_REPLAYING);
}

/* Puts each walker before the history, or at the cursor if there is none. */
static int find_start(struct reader *reader, uint64_t history)
{
    struct channel *channel = reader->channel;
    struct merge *merge = &reader->merge;
    merge->ring_count =
        channel_list_rings(channel, merge->rings, channel->geometry.max_producers * LANES);
    for (uint32_t i = 0; i < merge->ring_count; i++) {
        uint32_t ring = merge->rings[i];
        struct source *source = &merge->sources[ring];
        struct position start = position_load(channel_cursor(channel, reader->slot, ring));
        walker_init(&source->walker, channel, ring);
        source->start = start.seq;
        trim_add(&reader->trim, &source->walker, start);
    }
    int r = trim_to_newest(&reader->trim, channel,
                           (struct position){ history, channel->geometry.max_bytes });

    for (uint32_t i = 0; i < merge->ring_count; i++) {
        struct source *source = &merge->sources[merge->rings[i]];
        source->accounted = MIN(source->walker.position.seq, source->start);
        reader->replaying += source->accounted < source->start;

        /* The cursor's bytes came from a tail that may have been moving. */
        struct walker exact = source->walker;
        if (r == 0 && (r = walker_seek(&exact, channel, source->start)) == 0)
            position_publish(channel_cursor(channel, reader->slot, exact.ring), exact.position);
    }
    if (!reader->replaying)
        end_replay(reader);
    return r;
}

int reader_open(struct reader *reader, struct reader_options options)
{
    struct channel *channel = reader->channel;
    uint64_t history = load_relaxed(&channel->header->history);
    reader->options = options;
    subscription_join(channel, reader->slot,
                      (options.lossy ? SUBSCRIPTION_LOSSY : SUBSCRIPTION_HOLDS) |
                          (history ? SUBSCRIPTION_REPLAYING : 0));

    int r = find_start(reader, history);
    if (r == 0)
        r = merge_rebuild(&reader->merge);
    if (r == 0)
        subscription_ready(channel, reader->slot);
    return r;
}

static void count_missed(struct reader *reader, uint64_t count)
{
    reader->unreported += count;
    counter_add(&reader->subscription->missed, count);
}

/* Accounts for the messages up to a ring's walker, and returns how many of them were live. */
static uint64_t settle(struct reader *reader, struct source *source)
{
    struct position position = source->walker.position;
    uint64_t live = excess(position.seq, MAX(source->accounted, source->start));
    if (source->accounted < source->start && position.seq >= source->start && !--reader->replaying)
        end_replay(reader);
    source->accounted = position.seq;
    source->cursor = channel_cursor(reader->channel, reader->slot, source->walker.ring);
    if (live)
        position_publish(source->cursor, position);
    return live;
}

/* Counts what walkers have jumped over: dropped by producers, or left behind by a lossy consumer.
 */
static void settle_skips(struct reader *reader)
{
    struct merge *merge = &reader->merge;
    uint64_t lost = 0;
    for (uint32_t i = 0; i < merge->ring_count; i++)
        lost += settle(reader, &merge->sources[merge->rings[i]]);
    merge->skipped = false;
    count_missed(reader, lost);
    if (reader->options.lossy)
        counter_add(&reader->subscription->skipped, lost);
}

/* Steps over the peeked message of a ring. Returns whether it was live. */
static bool consume(struct reader *reader, struct source *source)
{
    struct walker *walker = &source->walker;
    if (unlikely(walker->origin.discarded)) {
        uint64_t seen = raise_to(&reader->subscription->discards_seen, walker->origin.discarded);
        count_missed(reader, excess(walker->origin.discarded, seen));
    }
    walker_step(walker);
    return settle(reader, source);
}

/* Trims the rings of the lanes in a mask. Returns whether any walker moved. */
static int trim_lanes(struct reader *reader, uint32_t lanes, struct position keep)
{
    struct merge *merge = &reader->merge;
    reader->trim.count = 0;
    for (uint32_t i = 0; i < merge->ring_count; i++) {
        uint32_t ring = merge->rings[i];
        if (lanes & 1u << ring % LANES)
            trim_add(&reader->trim, &merge->sources[ring].walker,
                     position_load(&channel_ring(reader->channel, ring)->tail));
    }
    return trim_to_newest(&reader->trim, reader->channel, keep);
}

static int skip_ahead(struct reader *reader)
{
    const struct geometry *g = &reader->channel->geometry;
    struct merge *merge = &reader->merge;
    /* Reading a ring's tail slows its producer down, so a consumer that only polls does not. */
    if (merge_stays_empty(merge))
        return 0;

    int r = merge_is_current(merge) ? 0 : merge_rebuild(merge);
    for (unsigned lane = 0; reader->options.depth && lane < LANES && r == 0; lane++)
        r = trim_lanes(reader, 1u << lane, (struct position){ reader->options.depth, UINT64_MAX });
    if (r == 0)
        r = trim_lanes(reader, UINT32_MAX, (struct position){ g->max_messages, g->max_bytes });
    return r < 0 ? r : merge_rebuild(merge);
}

/* A ring keeps its pin from block to block; with more rings than pins, they take turns. */
static int choose_pin(struct reader *reader, struct source *source)
{
    if (source->pinned)
        return reader->pins_in_use & 1u << source->pin ? -EAGAIN : source->pin;
    for (unsigned tries = 1; tries < PINS; tries++) {
        uint32_t pin = reader->next_pin = reader->next_pin % (PINS - 1) + 1;
        if (!(reader->pins_in_use & 1u << pin))
            return (int)pin;
    }
    return -EAGAIN;
}

static int pin_record(struct reader *reader, struct source *source, const void **payload)
{
    const struct walker *walker = &source->walker;
    if (source->pinned != walker->unit + 1) {
        int pin = choose_pin(reader, source);
        if (pin < 0)
            return pin;
        if (reader->pin_holders[pin])
            reader->pin_holders[pin]->pinned = 0;
        reader->pin_holders[pin] = NULL;
        if (!pool_pin(reader->channel, &reader->pins->units[pin], walker->unit, walker->owner))
            return OVERTAKEN;
        reader->pin_holders[pin] = source;
        source->pin = pin;
        source->pinned = walker->unit + 1;
    }
    reader->pins_in_use |= 1u << source->pin;
    (void)load_acquire(&((const struct record *)walker->at)->word); /* [filled], now pinned */
    *payload = walker->at + sizeof(struct record);
    return PINNED;
}

static int pin_extent(struct reader *reader, const struct walker *walker, const void **payload)
{
    struct channel *channel = reader->channel;
    uint32_t unit = record_unit(walker->word);
    if (reader->pins_in_use & 1u << EXTENT_PIN)
        return -EAGAIN;
    if (unit >= pool_backed_units(channel))
        return channel_damaged(channel, "a payload lies past the arena");

    uint64_t owner = load_acquire(&channel->blocks[unit].owner);
    if (!block_is(owner, BLOCK_EXTENT, walker->ring) ||
        load_acquire(&channel->blocks[unit].first.seq) != walker->position.seq ||
        !pool_pin(channel, &reader->pins->units[EXTENT_PIN], unit, owner))
        return OVERTAKEN;
    reader->pins_in_use |= 1u << EXTENT_PIN;
    if (record_size(walker->word) > block_span(owner) * channel_unit_size(channel) ||
        unit + block_span(owner) > pool_backed_units(channel))
        return channel_damaged(channel, "a payload ends past its block");

    char *start = NULL;
    int r = channel_units(channel, unit, record_size(walker->word), &start);
    *payload = start;
    return r;
}

/* Returns PINNED with the message delivered, or OVERTAKEN, or an error. */
static int deliver(struct reader *reader, struct source *source, struct lanebus_message *message)
{
    const struct walker *walker = &source->walker;
    const void *payload = NULL;
    int r = pin_record(reader, source, &payload);
    if (r == PINNED && (walker->word & RECORD_EXTENT))
        r = pin_extent(reader, walker, &payload);
    if (r == OVERTAKEN && load_acquire(walker->floor) <= walker->position.seq)
        return channel_damaged(reader->channel, "a stored message's block has another owner");
    if (r != PINNED)
        return r;

    const struct merge *merge = &reader->merge;
    uint64_t word = walker->word;
    bool is_live = consume(reader, source);
    const struct lanebus_message taken = {
        .data = payload,
        .size = record_size(word),
        .serial = walker->ticket & walker->origin.serial_mask,
        .missed = reader->unreported,
        .sender = walker->origin.sender,
        .sender_pid = walker->origin.pid,
        .sender_uid = walker->origin.uid,
        .time_ns = walker->sent,
        .priority = (int)(walker->ring % LANES),
        .history = !is_live,
    };
    *message = reader->latest = taken;
    reader->latest.missed = reader->unreported = 0;
    if (is_live && !reader->options.lossy && !merge->deleted &&
        !(reader->pins_in_use & 1u << EXTENT_PIN)) {
        reader->plain = source;
        reader->plain_and_sole = merge->ready.count || merge->idle_ranks ? NULL : source;
    }
    return PINNED;
}

static bool has_expired(const struct walker *walker, int64_t *now)
{
    if (likely(walker->expiry == NEVER))
        return false;
    if (walker->expiry > *now)
        *now = clock_ns(EXPIRY_CLOCK);
    return walker->expiry <= *now;
}

static int put_back_taken(struct reader *reader)
{
    struct source *source = reader->taken;
    if (reader->plain)
        source->accounted = source->walker.position.seq;
    reader->plain = reader->plain_and_sole = reader->taken = NULL;
    return source ? merge_put_back(&reader->merge, source) : 0;
}

static int next_message(struct reader *reader, struct lanebus_message *message)
{
    int64_t now = 0;
    int r = put_back_taken(reader);
    if (r == 0 && reader->options.lossy)
        r = skip_ahead(reader);

    while (r == 0) {
        r = merge_take(&reader->merge, &reader->taken);
        if (unlikely(reader->merge.skipped))
            settle_skips(reader);
        if (r < 0)
            break;
        if (!has_expired(&reader->taken->walker, &now)) {
            r = deliver(reader, reader->taken, message);
            if (r != OVERTAKEN)
                break;
        } else if (consume(reader, reader->taken)) {
            count_missed(reader, 1);
            counter_add(&reader->subscription->expired, 1);
            reader_notify(reader); /* that made room, even if nothing is delivered */
        }
        r = put_back_taken(reader);
    }
    return r;
}

int reader_next(struct reader *reader, struct lanebus_message *message, bool keep)
{
    if (unlikely(reader->failure))
        return error_set(reader->failure,
                         "this consumer of channel \"%s\" has failed; open another",
                         reader->channel->name);
    if (keep && reader->plain) {
        reader->pins_in_use |= 1u << reader->plain->pin;
    } else if (!keep) {
        if (reader->pins_in_use & 1u << EXTENT_PIN)
            pool_unpin(&reader->pins->units[EXTENT_PIN]);
        reader->pins_in_use = 0;
    }

    int r = next_message(reader, message);
    if (r == -EAGAIN)
        return reader->merge.deleted && !keep ? channel_gone(reader->channel) : r;
    reader->failure = r; /* the merge may be half built */
    return r;
}
