#include "daemon/inspect.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/log.h"
#include "daemon/member.h"
#include "shm/retention.h"
#include "shm/subscription.h"

/* Takes a census, and lets go of what nobody wants. The caller frees `*memory`. */
static int survey(struct hosted *hosted, struct census *census, void **memory)
{
    uint32_t slots = channel_producer_slots(&hosted->channel);
    struct carver measure = { 0 };
    census_init(census, &hosted->channel, slots, &measure);
    *memory = calloc(1, measure.used + 1);
    if (!*memory)
        return error_set(-ENOMEM, "the daemon is out of memory");
    census_init(census, &hosted->channel, slots, &(struct carver){ .base = *memory });
    return retention_release(census, KEEP_ALL_WANTED);
}

int64_t inspect_history_expiry(struct hosted *hosted)
{
    if (!hosted->settings.history)
        return 0;
    struct census census;
    void *memory;
    int64_t last = 0;
    int r = survey(hosted, &census, &memory);
    for (uint32_t i = 0; r == 0 && i < census.ring_count; i++) {
        struct walker *walker = &census.counts[census.rings[i]].kept;
        for (; last != NEVER && (r = walker_peek(walker, &hosted->channel)) > 0;
             walker_step(walker))
            last = MAX(last, walker->expiry);
    }
    free(memory);
    return r == -ENOMEM ? NEVER : last;
}

static void count_losses(const struct channel *channel, struct lanebus_losses *losses)
{
    losses->discarded = load_relaxed(&channel->header->discarded);
    for (uint32_t i = 0; i < channel_producer_slots(channel); i++) {
        const struct producer_slot *slot = &channel->slots[i];
        losses->unheard += load_relaxed(&slot->unheard);
        losses->rejected += load_relaxed(&slot->rejected);

        losses->evicted += load_relaxed(&slot->evicted);
        losses->expired += load_relaxed(&slot->expired);
    }
    for (uint32_t i = 0; i < channel_subscription_slots(channel); i++) {
        losses->expired += load_relaxed(&channel->subscriptions[i].expired);
        losses->skipped += load_relaxed(&channel->subscriptions[i].skipped);
    }
}

static void count_memory(const struct channel *channel, struct lanebus_channel_stat *stat)
{
    stat->memory = pool_backed_units(channel) * channel_unit_size(channel);
    for (struct block_scan scan = { 0 }; pool_next(channel, &scan);)
        if (!pool_is_spare(channel, scan.unit, scan.owner))
            stat->memory_in_use += block_span(scan.owner) * channel_unit_size(channel);
}

static void describe_subscription(const struct census *census, const struct member *member,
                                  struct lanebus_subscription_stat *stat)
{
    struct channel *channel = census->channel;
    uint32_t state = load_acquire(&channel->states[member->slot]);
    int64_t now = clock_ns(CLOCK_REALTIME);
    stat->id = member->id;
    stat->missed = subscription_missed(channel, member->slot);
    stat->oldest_age_ns = -1;
    stat->pid = member->pid;
    stat->lossy = state & SUBSCRIPTION_LOSSY;
    memcpy(stat->label, member->label, sizeof stat->label);

    for (uint32_t i = 0; i < census->ring_count; i++) {
        uint32_t ring = census->rings[i];
        uint64_t tail = census->counts[ring].tail.seq;
        uint64_t cursor = load_acquire(&channel_cursor(channel, member->slot, ring)->seq);
        struct walker walker = { 0 };
        walker_init(&walker, channel, ring);
        if (cursor >= tail || walker_seek(&walker, channel, cursor) < 0 ||
            walker_peek(&walker, channel) <= 0)
            continue;
        stat->backlog += excess(tail, walker.position.seq);
        if (walker.sent > 0)
            stat->oldest_age_ns = MAX(stat->oldest_age_ns, MAX(now - walker.sent, 0));
    }
}

static size_t describe_subscriptions(const struct hosted *hosted, const struct census *census,
                                     struct lanebus_subscription_stat *stats)
{
    const struct slot_table *consumers = &hosted->slots[CONSUMER];
    size_t count = 0;
    for (uint32_t slot = 0; slot < consumers->capacity; slot++)
        if (consumers->members[slot] &&
            (load_acquire(&hosted->channel.states[slot]) & SUBSCRIPTION_READY))
            describe_subscription(census, consumers->members[slot], &stats[count++]);
    return count;
}

int inspect_channel(struct hosted *hosted, FILE *out)
{
    struct lanebus_subscription_stat *subscriptions =
        calloc(hosted->slots[CONSUMER].count + 1, sizeof *subscriptions);
    if (!subscriptions)
        return error_set(-ENOMEM, "the daemon is out of memory");
    struct census census;
    void *memory;
    if (survey(hosted, &census, &memory) < 0) /* a damaged channel is still listed */
        log_line("%s", error_text());

    struct lanebus_channel_stat stat;
    memset(&stat, 0, sizeof stat); /* its padding goes to the client */
    memcpy(stat.name, hosted->channel.name, sizeof stat.name);
    stat.is_static = hosted->is_static;
    stat.producers = hosted->slots[PRODUCER].count;
    stat.subscription_count = stat.consumers =
        describe_subscriptions(hosted, &census, subscriptions);
    stat.messages = census.total.seq;
    stat.bytes = census.total.bytes;
    for (unsigned lane = 0; lane < LANES; lane++)
        stat.depth[lane] = census.lanes[lane].seq;
    for (uint32_t i = 0; i < census.ring_count; i++)
        stat.sent += census.counts[census.rings[i]].tail.seq;
    count_memory(&hosted->channel, &stat);
    count_losses(&hosted->channel, &stat.losses);

    fwrite(&stat, sizeof stat, 1, out);
    fwrite(&hosted->settings, sizeof hosted->settings, 1, out);
    fwrite(subscriptions, sizeof *subscriptions, stat.subscription_count, out);
    free(subscriptions);
    free(memory);
    return 0;
}
