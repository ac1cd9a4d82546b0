#include "shm/retention.h"

#include "shm/settings.h"

/* Makes the trim stop at the first message that a lossy consumer has yet to read. */
static void stop_at_lossy_cursors(struct census *census)
{
    const struct channel *channel = census->channel;
    uint32_t subscriptions = channel_subscription_slots(channel);
    for (uint32_t subscription = 0; subscription < subscriptions; subscription++) {
        if (!(load_acquire(&channel->states[subscription]) & SUBSCRIPTION_LOSSY))
            continue;
        for (uint32_t i = 0; i < census->ring_count; i++) {
            uint64_t seq =
                load_acquire(&channel_cursor(channel, subscription, census->rings[i])->seq);
            census->trim.rings[i].stop = MIN(census->trim.rings[i].stop, seq);
        }
    }
}

/* Moves the `kept` walkers. Returns whether anything besides stored messages is wanted at all. */
static COLD int find_oldest_wanted(struct census *census)
{
    struct channel *channel = census->channel;
    const struct geometry *g = &channel->geometry;
    full_fence(); /* [joined] partner: subscription_join() */
    uint64_t history = MIN((uint64_t)load_relaxed(&channel->header->history), SETTING_COUNT_MAX);
    bool replaying = channel_count_subscriptions(channel, SUBSCRIPTION_REPLAYING);
    bool lossy = channel_count_subscriptions(channel, SUBSCRIPTION_LOSSY);
    if (!history && !lossy && !replaying)
        return false;

    census->trim.count = 0;
    for (uint32_t i = 0; i < census->ring_count; i++) {
        uint32_t ring = census->rings[i];
        trim_add(&census->trim, &census_walkers(census, ring)->kept,
                 census_count(census, ring)->tail);
    }
    struct position keep = { history, history ? g->max_bytes : 0 };
    struct position most = { keep.seq + g->max_messages, keep.bytes + g->max_bytes };
    int r = lossy || replaying ? trim_to_newest(&census->trim, channel, most) : 0;
    if (r == 0 && !replaying) {
        stop_at_lossy_cursors(census);
        r = trim_to_newest(&census->trim, channel, keep);
    }
    return r < 0 ? r : true;
}

int retention_release(struct census *census, enum retention retention)
{
    int r = census_find_fronts(census);
    if (r == 0 && retention == KEEP_ALL_WANTED)
        r = find_oldest_wanted(census);
    if (r < 0)
        return r;

    STOP_POINT(retention_decided);
    bool more_is_wanted = r;
    for (uint32_t i = 0; i < census->ring_count; i++) {
        uint32_t ring = census->rings[i];
        uint64_t wanted =
            more_is_wanted ? census_walkers(census, ring)->kept.position.seq : UINT64_MAX;
        raise_to(&channel_ring(census->channel, ring)->floor,
                 MIN(census_count(census, ring)->front.seq, wanted));
    }
    return 0;
}
