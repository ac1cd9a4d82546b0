#include "daemon/operator.h"

#include "daemon/subscriber.h"
#include "daemon/survey.h"
#include "shm/bell.h"
#include "shm/lease.h"
#include "shm/name.h"
#include "shm/slots.h"

/* Gives NO_SUBSCRIPTION for all of them. */
static int choose(const struct hosted *hosted, const char *name, uint32_t *slot)
{
    struct subscriber *subscriber = NULL;
    int r = name[0] ? subscriber_find(hosted, name, &subscriber) : 0;
    *slot = subscriber ? subscriber->slot : NO_SUBSCRIPTION;
    return r;
}

static bool next_of(const struct channel *channel, uint32_t slot, struct lease_scan *scan,
                    struct leased *leased)
{
    while (lease_next(channel, scan))
        if (lease_read(channel, scan, leased) &&
            (slot == NO_SUBSCRIPTION || leased->subscription == slot))
            return true;
    return false;
}

static uint64_t purge_leases(const struct channel *channel, uint32_t slot,
                             enum lease_state from_state)
{
    uint64_t count = 0;
    struct leased leased;
    for (struct lease_scan scan = { 0 }; next_of(channel, slot, &scan, &leased);) {
        if (lease_state(scan.word) < from_state)
            continue;
        channel_mark_lost(channel, leased.ring, leased.seq + 1);
        count += lease_drop(channel, scan.index, scan.word);
    }
    return count;
}

static uint64_t purge_backlog(const struct channel *channel, uint32_t slot)
{
    uint64_t count = 0, missed = 0;
    for (uint32_t ring = 0; ring < channel->backed.producers * LANES; ring++) {
        uint64_t floor = load_acquire(&channel_ring(channel, ring)->floor);
        uint64_t tail = load_acquire(&channel_ring(channel, ring)->tail.seq);
        if (cursor_load(channel, slot, ring, tail).seq >= tail)
            continue;
        channel_mark_lost(channel, ring, tail);
        uint64_t skipped = lease_skip_to(channel, slot, ring, tail);
        missed += skipped;
        count += MIN(skipped, excess(tail, floor));
    }
    atomic_fetch_add(&channel->subscriptions[slot].missed, missed);
    return count;
}

static int purge_rings(struct hosted *hosted, uint64_t *count)
{
    struct survey survey;
    struct census *census = &survey.census;
    struct drop_count drops = { 0 };
    int r = survey_take(&survey, &hosted->channel);
    for (uint32_t i = 0; r == 0 && i < census->ring_count; i++) {
        uint32_t ring = census->rings[i];
        r = walker_seek(&census_walkers(census, ring)->first, &hosted->channel,
                        census_count(census, ring)->tail.seq);
        if (r == 0)
            census_drop(census, ring, &drops);
    }
    *count += drops.counted;
    survey_end(&survey);
    return r;
}

int operator_purge(struct hosted *hosted, const char *name, bool only_parked, uint64_t *count)
{
    struct channel *channel = &hosted->channel;
    uint32_t slot;
    int r = choose(hosted, name, &slot);
    if (r < 0)
        return r;
    *count = purge_leases(channel, slot, only_parked ? LEASE_SPENT : LEASE_RETURNED);
    if (!only_parked && slot != NO_SUBSCRIPTION)
        *count += purge_backlog(channel, slot);
    else if (!only_parked)
        r = purge_rings(hosted, count);
    counter_add(&channel->header->purged, *count);
    slots_announce(channel);
    return r;
}

int operator_retry(struct hosted *hosted, const char *name, uint64_t *count)
{
    struct channel *channel = &hosted->channel;
    uint32_t slot;
    struct leased leased;
    int r = choose(hosted, name, &slot);
    for (struct lease_scan scan = { 0 }; r == 0 && next_of(channel, slot, &scan, &leased);) {
        if (lease_state(scan.word) < LEASE_SPENT)
            continue;
        store_relaxed(&scan.lease->deliveries_forgiven, load_relaxed(&scan.lease->deliveries));
        *count += lease_return(channel, scan.lease, scan.word) == LEASE_RETURNED;
    }
    if (*count)
        bell_wake_consumers(channel);
    return r;
}

int operator_unsubscribe(struct hosted *hosted, const char *name)
{
    struct subscriber *subscriber;
    int r = name_check("subscription", name);
    if (r < 0 || (r = subscriber_find(hosted, name, &subscriber)) < 0)
        return r;
    if (subscriber->consumer_count)
        return error_set(-EBUSY,
                         "subscription \"%s\" of channel \"%s\" has %u consumers; close them first",
                         name, hosted->channel.name, subscriber->consumer_count);
    r = subscriber_remove(hosted, subscriber);
    return r < 0 ? error_set(r, "the subscription is deleted, but that is not saved: %s",
                             error_text())
                 : 0;
}
