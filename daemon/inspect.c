#include "daemon/inspect.h"

#include <stdlib.h>
#include <string.h>

#include "daemon/log.h"
#include "daemon/member.h"
#include "daemon/recorder.h"
#include "daemon/senders.h"
#include "daemon/survey.h"
#include "shm/lease.h"
#include "shm/message.h"
#include "shm/subscription.h"

static void count_losses(const struct channel *channel, struct lanebus_losses *losses)
{
    losses->purged = load_relaxed(&channel->header->purged);
    losses->dead_lettered = load_relaxed(&channel->header->dead_lettered);
    losses->discarded = load_relaxed(&channel->header->discarded);
    for (uint32_t i = 0; i < channel_producer_slots(channel); i++) {
        const struct producer_slot *slot = &channel->slots[i];
        losses->unheard += load_relaxed(&slot->unheard);
        losses->rejected += load_relaxed(&slot->rejected);
        losses->evicted += load_relaxed(&slot->evicted.counted);
        losses->expired += load_relaxed(&slot->expired.counted);
    }
    for (uint32_t i = 0; i < channel_subscription_slots(channel); i++) {
        losses->expired += load_relaxed(&channel->subscriptions[i].expired);
        losses->skipped += load_relaxed(&channel->subscriptions[i].skipped);
    }
}

static void mark_pins(const _Atomic uint32_t *pins, size_t count, bool *is_pinned, uint32_t units)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t pin = load_relaxed(&pins[i]);
        is_pinned[pin <= units ? pin : 0] = true;
    }
}

/* Marks by unit + 1, as pins name them. Asking block by block would read all leases for each. */
static void mark_pinned(const struct channel *channel, bool *is_pinned, uint32_t units)
{
    for (uint32_t slot = 0; slot < channel->backed.consumers; slot++)
        mark_pins(channel->consumers[slot].pins, PINS, is_pinned, units);
    for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);)
        mark_pins(scan.lease->units, COUNT_OF(scan.lease->units), is_pinned, units);
}

static void count_memory(const struct channel *channel, struct lanebus_channel_stat *stat)
{
    uint32_t units = pool_backed_units(channel);
    bool *is_pinned = calloc(units + 1, sizeof *is_pinned);
    stat->memory = units * channel_unit_size(channel);
    if (!is_pinned)
        return;
    mark_pinned(channel, is_pinned, units);
    for (struct block_scan scan = { 0 }; pool_next(channel, &scan) && scan.unit < units;)
        if (pool_is_wanted(channel, scan.unit, scan.owner) ||
            (block_kind(scan.owner) != BLOCK_FREE && is_pinned[scan.unit + 1]))
            stat->memory_in_use += block_span(scan.owner) * channel_unit_size(channel);
    free(is_pinned);
}

/* By slot. */
struct descriptions {
    struct lanebus_subscription_stat *subscriptions;
    struct lanebus_consumer_stat *consumers;
    uint64_t *oldest_returned; /* of a subscription: its ticket, or 0 */
    uint32_t *first, *next;    /* each subscription's list of consumers, which are slots + 1 */
};

static void note_age(struct lanebus_subscription_stat *stat, int64_t sent)
{
    if (sent > 0)
        stat->oldest_age_ns = MAX(stat->oldest_age_ns, MAX(clock_ns(CLOCK_REALTIME) - sent, 0));
}

static void describe_subscription(const struct census *census, const struct subscriber *subscriber,
                                  struct lanebus_subscription_stat *stat)
{
    struct channel *channel = census->channel;
    uint32_t state = load_acquire(&channel->states[subscriber->slot]);
    snprintf(stat->name, sizeof stat->name, "%s", subscriber->name);
    stat->is_shared = subscriber->is_shared;
    stat->lossy = state & SUBSCRIPTION_LOSSY;
    stat->missed = subscription_missed(channel, subscriber->slot);
    stat->oldest_age_ns = -1;

    for (uint32_t i = 0; state && i < census->ring_count; i++) {
        uint32_t ring = census->rings[i];
        uint64_t tail = census_count(census, ring)->tail.seq,
                 cursor = cursor_load(channel, subscriber->slot, ring, tail).seq;
        struct walker walker = { 0 };
        walker_init(&walker, channel, ring);
        if (cursor >= tail || walker_seek(&walker, channel, cursor) < 0 ||
            walker_peek(&walker, channel) <= 0)
            continue;
        stat->backlog += excess(tail, walker.position.seq);
        note_age(stat, walker.sent);
    }
}

static void describe_leases(struct hosted *hosted, struct descriptions all)
{
    struct channel *channel = &hosted->channel;
    struct leased leased;
    for (struct lease_scan scan = { 0 }; lease_next(channel, &scan);) {
        if (!lease_read(channel, &scan, &leased) || !subscriber_at(hosted, leased.subscription))
            continue;
        struct lanebus_subscription_stat *stat = &all.subscriptions[leased.subscription];
        enum lease_state state = lease_state(scan.word);
        struct lanebus_message message;
        stat->held += state == LEASE_HELD;
        stat->backlog += state == LEASE_RETURNED;
        stat->parked += state >= LEASE_SPENT;
        if (state == LEASE_HELD && lease_owner(scan.word) < hosted->members[CONSUMER].size)
            all.consumers[lease_owner(scan.word)].held++;
        uint64_t ticket = load_relaxed(&scan.lease->ticket),
                 *oldest = &all.oldest_returned[leased.subscription];
        if (state == LEASE_RETURNED && (!*oldest || ticket_before(ticket, *oldest)) &&
            message_from_lease(scan.lease, channel, &(struct walker){ 0 }, &message) == 0) {
            *oldest = ticket;
            note_age(stat, message.time_ns);
        }
    }
}

