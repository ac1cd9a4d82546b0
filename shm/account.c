#include "shm/account.h"

#include "shm/subscription.h"

static struct subscription *subscription_of(const struct reader *reader)
{
    return &reader->channel->subscriptions[reader->options.subscription];
}

void account_missed(struct reader *reader, uint64_t count)
{
    if (count == 0)
        return;
    atomic_fetch_add_explicit(&subscription_of(reader)->missed, count, memory_order_relaxed);
}

uint64_t account_take_untold(struct reader *reader)
{
    if (reader->options.browse)
        return 0;
    struct subscription *subscription = subscription_of(reader);
    uint64_t missed = load_relaxed(&subscription->missed);
    return excess(missed, raise_to(&subscription->told, missed));
}

void account_expired(struct reader *reader)
{
    account_missed(reader, 1);
    atomic_fetch_add_explicit(&subscription_of(reader)->expired, 1, memory_order_relaxed);
    reader_notify(reader); /* that made room, even if nothing is delivered */
}

/* Brings the cursor up to a ring's walker, and returns past how many live messages that was. */
static uint64_t settle(struct reader *reader, struct source *source)
{
    const struct reader_options *options = &reader->options;
    struct position position = source->walker.position;
    uint64_t live = excess(position.seq, MAX(source->accounted, source->start));
    if (source->accounted < source->start && position.seq >= source->start && !--reader->replaying)
        subscription_end_replay(reader->channel, options->subscription);
    source->accounted = position.seq;
    if (live == 0)
        return 0;
    if (options->is_leased)
        return lease_skip_to(reader->channel, options->subscription, source->walker.ring,
                             position.seq);
    source->cursor = channel_cursor(reader->channel, options->subscription, source->walker.ring);
    position_publish(source->cursor, position);
    return live;
}

bool account_step(struct reader *reader, struct source *source)
{
    struct walker *walker = &source->walker;
    walker_step(walker);
    if (reader->options.browse)
        return false;
    if (unlikely(walker->origin.discarded)) {
        uint64_t seen = raise_to(&subscription_of(reader)->discards_seen, walker->origin.discarded);
        account_missed(reader, excess(walker->origin.discarded, seen));
    }
    return settle(reader, source);
}

void account_skips(struct reader *reader)
{
    struct merge *merge = &reader->merge;
    merge->skipped = false;
    if (reader->options.browse)
        return;
    uint64_t lost = 0;
    for (uint32_t i = 0; i < merge->ring_count; i++)
        lost += settle(reader, &merge->sources[merge->rings[i]]);
    STOP_POINT(skips_passed);
    account_missed(reader, lost);
    if (reader->options.lossy)
        counter_add(&subscription_of(reader)->skipped, lost);
}

/* Trims the rings of the lanes in a mask. */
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

int account_skip_ahead(struct reader *reader)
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
