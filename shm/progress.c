#include "shm/progress.h"

#include "shm/subscription.h"

static struct subscription *subscription_of(const struct reader *reader)
{
    return &reader->channel->subscriptions[reader->options.subscription];
}

static struct consumer_slot *slot_of(const struct reader *reader)
{
    return &reader->channel->consumers[reader->slot];
}

uint64_t progress_take_untold(struct reader *reader)
{
    if (reader->options.browse)
        return 0;
    struct subscription *subscription = subscription_of(reader);
    uint64_t missed =
        load_relaxed(&subscription->missed) + excess(load_relaxed(&subscription->discards_seen),
                                                     load_relaxed(&subscription->discards_before));
    return excess(missed, raise_to(&subscription->told, missed));
}

void progress_before_expiry(struct reader *reader)
{
    consumer_declare_loss(slot_of(reader), 1, 1);
}

void progress_after_expiry(struct reader *reader, bool has_passed)
{
    STOP_POINT(expired_message_passed);
    consumer_count_loss(slot_of(reader), subscription_of(reader), has_passed, has_passed);
    if (has_passed) {
        PROBE_DISCARD(reader->channel, "expired", 1);
        reader_notify(reader); /* that made room, even if nothing is delivered */
    }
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

bool progress_step(struct reader *reader, struct source *source)
{
    struct walker *walker = &source->walker;
    walker_step(walker);
    if (reader->options.browse)
        return false;
    if (unlikely(walker->origin.discarded))
        raise_to(&subscription_of(reader)->discards_seen, walker->origin.discarded);
    return settle(reader, source);
}

static uint64_t skip_in_ring(struct reader *reader, struct source *source)
{
    const struct walker *walker = &source->walker;
    uint64_t seq = walker->position.seq;
    if (seq <= MAX(source->accounted, source->start))
        return settle(reader, source);
    struct position cursor =
        cursor_load(reader->channel, reader->options.subscription, walker->ring, seq);
    consumer_declare_loss(slot_of(reader), excess(seq, cursor.seq), 0);
    STOP_POINT(skips_declared);
    uint64_t lost = settle(reader, source);
    STOP_POINT(skips_passed);
    consumer_count_loss(slot_of(reader), subscription_of(reader), lost, 0);
    return lost;
}

void progress_skips(struct reader *reader)
{
    struct merge *merge = &reader->merge;
    merge->skipped = false;
    if (reader->options.browse)
        return;
    uint64_t lost = 0;
    for (uint32_t i = 0; i < merge->ring_count; i++)
        lost += skip_in_ring(reader, &merge->sources[merge->rings[i]]);
    if (reader->options.lossy && lost) {
        counter_add(&subscription_of(reader)->skipped, lost);
        PROBE_DISCARD(reader->channel, "skipped", lost);
    }
}