/* Not a browser, nor one that is still opening or is closing. */
static const struct member *listed_consumer(const struct hosted *hosted, uint32_t slot)
{
    const struct member *member = hosted->members[CONSUMER].entries[slot];
    return member && member->subscriber && load_acquire(&hosted->channel.consumer_states[slot])
               ? member
               : NULL;
}

/* Returns how many there are. */
static uint32_t describe_consumers(const struct hosted *hosted, struct descriptions all)
{
    uint32_t count = 0;
    for (uint32_t slot = hosted->members[CONSUMER].size; slot-- > 0;) {
        const struct member *member = listed_consumer(hosted, slot);
        if (!member)
            continue;
        struct lanebus_consumer_stat *stat = &all.consumers[slot];
        stat->id = member->id;
        stat->pid = member->identity.pid;
        stat->block = (int32_t)member->block;
        stat->detached = member->is_detached;
        memcpy(stat->label, member->identity.label, sizeof stat->label);
        all.subscriptions[member->subscriber->slot].consumer_count++;
        all.next[slot] = all.first[member->subscriber->slot];
        all.first[member->subscriber->slot] = slot + 1;
        count++;
    }
    return count;
}

static bool is_listed(const struct lanebus_subscription_stat *stat)
{
    return stat->is_shared || stat->consumer_count;
}

static void describe_channel(const struct hosted *hosted, const struct census *census,
                             struct lanebus_channel_stat *stat)
{
    memcpy(stat->name, hosted->channel.name, sizeof stat->name);
    stat->is_static = hosted->is_static;
    stat->producers = hosted->members[PRODUCER].count;
    stat->senders = senders_count(hosted);
    stat->messages = census->total.seq;
    stat->bytes = census->total.bytes;
    for (unsigned lane = 0; lane < LANES; lane++)
        stat->depth[lane] = census->lanes[lane].seq + census->leased[lane].seq;
    for (uint32_t i = 0; i < census->ring_count; i++)
        stat->sent += census_count(census, census->rings[i])->tail.seq;
    recorder_describe(hosted, stat);
    count_memory(&hosted->channel, stat);
    count_losses(&hosted->channel, &stat->losses);
}

static void write_channel(struct hosted *hosted, struct descriptions all, FILE *out)
{
    uint32_t slots = hosted->subscriptions.size;
    struct lanebus_channel_stat stat;
    struct survey survey;
    memset(&stat, 0, sizeof stat); /* its padding goes to the client */

    if (survey_take(&survey, &hosted->channel) < 0) /* a damaged channel is still listed */
        log_error("channel-damaged", hosted->channel.name);
    describe_channel(hosted, &survey.census, &stat);
    stat.consumers = describe_consumers(hosted, all);
    for (uint32_t slot = 0; slot < slots; slot++) {
        if (subscriber_at(hosted, slot))
            describe_subscription(&survey.census, subscriber_at(hosted, slot),
                                  &all.subscriptions[slot]);
        stat.subscription_count += is_listed(&all.subscriptions[slot]);
    }
    describe_leases(hosted, all);
    survey_end(&survey);

    fwrite(&stat, sizeof stat, 1, out);
    fwrite(hosted->settings, sizeof *hosted->settings, 1, out);
    for (uint32_t slot = 0; slot < slots; slot++)
        if (is_listed(&all.subscriptions[slot]))
            fwrite(&all.subscriptions[slot], sizeof *all.subscriptions, 1, out);
    for (uint32_t slot = 0; slot < slots; slot++)
        for (uint32_t link = all.first[slot]; link; link = all.next[link - 1])
            fwrite(&all.consumers[link - 1], sizeof *all.consumers, 1, out);
}

int inspect_channel(struct hosted *hosted, FILE *out)
{
    size_t subscriptions = hosted->subscriptions.size + 1,
           consumers = hosted->members[CONSUMER].size + 1;
    struct descriptions all = { calloc(subscriptions, sizeof *all.subscriptions),
                                calloc(consumers, sizeof *all.consumers),
                                calloc(subscriptions, sizeof *all.oldest_returned),
                                calloc(subscriptions, sizeof *all.first),
                                calloc(consumers, sizeof *all.next) };
    bool has_all =
        all.subscriptions && all.consumers && all.oldest_returned && all.first && all.next;
    if (has_all)
        write_channel(hosted, all, out);
    free(all.subscriptions);
    free(all.consumers);
    free(all.oldest_returned);
    free(all.first);
    free(all.next);
    return has_all ? 0 : daemon_out_of_memory();
}
